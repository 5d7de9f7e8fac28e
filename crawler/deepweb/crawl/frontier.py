"""The frontier of a deep-web crawl: a few open sites, each with one request on its way."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

from scrapy import Request

from crawler.deepweb.crawl.locator import Locator
from crawler.deepweb.exploration import ExplorationRules, Role
from crawler.deepweb.links import SiteLink
from crawler.deepweb.queries import SiteQueueName, SiteVisit
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url, site_of
from crawler.engine.run import Run
from crawler.focused.crawl.frontier import Frontier, claim_key
from crawler.focused.crawl.site_picker import SitePick
from crawler.focused.queries import State


class SiteFrontier(Frontier):
    """Sends the next request of each open site. Owns the open visits.

    An exploration chooses each page only when it has read the last, so nothing waits in the queue.
    """

    def __init__(self, run: Run, locator: Locator, rules: ExplorationRules, budget: int) -> None:
        if run.continued:
            locator.sites.reopen()
        super().__init__(run, budget=budget)
        self._locator = locator
        self._rules = rules
        self._at_once = max(run.crawler.settings.getint("DEEPWEB_SITES_AT_ONCE"), 1)
        self._open: dict[str, tuple[SiteVisit, SiteLink]] = {}  # by the request's key
        self._returned: deque[SiteVisit] = deque()
        self._read: set[str] = set()
        self._has_news = False

    def begin(self) -> None:
        self._has_news = True

    def visit_of(self, request: Request) -> tuple[SiteVisit, SiteLink]:
        return self._open[claim_key(request)]

    def note_read(self, page: Page) -> None:
        self._read.add(canonical_url(page.url))

    def add_request(self, request: Request) -> bool:
        """Queue a request, unless it is a redirect to another site, which gets its own visit."""
        if sent := self._open.get(claim_key(request)):
            visit, step = sent
            if site_of(request.url) != site_of(step.url):
                self._locator.moved(visit, step, request.url)
                self.finish(request)
                return False
        return super().add_request(request)

    def finish(self, request: Request, state: State = State.DONE, **outcome: Any) -> None:
        super().finish(request, state, **outcome)
        visit, _ = self._open.pop(claim_key(request))
        failure = None if visit.exploration.has_answered else outcome.get("detail")
        self._locator.sites.save(visit, failure)
        self._returned.append(visit)
        self._has_news = True

    def has_work(self) -> bool:
        self.top_up()
        return bool(self.claims)

    def top_up(self) -> None:
        if not self._has_news or self.run.error:
            return
        self._has_news = False
        while self.budget_left > 0 and (visit := self._next_visit()):
            if not (step := visit.exploration.next_step(self._rules)):
                self._locator.leave(visit)
            elif self._is_read(visit, step):
                self._returned.append(visit)
            else:
                self._send(visit, step)

    def _is_read(self, visit: SiteVisit, step: SiteLink) -> bool:
        """Whether the step leads to a list of sites that the crawl has already read."""
        is_list = visit.exploration.role is Role.HUB or step.to_sites > step.to_form
        return is_list and canonical_url(step.url) in self._read

    def _next_visit(self) -> SiteVisit | None:
        if self._returned:
            return self._returned.popleft()
        if len(self._open) >= self._at_once:
            return None
        queues = (visit.candidate.queue for visit, _ in self._open.values())
        is_idle = all(queue is SiteQueueName.ASIDE for queue in queues)
        return self._locator.next_visit(is_idle=is_idle)

    def _send(self, visit: SiteVisit, step: SiteLink) -> None:
        # A hub's page may also be on its site's exploration, which must not find it done.
        key = f"{visit.candidate.key} {step.url}"
        self.queue.add(key, step.url, depth=0, rank=0)
        self.take(SitePick(site_of(step.url), 1, -math.inf))
        if key in self.claims:
            self._open[key] = visit, step
        else:
            self._returned.append(visit)
