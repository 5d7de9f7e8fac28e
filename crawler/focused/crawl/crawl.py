"""What a focused crawl does with each answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from scrapy import Request
from scrapy.http import JsonResponse, Response, XmlResponse
from scrapy.spidermiddlewares.httperror import HttpError

from crawler.documents.own_content import content_digest, own_text
from crawler.documents.page import Element, Page
from crawler.documents.urls import canonical_url, site_of
from crawler.duplicates.crawl import Aliases
from crawler.engine.items import Item
from crawler.engine.run import Run
from crawler.focused.crawl.frontier import Frontier
from crawler.focused.crawl.spec import FocusedSpec
from crawler.focused.keywords import keywords
from crawler.focused.queries import State
from crawler.focused.ranker import Lead, Ranker, with_assumed_meaning, with_meaning
from crawler.navigation.link_text import forbids_following
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall
from crawler.navigation.page_types.notices import is_not_found
from crawler.navigation.url_shapes import is_worth_a_request
from crawler.network.errors import ClosingError, FetchError, binary_error, fetch_error_of, page_of
from crawler.network.fetch_info import fetch_info
from crawler.outcomes import Outcome
from crawler.refresh.queries.bookmarks import BookmarkLog
from crawler.store.pages import Pages, StoredPage, record_columns, save_rubric

# Above any link's.
START_PRIORITY = 100
# The queue is ranked anew after this many pages, and then each time that they have doubled.
_FIRST_RERANK = 12


class FocusedCrawl:
    """Scores each page, saves it and queues its links. Owns the frontier and the ranker."""

    def __init__(self, run: Run, spec: FocusedSpec, make_frontier: Callable[..., Frontier]) -> None:
        settings = run.crawler.settings
        self.run = run
        self.start_sites = set(map(site_of, spec.urls))
        self.ranker = Ranker(spec.rubric.topic, seek_hubs=bool(spec.rubric.wrapper))
        self._spec = spec
        self._pages = Pages(run.store)
        self._bookmarks = BookmarkLog(run.store, run.id)
        self._aliases = Aliases(run)
        self._obeys_robots = settings.getbool("ROBOTSTXT_OBEY")
        self._depth_limit = settings.getint("DEPTH_LIMIT")
        self._rerank_at = _FIRST_RERANK
        self.frontier = make_frontier(
            run,
            budget=spec.budget,
            may_follow=self._may_follow,
            aliases=self._aliases,
            share_of_best=settings.getfloat("FRONTIER_SHARE_OF_BEST"),
        )
        if run.continued:
            self._recall()
        save_rubric(run.store, run.id, spec.rubric.to_json())
        self.frontier.add_urls(spec.urls, START_PRIORITY)

    async def read(self, response: Response) -> None:
        request = response.request
        assert request is not None
        try:
            page = _readable_page(response)
        except FetchError as error:
            self._dead_end(request, error.detail)
            return
        if self.frontier.spent >= self._rerank_at:
            self._rerank_at = 2 * self.frontier.spent
            self.frontier.rerank(self.ranker.link_model)
        self._aliases.observe(self.frontier.claim_of(request).url, page)
        await self._send(request, response, page)

    def failed(self, request: Request, error: BaseException) -> None:
        if isinstance(error, HttpError):
            self._dead_end(request, fetch_error_of(error).detail)
        elif not isinstance(error, ClosingError):  # It stays claimed, so the next start asks again.
            self.frontier.finish(request, State.UNREACHED, detail=fetch_error_of(error).detail)

    def leads(self, links: Iterable[tuple[str, Element | None]]) -> Iterator[Lead]:
        """A lead for each link that is in scope and not yet fetched."""
        for address, anchor in links:
            url = address.partition("#")[0]
            if self._is_in_scope(url):
                key = canonical_url(url)
                if key not in self.frontier.finished and is_worth_a_request(key):
                    lead = self.ranker.lead(key, url, anchor)
                    is_unmeasured = self._spec.meaning and anchor is None
                    yield with_assumed_meaning(lead) if is_unmeasured else lead

    def _dead_end(self, request: Request, detail: str) -> None:
        """Finish a request that gave no page, and count that against links of its kind."""
        self.ranker.link_model.learn(self.frontier.claim_of(request).origin.clues, 0)
        self.frontier.finish(request, State.DEAD, reward=0, detail=detail)

    async def _send(self, request: Request, response: Response, page: Page) -> None:
        claim, key, text = self.frontier.claim_of(request), canonical_url(page.url), own_text(page)
        score, record, reward = self._spec.rubric.assess(page, text)
        depth, words, fetch = claim.row.depth, keywords(page, text=text), fetch_info(response)
        leads = list(self.leads(page.links)) if self._may_leave(page, depth) else []
        if meaning := self._spec.meaning:
            names = [lead.name for lead in sorted(leads, key=lambda lead: -lead.promise)]
            leads = with_meaning(leads, await meaning.measure(names, text))
        fields: Item = {
            "url": page.url,
            "title": page.title or page.heading,
            "score": score,
            "keywords": words,
            "depth": depth,
            "duplicate_of": None,
        }

        def commit(item: Item) -> None:
            fields["duplicate_of"] = duplicate_of = item.get("duplicate_of")
            stored = StoredPage(
                **fields,
                key=key,
                site=site_of(key),
                run=self.run.id,
                text=text,
                digest=content_digest(page),
                record=record,
                size=fetch.size,
                fetched_at=fetch.fetched_at,
                etag=fetch.etag,
                last_modified=fetch.last_modified,
            )
            self._bookmarks.note_fetch(stored)
            self._pages.save(stored)
            worth = 0 if duplicate_of else reward
            vote = self.ranker.vote(claim.origin, worth, leads, words, text, len(page.links))
            self.frontier.offer(vote, depth + 1, self.ranker.link_model)
            self.frontier.finish(request, reward=vote.reward)

        item = fields | record_columns(record or {})
        if await self.run.items.send(key, item, commit=commit, page=page, response=response):
            with self.run.store.unit_of_work():  # A page that a pipeline dropped still has links.
                commit(item)

    def _recall(self) -> None:
        self.start_sites |= {row.site for row in self.frontier.queue.starts()}
        for clues, reward in self.frontier.queue.lessons():
            self.ranker.link_model.learn(clues, reward)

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
    if is_captcha(page):
        raise FetchError(Outcome.BLOCKED, "the site shows a bot check")
    if is_login_wall(page):
        raise FetchError(Outcome.BLOCKED, "the page asks for a login")
    return page
