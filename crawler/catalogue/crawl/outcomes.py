"""How far the catalogue of each address that the user gave was read."""

from collections.abc import Iterator, Sequence
from typing import Any

from crawler.catalogue.crawl.report import catalogue_report
from crawler.catalogue.crawl.shop import Shop
from crawler.catalogue.queries import records_by_start
from crawler.engine.run import Run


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
