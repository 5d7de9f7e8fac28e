"""The front page, and the results of a search."""

from __future__ import annotations

import math

from flask import Blueprint, render_template

from crawler.search.profiles import is_url
from crawler.search.queries.index_source import ask_index
from crawler.search.queries.profiles import load_profile, profile_names
from crawler.search.ranking import search
from crawler.web.queries.overview import bookmarked_among, totals
from crawler.web.queries.runs import run_list
from crawler.web.visit import argument, page_number, store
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
    addresses = [url for result in results for url in (result.entry.url, *result.also_at)]
    return render_template(
        "results.html",
        answer=answer,
        results=results,
        concepts=concepts,
        number=number,
        has_more=len(answer.results) > end and number < _LAST_PAGE,
        bookmarked=bookmarked_among(store(), addresses),
        words=[each for each in (profile.interests if profile else ()) if not is_url(each[1])],
        **form,
    )
