"""The pages that every refresh visits."""

from __future__ import annotations

from flask import Blueprint, render_template, request
from werkzeug import Response

from crawler.refresh.queries.bookmarks import (
    add_bookmark,
    bookmark_list,
    latest_changes,
    remove_bookmark,
)
from crawler.search.queries.index_source import ask_index
from crawler.web.launcher import launcher
from crawler.web.schedule import refresh_now
from crawler.web.submissions import Notice, Undo, go_back, go_to
from crawler.web.visit import page_number, store

pages = Blueprint("bookmarks", __name__)

_CHANGES_SHOWN = 10


@pages.get("/bookmarks")
def listing() -> str:
    found = bookmark_list(store(), page_number())
    entries = ask_index(
        store(), lambda index: {row.url: index.entry_at(row.url) for row in found.rows}
    )
    changes = {row.key: latest_changes(store(), row.key, _CHANGES_SHOWN) for row in found.rows}
    return render_template("bookmarks.html", found=found, entries=entries, changes=changes)


@pages.post("/bookmarks")
def change() -> Response:
    if url := request.form.get("remove"):
        remove_bookmark(store(), url)
        return go_back(Notice("The bookmark is removed.", Undo("/bookmarks", {"add": url})))
    is_new = add_bookmark(store(), url := request.form["add"].strip())
    undo = Undo("/bookmarks", {"remove": url})
    return go_back(Notice("Bookmarked.", undo) if is_new else Notice("It was bookmarked already."))


@pages.post("/bookmarks/refresh")
def refresh() -> Response:
    return go_to(f"/starting/{refresh_now(launcher())}")
