"""What a look-up makes of each page: the item, more steps to take, or a dead end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from crawler.documents.page import Link, Page
from crawler.documents.urls import leads_home
from crawler.engine.absences import caption_of
from crawler.extraction.subject import TITLE, Subject, Task, is_page_of
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.choice import is_disputed, products_on
from crawler.lookup.copies import is_used_copy
from crawler.lookup.key_lookup import (
    KeyLookup,
    LookupFailure,
    OpenAnswer,
    Purpose,
    Step,
    why_outside,
)
from crawler.lookup.miss_page import Answer, MissPage
from crawler.lookup.planning import MOST_COPIES, ResultPlanner
from crawler.lookup.results import ResultRule
from crawler.matching.description import Description
from crawler.matching.shared_codes import doubt_by_title
from crawler.navigation.page_types.blocking_pages import needs_browser
from crawler.navigation.page_types.kinds import PageKind, announces_results, kind_of
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.results.main_list import ResultList, result_list
from crawler.navigation.results.targets import is_entry, link_to_sibling
from crawler.outcomes import Outcome
from crawler.products.offer_source import BLANK
from crawler.text.codes import to_gtin

_GONE = (404, 410)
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
    planner: ResultPlanner
    wrapper: Wrapper | None = None
    readings_of: Callable[[Page], Readings] = lambda page: {}  # by that wrapper
    result_rule: ResultRule | None = None

    def read(self, lookup: KeyLookup, page: Page) -> bool:
        """Take the look-up's step, and return whether the page is a wanted one."""
        step = lookup.steps[0]
        is_wanted = self._read(lookup, page)
        self.planner.follow_cards(lookup, step)
        progress = lookup.progress
        has_barcode = progress.choice is not None and progress.choice.has_seen_barcode
        if has_barcode or (progress.with_code and to_gtin(lookup.task.key)):
            lookup.evidence.has_seen_barcode = True
        return is_wanted

    def _read(self, lookup: KeyLookup, page: Page) -> bool:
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
        self.planner.follow_cards(lookup, step)

    def _note_gone(self, lookup: KeyLookup, step: Step) -> None:
        if step.purpose is Purpose.SEARCH:  # Some sites answer a miss so.
            lookup.evidence.searched.setdefault(step.spelling, step.text)
        elif step.purpose in (Purpose.RESULT, Purpose.ADDRESS):
            lookup.evidence.gone = lookup.evidence.gone or step.url
        elif step.purpose is Purpose.LIKELY_RESULT and self.result_rule:
            self.result_rule.note_failure()

    def _note_hit(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        progress = lookup.progress
        lookup.found += 1
        lookup.found_at = page.url
        answer, progress.answer = progress.answer, None
        if lookup.collects_all:
            return
        is_known_new = step.purpose is Purpose.SHORTCUT and (lookup.task.stored or {}).get("price")
        if self.subject.self_teaching and not (lookup.task.address or is_known_new):
            progress.seeks_copies |= is_used_copy(page, self.readings_of(page))
        if progress.choice and page.url not in progress.with_code:
            return
        if progress.seeks_copies and lookup.found < MOST_COPIES:
            progress.is_new(page.url)
            self.planner.seek_copies(lookup, step, answer)
            return
        if self.result_rule and answer and lookup.task.code and answer.links[0].url == step.url:
            self.result_rule.note_hit(answer.links[0])
        lookup.steps.clear()

    def _follows_result_rule(self, lookup: KeyLookup, page: Page, step: Step) -> bool:
        progress = lookup.progress
        is_first = not (progress.tried_result_rule or progress.passed_over_answer)
        wants_one = not (lookup.collects_all or progress.seeks_copies)
        may_try = is_first and wants_one and lookup.task.code and step.spelling != TITLE
        if url := may_try and self.result_rule and self.result_rule.address_on(page):
            lookup.progress.tried_result_rule = True
            lookup.steps[:0] = [step._replace(purpose=Purpose.LIKELY_RESULT, url=url), step]
        return bool(url)

    def _is_wanted(self, lookup: KeyLookup, page: Page) -> bool:
        if lookup.collects_all:
            return self._fits(page) and not is_not_found(page)
        task, choice = lookup.task, lookup.progress.choice
        if not task.pinned and self.has_key(task, page) and not self._is_disputed(task, page):
            lookup.progress.with_code.append(page.url)
            return True
        if not (choice or task.by_address) or not self.subject.described(page):
            return False
        if task.address and (leads_home(task.address, page.url) or is_not_found(page)):
            return False
        return choice.read(page) if choice else True

    def _is_disputed(self, task: Task, page: Page) -> bool:
        """Ask the reader only if the user or the wrapper's title gives cause for doubt."""
        if not task.rejected:
            title = self.readings_of(page).get(TITLE, BLANK).value if task.is_described else None
            if not task.is_described or (title and not doubt_by_title(task.item, str(title))):
                return False
        products = products_on(page, Description())
        own = (one for one in products if task.key in one.identity.codes)
        return is_disputed(task, next(own, products[0]))

    def _is_item_itself(self, lookup: KeyLookup, page: Page, query: str, links: list[Link]) -> bool:
        """Return whether the answer is the item's page, and not a miss that repeats the query."""
        miss_page = lookup.miss_page
        if miss_page and miss_page.rules_out(Answer.of(page, query, links), page, query):
            return False
        if links and lookup.progress.choice and kind_of(page, query) is not PageKind.DETAIL:
            # A list of results repeats the words that were searched for.
            return self.has_key(lookup.task, page) and self._is_wanted(lookup, page)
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
            lookup.steps[:0] = self.planner.steps_from(lookup, page, step, listed)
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
        """Return whether the search's answer is itself the item, now that its links were not."""
        has_opened = bool(lookup.evidence.rejected or lookup.evidence.doubts)
        is_all = has_opened and not lookup.failure and not lookup.evidence.wants_browser
        return is_all and self._is_wanted(lookup, page)

    def _fits(self, page: Page) -> bool:
        return self.wrapper is not None and self.wrapper.fits(page)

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
        if item and (item[0] or results > 1 or lookup.task.is_described):
            return None
        if results > 1 and kind_of(page) in (PageKind.DETAIL, PageKind.RESULTS):
            return None
        return f'the search led to "{caption_of(page)}" at {page.url}, which shows no key to verify'

    def _note_other_item(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        """Note a page of another item, and follow its link to the wanted edition, if any."""
        is_first = not lookup.evidence.rejected and lookup.task.code
        lookup.evidence.rejected.append(page.url)
        if (
            lookup.progress.with_code
            and len(lookup.evidence.rejected) >= self.planner.results_to_open
        ):
            lookup.steps.clear()  # The copies are behind, and these are the search's suggestions.
        elif is_first and self.subject.self_teaching:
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
            f"the site shows only a session's last search, which was not for {step.text};"
            " name another search with -a search_url="
        )
        lookup.failure = LookupFailure(Outcome.FAILED, detail)
        lookup.steps.clear()
    return True


def _was_redirected(lookup: KeyLookup, page: Page, step: Step) -> bool:
    return page.url.partition("?")[0] != lookup.recipe.submission(step.text).url.partition("?")[0]
