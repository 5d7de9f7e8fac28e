"""`lookup`, `catalogue` and `collect`, blocking and awaitable."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from crawler.api.arguments import Listing
from crawler.api.crawl_call import CrawlCall, Progress
from crawler.engine.child_process import Result

Render = Literal["auto", "always", "never"]
Fields = str | Iterable[str] | Mapping[str, str]


def lookup(
    keys: Listing,
    sites: Listing | None = None,
    *,
    samples: Listing | None = None,
    search_url: str | None = None,
    render: Render = "auto",
    retry: bool = False,
    relearn: bool = False,
    fresh: bool = False,
    progress: Progress = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Look each key up in each shop, and return the `records` and the `outcomes`.

    `keys` are ISBNs, barcodes, SKUs or products' addresses: a list, a table or a file's name.
    A key that a shop lacks or refuses is an outcome, and no error. After an interrupt, the same
    call continues the run.
    """
    arguments = {"codes": keys, "site": sites, "samples": samples, "search_url": search_url}
    options = {"render": render, "retry": retry, "relearn": relearn, "fresh": fresh}
    return CrawlCall("products", arguments | options, settings, progress=progress).run()


async def alookup(
    keys: Listing,
    sites: Listing | None = None,
    *,
    samples: Listing | None = None,
    search_url: str | None = None,
    render: Render = "auto",
    retry: bool = False,
    relearn: bool = False,
    fresh: bool = False,
    progress: Progress = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Run `lookup` without blocking the event loop. Cancelling it stops the crawl."""
    arguments = {"codes": keys, "site": sites, "samples": samples, "search_url": search_url}
    options = {"render": render, "retry": retry, "relearn": relearn, "fresh": fresh}
    return await CrawlCall("products", arguments | options, settings, progress=progress).arun()


def catalogue(
    sites: Listing,
    *,
    details: bool = True,
    max_pages: int | None = None,
    samples: Listing | None = None,
    render: Render = "auto",
    relearn: bool = False,
    fresh: bool = False,
    progress: Progress = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Return a record for each product of the shops or categories, and an outcome for each shop.

    With `details=False`, the records come from the list pages alone.
    """
    arguments = {"site": sites, "details": details, "max_pages": max_pages, "samples": samples}
    options = {"render": render, "relearn": relearn, "fresh": fresh}
    return CrawlCall("catalogue", arguments | options, settings, progress=progress).run()


async def acatalogue(
    sites: Listing,
    *,
    details: bool = True,
    max_pages: int | None = None,
    samples: Listing | None = None,
    render: Render = "auto",
    relearn: bool = False,
    fresh: bool = False,
    progress: Progress = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Run `catalogue` without blocking the event loop. Cancelling it stops the crawl."""
    arguments = {"site": sites, "details": details, "max_pages": max_pages, "samples": samples}
    options = {"render": render, "relearn": relearn, "fresh": fresh}
    return await CrawlCall("catalogue", arguments | options, settings, progress=progress).arun()


def collect(
    sites: Listing,
    samples: Listing | None = None,
    *,
    fields: Fields | None = None,
    details: bool = True,
    max_pages: int | None = None,
    render: Render = "auto",
    relearn: bool = False,
    fresh: bool = False,
    progress: Progress = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Return a record for each item of the lists at these addresses, and an outcome for each list.

    With `samples`, the records have their columns. `fields` keeps some of the columns: a list of
    names, or a dict from each new name to the old one.
    """
    arguments = {"site": sites, "samples": samples, "fields": _fields_text(fields)}
    options = {"details": details, "max_pages": max_pages}
    flags = {"render": render, "relearn": relearn, "fresh": fresh}
    call = CrawlCall("collect", arguments | options | flags, settings, progress=progress)
    return call.run()


async def acollect(
    sites: Listing,
    samples: Listing | None = None,
    *,
    fields: Fields | None = None,
    details: bool = True,
    max_pages: int | None = None,
    render: Render = "auto",
    relearn: bool = False,
    fresh: bool = False,
    progress: Progress = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Run `collect` without blocking the event loop. Cancelling it stops the crawl."""
    arguments = {"site": sites, "samples": samples, "fields": _fields_text(fields)}
    options = {"details": details, "max_pages": max_pages}
    flags = {"render": render, "relearn": relearn, "fresh": fresh}
    call = CrawlCall("collect", arguments | options | flags, settings, progress=progress)
    return await call.arun()


def _fields_text(fields: Fields | None) -> str | None:
    if isinstance(fields, Mapping):
        return ",".join(f"{new}={old}" for new, old in fields.items())
    return fields if isinstance(fields, str | None) else ",".join(map(str, fields))
