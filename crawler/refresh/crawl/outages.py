"""Telling pages that are gone from a site that is down and says 404 to everything."""

from __future__ import annotations

from urllib.parse import urljoin

from crawler.engine.fetcher import Fetcher
from crawler.refresh.crawl.fetch import Refetched, fetch_again
from crawler.refresh.verdict import announced_absence
from crawler.store.records import Records

_CONTROLS = 3


async def is_down(
    fetcher: Fetcher, records: Records, missing: list[str], last_seen: str | None, *, render: bool
) -> bool:
    """Whether the site's other pages have vanished together with the `missing` ones."""
    stored = [record["url"] for record in records.newest(len(missing) + _CONTROLS).values()]
    others = [url for url in stored if url not in missing][:_CONTROLS]
    for url in filter(None, dict.fromkeys([last_seen, urljoin(missing[0], "/"), *others])):
        answer = await fetch_again(fetcher, url, render=render)
        if (
            isinstance(answer, Refetched)
            and answer.page
            and not announced_absence(answer.page, url)
        ):
            return False
    # A site need not have a home page, so one lone page has only its own word to go by.
    return len(missing) + len(others) > 1
