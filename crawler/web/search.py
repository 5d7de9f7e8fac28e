"""The front page and the search."""

from __future__ import annotations

import math

from flask import Blueprint, render_template

from crawler.refresh.queries.bookmarks import all_bookmarks
from crawler.search.profiles import Profile
from crawler.search.queries.index_source import ask_index
from crawler.search.queries.profiles import find_profile, profile_names
from crawler.search.ranking import SearchAnswer, marks_of, search
from crawler.web.queries.overview import totals
from crawler.web.queries.runs import run_list
from crawler.web.visit import argument, page_number, store
from crawler.web.watches import watch_rows

pages = Blueprint("search", __name__)

_RESULTS_PER_PAGE = 10
_LAST_PAGE = 50


@pages.get("/")
def front() -> str:
    if argument("q") or argument("as"):  # the search's earlier address
        return results()
    return render_template(
        "front.html",
        held=totals(store()),
        runs=run_list(store(), 1, size=5).rows,
        watches=watch_rows(),
        query="",
        profile=None,
        names=profile_names(store()),
    )


@pages.get("/search")
def results() -> str:
    query, name = argument("q") or "", argument("as")
    profile = find_profile(store(), name) if name else None
    form = {"query": query, "profile": profile, "names": profile_names(store())}
    held = totals(store())
    is_empty = not (held["pages"] or held["records"])
    if is_empty or not query:
        return render_template("search.html", is_empty=is_empty, **form)
    number, concepts = min(page_number(), _LAST_PAGE), argument("with") or ""
    answer = _answer(query, profile, concepts, number * _RESULTS_PER_PAGE + 1)
    # The page that was asked for may be empty, as after hiding the last page's only result.
    number = min(number, _page_of(len(answer.results)))
    end = number * _RESULTS_PER_PAGE
    shown = answer.results[end - _RESULTS_PER_PAGE : end]
    return render_template(
        "results.html",
        answer=answer,
        results=shown,
        concepts=_concepts_in(concepts),
        number=number,
        has_more=len(answer.results) > end and number < _LAST_PAGE,
        bookmarks=marks_of(shown, [bookmark.url for bookmark in all_bookmarks(store())]),
        likes=marks_of(shown, profile.likes if profile else ()),
        words=profile.words if profile else (),
        **form,
    )


def find_result(url: str, query: str, profile: Profile, concepts: str) -> tuple[int, int] | None:
    """Return the position and the page that the result with this address has in a search."""
    answer = _answer(query, profile, concepts, _LAST_PAGE * _RESULTS_PER_PAGE)
    for position, mark in enumerate(marks_of(answer.results, [url]), start=1):
        if mark:
            return position, _page_of(position)
    return None


def _answer(query: str, profile: Profile | None, concepts: str, limit: int) -> SearchAnswer:
    narrowed_by = _concepts_in(concepts)
    return ask_index(
        store(), lambda index: search(index, query, profile, limit=limit, narrowed_by=narrowed_by)
    )


def _concepts_in(text: str) -> list[str]:
    return [concept for concept in text.split(",") if concept.strip()]


def _page_of(position: int) -> int:
    return max(math.ceil(position / _RESULTS_PER_PAGE), 1)
