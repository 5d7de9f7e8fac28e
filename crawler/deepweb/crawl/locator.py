"""Site locating: the two queues of sites, and the reverse search that refills them."""

from __future__ import annotations

from dataclasses import replace

from crawler.deepweb.exploration import ExplorationRules, Findings, Role, SiteExploration
from crawler.deepweb.links import OuterLink, SiteLink, SitePage, home_of, hub_links, is_home
from crawler.deepweb.queries import CandidateSite, SiteDatabase, SiteQueueName, SiteVisit
from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.navigation.forms.recipe import Recipe
from crawler.navigation.pagination import next_link

# Only the order of ranks matters. These are for sites that no ranked link has led to.
START_RANK = 100.0
HUB_RANK = 1.0
# What one keyword in a link's anchor earns, or a bare link on a page that fits the topic well.
PROMISING = 0.25
# What a site gains for each good one that it is listed beside, up to this many.
PER_GOOD_NEIGHBOUR, MOST_NEIGHBOURS = 0.03, 4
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
        """Queue the start sites."""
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
        """End a visit. A site that may have more is put aside for a second one."""
        candidate, exploration = visit.candidate, visit.exploration
        is_near = exploration.on_topic or candidate.detours < MOST_DETOURS
        returns = is_near and exploration.deserves_return(self._rules)
        if returns:
            self.sites.save(visit)
        self.sites.move(
            candidate.key, SiteQueueName.ASIDE if returns else SiteQueueName.DONE, exploration.score
        )

    def take_in(self, visit: SiteVisit, page: Page, findings: Findings) -> None:
        """Queue what a site's page links to."""
        self.sites.add_rewards(findings.rewards)
        self._queue_sites(visit, page, findings.score, findings.sites)
        if findings.forms:
            self.sites.promote_links_of(visit.candidate.key)

    def take_in_results(self, page: Page) -> None:
        """Queue an engine's results as hubs, in the engine's order."""
        for place, url in enumerate(hub_links(page)):
            self._queue_hub(url, HUB_RANK / (1 + place / 10))

    def take_in_hub(self, visit: SiteVisit, found: SitePage) -> None:
        """Queue the sites that a hub lists and, if it is on the topic, its next page."""
        page, score, sites = found.page, found.evidence.score, dict(found.ranked.outer)
        if self._rules.fits(score):
            # It may have a form of its own.
            sites[site_of(page.url)] = OuterLink.of(home_of(page.url), 0, score)
            link = next_link(page) if visit.exploration.pages < self._rules.pages else None
            if link and site_of(link.url) == site_of(page.url):
                visit.exploration.waiting.append(SiteLink(link.url, is_front=True))
        self._queue_sites(visit, page, score, sites)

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
            queue = SiteQueueName.HIGH if is_sure else SiteQueueName.LOW
            gain = PER_GOOD_NEIGHBOUR * min(hub.good, MOST_NEIGHBOURS)
            self.sites.raise_links_on(hub, queue, gain)
            if is_sure:
                self.sites.revisit_as_directory(hub.source, HUB_RANK)
        if self._engine:
            url = self._engine.submission(site).url
            self.sites.offer([CandidateSite(url, url, Role.SEARCH, SiteQueueName.HIGH, PROMISING)])
        return self._engine is not None

    def _queue_hub(self, url: str, rank: float) -> None:
        key, role = (site_of(url), Role.DIRECTORY) if is_home(url) else (url, Role.HUB)
        self.sites.offer([CandidateSite(key, url, role, SiteQueueName.HIGH, rank)])

    def _queue_sites(
        self, visit: SiteVisit, page: Page, score: float, links: dict[str, OuterLink]
    ) -> None:
        exploration = visit.exploration
        is_trusted = (
            exploration.on_topic or exploration.role is Role.START or self._rules.fits(score)
        )
        usual_queue = SiteQueueName.HIGH if exploration.has_forms else SiteQueueName.LOW
        found = []
        for site, link in links.items():
            if is_trusted or link.promise:
                queue, detours = usual_queue, 0
            else:
                queue, detours = SiteQueueName.ASIDE, visit.candidate.detours + 1
            if detours <= MOST_DETOURS:
                found.append(CandidateSite(site, link.url, Role.SITE, queue, link.rank, detours))
        self.sites.offer(found)
        self.sites.add_links(visit.candidate.key, page.url, links)
