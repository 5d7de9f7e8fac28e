"""Bookmarks: their page, and adding or removing one."""

from __future__ import annotations

from flask import Blueprint, render_template
from werkzeug import Response

from crawler.documents.urls import address_key
from crawler.errors import InputError
from crawler.refresh.queries.bookmarks import (
    add_bookmark,
    bookmark_list,
    latest_changes,
    remove_bookmark,
)
from crawler.search.queries.index_source import ask_index
from crawler.web.launcher import launcher
from crawler.web.schedule import refresh_now
from crawler.web.visit import Notice, Undo, go_back, go_to, page_number, store, typed

pages = Blueprint("bookmarks", __name__)

_CHANGES_SHOWN = 10


@pages.get("/bookmarks")
def listing(problem: InputError | None = None) -> str:
    found = bookmark_list(store(), page_number())
    entries = ask_index(
        store(), lambda index: {row.url: index.entry_at(row.url) for row in found.rows}
    )
    changes = {row.key: latest_changes(store(), row.key, _CHANGES_SHOWN) for row in found.rows}
    moved = {
        url for url, one in entries.items() if one and address_key(one.url) != address_key(url)
    }
    return render_template(
        "bookmarks.html",
        found=found,
        entries=entries,
        changes=changes,
        moved=moved,
        problem=problem,
    )


@pages.post("/bookmarks")
def edit() -> Response | tuple[str, int]:
    if url := typed("remove"):
        remove_bookmark(store(), url)
        return go_back(Notice("The bookmark is removed.", Undo("/bookmarks", {"add": url})))
    try:
        is_new = add_bookmark(store(), url := typed("add"))
    except InputError as error:
        return listing(error), 400
    undo = Undo("/bookmarks", {"remove": url})
    return go_back(Notice("Bookmarked.", undo) if is_new else Notice("It was bookmarked already."))


@pages.post("/bookmarks/refresh")
def refresh() -> Response:
    return go_to(f"/starting/{refresh_now(launcher())}")
