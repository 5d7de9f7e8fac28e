"""The parts of a template that hold the values, by which its pages are told from other pages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from crawler.documents.page import Page
from crawler.extraction.induction.xpaths import named_ancestors
from crawler.extraction.rules import compiled
from crawler.extraction.wrapper import Field

_PER_FIELD = 2


def landmarks(fields: Iterable[Field], pages: Sequence[Page]) -> tuple[str, ...]:
    """XPaths of the values' nearest named ancestors that every one of the pages has."""
    found: set[str] = set()
    for field in fields:
        shared = (
            xpath
            for xpath in _holders(field, pages[0])
            if xpath in found or all(compiled(xpath)(page.root) for page in pages)
        )
        found.update(list(islice(shared, _PER_FIELD)))
    return tuple(sorted(found))


def _holders(field: Field, page: Page) -> list[str]:
    for rule in field.rules:
        for element in rule.source.elements(page)[:1]:
            if holders := [f"//{path.xpath}" for _, path in named_ancestors(element)]:
                return holders
    return []
