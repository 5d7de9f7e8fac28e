"""The second step: turn a verified page into its record."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

from crawler.clock import iso_time
from crawler.crawls.results import HeldBack, Result
from crawler.crawls.site_state import DetailPage
from crawler.documents.urls import canonical_url
from crawler.lookup.repair import suspect_fields
from crawler.store.ledger import Outcome


class ExtractPipeline:
    def process_item(self, item: Any) -> Any:
        if not isinstance(item, DetailPage):
            return item
        site, (page, task) = item.site, item.visit
        wrapper = site.wrapper
        assert wrapper is not None
        readings = item.readings or wrapper.read(page)
        if item.vetted and site.confirmed_fields:
            # One or two pages are too few to change a rule, but they still know their own price.
            for name, correction in site.subject.contradicted(page, readings).items():
                if correction and name in site.confirmed_fields:
                    readings = {**readings, name: correction}
        fields, rejected = site.subject.record(page, readings, task)
        ailing = suspect_fields(site.subject, wrapper, readings, fields, task)
        if not item.vetted and (
            ailing := ailing or site.audit.objections(page, readings, site.confirmed_fields)
        ):
            site.hold(item)
            raise HeldBack(f"{', '.join(ailing)} look wrong, so the wrapper will be checked")
        if sum(readings[name].value is None for name in ailing) > len(readings) * 2 / 3:
            item.settle(Outcome.FAILED, f"the wrapper cannot read {page.url}")
            raise HeldBack("the page does not fit the wrapper")
        for name in rejected:
            site.run.crawler.stats.inc_value(f"wrapper/rejected/{name}")
        own = {"query": task.query, "site": site.name, "url": page.url}
        record = own | fields | own | {"fetched_at": iso_time(item.fetch.fetched_at)}
        record.update((f"input_{name}", value) for name, value in task.columns.items())
        key = _own_key(item) if item.is_one_of_many else task.key

        def commit() -> None:
            site.records.save(key, record, item.fetch)
            item.settle(Outcome.FOUND, "")

        return Result(record, key=f"{key} {site.name}", commit=commit)


def _own_key(item: DetailPage) -> str:
    """The page's key field. Two results may share it, as two films do a title."""
    url = item.visit.page.url
    key = item.site.subject.key_in(item.readings) or url
    namesake = item.site.records.get(key)
    if namesake is None or canonical_url(namesake["url"]) == canonical_url(url):
        return key
    # Two colours of a camera may agree in every field. One item's addresses also end alike.
    is_alias = _last_step(namesake["url"]) == _last_step(url) and all(
        namesake.get(name) == value for name, (value, _) in item.readings.items()
    )
    return key if is_alias else f"{key} {canonical_url(url)}"


def _last_step(url: str) -> str:
    return urlsplit(canonical_url(url)).path.rstrip("/").rpartition("/")[2]
