"""Profiles, and the forms that change them."""

from __future__ import annotations

from flask import Blueprint, render_template, request
from werkzeug import Response

from crawler.errors import InputError
from crawler.search.profiles import Profile, is_url, leads_to
from crawler.search.queries.index_source import ask_index
from crawler.search.queries.profiles import (
    change_profile,
    check_new,
    delete_profile,
    load_profile,
    profile_names,
)
from crawler.web.submissions import Notice, Undo, go_back
from crawler.web.visit import store

pages = Blueprint("profiles", __name__)


@pages.get("/profiles")
def listing() -> str:
    profiles = [load_profile(store(), name) for name in profile_names(store())]
    professions = {profile.profession for profile in profiles if profile.profession}
    meanings = ask_index(
        store(), lambda index: {text: leads_to(index, text) for text in professions}
    )
    return render_template("profiles.html", profiles=profiles, meanings=meanings)


@pages.post("/profiles")
def change() -> Response:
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
    """The form that makes the profile what it was."""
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
