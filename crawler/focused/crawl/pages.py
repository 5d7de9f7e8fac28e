"""What a focused crawl does with each page, and with each sitemap."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace
from typing import Any

from scrapy import Request, signals
from scrapy.http import JsonResponse, Response, XmlResponse
from scrapy.spidermiddlewares.httperror import HttpError

from crawler.catalogue.sitemaps import MAX_BYTES, Sitemap, absolute_urls, read_sitemap
from crawler.documents.own_content import content_digest, own_text
from crawler.documents.page import Element, Page
from crawler.documents.urls import canonical_url, site_of
from crawler.duplicates.crawl import Aliases
from crawler.engine.items import Item
from crawler.engine.run import Run
from crawler.focused.crawl.frontier import Frontier
from crawler.focused.crawl.job import FocusedSpec
from crawler.focused.keywords import keywords
from crawler.focused.link_model import FollowedLinks, WaitingLinks
from crawler.focused.queries import State
from crawler.focused.ranker import FoundLink, LinkRanking, PageLinks, ParentPage, RankedPage
from crawler.focused.score import Assessment
from crawler.navigation.link_text import forbids_following
from crawler.navigation.page_types.blocking_pages import wall_of
from crawler.navigation.page_types.notices import is_not_found
from crawler.navigation.side_effects import is_worth_a_request
from crawler.network.errors import (
    ClosingError,
    FetchError,
    WallError,
    binary_error,
    fetch_error_of,
    page_of,
)
from crawler.network.responses import fetch_info
from crawler.network.robots import RobotsRules
from crawler.outcomes import Outcome
from crawler.store.pages import ITEM_FIELDS, Pages, StoredPage, record_columns, save_rubric

# Above any link's.
START_PRIORITY = 100
# The queue is ranked anew after this many pages, and then each time that they have doubled.
_FIRST_RERANK = 12
_RERANKED_LINKS = 3000

# This many of a site's sitemaps are read at once, and the others when its links run out.
_EARLY_SITEMAPS = 4
_MAX_SITEMAPS = 1000


class FocusedCrawl:
    """Scores each page, has its links ranked, and saves both. Owns the frontier.

    `before_save` is called with each page before it replaces its stored copy.
    """

    def __init__(
        self,
        run: Run,
        spec: FocusedSpec,
        make_frontier: Callable[..., Frontier],
        before_save: Callable[[StoredPage], None],
    ) -> None:
        settings = run.crawler.settings
        self.run = run
        self.start_sites = set(map(site_of, spec.urls))
        self._spec = spec
        self._before_save = before_save
        self._pages = Pages(run.store)
        self._aliases = Aliases(run)
        self._obeys_robots = settings.getbool("ROBOTSTXT_OBEY")
        self._depth_limit = settings.getint("DEPTH_LIMIT")
        self._rerank_at = _FIRST_RERANK
        self._followed = FollowedLinks()  # what the middleware has not yet heard of
        self.frontier = make_frontier(
            run,
            budget=spec.budget,
            may_follow=self._may_follow,
            aliases=self._aliases,
            share_of_best=settings.getfloat("FRONTIER_SHARE_OF_BEST"),
        )
        if run.continued:
            self.start_sites |= {row.site for row in self.frontier.queue.starts()}
        self.ranking = LinkRanking(
            spec.rubric.topic,
            spec.meaning,
            seeks_hubs=bool(spec.rubric.wrapper),
            rewards=self.frontier.queue.rewards() if run.continued else (),
        )
        save_rubric(run.store, run.id, spec.rubric.to_json())
        self.frontier.add_urls(spec.urls, START_PRIORITY)

    async def read(self, response: Response) -> AsyncIterator[object]:
        """Read a page. What this yields is for `PriorityMiddleware`."""
        request = response.request
        assert request is not None
        try:
            page = _readable_page(response)
        except FetchError as error:
            self._finish_dead(request, error.detail)
            return
        yield self.take_followed()
        if self.frontier.spent >= self._rerank_at:
            self._rerank_at = 2 * self.frontier.spent
            best = self.frontier.queue.best_links(_RERANKED_LINKS)
            yield (waiting := WaitingLinks([link.clues for link in best]))
            self.frontier.adjust(best, waiting.adjustments)
        claim, text = self.frontier.claim_of(request), own_text(page)
        self._aliases.observe(claim.url, page)
        assessment = self._spec.rubric.assess(page, text)
        stored = self._stored_page(response, page, text, assessment, claim.row.depth)
        parent = ParentPage(claim.origin, assessment.reward, text, len(page.links), stored.keywords)
        links = (
            self.links_to_follow(page.links, page) if self._may_leave(page, stored.depth) else []
        )
        yield (found := PageLinks(links, parent))
        await self._save(response, page, stored, found.ranked)

    def failed(self, request: Request, error: BaseException) -> None:
        if isinstance(error, HttpError):
            self._finish_dead(request, fetch_error_of(error).detail)
        elif not isinstance(error, ClosingError):  # It stays claimed, so the next start asks again.
            self.frontier.finish(request, State.UNREACHED, detail=fetch_error_of(error).detail)

    def take_followed(self) -> FollowedLinks:
        """Return the links that have led to no page, or to a duplicate, since the last call."""
        followed, self._followed = self._followed, FollowedLinks()
        return followed

    def links_to_follow(
        self, links: Iterable[tuple[str, Element | None]], page: Page | None = None
    ) -> list[FoundLink]:
        """Return the links that are in scope and not yet fetched."""
        found = []
        for address, anchor in links:
            url = address.partition("#")[0]
            if self._is_in_scope(url):
                key = canonical_url(url)
                if key not in self.frontier.finished and is_worth_a_request(key, page):
                    found.append((key, url, anchor))
        return found

    def _stored_page(
        self, response: Response, page: Page, text: str, assessment: Assessment, depth: int
    ) -> StoredPage:
        key, fetch = canonical_url(page.url), fetch_info(response)
        return StoredPage(
            key=key,
            url=page.url,
            site=site_of(key),
            run=self.run.id,
            title=page.title or page.heading,
            text=text,
            score=assessment.score,
            keywords=keywords(page, text=text),
            depth=depth,
            digest=content_digest(page),
            record=assessment.record,
            size=fetch.size,
            fetched_at=fetch.fetched_at,
            etag=fetch.etag,
            last_modified=fetch.last_modified,
        )

    async def _save(
        self, response: Response, page: Page, stored: StoredPage, ranked: RankedPage
    ) -> None:
        """Send the page's item through the pipelines, and commit it with links and done mark."""
        request = response.request
        assert request is not None

        def commit(item: Item) -> None:
            final = replace(stored, duplicate_of=item.get("duplicate_of"))
            self._before_save(final)
            self._pages.save(final)
            outcome = ranked
            if final.duplicate_of:
                outcome = ranked.as_duplicate()
                clues = self.frontier.claim_of(request).origin.clues
                self._followed.withdrawn.append((clues, ranked.reward))
            self.frontier.offer(outcome.links, stored.depth + 1)
            self.frontier.finish(request, reward=outcome.reward)

        item = {name: getattr(stored, name) for name in ITEM_FIELDS}
        item |= record_columns(stored.record or {})
        if await self.run.items.send(stored.key, item, commit=commit, page=page, response=response):
            with self.run.store.unit_of_work():  # A page that a pipeline dropped still has links.
                commit(item)

    def _finish_dead(self, request: Request, detail: str) -> None:
        """Finish a request that gave no page, and count that against links of its kind."""
        self._followed.rewards.append((self.frontier.claim_of(request).origin.clues, 0))
        self.frontier.finish(request, State.DEAD, reward=0, detail=detail)

    def _may_leave(self, page: Page, depth: int) -> bool:
        is_at_limit = 0 < self._depth_limit <= depth
        return not is_at_limit and not (self._obeys_robots and forbids_following(page))

    def _is_in_scope(self, url: str) -> bool:
        return self._spec.scope == "web" or site_of(url) in self.start_sites

    def _may_follow(self, url: str, depth: int) -> bool:
        if depth == 0:  # The site that the user named has moved.
            self.start_sites.add(site_of(url))
        return self._is_in_scope(url)


def _readable_page(response: Response) -> Page:
    if isinstance(response, JsonResponse | XmlResponse):
        raise binary_error(response)
    page = page_of(response)
    if is_not_found(page):
        raise FetchError(Outcome.FAILED, "the page says that it does not exist")
    if wall := wall_of(page):
        raise WallError(Outcome.BLOCKED, wall)
    return page


class Sitemaps:
    """Asks for the sitemaps that a start site's robots.txt names, and queues what any lists."""

    def __init__(
        self, crawl: FocusedCrawl, callback: Callable[..., Any], errback: Callable[..., Any]
    ):
        self._crawl = crawl
        self._callback, self._errback = callback, errback
        self._asked: Counter[str] = Counter()
        crawler = crawl.run.crawler
        if crawler.settings.getbool("FOCUSED_SITEMAPS"):
            crawler.signals.connect(self._robots_parsed, signals.robots_parsed)

    def read(self, response: Response) -> AsyncIterator[object] | None:
        """Return the callback's output for a sitemap, or None if the response is no sitemap."""
        sitemap = read_sitemap(response.url, response.body)
        return None if sitemap is None else self._queue_entries(response, sitemap)

    def pass_over(self, request: Request) -> None:
        self._crawl.frontier.finish(request, State.PASSED)

    async def _queue_entries(self, response: Response, sitemap: Sitemap) -> AsyncIterator[object]:
        if sitemap.problem:
            self._crawl.run.tell(f"The sitemap {response.url} {sitemap.problem}.")
        if sitemap.is_index:
            site = site_of(response.url)
            allowed = {site, *self._crawl.start_sites}
            self._ask(site, (url for url in sitemap.urls if site_of(url) in allowed))
        else:
            yield self._crawl.take_followed()
            links = self._crawl.links_to_follow((url, None) for url in sitemap.urls)
            yield (found := PageLinks(links))
            self._crawl.frontier.offer(found.ranked.links, 1)
        assert response.request is not None
        self.pass_over(response.request)

    def _robots_parsed(self, robotparser: RobotsRules, request: Request) -> None:
        if (site := site_of(request.url)) in self._crawl.start_sites:
            self._ask(site, absolute_urls(request.url, robotparser.sitemaps))

    def _ask(self, site: str, urls: Iterable[str]) -> None:
        for url in urls:
            if self._asked[site] < _MAX_SITEMAPS:
                self._asked[site] += 1
                rank = START_PRIORITY if self._asked[site] <= _EARLY_SITEMAPS else 0
                meta = {"depth": 1, "download_maxsize": MAX_BYTES}
                self._crawl.frontier.add_request(
                    Request(url, self._callback, errback=self._errback, priority=rank, meta=meta)
                )
