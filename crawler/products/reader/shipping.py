"""The cost of shipping that words state for one item, and that holds for every buyer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from crawler.text.money import find_prices
from crawler.text.phrases import Phrases

SHIPPING = Phrases("offers", "shipping", "free_shipping")
_FREE = Phrases("offers", "free", "free_shipping")
_PLAIN = Phrases("offers", "shipping", "free", "free_shipping", "plain")
_PLUS = Phrases("offers", "plus")
_ONLY_IF = Phrases("offers", "only_if")
_CLAUSE_END = re.compile(r"[+|·•;()]|, | [&–-] (?!\w\b)|(?<=[a-z]{4})\. ")
_UNEXPLAINED = re.compile(r"[^\W_]|[*†]")
# How many lines before and after a price still speak of its offer.
LINES_BEFORE, LINES_AFTER = 3, 10
_LONGEST_LINE = 160


def shipping_in(lines: Sequence[str], price: Decimal) -> Decimal | None:
    """Return the cost that the lines beside a price state: 0 for free, None if it is not sure."""
    texts = list(_statements(lines))
    costs = {_cost_in(text, price) for text in texts} - {None}
    cost = costs.pop() if len(costs) == 1 else None
    # The usual cost does not hold for an item that is above the limit for free shipping.
    offers = (text for text in texts if _FREE.search(text) and _ONLY_IF.search(text))
    is_waived = any(limit.value < price for text in offers for limit in find_prices(text)[-1:])
    return None if cost and is_waived else cost


def _statements(lines: Sequence[str]) -> Iterator[str]:
    """Yield each line that speaks of shipping, with what its neighbours add to it."""
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if len(line) > _LONGEST_LINE or not SHIPPING.search(line):
            continue
        is_value = _is_label(line) and not _is_unexplained(after)
        if is_value or (_ONLY_IF.opens(after.lstrip("(* ")) and not SHIPPING.search(after)):
            line = f"{line} {after}"
        yield f"{before} {line}" if before.endswith(":") and _ONLY_IF.search(before) else line


def _is_label(line: str) -> bool:
    is_bare = not (_is_unexplained(line) or find_prices(line) or _FREE.search(line))
    return is_bare and "+" not in line


def _cost_in(line: str, price: Decimal) -> Decimal | None:
    """Return the cost in the first clause that speaks of shipping, unless it has a condition."""
    start = line.partition(SHIPPING.search(line))[0]
    ends = [one.end for one in find_prices(start) if one.value == price]
    line = line[max(ends, default=0) :].lstrip("* ")
    if _ONLY_IF.search(line):
        return None
    clauses = (one for part in _CLAUSE_END.split(line) for one in _split_at_plus(part))
    clause = next(filter(SHIPPING.search, clauses), "")
    amounts = {one.value for one in find_prices(clause)}
    if _is_unexplained(clause) or price in amounts:
        return None
    if _FREE.search(clause):
        # Another amount may be a total, as in "£12 (including postage)".
        return None if find_prices(line) else Decimal(0)
    return amounts.pop() if len(amounts) == 1 else None


def _split_at_plus(text: str) -> Sequence[str]:
    word = _PLUS.search(text)
    return text.split(word) if word else [text]


def _is_unexplained(text: str) -> bool:
    """Return whether the text has more than amounts and the usual words for shipping."""
    for amount in reversed(find_prices(text)):
        text = f"{text[: amount.start]} {text[amount.end :]}"
    return bool(_UNEXPLAINED.search(_PLAIN.removed_from(text)))
