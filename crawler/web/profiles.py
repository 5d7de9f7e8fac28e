"""Profiles, and the forms that change them."""

from __future__ import annotations

from flask import Blueprint, render_template, request
from werkzeug import Response

from crawler.search.profiles import leads_to
from crawler.store.profiles import (
    change_profile,
    check_new,
    delete_profile,
    load_profile,
    profile_names,
)
from crawler.store.search import ask_index
from crawler.web.visit import go_back, store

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
    form = request.form
    if "delete" in form:
        delete_profile(store(), form["name"])
    else:
        if "new" in form:
            check_new(store(), form["name"])
        lists = {name: form.getlist(name) for name in ("like", "dislike", "forget")}
        change_profile(store(), form["name"], profession=form.get("profession"), **lists)
    return go_back()
