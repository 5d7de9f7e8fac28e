"""What was learned about each site: its wrappers, its search and its URL rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, abort, render_template

from crawler.extraction.wrapper import Wrapper
from crawler.store.catalogue import shelves
from crawler.store.database import AnyRow
from crawler.store.overview import documents_in_force, site_list
from crawler.store.rule_files import RuleFile
from crawler.web.visit import argument, page_number, store

pages = Blueprint("sites", __name__)


@pages.get("/sites")
def listing() -> str:
    found = site_list(store(), page_number())
    documents = documents_in_force(store(), [row.site for row in found.rows])
    return render_template(
        "sites.html",
        found=found,
        wrappers=_wrappers(documents),
        shelves=shelves(store()),
    )


@pages.get("/site")
def one() -> str:
    site = argument("name") or ""
    if not (documents := documents_in_force(store(), [site])):
        abort(404)
    return render_template(
        "site.html",
        site=site,
        wrappers=_wrappers(documents),
        searches=[row for row in documents if row.name.endswith("-search")],
        rulebooks=[row for row in documents if row.name == "url-rules"],
        paths={row.name: RuleFile(store(), site, row.name, dict).path for row in documents},
    )


def _wrappers(documents: Sequence[AnyRow]) -> list[dict[str, Any]]:
    """The site's wrappers, spelled out, as one that was written by hand may be in a short form."""
    return [
        {**row._asdict(), "fields": Wrapper.from_json(row.content).to_json()["fields"]}
        for row in documents
        if row.name.endswith("-wrapper")
    ]
