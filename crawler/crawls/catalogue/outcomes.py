"""How far the catalogue of each address that the user gave was read."""

from collections.abc import Iterator, Sequence
from typing import Any

from crawler.crawls.catalogue.report import catalogue_report
from crawler.crawls.catalogue.shop import Shop
from crawler.crawls.run import Run
from crawler.store.shop_addresses import records_by_start


def shop_outcomes(run: Run, shops: Sequence[Shop]) -> Iterator[dict[str, Any]]:
    records = records_by_start(run.store, run.id)
    for shop in shops:
        report = catalogue_report(run, [shop])
        if run.complete and shop.survey.is_complete and not report.troubled:
            outcome = "complete"
        else:
            outcome = "failed" if report.troubled and not records[shop.url] else "incomplete"
        yield {
            "query": shop.url,
            "site": shop.site,
            "outcome": outcome,
            "records": records[shop.url],
            "detail": " ".join(report.lines),
        }
