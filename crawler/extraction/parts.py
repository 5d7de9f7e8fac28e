"""What rules are read against: a whole page, one of its rows, or a group of rows."""

from __future__ import annotations

from enum import StrEnum
from typing import Any

from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Page


class RuleScope(StrEnum):
    """The part that a rule starts from. In a wrapper without rows, the page is the one row."""

    ROW = "row"
    GROUP = "group"
    PAGE = "page"


class PagePart:
    """A page or, with `outer`, an element or a JSON value inside another part.

    It owns what has been parsed and read from it, so that its rows and fields share that work.
    """

    def __init__(self, page: Page, node: Any = None, outer: PagePart | None = None) -> None:
        self.page = page
        self.node = node
        self.outer = outer
        self.readings: dict[object, tuple[list[str], str]] = {}
        self._parsed: dict[str, Any] = {}

    def at(self, scope: RuleScope) -> PagePart:
        if scope is RuleScope.ROW or self.outer is None:
            return self
        return self.outer if scope is RuleScope.GROUP else self.outer.at(scope)

    def data(self) -> Any:
        """The part as JSON. Raises UnreadableJsonError for a page that is none."""
        return self.node if self.outer else self.parsed(self.page.html, embedded=False)

    def parsed(self, text: str, *, embedded: bool = True) -> Any:
        """The JSON in a text of this part. Raises UnreadableJsonError."""
        if text not in self._parsed:
            try:
                self._parsed[text] = parse_json(text, embedded=embedded)
            except UnreadableJsonError as error:
                self._parsed[text] = error
        if isinstance(value := self._parsed[text], UnreadableJsonError):
            raise value
        return value
