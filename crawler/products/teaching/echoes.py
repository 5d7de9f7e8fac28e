"""Pages that only repeat a code: lists of results, and notices that nothing was found."""

from __future__ import annotations

import re
from functools import cached_property

from crawler.documents.lines import HEADINGS
from crawler.products.reader.evidence import Candidate
from crawler.products.reader.view import View
from crawler.text.keys import as_key
from crawler.text.phrases import Phrases

_RESULTS = Phrases("pages", "results")
_SEARCH = Phrases("pages", "search")
_NOTHING_FOUND = Phrases("pages", "nothing_found")
_DESCRIBING = frozenset({"authors", "publisher", "year", "pages", "brand"})
_LONGEST_NOTICE = 200
_NEAR = 12


def is_result_page(view: View) -> bool:
    """Whether the page calls itself a result list. A book may be "The Search for Life"."""
    page = view.page
    if any(one.texts("name")[:1] == [page.heading] for one in view.statements):
        return False
    captions = (re.split(r" [|–—:-]+ ", page.title)[0], page.heading)
    return any(
        _SEARCH.is_all_of(text)
        or _RESULTS.is_all_of(text)
        or (_RESULTS.search(text) and re.search(r"[\d\"“«„]", text))
        for text in captions
    )


def is_described(view: View) -> bool:
    """Whether rows say more of the item than its code."""
    return len({row.field for row in view.rows if not view.labels_control(row)} & _DESCRIBING) >= 2


class Echoes:
    """Owns what makes a page suspect: it calls itself a result list, or says it found nothing."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._is_results = is_result_page(view)
        headings = (line.text for line in view.lines if line.block.tag in HEADINGS)
        self._result_headings = [
            text for text in headings if _RESULTS.search(text[:_LONGEST_NOTICE])
        ]

    def is_echo(self, candidate: Candidate) -> bool:
        view = self._view
        if candidate.score <= 0:
            return False
        is_stated = candidate.source not in ("row", "text", "form")
        is_listed = self._is_results or (
            not is_stated
            and any(
                _RESULTS.is_all_of(text) or as_key(str(candidate.text)) in as_key(text)
                for text in self._result_headings
            )
        )
        if is_listed:
            # A site that has no detail pages shows the whole record as its answer.
            return is_stated or not is_described(view) or self._has_link_beside(candidate)
        return not is_stated and not view.buttons and not is_described(view) and self._finds_nothing

    @cached_property
    def _finds_nothing(self) -> bool:
        view = self._view
        notices = (
            line.text
            for position, line in view.nearby
            if len(line.text) < _LONGEST_NOTICE
            and (not view.heading or view.remoteness(position) <= _NEAR)
            and not view.is_hidden(line.block)
        )
        return any(map(_NOTHING_FOUND.search, (self._view.page.title, *notices)))

    def _has_link_beside(self, candidate: Candidate) -> bool:
        lines = (line for line in self._view.lines if str(candidate.text) in line.text)
        # The last two are the body and the root, whose links are the site's menu.
        holders = (
            one for line in lines for one in [line.block, *line.block.iterancestors()][:-2][:5]
        )
        return any(holder.find(".//a[@href]") is not None for holder in holders)
