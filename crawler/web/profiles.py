"""Search profiles: their page, and liking or hiding a search result."""

from __future__ import annotations

from typing import Any

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from crawler.errors import InputError
from crawler.search.index import Index
from crawler.search.profiles import Profile, is_url, leads_to
from crawler.search.queries.index_source import ask_index
from crawler.search.queries.profiles import (
    change_profile,
    check_new,
    delete_profile,
    find_profile,
    load_profile,
    profile_names,
)
from crawler.web.display import element_id
from crawler.web.search import find_result
from crawler.web.visit import Notice, Undo, go_back, store, typed

pages = Blueprint("profiles", __name__)


@pages.get("/profiles")
def listing(problem: InputError | None = None) -> str:
    profiles = [load_profile(store(), name) for name in profile_names(store())]
    meanings, titles = ask_index(store(), lambda index: _explain(profiles, index))
    return render_template(
        "profiles.html", profiles=profiles, meanings=meanings, titles=titles, problem=problem
    )


def _explain(profiles: list[Profile], index: Index) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return the related words of each profession, and the title of each liked or hidden result."""
    meanings = {
        one.profession: leads_to(index, one.profession) for one in profiles if one.profession
    }
    urls = {text for one in profiles for _, text in one.interests if is_url(text)}
    return meanings, {url: entry.title for url in urls if (entry := index.entry_at(url))}


@pages.post("/profiles")
def edit() -> Response | tuple[str, int]:
    """Make, change or delete a profile. Only a form with `new` makes one."""
    name = typed("name")
    before = find_profile(store(), name)
    if before is None and "new" not in request.form:
        text = f"Nothing was changed: the profile {name[:80]!r} has been deleted."
        return go_back(Notice(text, is_bad=True))
    if before and "delete" in request.form:
        delete_profile(store(), name)
        return go_back(Notice("The profile is deleted.", _undo(before, None)))
    try:
        after = _save(name)
    except InputError as error:
        if "q" in request.form:
            return go_back(Notice(str(error), is_bad=True))
        return listing(error), 400
    notice = _result_notice(after) if "q" in request.form else Notice(f"{after.name} is saved.")
    return go_back(notice._replace(undo=_undo(before, after)))


def _save(name: str) -> Profile:
    form = request.form
    if "new" in form:
        check_new(store(), name)
    # An old tab must not bring back the profession that it still shows.
    is_edited = form.get("profession") != form.get("shown_profession")
    return change_profile(
        store(),
        name,
        profession=form.get("profession") if is_edited else None,
        like=form.getlist("like"),
        dislike=form.getlist("dislike"),
        forget=form.getlist("forget"),
    )


def _result_notice(profile: Profile) -> Notice:
    """Say what has become of the search result whose button was pressed."""
    if typed("dislike"):
        return Notice("The result is hidden.")
    url, query, concepts = typed("like") or typed("forget"), typed("q"), typed("with")
    done = "Liked." if typed("like") else "The like is removed."
    if not (found := find_result(url, query, profile, concepts)):
        return Notice(done)
    position, page = found
    if str(page) == typed("page"):
        return Notice(f"{done} It is now result {position}.")
    arguments: dict[str, Any] = {
        "q": query,
        "as": profile.name,
        "with": concepts or None,
        "page": page,
    }
    address = url_for("search.results", _anchor=f"like-{element_id(url)}", **arguments)
    return Notice(f"{done} It is now result {position}.", link=(address, f"Go to page {page}"))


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
    if after is None:
        fields["new"] = "yes"
    return Undo("/profiles", fields)
