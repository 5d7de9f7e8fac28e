"""Paths into JSON-LD, such as `Book.author.name`: a type (or `*`), then keys."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from crawler.documents.page import Page
from crawler.documents.structured import json_text, members, resolved, types_of

_MAX_KEYS = 5
# What a page says about its surroundings. `*` stands for every other type.
SURROUNDINGS = frozenset(
    """BreadcrumbList CollectionPage Comment ImageObject ItemList ItemPage Organization Person
    Review SiteNavigationElement VideoObject WebPage WebSite""".split()  # noqa: SIM905
)


def values_at(page: Page, path: str) -> list[str]:
    """The texts at the path. A list stands for its members, and an object for its name."""
    wanted, *keys = path.split(".")
    found: list[Any] = [thing for thing in page.json_ld if _is_a(thing, wanted)]
    for key in keys:
        found = [
            resolved(member, page)
            for thing in found
            if isinstance(thing, dict)
            for member in members(thing.get(key))
        ]
    return [text for thing in found if (text := json_text(thing))]


def all_paths(page: Page) -> Iterator[tuple[str, str]]:
    """Every path on the page, with each of its texts."""
    for thing in page.json_ld:
        yield from _paths(thing, next(iter(types_of(thing)), "*"), page)


def _paths(thing: dict[str, Any], path: str, page: Page) -> Iterator[tuple[str, str]]:
    for key, value in thing.items():
        # A nested name is reached through its object, which also works when that is a plain text.
        if key.startswith("@") or "." in key or (key == "name" and "." in path):
            continue
        for member in (resolved(member, page) for member in members(value)[:20]):
            if text := json_text(member):
                yield f"{path}.{key}", text
            if isinstance(member, dict) and path.count(".") < _MAX_KEYS - 2:
                yield from _paths(member, f"{path}.{key}", page)


def _is_a(thing: dict[str, Any], wanted: str) -> bool:
    return SURROUNDINGS.isdisjoint(types_of(thing)) if wanted == "*" else wanted in types_of(thing)
