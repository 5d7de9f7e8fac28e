"""What was learned about each site: its wrappers, its search and its URL rules."""

from __future__ import annotations

from flask import Blueprint, abort, render_template

from crawler.extraction.rule_format import rule_to_json
from crawler.web.queries.overview import documents_in_force, site_list
from crawler.web.queries.records import record_sets
from crawler.web.site_rules import ShownFile, ShownWrapper
from crawler.web.visit import argument, page_number, store

pages = Blueprint("sites", __name__)


@pages.get("/sites")
def listing() -> str:
    found = site_list(store(), page_number())
    files = {row.site: _files(row.site) for row in found.rows}
    wrappers = {site: _wrappers(site, own) for site, own in files.items()}
    return render_template(
        "sites.html", found=found, files=files, wrappers=wrappers, record_sets=record_sets(store())
    )


@pages.get("/site")
def one() -> str:
    site = argument("name") or ""
    if not (files := _files(site)):
        abort(404)
    return render_template(
        "site.html",
        site=site,
        wrappers=_wrappers(site, files),
        searches=[file for file in files if file.name.endswith("-search")],
        rulebooks=[file for file in files if file.name == "url-rules"],
        spelled_out=rule_to_json,
    )


def _files(site: str) -> list[ShownFile]:
    rows = documents_in_force(store(), [site])
    return [ShownFile(store(), row) for row in rows if not row.name.endswith(".proposed")]


def _wrappers(site: str, files: list[ShownFile]) -> list[ShownWrapper]:
    return [ShownWrapper(store(), site, file) for file in files if file.name.endswith("-wrapper")]
