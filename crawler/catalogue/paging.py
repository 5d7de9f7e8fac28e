"""Finds the next page of a list in JSON, and the size that the list states for itself."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from crawler.documents.page import Page
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_NEXT = Phrases("catalogue", "next")
_TOTAL = re.compile(r"(?:\w+ )?(?:total(?: (?:count|items|results|products|elements))?|count)")
_PAGE = re.compile(r"(?:current ?)?(?:page|paged|p|pg)(?: (?:no|num|number|index))?")
_OFFSET = re.compile(r"(?:page )?(?:offset|skip|start|from)(?: index)?")
_CURSOR = re.compile(r"cursor|after|page token|next")
_NO_FILTER = Phrases("catalogue", "no_filter")
_ALL = re.compile(r"/(?:products?|items|books|articles|catalog(?:ue)?|goods)(?:\.json)?/?$", re.I)
_PAGE_STEP = re.compile(r"(?<=/page/)\d{1,9}(?=/?$)")
_TOTAL_HEADERS = ("x-wp-total", "x-total-count", "x-total")


def next_url(answer: Page, data: Any, rows: int) -> str:
    """Return the address that the answer names, or else its own with the next page asked for."""
    for name, value in _facts(data):
        if _NEXT.search(name) and isinstance(value, str) and value and not value.isdigit():
            if value.startswith(("http", "/", "?")):
                return answer.absolute(value) or ""
            return with_parameter(answer.url, _cursor_name(answer.url, name), value)
    return next_by_number(answer.url, rows)


def next_by_number(url: str, rows: int) -> str:
    """Return the address with its page or offset moved on. One with neither gets `page=2`."""
    address, _, query = url.partition("?")
    for name, value in parse_qsl(query):
        if re.fullmatch(r"\d{1,9}", value, re.ASCII):
            if _PAGE.fullmatch(words_in(name)):
                return with_parameter(url, name, str(int(value) + 1))
            if _OFFSET.fullmatch(words_in(name)):
                return with_parameter(url, name, str(int(value) + rows))
    if _PAGE_STEP.search(address):
        return _PAGE_STEP.sub(lambda step: str(int(step[0]) + 1), address) + url[len(address) :]
    return with_parameter(url, "page", "2")


def with_parameter(url: str, name: str, value: str) -> str:
    rest = without_parameter(url, name)
    return f"{rest}{'&' if '?' in rest else '?'}{urlencode({name: value})}"


def without_parameter(url: str, name: str) -> str:
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and name not in dict(parse_qsl(pair, True))]
    return f"{address}?{'&'.join(kept)}" if kept else address


def stated_total(data: Any, headers: Mapping[str, str], rows: int) -> int | None:
    """Return how many products the whole list has, if the answer says. Header names are small."""
    stated = [headers.get(name, "") for name in _TOTAL_HEADERS]
    for name, value in _facts(data):
        # A `count` may be that of this page alone.
        if _TOTAL.fullmatch(name) and "page" not in name and ("total" in name or value != rows):
            stated.append(str(value))
    return next((int(one) for one in stated if re.fullmatch(r"\d{1,9}", one, re.ASCII)), None)


def lists_everything(url: str) -> bool:
    """Return whether the address asks for a shop's products with no filter."""
    address, _, query = url.partition("?")
    return bool(_ALL.search(address)) and all(
        _NO_FILTER.search(words_in(name)) for name, _ in parse_qsl(query)
    )


def _facts(data: Any, above: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the plain values beside the rows, named by their key and the key above it."""
    for key, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, dict):
            yield from _facts(value, key)
        elif not isinstance(value, list):
            yield words_in(above, key), value


def _cursor_name(url: str, stated_as: str) -> str:
    names = (name for name, _ in parse_qsl(url.partition("?")[2], keep_blank_values=True))
    usual = (
        "pageToken" if "token" in stated_as else "after" if "end cursor" in stated_as else "cursor"
    )
    return next((name for name in names if _CURSOR.fullmatch(words_in(name))), usual)
