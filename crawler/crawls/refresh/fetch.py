"""Asking a site for a stored page, at the cost of a 304 if it has not changed."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from scrapy import Request

from crawler.crawls.run import Run
from crawler.documents.page import Page
from crawler.freshness.verdict import Absence, Ending, leads_home
from crawler.lookup.reading import GONE
from crawler.network.errors import ClosingError, fetch_error_of, page_of
from crawler.network.fetch_info import fetch_info
from crawler.network.sites import downloader_of
from crawler.store.records import FetchInfo


class Answer(NamedTuple):
    page: Page | None  # None if it is not modified
    fetch: FetchInfo


async def fetch_again(
    run: Run, url: str, stored: Any = None, *, render: bool = False
) -> Answer | Absence:
    """With no `stored` row, the page is asked for whole. Raises ClosingError at a shutdown."""
    downloader_of(run.crawler).stop_if_closing()
    # A script's data can change while the page that loads it does not.
    headers = _conditions(stored) if stored and not stored.gone and not render else {}
    try:
        request = Request(url, headers=headers, meta={"render": True} if render else {})
        response = await run.crawler.engine.download_async(request)
        if response.status in GONE:
            return Absence(Ending.GONE, f"HTTP {response.status}")
        moved = response.url != request.url
        if response.status == 304 and headers:
            # After a redirect only an ETag shows that it is the same page: any page has a date.
            if moved and (stored.last_modified or leads_home(url, response.url)):
                return await fetch_again(run, url)
            return Answer(
                None, FetchInfo(time.time(), stored.size, stored.etag, stored.last_modified)
            )
        if not 200 <= response.status < 300:
            raise fetch_error_of(response)
        page, fetch = page_of(response), fetch_info(response)
    except ClosingError:
        raise
    except Exception as error:
        trouble = fetch_error_of(error)
        return Absence(Ending(trouble.outcome), trouble.detail)
    return Answer(page, FetchInfo(fetch.fetched_at, fetch.size, fetch.etag) if moved else fetch)


def _conditions(stored: Any) -> dict[str, bytes]:
    given = {"If-None-Match": stored.etag, "If-Modified-Since": stored.last_modified}
    return {name: value.encode("latin-1") for name, value in given.items() if value}
