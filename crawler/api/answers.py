"""Answers for an assistant, in pages that are small enough for it to read."""

from __future__ import annotations

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crawler.errors import InputError

_MOST_ROWS = 25
_MOST_CHARACTERS = 12_000
_LONGEST_TEXT = 500
_LONGEST_LIST = 20
_ANSWERS_KEPT = 10


class Answer(NamedTuple):
    rows: Sequence[Mapping[str, Any]]
    notes: Sequence[str] = ()  # what the reader must know of the whole


class Pager:
    """Owns the latest long answers, so that a further page needs no further crawl."""

    def __init__(self) -> None:
        self._answers: dict[str, Answer] = {}

    def first_page(self, answer: Answer) -> dict[str, Any]:
        name = secrets.token_hex(4)
        page = _page(answer, name, 0)
        if page["next_cursor"]:
            self._answers[name] = answer
            if len(self._answers) > _ANSWERS_KEPT:
                del self._answers[next(iter(self._answers))]
        return page

    def page_at(self, cursor: str) -> dict[str, Any]:
        name, _, start = cursor.partition(":")
        if name not in self._answers or not (start.isdecimal() and len(start) < 10):
            raise InputError("is unknown or too old. Call again without it.", argument="cursor")
        return _page(self._answers[name], name, int(start))


def _page(answer: Answer, name: str, start: int) -> dict[str, Any]:
    rows: list[Any] = []
    size = 0
    for row in map(_shortened, answer.rows[start : start + _MOST_ROWS]):
        size += len(json.dumps(row, ensure_ascii=False, default=str))
        if rows and size > _MOST_CHARACTERS:
            break
        rows.append(row)
    end = start + len(rows)
    return {
        "total": len(answer.rows),
        "notes": _shortened(list(answer.notes)),
        "rows": rows,
        "next_cursor": f"{name}:{end}" if end < len(answer.rows) else None,
    }


def _shortened(value: Any) -> Any:
    """Return the value with long texts and lists cut, and marked so. An address stays whole."""
    if isinstance(value, Mapping):
        return {name: _shortened(member) for name, member in value.items()}
    if isinstance(value, list):
        left_out = len(value) - _LONGEST_LIST
        mark = [f"[{left_out} more left out]"] if left_out > 0 else []
        return [*map(_shortened, value[:_LONGEST_LIST]), *mark]
    if isinstance(value, str):
        longest = _LONGEST_TEXT * 4 if value.startswith("http") else _LONGEST_TEXT
        if len(value) > longest:
            return f"{value[:longest]} [{len(value) - longest} more characters left out]"
    return value
