"""The files that `scrapy export` would write."""

from __future__ import annotations

from tempfile import TemporaryFile

from flask import Blueprint, Response, send_file

from crawler.output.rows import export_rows
from crawler.store.exports import exported
from crawler.web.visit import store

pages = Blueprint("downloads", __name__)

_KIND = "<any(records, offers, history, alerts, outcomes, changes, pages, forms, runs):kind>"
_FILE = f"{_KIND}.<any(csv, json, xlsx):format_name>"


@pages.get(f"/download/{_FILE}")
@pages.get(f"/runs/<int(max=2147483647):run>/{_FILE}")
def download(kind: str, format_name: str, run: int | None = None) -> Response:
    rows = exported(store(), kind, run)
    file = TemporaryFile()  # noqa: SIM115  # The response closes it.
    export_rows(rows, file, format_name)
    file.seek(0)
    name = f"run-{run}-{kind}.{format_name}" if run else f"{kind}.{format_name}"
    return send_file(file, as_attachment=True, download_name=name)
