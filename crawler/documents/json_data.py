"""JSON that a site sends, as a whole answer or inside a page."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crawler.documents.page import Page, once_per_page
from crawler.errors import WrapsmithError

# Far above real data, and low enough for code that walks it by recursion.
MAX_JSON_DEPTH = 200

_TOO_DEEP = f"its JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"
_OPENING = re.compile(r"[\[{]")
_DECODER = json.JSONDecoder(strict=False)  # Templates put raw line breaks into strings.

_MOST_PLACES = 12
# How far before one of its members an object may begin, and how many braces are tried.
_REACH = 4000
_MOST_BRACES = 12


class UnreadableJsonError(WrapsmithError):
    """A page lacks the JSON that it should have. The message is a clause about that page."""


def parse_json(text: str, *, embedded: bool = False) -> Any:
    """The text's value. If `embedded`, that of its first object or list, as in `state = {…};`."""
    try:
        if embedded and (opening := _OPENING.search(text)):
            value = _DECODER.raw_decode(text, opening.start())[0]
        else:
            value = _DECODER.decode(text.removeprefix("\ufeff"))
    except RecursionError:
        raise UnreadableJsonError(_TOO_DEEP) from None
    except ValueError as error:
        what = "the data in it" if embedded else "it"
        raise UnreadableJsonError(f"{what} is not JSON ({error})") from None
    if _is_too_deep(value):
        raise UnreadableJsonError(_TOO_DEEP)
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_JSON_DEPTH):
        if not level:
            break
        level = [
            member
            for holder in level
            for member in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(member, dict | list)
        ]
    return bool(level)


def parsed(text: str, start: int = 0) -> Any:
    """Return the JSON value that begins here, or None."""
    return _decoded(text, start)[0]


@once_per_page
def scripts_of(page: Page) -> list[str]:
    """Return the text of each script that is not JSON-LD."""
    scripts = (one for one in page.elements["script"] if "ld+json" not in one.get("type", ""))
    return [text for script in scripts if (text := script.text)]


def values_after(key: re.Pattern[str], scripts: list[str]) -> Iterator[Any]:
    """Yield the first few values that begin where the pattern ends."""
    places = ((script, match.end()) for script in scripts for match in key.finditer(script))
    return filter(None, (parsed(*place) for place in islice(places, _MOST_PLACES)))


def objects_with(text: str, scripts: list[str]) -> Iterator[dict[str, Any]]:
    """Yield the first few objects that have this text as one of their values."""
    spellings = {json.dumps(text), json.dumps(text, ensure_ascii=False)}
    if not (scripts := [one for one in scripts if any(map(one.__contains__, spellings))]):
        return
    pattern = re.compile("|".join(map(re.escape, sorted(spellings))))
    places = ((script, match.start()) for script in scripts for match in pattern.finditer(script))
    for script, place in islice(places, _MOST_PLACES // 2):
        start = place
        for _ in range(_MOST_BRACES):
            if (start := script.rfind("{", max(place - _REACH, 0), start)) < 0:
                break
            value, end = _decoded(script, start)
            if end > place:
                if text in value.values():
                    yield value
                break


def _decoded(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start
