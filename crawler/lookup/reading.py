"""What a hunt makes of each page: the item, more steps to take, or a dead end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from crawler.documents.page import Link, Page
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.closeness import Closeness, closest_first
from crawler.lookup.key_lookup import FailureKind, KeyLookup, Purpose, Step
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall
from crawler.navigation.page_types.kinds import PageKind, announces_results, kind_of
from crawler.navigation.page_types.needs_rendering import needs_browser
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.pagination import next_link
from crawler.navigation.results.entries import is_entry, link_to_sibling
from crawler.navigation.results.main_list import result_list
from crawler.subjects.subject import TITLE, Readings, Subject, Task

GONE = (404, 410)


@dataclass(frozen=True, kw_only=True)
class StepReader:
    subject: Subject
    wrapper: Wrapper | None
    results_to_open: int
    result_pages: int
    frame: frozenset[str] = frozenset()  # links that the search form's page has too

    def read(self, hunt: KeyLookup, page: Page) -> Readings | None:
        """Take the hunt's step. If the page is a wanted one, return what the wrapper reads."""
        step = hunt.last_step = hunt.steps.pop(0)
        if step.purpose is Purpose.FORM:
            hunt.recipe = hunt.recipe.refreshed(page) or hunt.recipe
            return None
        if step.purpose in (Purpose.SEARCH, Purpose.MORE):
            readings = self._read_answer(hunt, page, step)
        elif (readings := self._wanted(hunt, page)) is None:
            self._note_dead_end(hunt, page, step)
        if readings is not None:
            hunt.found += 1
            hunt.found_at = page.url
            if not hunt.collects_all:
                hunt.steps.clear()
        return readings

    def stumble(
        self, hunt: KeyLookup, outcome: FailureKind, detail: str, status: int | None
    ) -> None:
        """Take the hunt's step, whose request brought no page."""
        step = hunt.steps.pop(0)
        recipe = hunt.recipe
        refused = step.purpose is Purpose.SEARCH and status is not None and status not in GONE
        if refused and recipe.needs_session and recipe.form_page and not hunt.renewed_token:
            hunt.renewed_token = True
            hunt.steps[:0] = [Step(Purpose.FORM, recipe.form_page), step]
        # Some sites answer an empty search with 404, and after a shortcut comes the search.
        elif status not in GONE and step.purpose is not Purpose.SHORTCUT:
            hunt.trouble = hunt.trouble or (outcome, detail)
            if step.purpose is Purpose.SEARCH:
                hunt.steps.clear()  # Another spelling would fare no better.

    def verified(self, page: Page, task: Task, *, strictly: bool = False) -> Readings | None:
        """What the wrapper reads, if the page is about the task's item.

        A blank key may mean a redesign, so the page is then judged without the wrapper. Once the
        wrapper has been checked, `strictly` allows that only where the subject knows its keys.
        """
        readings = self.wrapper.read(page) if self.wrapper else {}
        key = self.subject.key_in(readings)
        has_key_rule = self.subject.key_field in readings
        if key is None and strictly and has_key_rule and not self.subject.self_teaching:
            return None
        is_about = self.subject.shows(page, task) if key is None else key == task.key
        return readings if is_about else None

    def _wanted(self, hunt: KeyLookup, page: Page) -> Readings | None:
        if not hunt.collects_all:
            return self.verified(page, hunt.task)
        if self.wrapper and self.wrapper.fits(page) and not is_not_found(page):
            return self.wrapper.read(page)
        return None

    def _read_answer(self, hunt: KeyLookup, page: Page, step: Step) -> Readings | None:
        if _is_wall(hunt, page):
            return None
        if hunt.passed_over_answer and step.purpose is Purpose.SEARCH:
            hunt.passed_over_answer = False
            return self._read_again(hunt, page)
        hints = tuple(self.subject.spellings(hunt.task).values())
        listed = result_list(page, step.text, hints=hints, template_links=self.frame)
        links = listed.links if listed else []
        # A single hit may lead straight to the item, whose page has lists of links too.
        redirected = step.purpose is Purpose.SEARCH and _was_redirected(hunt, page, step)
        fits = self._fits(page)
        if not links or not self.wrapper or redirected or fits:
            kind = kind_of(page, step.text)
            is_hit = bool(links) and not hunt.collects_all and is_entry(page, links[0], hints)
            may_be_item = kind in (PageKind.DETAIL, PageKind.OTHER) or (redirected and fits)
            is_plain = may_be_item or (redirected and not announces_results(page))
            # A subject that knows its keys can tell an item from an echo of the query.
            is_possible = may_be_item or (self.subject.self_teaching and not says_no_results(page))
            if is_possible and (readings := self._wanted(hunt, page)) is not None:
                if not links or (is_plain and not is_hit):
                    return readings
                if not hunt.collects_all and step.purpose is Purpose.SEARCH:
                    hunt.passed_over_answer = True
                    hunt.steps.insert(0, step)
            elif kind is PageKind.DETAIL and (fits or redirected) and not is_hit:
                self._note_other_item(hunt, page, step)
                return None
        if listed:
            rivals = () if hunt.collects_all else listed.rivals
            hunt.steps[:0] = self._steps_from(hunt, page, step, links, rivals)
        else:
            hunt.wants_browser |= needs_browser(page)
        return None

    def _read_again(self, hunt: KeyLookup, page: Page) -> Readings | None:
        """If its links opened but led elsewhere, the answer is all that the site has to show."""
        is_all = hunt.offered_other and not hunt.trouble and not hunt.wants_browser
        return self._wanted(hunt, page) if is_all else None

    def _fits(self, page: Page) -> bool:
        return self.wrapper is not None and self.wrapper.fits(page)

    def _steps_from(
        self, hunt: KeyLookup, page: Page, step: Step, links: list[Link], rivals: Sequence[Link]
    ) -> list[Step]:
        hunt.result_pages += 1
        hunt.is_new(page.url)
        new = [link for link in links if not hunt.has_seen(link.url)]
        if not hunt.collects_all:
            # Past the first page, only links that mention the query are worth a request.
            worst = Closeness.UNRELATED if step.purpose is Purpose.SEARCH else Closeness.CONTAINS_IT
            candidates = closest_first(new, step.text, worst)
            new = candidates[: self.results_to_open]
            hunt.left_results_unopened |= len(candidates) > len(new)
        steps = [
            step._replace(purpose=Purpose.RESULT, url=link.url)
            for link in (*new, *rivals)
            if hunt.is_new(link.url)
        ]
        # A page with nothing new ends the pagination, however its "next" link is spelled.
        following = next_link(page) if new and (hunt.collects_all or len(links) > 1) else None
        if following and hunt.is_new(following.url):
            if hunt.result_pages < self.result_pages:
                steps.append(step._replace(purpose=Purpose.MORE, url=following.url))
            elif hunt.collects_all:
                hunt.trouble = ("failed", f"it has more than {self.result_pages} pages of results")
        return steps

    def _note_dead_end(self, hunt: KeyLookup, page: Page, step: Step) -> None:
        if _is_wall(hunt, page):
            return
        hunt.wants_browser |= needs_browser(page)
        if step.purpose is Purpose.RESULT and not is_not_found(page):
            self._note_other_item(hunt, page, step)

    def _note_other_item(self, hunt: KeyLookup, page: Page, step: Step) -> None:
        """A search may lead to a work's main edition, which links to the one that was asked for."""
        is_first, hunt.offered_other = not hunt.offered_other, True
        if is_first and self.subject.self_teaching:
            spellings = self.subject.spellings(hunt.task)
            link = link_to_sibling(page, [spellings[name] for name in spellings.keys() - {TITLE}])
            if link and hunt.is_new(link.url):
                hunt.steps.insert(0, step._replace(purpose=Purpose.RESULT, url=link.url))


def _is_wall(hunt: KeyLookup, page: Page) -> bool:
    if is_captcha(page):
        hunt.trouble = ("blocked", "the site answered with a captcha")
    elif is_login_wall(page):
        hunt.trouble = ("blocked", "the site asks for a login; see the setting COOKIES_FILE")
    else:
        return False
    hunt.met_wall = True
    hunt.steps.clear()
    return True


def _was_redirected(hunt: KeyLookup, page: Page, step: Step) -> bool:
    return page.url.partition("?")[0] != hunt.recipe.submission(step.text).url.partition("?")[0]
