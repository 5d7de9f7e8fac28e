"""Collecting any list: its address, a look at the first rows, and the choice of columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from crawler.catalogue.columns import ORIGIN
from crawler.errors import InputError
from crawler.store.database import AnyRow
from crawler.store.runs import is_running
from crawler.web.display import columns_of
from crawler.web.forms import typed_page_limit, typed_render, typed_shops
from crawler.web.launcher import launcher
from crawler.web.queries.runs import run_items, run_of_launch
from crawler.web.visit import argument, go_to, store, typed

pages = Blueprint("collecting", __name__)

# Enough for ten items' pages, which show the fields, and for a few pages of the list.
_FIRST_PAGES = "14"
_FIRST_PAGES_OF_ROWS = "2"
_ROWS_SHOWN = 5
_CARRIED = ("site", "details", "render")  # from the first rows' crawl to the whole list's
_COLUMN_NAME = re.compile(r"\w[\w .()/%-]{0,59}")
_LAUNCH = "/start/collect/<string(length=16):launch>"

Answer = Response | tuple[str, int]


class ShownColumn(NamedTuple):
    field: str
    name: str
    is_ticked: bool


@pages.route("/start/collect", methods=["GET", "POST"])
def ask() -> Answer:
    if request.method != "POST":
        return _address_form(argument("site") or "", bool(argument("rows")))
    try:
        (_, url), *others = typed_shops(required=False) or _refuse("Give the list's address.")
        if others:
            _refuse("Give one address. Each list has its own columns.")
        arguments = {"site": url, "max_pages": _FIRST_PAGES, "fresh": "yes", **typed_render()}
        if typed("rows"):
            arguments |= {"details": "no", "max_pages": _FIRST_PAGES_OF_ROWS}
        launch = launcher().crawl("collect", arguments)
    except InputError as error:
        return _address_form(typed("shops"), bool(typed("rows")), error)
    return go_to(url_for(".choose", launch=launch.removeprefix("web-"), site=url))


@pages.route(_LAUNCH, methods=["GET", "POST"])
def choose(launch: str) -> Answer:
    """Wait for the first rows. Then show them, or say why there are none."""
    if not launch.isalnum():
        _refuse("This address names no crawl. Start again from Home.")
    failure = launcher().failure(launch := f"web-{launch}")  # first, as it may end in between
    run = run_of_launch(store(), launch)
    if is_running(store(), run) if run else not failure:
        return render_template("collect_columns.html", run=run, is_waiting=True), 200
    if run is None or run.spider != "collect":
        return _address_form(argument("site") or "", False, failure)
    return _choose_among(run)


def _choose_among(run: AnyRow) -> Answer:
    """Show the columns that the run has found, or go on with those that the form has chosen."""
    rows = [row for _, row in run_items(store(), run.id, 1).rows]
    if not (fields := [name for name in columns_of(rows) if name not in ORIGIN]):
        cause = run.summary or "The crawl ended before it had read a row."
        return _address_form(run.arguments["site"], "details" in run.arguments, cause)
    if request.method != "POST":
        return _columns_form(run, rows, [ShownColumn(name, name, True) for name in fields])
    ticked = request.form.getlist("keep")
    columns = [ShownColumn(name, typed(f"name-{name}") or name, name in ticked) for name in fields]
    try:
        return _go_on(run, columns)
    except InputError as error:
        return _columns_form(run, rows, columns, error)


def _go_on(run: AnyRow, columns: Sequence[ShownColumn]) -> Response:
    arguments = {name: run.arguments[name] for name in _CARRIED if name in run.arguments}
    arguments |= {"fields": _as_fields(columns), **typed_page_limit()}
    launcher().wait_for_exit(run.scrapyd_job)
    return go_to(f"/starting/{launcher().crawl('collect', arguments)}")


def _as_fields(columns: Sequence[ShownColumn]) -> str:
    """Return the ticked columns as `-a fields` takes them."""
    kept = [one for one in columns if one.is_ticked] or _refuse("Tick at least one column.")
    taken = set(ORIGIN)
    for column in kept:
        if column.name != column.field and not _COLUMN_NAME.fullmatch(column.name):
            _refuse(f"{column.name[:60]!r} cannot name a column: use letters, digits and _.")
        if column.name.casefold() in taken:
            _refuse(f"Two columns would be called {column.name}. Give one another name.")
        taken.add(column.name.casefold())
    return ",".join(name if name == field else f"{name}={field}" for field, name, _ in kept)


def _refuse(message: str) -> NoReturn:
    raise InputError(message)


def _address_form(url: str, reads_rows: bool, problem: object = None) -> tuple[str, int]:
    page = render_template("start_collect.html", url=url, reads_rows=reads_rows, problem=problem)
    return page, 400 if problem and request.method == "POST" else 200


def _columns_form(
    run: AnyRow,
    rows: Sequence[Mapping[str, Any]],
    columns: Sequence[ShownColumn],
    problem: InputError | None = None,
) -> tuple[str, int]:
    page = render_template(
        "collect_columns.html", run=run, rows=rows[:_ROWS_SHOWN], columns=columns, problem=problem
    )
    return page, 400 if problem else 200
