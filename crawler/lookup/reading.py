"""What a look-up makes of each page: the item, more steps to take, or a dead end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crawler.documents.page import Link, Page
from crawler.errors import FailureKind
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.closeness import Closeness, closest_first
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose, Step
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall
from crawler.navigation.page_types.kinds import PageKind, announces_results, kind_of
from crawler.navigation.page_types.needs_rendering import needs_browser
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.pagination import next_link
from crawler.navigation.results.entries import is_entry, link_to_sibling
from crawler.navigation.results.main_list import result_list
from crawler.subjects.subject import TITLE, Subject, is_page_of

GONE = (404, 410)


@dataclass(frozen=True, kw_only=True)
class StepReader:
    """Takes a look-up's steps with the pages that they bring. It keeps no state of its own."""

    subject: Subject
    results_to_open: int
    result_pages: int
    wrapper: Wrapper | None = None
    readings_of: Callable[[Page], Readings] = lambda page: {}  # by that wrapper

    def read(self, lookup: KeyLookup, page: Page) -> bool:
        """Take the look-up's step, and return whether the page is a wanted one."""
        step = lookup.last_step = lookup.steps.pop(0)
        if step.purpose is Purpose.FORM:
            lookup.recipe = lookup.recipe.refreshed(page) or lookup.recipe
            return False
        if step.purpose in (Purpose.SEARCH, Purpose.MORE):
            is_wanted = self._read_answer(lookup, page, step)
        elif not (is_wanted := self._is_wanted(lookup, page)):
            self._note_dead_end(lookup, page, step)
        if is_wanted:
            lookup.found += 1
            lookup.found_at = page.url
            if not lookup.collects_all:
                lookup.steps.clear()
        return is_wanted

    def fail(self, lookup: KeyLookup, failure: LookupFailure, status: int | None) -> None:
        """Take the look-up's step, whose request brought no page."""
        step = lookup.steps.pop(0)
        recipe = lookup.recipe
        refused = step.purpose is Purpose.SEARCH and status is not None and status not in GONE
        if failure.final:
            lookup.failure = failure
            lookup.steps.clear()
        elif refused and recipe.needs_session and recipe.form_page and not lookup.renewed_token:
            lookup.renewed_token = True
            lookup.steps[:0] = [Step(Purpose.FORM, recipe.form_page), step]
        # Some sites answer an empty search with 404, and after a shortcut comes the search.
        elif status not in GONE and step.purpose is not Purpose.SHORTCUT:
            lookup.failure = lookup.failure or failure
            if step.purpose is Purpose.SEARCH:
                lookup.steps.clear()  # Another spelling would fare no better.

    def _is_wanted(self, lookup: KeyLookup, page: Page) -> bool:
        if lookup.collects_all:
            return self._fits(page) and not is_not_found(page)
        return is_page_of(self.subject, lookup.task, page, self.readings_of(page))

    def _read_answer(self, lookup: KeyLookup, page: Page, step: Step) -> bool:
        if _is_blocked(lookup, page):
            return False
        if lookup.passed_over_answer and step.purpose is Purpose.SEARCH:
            lookup.passed_over_answer = False
            return self._read_again(lookup, page)
        hints = tuple(self.subject.spellings(lookup.task).values())
        listed = result_list(page, step.text, hints=hints, template_links=lookup.template_links)
        links = listed.links if listed else []
        # A single hit may lead straight to the item, whose page has lists of links too.
        redirected = step.purpose is Purpose.SEARCH and _was_redirected(lookup, page, step)
        fits = self._fits(page)
        if not links or not self.wrapper or redirected or fits:
            kind = kind_of(page, step.text)
            is_hit = bool(links) and not lookup.collects_all and is_entry(page, links[0], hints)
            may_be_item = kind in (PageKind.DETAIL, PageKind.OTHER) or (redirected and fits)
            is_plain = may_be_item or (redirected and not announces_results(page))
            # A subject that knows its keys can tell an item from an echo of the query.
            is_possible = may_be_item or (self.subject.self_teaching and not says_no_results(page))
            if is_possible and self._is_wanted(lookup, page):
                if not links or (is_plain and not is_hit):
                    return True
                if not lookup.collects_all and step.purpose is Purpose.SEARCH:
                    lookup.passed_over_answer = True
                    lookup.steps.insert(0, step)
            elif kind is PageKind.DETAIL and (fits or redirected) and not is_hit:
                self._note_other_item(lookup, page, step)
                return False
        if listed:
            rivals = () if lookup.collects_all else listed.rivals
            lookup.steps[:0] = self._steps_from(lookup, page, step, links, rivals)
        else:
            lookup.wants_browser |= needs_browser(page)
        return False

    def _read_again(self, lookup: KeyLookup, page: Page) -> bool:
        """If its links opened but led elsewhere, the answer is all that the site has to show."""
        is_all = lookup.offered_other and not lookup.failure and not lookup.wants_browser
        return is_all and self._is_wanted(lookup, page)

    def _fits(self, page: Page) -> bool:
        return self.wrapper is not None and self.wrapper.fits(page)

    def _steps_from(
        self, lookup: KeyLookup, page: Page, step: Step, links: list[Link], rivals: Sequence[Link]
    ) -> list[Step]:
        lookup.result_pages += 1
        lookup.is_new(page.url)
        new = [link for link in links if not lookup.has_seen(link.url)]
        if not lookup.collects_all:
            # Past the first page, only links that mention the query are worth a request.
            worst = Closeness.UNRELATED if step.purpose is Purpose.SEARCH else Closeness.CONTAINS_IT
            candidates = closest_first(new, step.text, worst)
            new = candidates[: self.results_to_open]
            lookup.left_results_unopened |= len(candidates) > len(new)
        steps = [
            step._replace(purpose=Purpose.RESULT, url=link.url)
            for link in (*new, *rivals)
            if lookup.is_new(link.url)
        ]
        # A page with nothing new ends the pagination, however its "next" link is spelled.
        following = next_link(page) if new and (lookup.collects_all or len(links) > 1) else None
        if following and lookup.is_new(following.url):
            if lookup.result_pages < self.result_pages:
                steps.append(step._replace(purpose=Purpose.MORE, url=following.url))
            elif lookup.collects_all:
                lookup.failure = LookupFailure(
                    FailureKind.FAILED, f"it has more than {self.result_pages} pages of results"
                )
        return steps

    def _note_dead_end(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        if _is_blocked(lookup, page):
            return
        lookup.wants_browser |= needs_browser(page)
        if step.purpose is Purpose.RESULT and not is_not_found(page):
            self._note_other_item(lookup, page, step)

    def _note_other_item(self, lookup: KeyLookup, page: Page, step: Step) -> None:
        """A search may lead to a work's main edition, which links to the one that was asked for."""
        is_first, lookup.offered_other = not lookup.offered_other, True
        if is_first and self.subject.self_teaching:
            spellings = self.subject.spellings(lookup.task)
            link = link_to_sibling(page, [spellings[name] for name in spellings.keys() - {TITLE}])
            if link and lookup.is_new(link.url):
                lookup.steps.insert(0, step._replace(purpose=Purpose.RESULT, url=link.url))


def _is_blocked(lookup: KeyLookup, page: Page) -> bool:
    if is_captcha(page):
        lookup.failure = LookupFailure(FailureKind.BLOCKED, "the site answered with a captcha")
    elif is_login_wall(page):
        lookup.failure = LookupFailure(
            FailureKind.BLOCKED, "the site asks for a login; see the setting COOKIES_FILE"
        )
    else:
        return False
    lookup.met_blocking_page = True
    lookup.steps.clear()
    return True


def _was_redirected(lookup: KeyLookup, page: Page, step: Step) -> bool:
    return page.url.partition("?")[0] != lookup.recipe.submission(step.text).url.partition("?")[0]
