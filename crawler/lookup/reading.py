"""What a look-up makes of each page: the item, more steps to take, or a dead end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from crawler.documents.page import Link, Page
from crawler.documents.urls import leads_home
from crawler.extraction.subject import TITLE, Subject, Task, is_page_of
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.closeness import Closeness, closest_first
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose, Step
from crawler.lookup.miss_page import Answer, MissPage, caption_of
from crawler.lookup.result_rule import ResultRule
from crawler.lookup.titles import TitleCandidate, links_titled, worth_opening
from crawler.navigation.page_types.blocking_pages import needs_browser
from crawler.navigation.page_types.kinds import PageKind, announces_results, kind_of
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.pagination import next_link
from crawler.navigation.results.main_list import ResultList, result_list
from crawler.navigation.results.targets import is_entry, link_to_sibling
from crawler.outcomes import Outcome

GONE = (404, 410)
# A common title, or an author, has many results that are other books.
_TITLE_PAGES = 5
_MOST_REPEATS = 8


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
        if step.purpose is Purpose.SEARCH:
            lookup.searched.setdefault(step.spelling, step.text)
            if self._follows_result_rule(lookup, page, step):
                return False
        if step.purpose in (Purpose.SEARCH, Purpose.MORE):
            is_wanted = self._read_answer(lookup, page, step)
        elif not (is_wanted := self._is_wanted(lookup, page)):
            self._note_dead_end(lookup, page, step)
        if is_wanted:
            lookup.found += 1
            lookup.found_at = page.url
            answered, lookup.answered = lookup.answered, None
            if (
                self.result_rule
                and answered
                and lookup.task.code
                and answered[2][0].url == step.url
            ):
                self.result_rule.note_hit(answered[2][0])
            if lookup.task.by_title:  # The other results may match as well.
                others = (Purpose.RESULT, Purpose.MORE)
                lookup.steps = list(takewhile(lambda one: one.purpose in others, lookup.steps))
            elif not lookup.collects_all:
                lookup.steps.clear()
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

    def stop_at_wall(self, lookup: KeyLookup, failure: LookupFailure) -> None:
        """End the look-up: its other steps would meet the same captcha or login."""
        lookup.failure, lookup.met_wall = failure, True
        lookup.steps.clear()

    def fail(self, lookup: KeyLookup, failure: LookupFailure, status: int | None) -> None:
        """Take the look-up's step, whose request brought no page."""
        step = lookup.steps.pop(0)
        recipe = lookup.recipe
        refused = step.purpose is Purpose.SEARCH and status is not None and status not in GONE
        if refused and recipe.needs_session and recipe.form_page and not lookup.renewed_token:
            lookup.renewed_token = True
            lookup.steps[:0] = [Step(Purpose.FORM, recipe.form_page), step]
        elif status in GONE and step.purpose is Purpose.SEARCH:  # Some sites answer a miss so.
            lookup.searched.setdefault(step.spelling, step.text)
        elif status in GONE and step.purpose in (Purpose.RESULT, Purpose.ADDRESS):
            lookup.gone = lookup.gone or step.url
        elif step.purpose is Purpose.LIKELY_RESULT and status in GONE and self.result_rule:
            self.result_rule.note_failure()
        elif status not in GONE and step.purpose is not Purpose.SHORTCUT:  # The search comes next.
            lookup.failure = lookup.failure or failure
            if step.purpose in (Purpose.SEARCH, Purpose.LIKELY_RESULT):
                lookup.steps.clear()  # Another spelling would fare no better.

    def _follows_result_rule(self, lookup: KeyLookup, page: Page, step: Step) -> bool:
        is_first = not (
            lookup.tried_result_rule or lookup.collects_all or lookup.passed_over_answer
        )
        may_try = is_first and lookup.task.code and step.spelling != TITLE
        if url := may_try and self.result_rule and self.result_rule.address_on(page):
            lookup.tried_result_rule = True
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
            lookup.candidates.append(candidate)
        return candidate is not None

    def _is_item_itself(self, lookup: KeyLookup, page: Page, query: str, links: list[Link]) -> bool:
        """Whether a search's answer is the item's page, and not a miss that repeats the query."""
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
        if _must_repeat(lookup, page, step):
            return False
        if lookup.passed_over_answer and step.purpose is Purpose.SEARCH:
            lookup.passed_over_answer = False
            return self._read_again(lookup, page)
        listed = self._results(lookup, page, step.text)
        links = listed.links if listed else []
        # A single hit may lead straight to the item, whose page has lists of links too.
        redirected = step.purpose is Purpose.SEARCH and _was_redirected(lookup, page, step)
        fits = self._fits(page)
        if not links or not self.wrapper or redirected or fits:
            kind = kind_of(page, step.text)
            hints = self._hints(lookup) or (step.text,)
            is_hit = bool(links) and not lookup.collects_all and is_entry(page, links[0], hints)
            may_be_item = kind in (PageKind.DETAIL, PageKind.OTHER) or (redirected and fits)
            is_plain = may_be_item or (redirected and not announces_results(page))
            is_alone = not links or (is_plain and not is_hit)
            # A subject that knows its keys can tell an item from an echo of the query.
            knows_keys = self.subject.self_teaching and lookup.task.code
            is_possible = (may_be_item and (is_alone or lookup.task.code)) or (
                knows_keys and not says_no_results(page)
            )
            if is_possible and self._is_item_itself(lookup, page, step.text, links):
                if is_alone:
                    return True
                if not lookup.collects_all and step.purpose is Purpose.SEARCH:
                    lookup.passed_over_answer = True
                    lookup.steps.insert(0, step)
            elif kind is PageKind.DETAIL and (fits or redirected) and not is_hit:
                self._note_other_item(lookup, page, step)
                return False
        if listed:
            rivals = () if lookup.collects_all else listed.rivals
            lookup.answered = (page, step.text, links) if step.purpose is Purpose.SEARCH else None
            lookup.steps[:0] = self._steps_from(lookup, page, step, links, rivals)
        elif needs_browser(page):
            lookup.wants_browser = True
        elif not says_no_results(page):
            seen = f'the search gave "{caption_of(page)}" at {page.url}, not its usual answer'
            if step.purpose is Purpose.SEARCH:
                lookup.doubts.append((Answer.of(page, step.text), seen))
        return False

    def _read_again(self, lookup: KeyLookup, page: Page) -> bool:
        """If its links opened but led elsewhere, the answer is all that the site has to show."""
        has_opened = bool(lookup.rejected or lookup.doubts)
        is_all = has_opened and not lookup.failure and not lookup.wants_browser
        return is_all and self._is_wanted(lookup, page)

    def _fits(self, page: Page) -> bool:
        return self.wrapper is not None and self.wrapper.fits(page)

    def _steps_from(
        self, lookup: KeyLookup, page: Page, step: Step, links: list[Link], rivals: Sequence[Link]
    ) -> list[Step]:
        lookup.result_pages += 1
        lookup.is_new(page.url)
        new = [link for link in links if not lookup.has_seen(link.url)]
        is_fresh = bool(new)
        if not lookup.collects_all:
            candidates = _worth_a_request(lookup, step, new)
            if not candidates and lookup.task.by_title:
                titled = links_titled(lookup.task, page, step.text)
                candidates = [link for link in titled if not lookup.has_seen(link.url)]
            new = candidates[: self.results_to_open]
            lookup.left_results_unopened |= len(candidates) > len(new)
        steps = [
            step._replace(purpose=Purpose.RESULT, url=link.url)
            for link in (*new, *rivals)
            if lookup.is_new(link.url)
        ]
        # A page with nothing new ends the pagination, however its "next" link is spelled.
        reads_on = new or (is_fresh and lookup.task.by_title and lookup.result_pages < _TITLE_PAGES)
        is_list = lookup.collects_all or len(links) > 1
        following = next_link(page, step.text) if reads_on and is_list else None
        if following and lookup.is_new(following.url):
            if lookup.result_pages < self.result_pages:
                steps.append(step._replace(purpose=Purpose.MORE, url=following.url))
            elif lookup.collects_all:
                lookup.failure = LookupFailure(
                    Outcome.FAILED, f"it has more than {self.result_pages} pages of results"
                )
        return steps

    def _note_dead_end(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        lookup.wants_browser |= needs_browser(page)
        answered, lookup.answered = lookup.answered, None
        if step.purpose is Purpose.LIKELY_RESULT and self.result_rule:
            self.result_rule.note_failure()
        if step.purpose in (Purpose.SHORTCUT, Purpose.LIKELY_RESULT):
            return
        if is_not_found(page):
            lookup.gone = lookup.gone or page.url
        elif step.purpose is Purpose.ADDRESS:
            if leads_home(step.url, page.url) or kind_of(page) is PageKind.RESULTS:
                lookup.rejected.append(page.url)
            elif not lookup.wants_browser or lookup.recipe.render:
                detail = f'the page shows no product, but "{caption_of(page)}"'
                lookup.failure = LookupFailure(Outcome.FAILED, detail)
        elif answered and (seen := self._why_unverified(lookup, page, len(answered[2]))):
            # The best result may well be the item. It is no result if a miss has the same links.
            lookup.doubts.append((Answer.of(*answered), seen))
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
        is_first = not lookup.rejected and lookup.task.code
        lookup.rejected.append(page.url)
        if is_first and self.subject.self_teaching:
            spellings = self.subject.spellings(lookup.task)
            link = link_to_sibling(page, [spellings[name] for name in spellings.keys() - {TITLE}])
            if link and lookup.is_new(link.url):
                lookup.steps.insert(0, step._replace(purpose=Purpose.RESULT, url=link.url))


def _worth_a_request(lookup: KeyLookup, step: Step, links: list[Link]) -> list[Link]:
    if lookup.task.by_title:
        return worth_opening(lookup.task, links) if links else []
    # Past the first page, only links that mention the query are worth a request.
    worst = Closeness.UNRELATED if step.purpose is Purpose.SEARCH else Closeness.CONTAINS_IT
    return closest_first(links, step.text, worst)


def _must_repeat(lookup: KeyLookup, page: Page, step: Step) -> bool:
    """Plan the search again if this is another query's answer, which proves nothing."""
    miss_page = lookup.miss_page
    if not (miss_page and miss_page.is_another_querys(page, step.text)):
        return False
    if step.purpose is Purpose.SEARCH and lookup.repeated_searches < _MOST_REPEATS:
        lookup.repeated_searches += 1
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
