"""Reading values from JSON: by JMESPath, by a path into JSON-LD, or by a key in a script."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

import jmespath
from jmespath.exceptions import ArityError, JMESPathTypeError, UnknownFunctionError
from jmespath.functions import Functions

from crawler.documents.json_data import scripts_of
from crawler.documents.page import Page
from crawler.documents.structured import json_text, members, resolved, types_of
from crawler.documents.visible import node_text
from crawler.extraction.kinds import Kind

MAX_PATH_DEPTH = 50

_compiled = lru_cache(maxsize=1024)(jmespath.compile)
_MAX_KEYS = 5
# What a page says about its surroundings. `*` stands for every other type.
SURROUNDINGS = frozenset(
    """BreadcrumbList CollectionPage Comment ImageObject ItemList ItemPage Organization Person
    Review SiteNavigationElement VideoObject WebPage WebSite""".split()  # noqa: SIM905
)
_KEY_BEFORE = re.compile(r"""([A-Za-z_]\w{2,30})["']? ?: ?["']?$""")
_VALUE = r"""["']? ?: ?(?:("(?:[^"\\]|\\.){0,2000}")|'([^'\\]{0,2000})'|(-?\d[\d.]*))"""
_MAX_PLACES = 4


def check_jmespath(path: str) -> None:
    """Raise ValueError for any fault that the library would meet only on data that reaches it."""
    too_deep = ValueError(f"its JMESPath is nested deeper than the limit of {MAX_PATH_DEPTH}")
    try:
        level = [_compiled(path).parsed]
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise ValueError(f"{path!r} is not valid JMESPath") from None
    for _ in range(MAX_PATH_DEPTH):
        for node in level:
            if node["type"] == "function_expression":
                _check_call(node["value"], len(node["children"]))
        level = [child for node in level for child in node["children"] if isinstance(child, dict)]
    if level:
        raise too_deep


def _check_call(name: str, arguments: int) -> None:
    try:
        with suppress(JMESPathTypeError):
            Functions().call_function(name, [None] * arguments)
    except UnknownFunctionError:
        raise ValueError(f"JMESPath has no function {name}()") from None
    except ArityError:
        raise ValueError(f"{name}() has the wrong number of arguments") from None


def literal(text: str) -> str:
    """Return the expression whose value is this text, whatever signs it holds."""
    if not set(text) & set("'\\"):
        return f"'{text}'"
    return "`{}`".format(json.dumps(text).replace("`", "\\u0060"))


def selected(path: str, data: Any) -> list[Any]:
    """Return what the path selects. A list stands for its members, and null for nothing."""
    try:
        found = _compiled(path).search(data)
    except (ValueError, TypeError, OverflowError):  # The data has other types than the path needs.
        return []
    return [one for one in (found if isinstance(found, list) else [found]) if one is not None]


def value_text(value: Any, kind: Kind, *, is_html: bool = False) -> str:
    """Return a JSON value as text. An object stands for its name."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        if not math.isfinite(value):
            return ""
        written = f"{Decimal(repr(value)):f}".removesuffix(".0")
        # As text, 10.825 might be ten thousand.
        is_ambiguous = kind in (Kind.NUMBER, Kind.PRICE) and written[-4:-3] == "."
        return f"{written}0" if is_ambiguous else written
    if isinstance(value, str) and (is_html or kind is Kind.URL):
        text = value.encode(errors="ignore").decode()  # JSON can spell half a surrogate pair.
        if not is_html:
            return text.strip()  # As HTML, "&region=" would hold the entity "&reg".
        fragment = Page("", f"<body>{text}")
        return "" if fragment.too_deep else node_text(fragment.root, price=kind is Kind.PRICE)
    return json_text(value)


def values_at(page: Page, path: str) -> list[str]:
    """Return the texts at a JSON-LD path such as `Book.author.name`: a type (or `*`), then keys.

    A list stands for its members, and an object for its name.
    """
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
    """Yield every JSON-LD path on the page, with each of its texts."""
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


def values_under(page: Page, key: str) -> Iterator[str]:
    """Yield the values after the key in the page's scripts, as in `"sku": "A-113"`."""
    pattern = re.compile(rf"{re.escape(key)}(?<![\w-]{re.escape(key)}){_VALUE}")
    for script in scripts_of(page):
        for quoted, *plain in (match.groups("") for match in pattern.finditer(script)):
            with suppress(ValueError):
                yield json_text(json.loads(quoted, strict=False) if quoted else "".join(plain))


def keys_of(page: Page, value: str) -> list[str]:
    """Return the first few keys that hold the value in the page's scripts."""
    pattern = re.compile(rf"""{re.escape(value)}(?=["',}}\s])""")
    places = (
        (script, match.start()) for script in scripts_of(page) for match in pattern.finditer(script)
    )
    keys = (_KEY_BEFORE.search(script, max(0, at - 40), at) for script, at in islice(places, 30))
    return list(dict.fromkeys(key[1] for key in keys if key))[:_MAX_PLACES]
