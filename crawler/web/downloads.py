"""The files that `scrapy export` would write or, from a filtered list, the rows that it shows."""

from __future__ import annotations

from collections.abc import Sequence
from tempfile import TemporaryFile

from flask import Blueprint, Response, send_file

from crawler.exports import HEADERS, LOOKUP_SPIDERS, exported
from crawler.io.outputs.exporters import Rows, export_rows
from crawler.web.queries.records import records_on
from crawler.web.queries.runs import Outcomes
from crawler.web.runs import run_numbered
from crawler.web.visit import argument, store

pages = Blueprint("downloads", __name__)

_KIND = "<any(records, offers, history, alerts, outcomes, changes, pages, forms, runs):kind>"
_FILE = f"{_KIND}.<any(csv, json, xlsx):format_name>"


@pages.get(f"/download/{_FILE}")
@pages.get(f"/runs/<int(max=2147483647):run>/{_FILE}")
def download(kind: str, format_name: str, run: int | None = None) -> Response:
    name = f"run-{run}-{kind}.{format_name}" if run else f"{kind}.{format_name}"
    return as_download(_rows(kind, run), name, HEADERS[kind])


def as_download(rows: Rows, name: str, header: Sequence[str]) -> Response:
    file = TemporaryFile()  # noqa: SIM115  # The response closes it.
    export_rows(rows, file, name.rpartition(".")[2], header)
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=name)


def _rows(kind: str, number: int | None) -> Rows:
    if kind == "outcomes" and number:
        run, outcome, site = run_numbered(number), argument("outcome"), argument("site")
        if outcome or site or run.spider not in LOOKUP_SPIDERS:
            return Outcomes(store(), run).exported(outcome, site)
    if kind == "records" and not number and (subject := argument("subject")):
        return records_on(store(), subject, argument("site"))
    rows = exported(store(), kind, number)
    if kind == "alerts":
        wanted = {name: value for name in ("watch", "event") if (value := argument(name))}
        return (row for row in rows if wanted.items() <= row.items())
    return rows
