"""The front page and the search, with the profiles and bookmarks that mark its results."""

from __future__ import annotations

import math

from flask import Blueprint, render_template, request
from werkzeug import Response

from crawler.documents.urls import address_key
from crawler.errors import InputError
from crawler.refresh.queries.bookmarks import (
    add_bookmark,
    all_bookmarks,
    bookmark_list,
    latest_changes,
    remove_bookmark,
)
from crawler.search.profiles import Profile, is_url, leads_to
from crawler.search.queries.index_source import ask_index
from crawler.search.queries.profiles import (
    change_profile,
    check_new,
    delete_profile,
    load_profile,
    profile_names,
)
from crawler.search.ranking import marks_of, search
from crawler.web.launcher import launcher
from crawler.web.queries.overview import totals
from crawler.web.queries.runs import run_list
from crawler.web.schedule import refresh_now
from crawler.web.visit import Notice, Undo, argument, go_back, go_to, page_number, store
from crawler.web.watches import watch_rows

pages = Blueprint("search", __name__)

_RESULTS = 10
_LAST_PAGE = 50


@pages.get("/")
def front() -> str:
    query, name = argument("q"), argument("as")
    profile = load_profile(store(), name) if name else None
    form = {"query": query or "", "profile": profile, "names": profile_names(store())}
    held = totals(store())
    if not query or not held["pages"] + held["records"]:
        runs = run_list(store(), 1, size=5).rows
        return render_template("front.html", held=held, runs=runs, watches=watch_rows(), **form)
    number = min(page_number(), _LAST_PAGE)
    end = number * _RESULTS
    concepts = [concept for concept in (argument("with") or "").split(",") if concept.strip()]
    answer = ask_index(
        store(), lambda index: search(index, query, profile, limit=end + 1, narrowed_by=concepts)
    )
    if len(answer.results) <= end - _RESULTS:  # As after hiding the last page's only result.
        number = max(math.ceil(len(answer.results) / _RESULTS), 1)
        end = number * _RESULTS
    results = answer.results[end - _RESULTS : end]
    return render_template(
        "results.html",
        answer=answer,
        results=results,
        concepts=concepts,
        number=number,
        has_more=len(answer.results) > end and number < _LAST_PAGE,
        bookmarks=marks_of(results, [bookmark.url for bookmark in all_bookmarks(store())]),
        likes=marks_of(results, profile.likes if profile else ()),
        words=[each for each in (profile.interests if profile else ()) if not is_url(each[1])],
        **form,
    )


@pages.get("/profiles")
def profiles() -> str:
    profiles = [load_profile(store(), name) for name in profile_names(store())]
    professions = {profile.profession for profile in profiles if profile.profession}
    meanings = ask_index(
        store(), lambda index: {text: leads_to(index, text) for text in professions}
    )
    return render_template("profiles.html", profiles=profiles, meanings=meanings)


@pages.post("/profiles")
def edit_profile() -> Response:
    form, name = request.form, request.form["name"]
    before = _profile_named(name)
    if "delete" in form:
        delete_profile(store(), name)
        return go_back(Notice("The profile is deleted.", _undo(before, None)))
    if "new" in form:
        check_new(store(), name)
    lists = {field: form.getlist(field) for field in ("like", "dislike", "forget")}
    after = change_profile(store(), name, profession=form.get("profession"), **lists)
    is_hiding = any(map(is_url, lists["dislike"])) and before
    text = "The result is hidden." if is_hiding else f"{after.name} is saved."
    return go_back(Notice(text, _undo(before, after)))


def _profile_named(name: str) -> Profile | None:
    try:
        return load_profile(store(), name)
    except InputError:
        return None


def _undo(before: Profile | None, after: Profile | None) -> Undo | None:
    """Return the form that makes the profile what it was."""
    if before is None:
        return Undo("/profiles", {"name": after.name, "delete": "yes"}) if after else None
    likes, dislikes = (after.likes, after.dislikes) if after else ((), ())
    fields: dict[str, str | list[str]] = {
        "name": before.name,
        "profession": before.profession,
        "like": [one for one in before.likes if one not in likes],
        "dislike": [one for one in before.dislikes if one not in dislikes],
        "forget": [one for one in likes + dislikes if one not in before.likes + before.dislikes],
    }
    return Undo("/profiles", fields)


_CHANGES_SHOWN = 10


@pages.get("/bookmarks")
def bookmarks() -> str:
    found = bookmark_list(store(), page_number())
    entries = ask_index(
        store(), lambda index: {row.url: index.entry_at(row.url) for row in found.rows}
    )
    changes = {row.key: latest_changes(store(), row.key, _CHANGES_SHOWN) for row in found.rows}
    left = {url for url, one in entries.items() if one and address_key(one.url) != address_key(url)}
    return render_template(
        "bookmarks.html", found=found, entries=entries, changes=changes, left=left
    )


@pages.post("/bookmarks")
def edit_bookmarks() -> Response:
    if url := request.form.get("remove"):
        remove_bookmark(store(), url)
        return go_back(Notice("The bookmark is removed.", Undo("/bookmarks", {"add": url})))
    is_new = add_bookmark(store(), url := request.form["add"].strip())
    undo = Undo("/bookmarks", {"remove": url})
    return go_back(Notice("Bookmarked.", undo) if is_new else Notice("It was bookmarked already."))


@pages.post("/bookmarks/refresh")
def refresh_bookmarks() -> Response:
    return go_to(f"/starting/{refresh_now(launcher())}")
