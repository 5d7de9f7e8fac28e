"""Values that a page holds only as data in a script, such as `"sku": "A-113"`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from crawler.documents.page import Page
from crawler.documents.structured import json_text

_KEY_BEFORE = re.compile(r"""([A-Za-z_]\w{2,30})["']? ?: ?["']?$""")
_VALUE = r"""["']? ?: ?(?:("(?:[^"\\]|\\.){0,2000}")|'([^'\\]{0,2000})'|(-?\d[\d.]*))"""
_MAX_PLACES = 4


def values_under(page: Page, key: str) -> Iterator[str]:
    pattern = re.compile(rf"{re.escape(key)}(?<![\w-]{re.escape(key)}){_VALUE}")
    for script in _scripts(page):
        for quoted, *plain in (match.groups("") for match in pattern.finditer(script)):
            with suppress(ValueError):
                yield json_text(json.loads(quoted, strict=False) if quoted else "".join(plain))


def keys_of(page: Page, value: str) -> list[str]:
    """The keys under which the value stands first."""
    pattern = re.compile(rf"""{re.escape(value)}(?=["',}}\s])""")
    places = (
        (script, match.start()) for script in _scripts(page) for match in pattern.finditer(script)
    )
    keys = (_KEY_BEFORE.search(script, max(0, at - 40), at) for script, at in islice(places, 30))
    return list(dict.fromkeys(key[1] for key in keys if key))[:_MAX_PLACES]


def _scripts(page: Page) -> Iterator[str]:
    for script in page.root.iter("script"):
        if "ld+json" not in script.get("type", ""):
            yield script.text or ""
