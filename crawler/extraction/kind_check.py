"""Tells the pages of a list's records from the others that the list links to."""

from __future__ import annotations

from collections.abc import Sequence

from crawler.documents.page import Page
from crawler.extraction.templates import is_of_kind, main_template
from crawler.extraction.wrapper import Wrapper

# So many fields tell a record's page. Where they do not, so many other records' pages do.
_ENOUGH_FIELDS, _ENOUGH_PAGES = 3, 3
_MOST_PAGES = 6


class KindCheck:
    """Owns a few pages that are known to be records'.

    A wrapper with only a title reads a news page too, and a record may lack most of its fields.
    So where the wrapper leaves a doubt, a page is compared with those.
    """

    def __init__(self) -> None:
        self._typical: list[Page] = []

    def can_tell(self, wrapper: Wrapper) -> bool:
        return len(wrapper.fields) >= _ENOUGH_FIELDS or len(self._typical) >= _ENOUGH_PAGES

    def is_record(self, wrapper: Wrapper, page: Page) -> bool:
        if page in self._typical:
            return True
        is_read = is_of_kind(wrapper, page)
        if is_read and len(wrapper.fields) >= _ENOUGH_FIELDS:
            self.note_record(page)
        elif len(self._typical) >= _ENOUGH_PAGES:
            return page in main_template([*self._typical, page])
        return is_read

    def note_record(self, page: Page) -> None:
        if len(self._typical) < _MOST_PAGES and page not in self._typical:
            self._typical.append(page)

    def learn(self, wrapper: Wrapper, pages: Sequence[Page]) -> None:
        """Start anew from those of these pages that most are like, and that the wrapper reads."""
        alike = [page for page in main_template(pages) if is_of_kind(wrapper, page)]
        self._typical = alike[:_MOST_PAGES]
