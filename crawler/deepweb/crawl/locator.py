"""Site locating: the two queues of sites, and the reverse search that refills them."""

from __future__ import annotations

from dataclasses import replace

from crawler.deepweb.exploration import ExplorationRules, Harvest, Role, SiteExploration
from crawler.deepweb.hubs import hub_links, next_hub_step
from crawler.deepweb.links import Exit, SiteLink, home_of, is_home
from crawler.deepweb.queries import CandidateSite, SiteDatabase, SiteQueueName, SiteVisit
from crawler.deepweb.ranks import HUB_RANK, PROMISING, START_RANK, cocited_gain, site_rank
from crawler.deepweb.score import Evidence
from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.navigation.recipes.recipe import Recipe

# The crawl crosses at most this many off-topic sites in a row.
MOST_DETOURS = 2
# A page that links to this many good sites is a hub, whatever its own words.
GOOD_SITES_OF_A_HUB = 2


class Locator:
    """Chooses the next site to visit, and queues the sites that pages lead to."""

    def __init__(
        self,
        sites: SiteDatabase,
        rules: ExplorationRules,
        engine: Recipe | None,
        few_candidates: int,
    ) -> None:
        self.sites = sites
        self._rules = rules
        self._engine = engine
        self._few = few_candidates

    def seed(self, urls: list[str]) -> None:
        by_site: dict[str, list[str]] = {}
        for url in urls:
            by_site.setdefault(site_of(url), []).append(url)
        for site, own in by_site.items():
            start = CandidateSite(site, own[0], Role.START, SiteQueueName.HIGH, START_RANK)
            self.sites.seed(start, SiteExploration.begin(Role.START, *own))

    def next_visit(self, *, is_idle: bool) -> SiteVisit | None:
        """The best site to visit now (Algorithm 2).

        `is_idle` says that no open visit is likely to bring better sites.
        """
        while self._runs_low() and (site := self.sites.take_unreversed()):
            if self._search_in_reverse(site):
                break
        if visit := self.sites.claim(SiteQueueName.HIGH):
            return visit
        if self.sites.refill_high():
            return self.sites.claim(SiteQueueName.HIGH)
        if not is_idle:
            return None
        if self._engine and (start := self.sites.take_unreversed(starts=True)):
            self._search_in_reverse(start)
            return self.next_visit(is_idle=True)
        return self.sites.claim(SiteQueueName.ASIDE)

    def leave(self, visit: SiteVisit) -> None:
        candidate, exploration = visit.candidate, visit.exploration
        is_near = exploration.on_topic or candidate.detours < MOST_DETOURS
        returns = is_near and exploration.deserves_return(self._rules)
        if returns:
            self.sites.save(visit)
        self.sites.move(
            candidate.key, SiteQueueName.ASIDE if returns else SiteQueueName.DONE, exploration.score
        )

    def take_in(self, visit: SiteVisit, page: Page, harvest: Harvest) -> None:
        """Queue what a site's page links to."""
        for clues, reward in harvest.lessons:
            self._rules.ranker.learn(clues, reward)
        self.sites.add_lessons(harvest.lessons)
        self._queue_exits(visit, page, harvest.score, harvest.exits)
        if harvest.forms:
            self.sites.promote_links_of(visit.candidate.key)

    def take_in_results(self, page: Page) -> None:
        for place, url in enumerate(hub_links(page)):
            self._queue_hub(url, HUB_RANK / (1 + place / 10))

    def take_in_hub(self, visit: SiteVisit, page: Page) -> None:
        score = Evidence.of(self._rules.topic, page).score
        exits = self._rules.ranker.exits(page)
        if self._rules.fits(score):
            exits[site_of(page.url)] = Exit(home_of(page.url), 0)  # It may have a form of its own.
        self._queue_exits(visit, page, score, exits)
        visit.exploration.waiting += next_hub_step(page, score, visit.exploration, self._rules)

    def moved(self, visit: SiteVisit, step: SiteLink, url: str) -> None:
        """Queue the site that a page redirects to: a new address, or a directory's entry."""
        old = visit.candidate
        if old.role in (Role.HUB, Role.SEARCH):
            self._queue_hub(url, old.rank)
        elif step.is_front and old.role is Role.START:
            self.seed([url])
        elif step.is_front:
            self.sites.offer([replace(old, key=site_of(url), url=url)])
        else:
            visit.exploration.note_exit(step)
            self.sites.offer(
                [CandidateSite(site_of(url), url, Role.SITE, SiteQueueName.LOW, PROMISING)]
            )

    def _runs_low(self) -> bool:
        return self.sites.count_waiting(PROMISING, self._few) < self._few

    def _search_in_reverse(self, site: str) -> bool:
        """Look for a site's hubs (Algorithm 1). Returns whether an engine's answer is awaited."""
        for hub in self.sites.hubs_of(site):
            is_sure = hub.good >= GOOD_SITES_OF_A_HUB
            line = SiteQueueName.HIGH if is_sure else SiteQueueName.LOW
            self.sites.raise_links_on(hub, line, cocited_gain(hub.good))
            if is_sure:
                self.sites.revisit_as_directory(hub.source, HUB_RANK)
        if self._engine:
            url = self._engine.submission(site).url
            self.sites.offer([CandidateSite(url, url, Role.SEARCH, SiteQueueName.HIGH, PROMISING)])
        return self._engine is not None

    def _queue_hub(self, url: str, rank: float) -> None:
        key, role = (site_of(url), Role.DIRECTORY) if is_home(url) else (url, Role.HUB)
        self.sites.offer([CandidateSite(key, url, role, SiteQueueName.HIGH, rank)])

    def _queue_exits(
        self, visit: SiteVisit, page: Page, score: float, exits: dict[str, Exit]
    ) -> None:
        exploration = visit.exploration
        is_trusted = (
            exploration.on_topic or exploration.role is Role.START or self._rules.fits(score)
        )
        found = []
        for site, (url, promise) in exits.items():
            if is_trusted or promise:
                line, detours = (
                    SiteQueueName.HIGH if exploration.has_forms else SiteQueueName.LOW,
                    0,
                )
            else:
                line, detours = SiteQueueName.ASIDE, visit.candidate.detours + 1
            if detours <= MOST_DETOURS:
                rank = site_rank(promise, score)
                found.append(CandidateSite(site, url, Role.SITE, line, rank, detours))
        self.sites.offer(found)
        self.sites.add_links(visit.candidate.key, page.url, exits)
