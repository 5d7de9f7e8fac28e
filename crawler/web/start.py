"""Starting work: a list, how it was understood, the shops, and then the crawl."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import as_file, files

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from crawler.documents.urls import site_of
from crawler.errors import InputError
from crawler.io.inputs.lists import InputList
from crawler.io.inputs.readings import choose_reading, spider_for
from crawler.io.inputs.roles import describe_columns
from crawler.watches.editing import is_usable_name
from crawler.watches.lists import as_price_list
from crawler.watches.queries.watches import find_watch, watch_named
from crawler.watches.watch import Watch
from crawler.web.display import is_demo
from crawler.web.forms import (
    WatchForm,
    known_shops,
    save_typed_watch,
    typed_page_limit,
    typed_render,
    typed_shops,
)
from crawler.web.launcher import launcher
from crawler.web.queries.runs import run_of_launch
from crawler.web.schedule import check_now, times_of
from crawler.web.uploads import Upload, likely_column, receive_list, role_labels, upload_with
from crawler.web.visit import Notice, argument, go_to, store, typed

pages = Blueprint("start", __name__)

_JOB = "<any(watch, lookup):job>"
_NOTES_SHOWN = 20
_DEMO = "demo"

Answer = Response | str | tuple[str, int]


@pages.get(f"/start/{_JOB}")
def ask(job: str) -> str:
    """Show the first step or, once there is a list, the second."""
    if identifier := argument("list"):
        return _second_step(job, upload_with(identifier))
    return render_template("start_list.html", job=job)


@pages.post(f"/start/{_JOB}")
def take(job: str) -> Answer:
    if not argument("list"):
        try:
            upload = receive_list()
        except InputError as error:
            return render_template("start_list.html", job=job, problem=error), 400
        return go_to(url_for(".ask", job=job, list=upload.id, replace=argument("replace")))
    upload = upload_with(argument("list") or "")
    try:
        with upload.named():
            return (_start_watch if job == "watch" else _start_lookup)(upload)
    except InputError as error:
        return _second_step(job, upload, error), 400


@pages.route("/start/catalogue", methods=["GET", "POST"])
def catalogue() -> Answer:
    if request.method != "POST":
        return render_template("start_catalogue.html")
    try:
        arguments = {"site": _sites()} | ({"details": "no"} if typed("quick") else {})
        return _follow(
            launcher().crawl("catalogue", arguments | typed_page_limit() | typed_render())
        )
    except InputError as error:
        return render_template("start_catalogue.html", problem=error), 400


@pages.route("/start/shop-watch", methods=["GET", "POST"])
def shop_watch() -> Answer:
    """Make a watch that has no list."""
    form, problem = WatchForm(name=_free_name("Shops")), None
    if url := argument("site"):
        form = WatchForm(name=_free_name("List"), shops=url)
    if request.method == "POST":
        try:
            return _check(save_typed_watch(None, "catalogue"))
        except InputError as error:
            form, problem = WatchForm.as_refused(), error
    page = render_template("start_shop_watch.html", form=form, known=known_shops(), problem=problem)
    return page, 400 if problem else 200


@pages.post("/start/demo")
def demo() -> Response:
    if find_watch(store(), _DEMO) is None:
        with as_file(files("crawler.demo") / "stock.csv") as stock:
            columns = ("--mine", "price", "--cost", "cost")
            launcher().call("watch", _DEMO, "--list", str(stock), *columns, "-s", "SITES=")
    return _check(watch_named(store(), _DEMO))


@pages.get("/demo")
def demo_page() -> Answer:
    """Lead to a page of a bundled shop, which is up only while a crawl visits it."""
    url = argument("url") or ""
    if not (url.startswith("http://127.0.0.1:") and url.isprintable() and is_demo(url)):
        abort(404)
    try:
        socket.create_connection(("127.0.0.1", int(site_of(url).rpartition(":")[2])), 1).close()
    except OSError:
        return render_template("demo.html", url=url)
    return redirect(url)


@pages.get("/starting/web-<string(length=16):launch>")
def starting(launch: str) -> Answer:
    """Wait until the process has a run to show, or has said why it has none."""
    failure = launcher().failure(launch := f"web-{launch}")  # first, as it may end in between
    if run := run_of_launch(store(), launch):
        watch = run.arguments.get("watch")
        page = url_for("watches.one", name=watch) if watch else url_for("runs.one", number=run.id)
        return redirect(page)
    return render_template("starting.html", failure=failure)


def _second_step(job: str, upload: Upload, problem: InputError | None = None) -> str:
    readings = upload.readings()
    chosen = _chosen(readings)
    price_list = as_price_list(chosen)
    noted = [line for line in price_list.lines if line.note]
    replaced = find_watch(store(), argument("replace") or "")
    if problem:
        form = WatchForm.as_refused()
    elif replaced:
        mine = _column_after(replaced, replaced.mine, chosen, "price")
        cost = _column_after(replaced, replaced.cost, chosen, "cost")
        form = replace(WatchForm.of(replaced), mine=mine, cost=cost)
    else:
        mine, cost = likely_column(chosen, "price"), likely_column(chosen, "cost")
        form = WatchForm(name=_free_name(upload.title), mine=mine, cost=cost)
    return render_template(
        "start_shops.html",
        job=job,
        upload=upload,
        price_list=price_list,
        has_other_reading=len(readings) > 1,
        roles=role_labels(chosen),
        column_notes=describe_columns(chosen),
        invalid=sum(not line.key for line in noted),
        noted=sorted(noted, key=lambda line: bool(line.key))[:_NOTES_SHOWN],
        notes=len(noted),
        known=known_shops(replaced.shops if replaced else ()),
        form=form,
        watch=replaced,
        problem=problem,
    )


def _column_after(watch: Watch, old: str, found: InputList, role: str) -> str:
    """Return the new list's column for the user's `price` or `cost`, which was `old` so far."""
    if old in found.columns:
        return old
    likely = likely_column(found, role)
    was_declined = not old and likely in watch.columns
    return "" if was_declined else likely


def _chosen(readings: Sequence[InputList]) -> InputList:
    """Return the way to read the list that the user picked, or that its watch already has."""
    replaced = find_watch(store(), argument("replace") or "")
    wanted = replaced.kind if replaced else argument("read")
    return choose_reading(readings, wants_addresses=wanted == "urls") if wanted else readings[0]


def _free_name(title: str) -> str:
    stem = title[:50].strip()
    stem = stem if is_usable_name(stem) else "My list"
    names = (f"{stem} {number}" if number > 1 else stem for number in range(1, 1000))
    return next((name for name in names if find_watch(store(), name) is None), "")


def _start_lookup(upload: Upload) -> Response:
    chosen = _chosen(upload.readings())
    spider, name = spider_for(chosen)
    sites = "" if chosen.has_only_addresses else _sites(required=not upload.names_its_shops())
    arguments = {name: str(upload.path)} | ({"site": sites} if sites else {})
    return _follow(launcher().crawl(spider, arguments | typed_render()))


def _start_watch(upload: Upload) -> Response:
    replaced = find_watch(store(), argument("replace") or "")
    kind = as_price_list(_chosen(upload.readings())).kind
    watch = save_typed_watch(replaced, kind, upload, names_shops=upload.names_its_shops())
    if watch.paused or times_of(store(), watch).is_running:
        return go_to(url_for("watches.one", name=watch.name), Notice("The list is replaced."))
    return _check(watch)


def _check(watch: Watch) -> Response:
    if not launcher().has_room:
        notice = Notice("The check starts when another crawl has ended.")
        return go_to(url_for("watches.one", name=watch.name), notice)
    return _follow(check_now(store(), launcher(), watch))


def _sites(*, required: bool = True) -> str:
    return ",".join(url for _, url in typed_shops(required=required))


def _follow(launch: str) -> Response:
    return go_to(f"/starting/{launch}")
