"""Asking a site for a stored page, at the cost of a 304 if it has not changed."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.documents.urls import leads_home
from crawler.engine.fetcher import Fetcher, fetched_from, page_request
from crawler.lookup.reading import GONE
from crawler.network.errors import FetchError
from crawler.refresh.verdict import Absence, Ending
from crawler.store.records import FetchInfo


class Refetched(NamedTuple):
    page: Page | None  # None if it is not modified
    fetch: FetchInfo


async def fetch_again(
    fetcher: Fetcher, url: str, stored: Any = None, *, render: bool = False
) -> Refetched | Absence:
    """With no `stored` row, the page is asked for whole."""
    # A script's data can change while the page that loads it does not.
    headers = _conditions(stored) if stored and not stored.gone and not render else {}
    try:
        request = page_request(url, render=render, headers=headers)
        response = await fetcher.download(request)
        if response.status in GONE:
            return Absence(Ending.GONE, f"HTTP {response.status}")
        moved = response.url != request.url
        if response.status == 304 and headers:
            # After a redirect only an ETag shows that it is the same page: any page has a date.
            if moved and (stored.last_modified or leads_home(url, response.url)):
                return await fetch_again(fetcher, url)
            same = FetchInfo(time.time(), stored.size, stored.etag, stored.last_modified)
            return Refetched(None, same)
        page, fetch = fetched_from(response)
    except FetchError as error:
        return Absence(Ending(error.outcome), error.detail)
    return Refetched(page, FetchInfo(fetch.fetched_at, fetch.size, fetch.etag) if moved else fetch)


def _conditions(stored: Any) -> dict[str, bytes]:
    given = {"If-None-Match": stored.etag, "If-Modified-Since": stored.last_modified}
    return {name: value.encode("latin-1") for name, value in given.items() if value}
