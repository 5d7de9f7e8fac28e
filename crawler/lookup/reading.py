"""What a look-up makes of each page: the item, more steps to take, or a dead end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from crawler.documents.page import Link, Page
from crawler.documents.urls import leads_home
from crawler.extraction.subject import OWN_CODE, TITLE, Subject, Task, is_page_of
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.key_lookup import (
    KeyLookup,
    LookupFailure,
    OpenAnswer,
    Purpose,
    Step,
    why_outside,
)
from crawler.lookup.miss_page import Answer, MissPage, caption_of
from crawler.lookup.results import (
    Closeness,
    ResultRule,
    TitleCandidate,
    closest_first,
    links_titled,
    worth_opening,
)
from crawler.navigation.page_types.blocking_pages import needs_browser
from crawler.navigation.page_types.kinds import PageKind, announces_results, kind_of
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.pagination import next_link
from crawler.navigation.results.main_list import ResultList, result_list
from crawler.navigation.results.targets import is_entry, link_to_sibling
from crawler.outcomes import Outcome

_GONE = (404, 410)
# A common title, or an author, has many results that are other books.
_TITLE_PAGES = 5
# For a code of several words: how many pages, and how many times the usual number of results.
_LOOSE_PAGES, _LOOSE_RESULTS = 2, 4
_MOST_REPEATS = 8


class _AnswerShape(NamedTuple):
    """What a search's answer may be, apart from a list of results."""

    may_be_item: bool = False
    stands_alone: bool = False  # None of its links leads to a better page.
    is_some_item: bool = False  # It is a detail page, of whichever item.


@dataclass(frozen=True, kw_only=True)
class StepReader:
    """Takes a look-up's steps with the pages that they bring."""

    subject: Subject
    results_to_open: int
    result_pages: int
    wrapper: Wrapper | None = None
    readings_of: Callable[[Page], Readings] = lambda page: {}  # by that wrapper
    result_rule: ResultRule | None = None

    def read(self, lookup: KeyLookup, page: Page) -> bool:
        """Take the look-up's step, and return whether the page is a wanted one."""
        step = lookup.last_step = lookup.steps.pop(0)
        if step.purpose is Purpose.FORM:
            lookup.recipe = lookup.recipe.refreshed(page) or lookup.recipe
            return False
        if why := why_outside(lookup.site, page.url):
            if step.purpose is not Purpose.SHORTCUT:
                lookup.failure = lookup.failure or LookupFailure(Outcome.FAILED, why)
            return False
        if step.purpose is Purpose.SEARCH:
            lookup.evidence.searched.setdefault(step.spelling, step.text)
            if self._follows_result_rule(lookup, page, step):
                return False
        if step.purpose in (Purpose.SEARCH, Purpose.MORE):
            is_wanted = self._read_answer(lookup, page, step)
        elif not (is_wanted := self._is_wanted(lookup, page)):
            self._note_dead_end(lookup, page, step)
        if is_wanted:
            self._note_hit(lookup, page, step)
        return is_wanted

    def miss_page(self, lookup: KeyLookup, page: Page) -> MissPage:
        """Return what the answer to an impossible key's search teaches."""
        query = lookup.steps[0].text
        listed = self._results(lookup, page, query)
        answer = Answer.of(page, query, listed.links if listed else ())
        return MissPage.of(
            answer,
            page,
            query,
            passes_for_item=self._is_wanted(lookup, page),
            redirected=_was_redirected(lookup, page, lookup.steps[0]),
        )

    def has_key(self, task: Task, page: Page) -> bool:
        """Return whether the page is about the task's code."""
        return bool(task.code) and is_page_of(self.subject, task, page, self.readings_of(page))

    def fail(self, lookup: KeyLookup, failure: LookupFailure, status: int | None) -> None:
        """Take the look-up's step, whose request brought no page."""
        step, recipe = lookup.steps.pop(0), lookup.recipe
        may_renew = step.purpose is Purpose.SEARCH and recipe.needs_session
        if failure.is_wall:  # The other steps would meet it too.
            lookup.failure = failure
            lookup.steps.clear()
        elif status in _GONE:
            self._note_gone(lookup, step)
        elif status and may_renew and recipe.form_page and not lookup.renewed_token:
            lookup.renewed_token = True
            lookup.steps[:0] = [Step(Purpose.FORM, recipe.form_page), step]
        elif step.purpose is not Purpose.SHORTCUT:  # The search comes next.
            lookup.failure = lookup.failure or failure
            if step.purpose in (Purpose.SEARCH, Purpose.LIKELY_RESULT):
                lookup.steps.clear()  # Another spelling would fare no better.

    def _note_gone(self, lookup: KeyLookup, step: Step) -> None:
        if step.purpose is Purpose.SEARCH:  # Some sites answer a miss so.
            lookup.evidence.searched.setdefault(step.spelling, step.text)
        elif step.purpose in (Purpose.RESULT, Purpose.ADDRESS):
            lookup.evidence.gone = lookup.evidence.gone or step.url
        elif step.purpose is Purpose.LIKELY_RESULT and self.result_rule:
            self.result_rule.note_failure()

    def _note_hit(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        lookup.found += 1
        lookup.found_at = page.url
        answer, lookup.progress.answer = lookup.progress.answer, None
        if self.result_rule and answer and lookup.task.code and answer.links[0].url == step.url:
            self.result_rule.note_hit(answer.links[0])
        if lookup.task.by_title:  # The other results may match as well.
            others = (Purpose.RESULT, Purpose.MORE)
            lookup.steps = list(takewhile(lambda one: one.purpose in others, lookup.steps))
        elif not lookup.collects_all:
            lookup.steps.clear()

    def _follows_result_rule(self, lookup: KeyLookup, page: Page, step: Step) -> bool:
        progress = lookup.progress
        is_first = not (progress.tried_result_rule or progress.passed_over_answer)
        may_try = (
            is_first and not lookup.collects_all and lookup.task.code and step.spelling != TITLE
        )
        if url := may_try and self.result_rule and self.result_rule.address_on(page):
            lookup.progress.tried_result_rule = True
            lookup.steps[:0] = [step._replace(purpose=Purpose.LIKELY_RESULT, url=url), step]
        return bool(url)

    def _is_wanted(self, lookup: KeyLookup, page: Page) -> bool:
        if lookup.collects_all:
            return self._fits(page) and not is_not_found(page)
        task = lookup.task
        if task.code:
            return self.has_key(task, page)
        if not (item := self.subject.described(page)):
            return False
        if task.by_address:
            return not leads_home(task.key, page.url) and not is_not_found(page)
        if candidate := TitleCandidate.of(task, page, item[1], item[0]):
            lookup.evidence.candidates.append(candidate)
        return candidate is not None

    def _is_item_itself(self, lookup: KeyLookup, page: Page, query: str, links: list[Link]) -> bool:
        """Return whether the answer is the item's page, and not a miss that repeats the query."""
        miss_page = lookup.miss_page
        if miss_page and miss_page.rules_out(Answer.of(page, query, links), page, query):
            return False
        return self._is_wanted(lookup, page)

    def _results(self, lookup: KeyLookup, page: Page, query: str) -> ResultList | None:
        hints = self._hints(lookup)
        return result_list(page, query, hints=hints, template_links=lookup.template_links)

    def _hints(self, lookup: KeyLookup) -> tuple[str, ...]:
        return tuple(self.subject.spellings(lookup.task).values()) if lookup.task.code else ()

    def _read_answer(self, lookup: KeyLookup, page: Page, step: Step) -> bool:
        """Return whether a search's answer is the item's page. If not, plan to open its results."""
        is_search = step.purpose is Purpose.SEARCH
        if _must_repeat(lookup, page, step):
            return False
        if is_search and lookup.progress.passed_over_answer:
            lookup.progress.passed_over_answer = False
            return self._read_again(lookup, page)
        listed = self._results(lookup, page, step.text)
        links = listed.links if listed else []
        shape = self._shape_of(lookup, page, step, links)
        if shape.may_be_item and self._is_item_itself(lookup, page, step.text, links):
            if shape.stands_alone:
                return True
            if is_search and not lookup.collects_all:
                lookup.progress.passed_over_answer = True
                lookup.steps.insert(0, step)
        elif shape.is_some_item:
            self._note_other_item(lookup, page, step)
            return False
        if listed:
            lookup.progress.answer = OpenAnswer(page, step.text, links) if is_search else None
            lookup.steps[:0] = self._steps_from(lookup, page, step, listed)
        else:
            _note_no_results(lookup, page, step)
        return False

    def _shape_of(
        self, lookup: KeyLookup, page: Page, step: Step, links: list[Link]
    ) -> _AnswerShape:
        # A single hit may lead straight to the item, whose page has lists of links too.
        redirected = step.purpose is Purpose.SEARCH and _was_redirected(lookup, page, step)
        fits = self._fits(page)
        if links and self.wrapper and not (redirected or fits):
            return _AnswerShape()
        kind = kind_of(page, step.text)
        lists_hit = self._lists_hit(lookup, page, step, links)
        looks_like_item = kind in (PageKind.DETAIL, PageKind.OTHER) or (redirected and fits)
        is_no_list = looks_like_item or (redirected and not announces_results(page))
        stands_alone = not links or (is_no_list and not lists_hit)
        return _AnswerShape(
            may_be_item=self._may_be_item(lookup.task, page, looks_like_item, stands_alone),
            stands_alone=stands_alone,
            is_some_item=kind is PageKind.DETAIL and (fits or redirected) and not lists_hit,
        )

    def _lists_hit(self, lookup: KeyLookup, page: Page, step: Step, links: list[Link]) -> bool:
        """Return whether the first link is an entry that names the key."""
        hints = self._hints(lookup) or (step.text,)
        return bool(links) and not lookup.collects_all and is_entry(page, links[0], hints)

    def _may_be_item(self, task: Task, page: Page, looks_like_item: bool, is_alone: bool) -> bool:
        if looks_like_item and (is_alone or task.code):
            return True
        # A subject that knows its keys can tell an item from an echo of the query.
        return bool(self.subject.self_teaching and task.code) and not says_no_results(page)

    def _read_again(self, lookup: KeyLookup, page: Page) -> bool:
        """If its links opened but led elsewhere, the answer is all that the site has to show."""
        has_opened = bool(lookup.evidence.rejected or lookup.evidence.doubts)
        is_all = has_opened and not lookup.failure and not lookup.evidence.wants_browser
        return is_all and self._is_wanted(lookup, page)

    def _fits(self, page: Page) -> bool:
        return self.wrapper is not None and self.wrapper.fits(page)

    def _steps_from(
        self, lookup: KeyLookup, page: Page, step: Step, listed: ResultList
    ) -> list[Step]:
        """Return the steps to the results that are worth opening, and to their next page."""
        progress = lookup.progress
        progress.result_pages += 1
        progress.is_new(page.url)
        new = [link for link in listed.links if not progress.has_seen(link.url)]
        chosen = new if lookup.collects_all else self._best_results(lookup, page, step, new)
        rivals = () if lookup.collects_all else listed.rivals
        steps = [
            step._replace(purpose=Purpose.RESULT, url=link.url)
            for link in (*chosen, *rivals)
            if progress.is_new(link.url)
        ]
        # A page with nothing new ends the pagination, however its "next" link is spelled.
        seeks_title = lookup.task.by_title and progress.result_pages < _TITLE_PAGES
        is_list = lookup.collects_all or len(listed.links) > 1
        if is_list and (chosen or (new and seeks_title)):
            steps += self._next_page(lookup, page, step)
        return steps

    def _best_results(
        self, lookup: KeyLookup, page: Page, step: Step, links: list[Link]
    ) -> list[Link]:
        most = self.results_to_open
        if lookup.task.by_title:
            best = worth_opening(lookup.task, links) if links else []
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

    def _note_dead_end(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        lookup.evidence.wants_browser |= needs_browser(page)
        answer, lookup.progress.answer = lookup.progress.answer, None
        if step.purpose is Purpose.LIKELY_RESULT and self.result_rule:
            self.result_rule.note_failure()
        if step.purpose in (Purpose.SHORTCUT, Purpose.LIKELY_RESULT):
            return
        if is_not_found(page):
            lookup.evidence.gone = lookup.evidence.gone or page.url
        elif step.purpose is Purpose.ADDRESS:
            if leads_home(step.url, page.url) or kind_of(page) is PageKind.RESULTS:
                lookup.evidence.rejected.append(page.url)
            elif not lookup.evidence.wants_browser or lookup.recipe.render:
                detail = f'the page shows no product, but "{caption_of(page)}"'
                lookup.failure = LookupFailure(Outcome.FAILED, detail)
        elif answer and (seen := self._why_unverified(lookup, page, len(answer.links))):
            # The best result may well be the item. It is no result if a miss has the same links.
            lookup.evidence.doubts.append((Answer.of(*answer), seen))
        else:
            self._note_other_item(lookup, page, step)

    def _why_unverified(self, lookup: KeyLookup, page: Page, results: int) -> str | None:
        """Return None if the page is plainly another item's, and otherwise what it shows."""
        if self.subject.key_in(self.readings_of(page)) or self._fits(page):
            return None
        if not self.subject.self_teaching and not self.wrapper:
            return None
        item = self.subject.described(page)
        if item and (item[0] or results > 1 or lookup.task.by_title):
            return None
        if results > 1 and kind_of(page) in (PageKind.DETAIL, PageKind.RESULTS):
            return None
        return f'the search led to "{caption_of(page)}" at {page.url}, which shows no key to verify'

    def _note_other_item(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        """A search may lead to a work's main edition, which links to the one that was asked for."""
        is_first = not lookup.evidence.rejected and lookup.task.code
        lookup.evidence.rejected.append(page.url)
        if is_first and self.subject.self_teaching:
            spellings = self.subject.spellings(lookup.task)
            link = link_to_sibling(page, [spellings[name] for name in spellings.keys() - {TITLE}])
            if link and lookup.progress.is_new(link.url):
                lookup.steps.insert(0, step._replace(purpose=Purpose.RESULT, url=link.url))


def _note_no_results(lookup: KeyLookup, page: Page, step: Step) -> None:
    if needs_browser(page):
        lookup.evidence.wants_browser = True
    elif step.purpose is Purpose.SEARCH and not says_no_results(page):
        seen = f'the search gave "{caption_of(page)}" at {page.url}, not its usual answer'
        lookup.evidence.doubts.append((Answer.of(page, step.text), seen))


def _must_repeat(lookup: KeyLookup, page: Page, step: Step) -> bool:
    """Plan the search again if this is another query's answer, which proves nothing."""
    miss_page = lookup.miss_page
    if not (miss_page and miss_page.is_another_querys(page, step.text)):
        return False
    if step.purpose is Purpose.SEARCH and lookup.progress.repeated_searches < _MOST_REPEATS:
        lookup.progress.repeated_searches += 1
        lookup.steps.insert(0, step)
    else:
        detail = (
            f"the site keeps one search a session, and its answer was not for {step.text};"
            " name another search with -a search_url="
        )
        lookup.failure = LookupFailure(Outcome.FAILED, detail)
        lookup.steps.clear()
    return True


def _was_redirected(lookup: KeyLookup, page: Page, step: Step) -> bool:
    return page.url.partition("?")[0] != lookup.recipe.submission(step.text).url.partition("?")[0]
