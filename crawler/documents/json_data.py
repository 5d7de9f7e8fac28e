"""JSON that a site sends, as a whole answer or inside a page."""

from __future__ import annotations

import json
import re
from typing import Any

from crawler.errors import WrapsmithError

# Far above real data, and low enough for code that walks it by recursion.
MAX_JSON_DEPTH = 200

_TOO_DEEP = f"its JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels"
_OPENING = re.compile(r"[\[{]")
_DECODER = json.JSONDecoder(strict=False)  # Templates put raw line breaks into strings.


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
