"""Paths into JSON-LD, such as `Book.author.name`: a type (or `*`), then keys."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import Any

from crawler.documents.node_text import clean
from crawler.documents.page import Page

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
            _resolved(member, page)
            for thing in found
            if isinstance(thing, dict)
            for member in _members(thing.get(key))
        ]
    return [text for thing in found if (text := json_text(thing))]


def all_paths(page: Page) -> Iterator[tuple[str, str]]:
    """Every path on the page, with each of its texts."""
    for thing in page.json_ld:
        yield from _paths(thing, next(iter(_types(thing)), "*"), page)


def _paths(thing: dict[str, Any], path: str, page: Page) -> Iterator[tuple[str, str]]:
    for key, value in thing.items():
        # A nested name is reached through its object, which also works when that is a plain text.
        if key.startswith("@") or "." in key or (key == "name" and "." in path):
            continue
        for member in (_resolved(member, page) for member in _members(value)[:20]):
            if text := json_text(member):
                yield f"{path}.{key}", text
            if isinstance(member, dict) and path.count(".") < _MAX_KEYS - 2:
                yield from _paths(member, f"{path}.{key}", page)


def _types(thing: dict[str, Any]) -> list[str]:
    return [str(name).rsplit("/", 1)[-1] for name in _members(thing.get("@type"))]


def _is_a(thing: dict[str, Any], wanted: str) -> bool:
    return SURROUNDINGS.isdisjoint(_types(thing)) if wanted == "*" else wanted in _types(thing)


def _members(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _resolved(thing: Any, page: Page) -> Any:
    if isinstance(thing, dict) and "@id" in thing and thing.keys() <= {"@id", "@type"}:
        return next((other for other in page.json_ld if other.get("@id") == thing["@id"]), thing)
    return thing


def json_text(thing: Any) -> str:
    if isinstance(thing, dict):
        thing = thing.get("name") or thing.get("@value")
    if not isinstance(thing, str | int | float):
        return ""
    if isinstance(thing, float) and len(str(thing).partition(".")[2]) == 3:
        return f"{thing}0"  # As text, 10.825 might be ten thousand.
    # JSON can spell half of a surrogate pair, which no file can hold.
    return clean(html.unescape(str(thing)).encode(errors="ignore").decode())
