"""What a deep-web crawl does with each answer, and its closing report."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError

from crawler.deepweb.crawl.frontier import SiteFrontier
from crawler.deepweb.crawl.locator import Locator
from crawler.deepweb.exploration import ExplorationRules, Findings, Role, trail_to
from crawler.deepweb.links import SitePage, is_home
from crawler.deepweb.queries import Forms, SiteDatabase
from crawler.deepweb.score import Evidence, SiteForm
from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.engine.run import Report, Run
from crawler.focused.link_model import FollowedLinks, WaitingLinks
from crawler.focused.meaning import Meaning
from crawler.focused.queries import State
from crawler.focused.ranker import LinkRanking
from crawler.navigation.forms.recipe import Recipe
from crawler.navigation.page_types.blocking_pages import wall_of
from crawler.network.errors import (
    ClosingError,
    FetchError,
    RequestError,
    SiteGivenUpError,
    WallError,
    fetch_error_of,
    page_of,
)
from crawler.outcomes import Outcome
from crawler.text.topic import Topic
from crawler.wording import counted

_MOST_FAILURES_SHOWN = 10
_NEARLY = 0.7


class Explorer:
    """Reads each page for its site's exploration, and saves the forms. Owns the frontier."""

    def __init__(
        self, run: Run, topic: Topic, engine: Recipe | None, budget: int, meaning: Meaning | None
    ) -> None:
        settings = run.crawler.settings
        self._run = run
        self._has_engine = engine is not None
        self._obeys_nofollow = settings.getbool("ROBOTSTXT_OBEY")
        self._rules = ExplorationRules(
            topic,
            least_score=settings.getfloat("DEEPWEB_LEAST_SCORE"),
            pages=settings.getint("DEEPWEB_SITE_PAGES"),
            patience=settings.getint("DEEPWEB_PATIENCE"),
        )
        self._sites = SiteDatabase(run.store, run.id)
        self._forms = Forms(run.store, run.id)
        few = settings.getint("DEEPWEB_FEW_CANDIDATES")
        self._locator = Locator(self._sites, self._rules, engine, few)
        self.frontier = SiteFrontier(run, self._locator, self._rules, budget)
        self.ranking = LinkRanking(topic, meaning, rewards=self._sites.rewards())

    def begin(self, urls: list[str]) -> None:
        self._locator.seed(urls)
        self.frontier.begin()

    async def read(self, response: Response) -> AsyncIterator[object]:
        """Read a page. What this yields is for `PriorityMiddleware`."""
        request = response.request
        assert request is not None
        visit, step = self.frontier.visit_of(request)
        try:
            page = page_of(response)
            evidence = Evidence.of(self._rules.topic, page)
            # A page on the topic is of use as it came, and an inner page still has the site's menu.
            if step.is_front and not self._rules.fits(evidence.score) and (wall := wall_of(page)):
                raise WallError(Outcome.BLOCKED, wall)
        except FetchError as error:
            self._give_up(request, State.DEAD, error)
            return
        self.frontier.note_read(page)
        if visit.exploration.role is Role.SEARCH:
            self._locator.take_in_results(page)
            self.frontier.finish(request)
            return
        yield (found := SitePage(page, evidence, trail_to(step), self._obeys_nofollow))
        if visit.exploration.role is Role.HUB:
            self._locator.take_in_hub(visit, found)
            self.frontier.finish(request)
            return
        findings = visit.exploration.read(found, step, self._rules)
        yield FollowedLinks(findings.rewards)
        yield (waiting := WaitingLinks([link.clues for link in visit.exploration.waiting]))
        visit.exploration.adjust(waiting.adjustments)
        await self._save(request, response, page, findings)

    def failed(self, request: Request, error: BaseException) -> None:
        if not isinstance(error, ClosingError):  # The continued run asks for that page again.
            state = State.DEAD if isinstance(error, HttpError) else State.UNREACHED
            self._give_up(request, state, fetch_error_of(error))

    def report(self) -> Report:
        nearly = round(_NEARLY * self._rules.least_score, 2)
        totals, forms = self._sites.totals(nearly), self._forms.count()
        lines = [
            f"Found {counted(forms, 'search form')} on "
            f"{counted(totals.with_forms, 'site')}, from {counted(self.frontier.spent, 'page')}. "
            f"Of {counted(totals.judged, 'site')} checked, {totals.on_topic} fit the topic."
        ]
        if totals.near:
            lines.append(
                f"{counted(totals.near, 'more site')} nearly fit. "
                f"To accept such sites, add -s DEEPWEB_LEAST_SCORE={nearly}"
            )
        starts, searches = self._sites.failures(Role.START), self._sites.failures(Role.SEARCH)
        lines += [f"Could not read {url}: {why}." for url, why in starts[:_MOST_FAILURES_SHOWN]]
        if hidden := starts[_MOST_FAILURES_SHOWN:]:
            lines.append(f"Could not read {counted(len(hidden), 'more start site')}.")
        if searches:
            failed = f"{len(searches)} of {totals.searches} reverse searches failed"
            lines.append(f"{failed}: {searches[0].detail}.")
        if self.frontier.budget_left <= 0 and totals.waiting:
            lines.append(
                f"Stopped at the page limit with {counted(totals.waiting, 'site')} not fully read. "
                "To read more, raise -a max_pages."
            )
        elif self._run.complete and totals.judged and not forms:
            engine = "" if self._has_engine else ", or name a search engine in -a reverse_search"
            lines.append(f"Try other keywords or start addresses{engine}.")
        return Report(lines, has_failures=bool(starts) or 0 < len(searches) == totals.searches)

    async def _save(
        self, request: Request, response: Response, page: Page, findings: Findings
    ) -> None:
        """Send the page's forms through the pipelines, and commit its links with its done mark."""
        visit, _ = self.frontier.visit_of(request)
        items = dict(_item(form, visit.exploration.score) for form in findings.forms)
        for key, item in items.items():
            if key not in self._run.items:
                await self._run.items.send(key, item, response=response)
        with self._run.store.unit_of_work():
            self._locator.take_in(visit, page, findings)
            for key, item in items.items():
                self._forms.save(key, item)
            self.frontier.finish(request)

    def _give_up(self, request: Request, state: State, error: RequestError) -> None:
        visit, step = self.frontier.visit_of(request)
        if isinstance(error, SiteGivenUpError):
            visit.exploration.waiting.clear()
        elif visit.exploration.role is Role.START and step.is_front and not is_home(step.url):
            self._run.tell(f"{step.url}: {error}. Continuing from its home page.")
        self.frontier.finish(request, state, detail=error.detail)


def _item(form: SiteForm, score: float) -> tuple[str, dict[str, Any]]:
    site = site_of(form.url)
    fields = {"url": form.url, "action": form.action, "method": form.method, "field": form.field}
    return f"{site} {form.marks[0]}", {"site": site, **fields, "score": round(score, 3)}
