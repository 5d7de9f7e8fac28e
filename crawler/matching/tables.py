"""A list against a catalogue, both as tables: the rows of `scrapy match` and `wrapsmith.match`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from crawler.extraction.subject import Seed
from crawler.matching.description import Description
from crawler.matching.matcher import Matcher
from crawler.matching.verdict import MatchStatus, Verdict


class NamedRows(NamedTuple):
    """A table as the list reader gives it, with a name for each cell of a row."""

    names: Sequence[str]
    rows: Sequence[Seed]

    def cells(self, row: Seed | None, prefix: str = "") -> dict[str, str | None]:
        cells = row.cells if row else [""] * len(self.names)
        return {prefix + name: cell or None for name, cell in zip(self.names, cells, strict=True)}


def judge_all(lines: NamedRows, catalogue: NamedRows) -> Iterator[tuple[Seed, Verdict]]:
    """Yield each line with its verdict, in the list's order."""
    items = [_described(row) for row in lines.rows]
    matcher = Matcher(items)
    matcher.add(map(_described, catalogue.rows))
    for row, item in zip(lines.rows, items, strict=True):
        if item.name or item.gtin or item.mpn or item.sku:
            yield row, matcher.judge(item)
        else:
            yield row, Verdict(MatchStatus.NONE, 0, row.note or "the line has no title and no code")


def result_row(
    line: Seed, verdict: Verdict, lines: NamedRows, catalogue: NamedRows
) -> Mapping[str, Any]:
    """Return the line's row. With no match, the nearest products are only alternatives."""
    found = [catalogue.rows[candidate.position] for candidate in verdict.candidates]
    best = None if verdict.status is MatchStatus.NONE else found.pop(0)
    return {
        **lines.cells(line, "input_"),
        "status": str(verdict.status),
        "confidence": verdict.confidence,
        "reason": verdict.reason,
        **catalogue.cells(best, "match_"),
        "alternatives": [catalogue.cells(row) for row in found[:2]],
    }


def _described(row: Seed) -> Description:
    """Describe the row. A code from a plain list may be a GTIN or a SKU."""
    return Description.of(row.item or {"gtin": row.key, "sku": row.key})
