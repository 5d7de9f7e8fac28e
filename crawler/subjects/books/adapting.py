"""What the samples cannot tell the learner, and knowledge of books can."""

import re
from collections.abc import Sequence
from dataclasses import replace

from crawler.documents.page import Page
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import Rule
from crawler.extraction.wrapper import Field, Value
from crawler.subjects.products.prices import names_other_price


def adapted(name: str, field: Field, pages: Sequence[Page]) -> Field:
    """A field that reads these pages as before, and pages unlike them better."""
    if name == "year":
        # A node that holds nothing but the year may one day hold Homer's.
        is_bare = all(value in (raw, None) for value, raw in map(field.read, pages))
        return replace(field, kind=Kind.TEXT) if is_bare else field
    if name in ("availability", "format"):
        return replace(field, kind=Kind.TEXT)
    if name == "authors":
        rules = [_keeping_commas(rule) for rule in field.rules]
    elif name == "price":
        # The list price equals the price until there is a sale.
        rules = [rule for rule in field.rules if not _reads_other_price(rule)]
    elif name == "isbn13":
        # Newer books have no ISBN-10.
        rules = sorted(field.rules, key=lambda rule: not _reads_13_digits(rule, pages))
    else:
        return field
    changed = replace(field, rules=tuple(rules))
    return changed if _values(changed, pages) == _values(field, pages) else field


def _values(field: Field, pages: Sequence[Page]) -> list[Value]:
    return [field.read(page).value for page in pages]


def _keeping_commas(rule: Rule) -> Rule:
    """The record splits names at commas too, and it knows "Tolkien, J.R.R." for one."""
    marks = tuple(mark for mark in rule.trim.split if "," not in mark)
    return replace(rule, trim=replace(rule.trim, split=marks))


def _reads_other_price(rule: Rule) -> bool:
    return any(map(names_other_price, re.findall(r"'([^']*)'", str(rule))))


def _reads_13_digits(rule: Rule, pages: Sequence[Page]) -> bool:
    texts = (next(rule.source.texts(page, Kind.ISBN), "") for page in pages)
    return any(re.search(r"97[89](?:\W?\d){10}", text) for text in texts)
