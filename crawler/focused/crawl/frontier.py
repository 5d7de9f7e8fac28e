"""A run's frontier: what to fetch next, what is on its way, and what the budget has left."""

from __future__ import annotations

import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from crawler.documents.urls import canonical_url, site_of
from crawler.engine.run import Run
from crawler.focused.crawl.site_picker import SitePick, SitePicker
from crawler.focused.link_model import Adjustment
from crawler.focused.queries import COUNTED, Queue, State
from crawler.focused.ranker import Origin, RankedLink, parents_mean

if TYPE_CHECKING:
    from sqlalchemy import Row

    from crawler.duplicates.crawl import Aliases

_TICKET = "frontier_ticket"
_MAX_REMEMBERED = 200_000

# Bytes survive a round trip through this encoding.
_BYTES = "latin-1"


@dataclass
class Claim:
    """A queued address, from its hand-over until it is finished."""

    row: Row[Any]
    request: Request
    redirects: list[str] = field(default_factory=list)  # the keys that it has led to

    @property
    def url(self) -> str:
        return str(self.row.url or self.row.key)

    @property
    def origin(self) -> Origin:
        return Origin(self.row.clues, parents_mean(self.row.inherited, self.row.parents))


class Frontier:
    """Decides what a run fetches next. Owns the queue, the claims and the page budget.

    A spider keeps one as `self.frontier`, and sets SCHEDULER to `FrontierScheduler`.

    Ranked links come in bulk through `offer`, and go to the spider's `parse` and `failed` methods.
    Other requests are queued once by `request_key`, at their own priority. The spider calls
    `finish` for each request, in one unit of work with the page's links and results.

    `may_follow(url, depth)` judges redirects. With `share_of_best`, links under that share of the
    highest priority wait for the site that has it, unless that site is slow.
    """

    def __init__(
        self,
        run: Run,
        *,
        budget: int | None = None,
        may_follow: Callable[[str, int], bool] = lambda url, depth: True,
        aliases: Aliases | None = None,
        share_of_best: float = 0,
    ) -> None:
        self.run = run
        self.queue = Queue(run.store, run.id)
        self.budget = budget
        self.sites = SitePicker(share_of_best, run.crawler.settings.getfloat("PUBLIC_SITE_DELAY"))
        self.claims: dict[str, Claim] = {}
        self.ready: deque[Request] = deque()
        self.finished: set[str] = set()  # recent keys, whose links need not reach the store
        self.spent = 0
        self._may_follow = may_follow
        self._aliases = aliases
        if aliases:
            aliases.requeue = self._requeue_skipped
        self.queue.forget_ended_runs()
        if run.continued:
            self._resume()

    @property
    def budget_left(self) -> float:
        return math.inf if self.budget is None else self.budget - self.spent - len(self.claims)

    def claim_of(self, request: Request) -> Claim:
        return self.claims[claim_key(request)]

    def add_urls(self, urls: Iterable[str], rank: float) -> None:
        """Queue start addresses as plain links."""
        for address in urls:
            url = address.partition("#")[0]
            self.queue.add(canonical_url(url), url, 0, rank)
            self.sites.raise_heads({site_of(url): rank})

    def add_request(self, request: Request) -> bool:
        """Queue a request, and return whether it was taken. A retry or redirect keeps its claim."""
        if claim := self.claims.get(claim_key(request)):
            return self._go_on(claim, request)
        if (key := request_key(request)) in self.finished:
            return False
        depth = request.meta.get("depth", 0)
        data = request_to_json(request, self.run.crawler.spider)
        self.queue.add(key, request.url, depth, request.priority, data)
        self.sites.raise_heads({site_of(request.url): request.priority})
        return True

    def offer(self, links: Iterable[RankedLink], depth: int) -> None:
        """Queue links that `PriorityMiddleware` has ranked."""
        self.sites.raise_heads(self.queue.offer(links, depth))

    def adjust(self, links: Iterable[Row[Any]], adjustments: Iterable[Adjustment]) -> None:
        """Move queued links that `PriorityMiddleware` has ranked again."""
        self.queue.adjust(links, adjustments)
        self.sites.raise_heads(self.queue.heads())

    def finish(
        self,
        request: Request,
        state: State = State.DONE,
        *,
        reward: float | None = None,
        detail: str | None = None,
    ) -> None:
        """Write the done mark. It joins the store's batch, beside the page's results."""
        claim = self.claims.pop(claim_key(request))
        first = claim.row.key
        self.sites.returned(claim.row.site, first)
        *earlier, last = [first, *claim.redirects]
        for key in dict.fromkeys(earlier):
            if key != last and key not in self.finished:
                self.queue.finish(key, State.PASSED, reward if key == first else None)
        if last not in self.finished:  # Two addresses may have led to it at once.
            self.queue.finish(last, state, reward, detail)
            self.spent += state in COUNTED
        if len(self.finished) >= _MAX_REMEMBERED:
            self.finished.clear()
        if state in COUNTED:
            self.finished.add(last)

    def take(self, pick: SitePick) -> None:
        """Move the site's best addresses from the queue to `ready`."""
        count = int(min(pick.room, self.budget_left))
        self._hand_over(pick, self.queue.claim(pick.site, count, pick.floor))

    def top_up(self) -> None:
        """Add requests just before the scheduler takes one, in a frontier that makes its own."""

    async def keep_in_step(self) -> None:
        """Keep in step with the other workers until all are done. Alone, return at once."""

    def has_work(self) -> bool:
        if self.claims:
            return True
        if self.budget_left > 0 and not self.sites and self._aliases:
            self._aliases.requeue_lost()
        return self.budget_left > 0 and bool(self.sites)

    def _hand_over(self, pick: SitePick, rows: Sequence[Row[Any]]) -> None:
        head = rows[-1].priority if len(rows) == pick.room else self.queue.head(pick.site)
        self.sites.set_head(pick.site, head)
        for row in rows:
            url = row.url or row.key
            if row.depth and self._aliases and not row.request and self._aliases.should_skip(url):
                self.queue.finish(row.key, State.SKIPPED)
            elif request := self._request(row, url):
                self.claims[row.key] = Claim(row, request)
                self.sites.handed(row.site, row.key)
                self.ready.append(request)

    def _resume(self) -> None:
        self.queue.release(claimed_before=math.inf)
        self._requeue_skipped()
        self.spent = self._count_spent()

    def _count_spent(self) -> int:
        counts = self.queue.counts()
        return sum(counts[state] for state in COUNTED)

    def _request(self, row: Row[Any], url: str) -> Request | None:
        spider: Any = self.run.crawler.spider
        try:
            if row.request:
                request = request_from_json(row.request | {"url": url}, spider)
            else:
                request = Request(url, spider.parse, errback=spider.failed)
        except ValueError:  # Browsers accept a few addresses that Python does not.
            self.queue.finish(row.key, State.UNREACHED, detail="the address is not valid")
            return None
        request.meta.update({_TICKET: row.key, "depth": row.depth})
        return request

    def _go_on(self, claim: Claim, request: Request) -> bool:
        key, depth = canonical_url(request.url), claim.row.depth
        if key != canonical_url(claim.request.url):
            if not (
                self._may_follow(request.url, depth)
                and key not in self.finished
                and self.queue.claim_redirect(key, request.url, depth, claim.row.priority)
            ):
                self.finish(request, State.PASSED)
                return False
            claim.redirects.append(key)
        claim.request = request
        self.ready.appendleft(request)
        return True

    def _requeue_skipped(self, site: str | None = None) -> None:
        self.queue.release_skipped(site)
        self.sites.raise_heads(self.queue.heads())


def claim_key(request: Request) -> str:
    """The key under which the request was claimed. It is empty for a new request."""
    return str(request.meta.get(_TICKET, ""))


def request_key(request: Request) -> str:
    """The key under which a request counts as seen: its canonical URL, unless it posts."""
    url = canonical_url(request.url)
    if request.method == "GET":
        return url
    return f"{url} {request.method} {blake2b(request.body, digest_size=12).hexdigest()}"


def request_to_json(request: Request, spider: Spider | None = None) -> dict[str, Any]:
    """The request as JSON data. Its callbacks must be the spider's, and its `meta` JSON."""
    data = request.to_dict(spider=spider)
    data["body"] = request.body.decode(_BYTES)
    data["headers"] = {
        name.decode(_BYTES): [value.decode(_BYTES) for value in values]
        for name, values in request.headers.items()
    }
    # Now, not when the batch commits: a bad value then fails one request and not the store.
    return dict(json.loads(json.dumps(data)))


def request_from_json(data: Mapping[str, Any], spider: Spider | None = None) -> Request:
    """The request that `request_to_json` described, always as a plain `Request`."""
    headers = {
        name: [value.encode(_BYTES) for value in values] for name, values in data["headers"].items()
    }
    fields = {**data, "body": data["body"].encode(_BYTES), "headers": headers}
    fields.pop("_class", None)  # Scrapy would import whatever it names.
    return request_from_dict(fields, spider=spider)
