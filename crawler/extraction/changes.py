"""What differs between a stored copy and the page of today."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein, Prefix

from crawler.extraction.teacher import UNCORRECTED

# Bounded, so that a script without spaces has words too.
_WORD = re.compile(r"\s*\S{1,30}")
_CONTEXT_WORDS = 3
_MOST_WORDS_COMPARED = 5000
_LONGEST_EXCERPT = 20_000  # A workbook's cell holds 32,767 characters.
# These say how a record came about, not what its page shows.
_BOOKKEEPING = ("query", "site", "url", "fetched_at", UNCORRECTED)


class Change(NamedTuple):
    field: str
    old: Any
    new: Any


GONE = Change("page", "present", "gone")
BACK = Change("page", "gone", "present")
NEW = Change("page", None, "present")


def shown_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in record.items()
        if name not in _BOOKKEEPING and not name.startswith("input_")
    }


def record_name(record: Mapping[str, Any]) -> str | None:
    """Return what to call a record of any kind: its title, its name, or else its first text."""
    texts = (one for one in shown_fields(record).values() if isinstance(one, str))
    name = record.get("title") or record.get("name") or next(texts, None)
    return None if name is None else str(name)


def state_digest(content: str, fields: Mapping[str, Any] | None, *, gone: bool) -> str:
    """Return a digest that is equal for two copies of a page if nothing has changed."""
    values = {name: value for name, value in shown_fields(fields or {}).items() if value}
    state = json.dumps([content, values, gone], sort_keys=True, default=float)
    return blake2b(state.encode(), digest_size=8).hexdigest()


def field_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    return [Change(name, old.get(name), new[name]) for name in new if new[name] != old.get(name)]


def has_moved(old: float, new: float, share: float) -> bool:
    return abs(new - old) > share * abs(old)


def text_change(old: str, new: str) -> Change | None:
    """Return the passages that differ, each with a little of what is around it."""
    if old == new:
        return None
    before, after = _WORD.findall(old), _WORD.findall(new)
    start = max(Prefix.similarity(before, after) - _CONTEXT_WORDS, 0)
    before, after = (words[start : start + _MOST_WORDS_COMPARED] for words in (before, after))
    edits = [edit for edit in Levenshtein.opcodes(before, after) if edit.tag != "equal"]
    return Change(
        "content",
        _excerpt(before, [(edit.src_start, edit.src_end) for edit in edits]),
        _excerpt(after, [(edit.dest_start, edit.dest_end) for edit in edits]),
    )


def _excerpt(words: list[str], spans: list[tuple[int, int]]) -> str:
    passages: list[str] = []
    shown = 0
    for start, end in spans:
        if not passages or start - _CONTEXT_WORDS > shown:
            passages.append("")
        passages[-1] += "".join(words[max(start - _CONTEXT_WORDS, shown) : end + _CONTEXT_WORDS])
        shown = end + _CONTEXT_WORDS
    text = " … ".join(passage.strip() for passage in passages)
    return text if len(text) <= _LONGEST_EXCERPT else text[: _LONGEST_EXCERPT - 1] + "…"
