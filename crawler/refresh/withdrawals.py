"""Telling a value that a page no longer shows from one that its rule no longer finds."""

from __future__ import annotations

import re
from typing import Any

from crawler.documents.own_content import own_lines, steady
from crawler.documents.page import Page
from crawler.text.keys import as_key

_NUMBER = re.compile(r"\d+")


def was_taken_off(value: Any, old_text: str, page: Page) -> bool:
    """Whether a value that stood in the page's own text is gone, with no number in its place."""
    parts = [as_key(str(part)) for part in (value if isinstance(value, list) else [value])]
    lines = [line.text for line in own_lines(page)]
    before, after = as_key(old_text), as_key(page.text)
    numbers = {number for line in lines for number in _NUMBER.findall(steady(line))}
    has_left = all(part in before and part not in after for part in parts)
    return has_left and numbers <= set(_NUMBER.findall(old_text))
