"""Finds which of the user's samples a page of a list is about."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from urllib.parse import urljoin

from lxml import etree

from crawler.documents.page import Page, text_of
from crawler.extraction.kinds import SELF_DELIMITING, Kind, ValueType, infer_type
from crawler.extraction.list_rows import is_row_page
from crawler.extraction.target import several
from crawler.text.keys import fold

# A page that shows a sample so well is taken at once. Below the second, it is never taken.
SURE, LIKELY = 1.0, 0.5
_NAMES = ("title", "name")
_TEXTS = etree.XPath("//body//text()[not(parent::script or parent::style)]", smart_strings=False)
# A link names another page, such as a similar job's.
_OWN_TEXTS = etree.XPath(
    "//body//text()[not(ancestor::a or parent::script or parent::style or parent::option)]",
    smart_strings=False,
)
_LONGEST_CELL = 200  # characters by which a long text is known


class RecordSamples:
    """The user's rows, which all have the same columns. `url` names a row's page, if it has one."""

    def __init__(self, rows: Sequence[Mapping[str, str]]) -> None:
        self.rows = rows
        self.columns = [name for name in (rows[0] if rows else ()) if name != "url"]
        content = repr(sorted(list(row.items()) for row in rows)).encode(errors="replace")
        self.digest = sha256(content).hexdigest()[:16] if rows else ""
        self._types = {
            name: infer_type(name, cells)
            for name in self.columns
            if (cells := [row[name] for row in rows if row[name]])
        }

    def __len__(self) -> int:
        return len(self.rows)

    def urls(self, base: str) -> dict[int, str]:
        """Return the address of each sample that has one, by the sample's number."""
        numbered = enumerate(self.rows)
        return {at: urljoin(base, row["url"]) for at, row in numbered if row.get("url")}

    def facts(self, number: int) -> dict[str, str]:
        return {name: cell for name in self.columns if (cell := self.rows[number][name])}

    def name_of(self, number: int) -> str:
        """Return what the user will know the sample by."""
        row = self.rows[number]
        return row.get("url") or row[self._naming_column(self.facts(number))][:60]

    def scores(self, page: Page, numbers: Sequence[int]) -> Iterator[tuple[float, int]]:
        """Yield how well the page shows each of these samples, with the sample's number."""
        shown = _ShownValues(page)
        for number in numbers:
            facts = self.facts(number)
            naming = self._naming_column(facts)
            if not shown.has(facts[naming], self._types[naming]):
                continue
            found = [shown.has(cell, self._types[name]) for name, cell in facts.items()]
            share = sum(found) / len(found)
            # "Senior nurse" has the title "Nurse" too, and so has a page that links to that job.
            if not shown.has_alone(facts[naming], self._types[naming]):
                share *= 0.8 if shown.owns(facts[naming]) else 0.6
            if share > LIKELY:
                yield share, number

    def _naming_column(self, facts: Mapping[str, str]) -> str:
        """Return the column that is likeliest to tell the sample's page from all others."""

        def rank(name: str) -> tuple[bool, bool, bool]:
            cells = [row[name] for row in self.rows]
            is_text = self._types[name].kind in (Kind.TEXT, Kind.IDENTIFIER)
            return len(set(cells)) == len(cells), name.endswith(_NAMES), is_text

        return max(facts, key=rank)


class _ShownValues:
    """The texts of one page, made ready for comparison when they are first asked for."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._text = f" {fold(page.text)} "

    @cached_property
    def _own(self) -> list[str]:
        """The texts that are no links. In a list's row, a link is the record's own."""
        root = self._page.root
        texts: list[str] = (_TEXTS if is_row_page(self._page) else _OWN_TEXTS)(root)
        headings = [text_of(one) for one in root.iter("h1")]
        return [text for text in (*texts, *headings) if text.strip()]

    def has(self, cell: str, value_type: ValueType) -> bool:
        if value_type.kind is Kind.URL:
            return cell.rstrip("/").rpartition("/")[2] in self._page.html
        if all(_holds(self._text, part) for part in several(cell)):
            return True
        return value_type.kind in SELF_DELIMITING and any(
            value_type.key(value) == value_type.key(cell)
            for text in self._own
            for day_first in (False, True)
            for value in value_type.find(text[:_LONGEST_CELL], day_first=day_first)
        )

    def has_alone(self, cell: str, value_type: ValueType) -> bool:
        """Return whether the value is all of one of the page's own texts, but for a label."""
        if value_type.kind is not Kind.TEXT:
            return value_type.kind in (*SELF_DELIMITING, Kind.URL) or self.owns(cell)
        parts = (part for text in self._own for part in (text, text.partition(":")[2]))
        return fold(cell) in map(fold, parts)

    def owns(self, cell: str) -> bool:
        return _holds(f" {fold(' '.join(self._own))} ", cell)


def _holds(folded_text: str, value: str) -> bool:
    words = fold(value)
    if len(words) > _LONGEST_CELL:
        return words[:_LONGEST_CELL] in folded_text
    return (f" {words} " if words.isascii() else words) in folded_text
