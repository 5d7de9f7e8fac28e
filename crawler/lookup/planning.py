"""Which of a search's results a look-up opens next, and when it has seen enough."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from crawler.documents.page import Link, Page
from crawler.extraction.subject import OWN_CODE, TITLE
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, OpenAnswer, Purpose, Step
from crawler.lookup.results import (
    Closeness,
    closest_first,
    is_book_line,
    links_titled,
    result_cards,
    worth_opening,
)
from crawler.navigation.pagination import next_link
from crawler.navigation.results.main_list import ResultList
from crawler.outcomes import Outcome

# A common title, or an author, has many results that are other books.
_TITLE_PAGES = 5
# For a code of several words: how many pages, and how many times the usual number of results.
_LOOSE_PAGES, _LOOSE_RESULTS = 2, 4
MOST_COPIES = 200


@dataclass(frozen=True)
class ResultPlanner:
    """Adds a look-up's steps to results, and takes away those that are no longer needed."""

    results_to_open: int
    result_pages: int

    def steps_from(
        self, lookup: KeyLookup, page: Page, step: Step, listed: ResultList
    ) -> list[Step]:
        """Return the steps to the results that are worth opening, and to their next page."""
        progress = lookup.progress
        progress.result_pages += 1
        progress.is_new(page.url)
        new = [link for link in listed.links if not progress.has_seen(link.url)]
        if lookup.collects_all:
            chosen, goes_on = new, bool(new)
        elif progress.choice and step.spelling == TITLE and not is_book_line(lookup.task):
            progress.choice.add(result_cards(new) + result_cards(listed.rivals))
            chosen, goes_on = _found_by_code(lookup, step, new), bool(new) and _reads_on(lookup)
        else:
            best = self._best_results(lookup, page, step, new)
            seeks_title = is_book_line(lookup.task) and progress.result_pages < _TITLE_PAGES
            chosen, goes_on = [*best, *listed.rivals], bool(best or (new and seeks_title))
        steps = _steps_to(lookup, step, chosen)
        # A page with nothing new ends the pagination, however its "next" link is spelled.
        if goes_on and (lookup.collects_all or len(listed.links) > 1):
            steps += self._next_page(lookup, page, step)
        return steps

    def follow_cards(self, lookup: KeyLookup, step: Step) -> None:
        """After a step, open the card that may be a described item, or stop if it is matched."""
        progress, choice = lookup.progress, lookup.progress.choice
        if choice is None or progress.with_code or lookup.failure:
            return
        if step.url:
            choice.note_opened(step.url)
        if lookup.steps and lookup.steps[0].purpose is Purpose.RESULT:
            return
        has_room = len(lookup.evidence.rejected) < self.results_to_open
        if has_room and lookup.found < self._most_hits(lookup) and (url := choice.next_to_open()):
            progress.is_new(url)
            lookup.steps.insert(0, step._replace(purpose=Purpose.RESULT, url=url))
        elif choice.is_settled:
            lookup.steps.clear()
        elif choice.is_matched or (is_book_line(lookup.task) and lookup.found):
            _end_with_these_results(lookup, step)

    def seek_copies(self, lookup: KeyLookup, step: Step, answer: OpenAnswer | None) -> None:
        """Go on with the search that has found a copy, or that a known address has passed over."""
        if step.purpose not in (Purpose.SHORTCUT, Purpose.LIKELY_RESULT):
            others = _steps_to(lookup, step, answer.links if answer else [])
            lookup.steps = [*others, *_rest_of_results(lookup)]

    def _most_hits(self, lookup: KeyLookup) -> int:
        return MOST_COPIES if lookup.progress.seeks_copies else self.results_to_open

    def _best_results(
        self, lookup: KeyLookup, page: Page, step: Step, links: list[Link]
    ) -> list[Link]:
        most = self.results_to_open
        if lookup.progress.with_code:  # A copy was found, and each of these may be another.
            return links
        if is_book_line(lookup.task):
            best, most = worth_opening(lookup.task, links) if links else [], self._most_hits(lookup)
            if not best:
                titled = links_titled(lookup.task, page, step.text)
                best = [link for link in titled if not lookup.progress.has_seen(link.url)]
        elif step.spelling == OWN_CODE and " " in step.text:
            # A search takes such a code for words, and lists all that has one of them.
            is_early = lookup.progress.result_pages <= _LOOSE_PAGES
            worst = Closeness.UNRELATED if is_early else Closeness.CONTAINS_IT
            best, most = closest_first(links, step.text, worst), _LOOSE_RESULTS * most
        else:  # Past the first page, only links that mention the query are worth a request.
            worst = Closeness.UNRELATED if step.purpose is Purpose.SEARCH else Closeness.CONTAINS_IT
            best = closest_first(links, step.text, worst)
        lookup.evidence.left_results_unopened |= len(best) > most
        return best[:most]

    def _next_page(self, lookup: KeyLookup, page: Page, step: Step) -> list[Step]:
        if (link := next_link(page, step.text)) and lookup.progress.is_new(link.url):
            if lookup.progress.result_pages < self.result_pages:
                return [step._replace(purpose=Purpose.MORE, url=link.url)]
            if lookup.collects_all:
                detail = f"it has more than {self.result_pages} pages of results"
                lookup.failure = LookupFailure(Outcome.FAILED, detail)
        return []


def _steps_to(lookup: KeyLookup, step: Step, links: list[Link]) -> list[Step]:
    new = (link.url for link in links if lookup.progress.is_new(link.url))
    return [step._replace(purpose=Purpose.RESULT, url=url) for url in new]


def _found_by_code(lookup: KeyLookup, step: Step, links: list[Link]) -> list[Link]:
    """Return the few results of a search for a part number, which their cards do not show."""
    codes = (lookup.task.item.get(name) for name in ("mpn", "sku"))
    return links if len(links) <= 2 and step.text in codes else []


def _reads_on(lookup: KeyLookup) -> bool:
    """Return whether the next page of cards is worth a request. Other words are likelier."""
    progress = lookup.progress
    has_other_words = any(step.purpose is Purpose.SEARCH for step in lookup.steps)
    return progress.seeks_copies or not (has_other_words or progress.result_pages >= _TITLE_PAGES)


def _end_with_these_results(lookup: KeyLookup, step: Step) -> None:
    """Drop the other searches. Another edition or copy may still be on the next page."""
    if not (is_book_line(lookup.task) or lookup.progress.seeks_copies):
        lookup.steps.clear()
    elif step.purpose is not Purpose.SHORTCUT or not lookup.progress.seeks_copies:
        lookup.steps = _rest_of_results(lookup)


def _rest_of_results(lookup: KeyLookup) -> list[Step]:
    """Return the steps up to the next search."""
    purposes = (Purpose.RESULT, Purpose.MORE)
    return list(takewhile(lambda step: step.purpose in purposes, lookup.steps))
