"""JSON that a page embeds for its own scripts."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crawler.documents.page import Page

_JSON = json.JSONDecoder(strict=False)
_MOST_PLACES = 12
# How far before one of its members an object may begin, and how many braces are tried.
_REACH = 4000
_MOST_BRACES = 12


def parsed(text: str, start: int = 0) -> Any:
    """The JSON value that begins here, or None."""
    return _decoded(text, start)[0]


def scripts_of(page: Page) -> list[str]:
    """The text of each script that is not JSON-LD."""
    scripts = (one for one in page.root.iter("script") if "ld+json" not in one.get("type", ""))
    return [text for script in scripts if (text := script.text)]


def values_after(key: re.Pattern[str], scripts: list[str]) -> Iterator[Any]:
    """The first few values that begin where the pattern ends."""
    places = ((script, match.end()) for script in scripts for match in key.finditer(script))
    return filter(None, (parsed(*place) for place in islice(places, _MOST_PLACES)))


def objects_with(text: str, scripts: list[str]) -> Iterator[dict[str, Any]]:
    """The first few objects that have this text as one of their values."""
    spellings = {json.dumps(text), json.dumps(text, ensure_ascii=False)}
    pattern = re.compile("|".join(map(re.escape, sorted(spellings))))
    places = ((script, match.start()) for script in scripts for match in pattern.finditer(script))
    for script, place in islice(places, _MOST_PLACES // 2):
        start = place
        for _ in range(_MOST_BRACES):
            if (start := script.rfind("{", max(place - _REACH, 0), start)) < 0:
                break
            value, end = _decoded(script, start)
            if end > place:
                yield from [value] if text in value.values() else []
                break


def _decoded(text: str, start: int) -> tuple[Any, int]:
    try:
        return _JSON.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start
