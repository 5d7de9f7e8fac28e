"""The watches: their list, each one's comparison and settings, and their alerts."""

from __future__ import annotations

from collections.abc import Sequence

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug import Response

from crawler.errors import InputError
from crawler.store.database import AnyRow
from crawler.watches.delivery import send_test
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.events import Event
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.health import failing_shops
from crawler.watches.queries.watches import (
    all_watches,
    find_watch,
    line_counts,
    remove_watch,
    watch_named,
)
from crawler.watches.watch import Watch
from crawler.web.comparison import SheetView, sheets, view_of_watch
from crawler.web.forms import WatchForm, known_shops, save_typed_watch
from crawler.web.launcher import launcher
from crawler.web.queries.overview import alert_list, change_list, check_problems
from crawler.web.queries.records import item_list
from crawler.web.schedule import WatchTimes, check_now, times_of
from crawler.web.visit import Notice, Undo, argument, go_back, go_to, page_number, store, typed

pages = Blueprint("watches", __name__)


def watch_rows() -> list[tuple[Watch, int, WatchTimes, Sequence[AnyRow]]]:
    """Return each watch with the length of its list, its times and its failing shops."""
    lines = line_counts(store())
    return [
        (one, lines.get(one.name, 0), times_of(store(), one), failing_shops(store(), one.name))
        for one in all_watches(store())
    ]


@pages.get("/watches")
def listing() -> str:
    return render_template("watches.html", watches=watch_rows())


@pages.get("/watch")
def one() -> str:
    watch = asked_watch(argument("name"))
    times = times_of(store(), watch)  # first: a check that ends in between must reload the page
    view = view_of_watch(watch)
    failing = failing_shops(store(), watch.name)
    lists = {
        shop: item_list(store(), shop.subject, shop.site, 1) for shop in watch.shops if shop.subject
    }
    return render_template(
        "watch.html",
        watch=watch,
        times=times,
        view=view,
        failing=failing,
        problems=check_problems(store(), watch, times.last),
        lists=lists,
    )


@pages.get("/watch.<any(xlsx, csv, json):format_name>")
def download(format_name: str) -> Response:
    watch = asked_watch(argument("name"))
    return SheetView(sheets().of_watch(store(), watch)).download(watch.name, format_name)


@pages.post("/watches")
def change() -> Response:
    watch = asked_watch(typed("name"))
    name, action = watch.name, typed("do")
    if action == "check":
        return go_to(f"/starting/{check_now(store(), launcher(), watch)}")
    if action == "remove":
        remove_watch(store(), name)
        return go_to("/watches", Notice(f"Removed {name}. Its prices and past alerts are kept."))
    if action not in ("pause", "resume"):
        abort(400)
    edit_watch(store(), name, WatchEdit(paused=action == "pause"))
    done, opposite = ("paused", "resume") if action == "pause" else ("on again", "pause")
    return go_back(Notice(f"{name} is {done}.", Undo("/watches", {"name": name, "do": opposite})))


@pages.route("/watch/settings", methods=["GET", "POST"])
def settings() -> Response | tuple[str, int]:
    watch = asked_watch(argument("name"))
    form, problem = WatchForm.of(watch), None
    listed = [shop for shop in watch.shops if not shop.is_searched]
    if request.method == "POST":
        try:
            save_typed_watch(watch, watch.kind, names_shops=bool(listed))
            return go_to(url_for(".one", name=watch.name), Notice("The settings are saved."))
        except InputError as error:
            form, problem = WatchForm.as_refused(), error
    known = known_shops(watch.shops)
    page = render_template(
        "watch_settings.html", watch=watch, form=form, known=known, listed=listed, problem=problem
    )
    return page, 400 if problem else 200


def asked_watch(name: str | None) -> Watch:
    return find_watch(store(), name or "") or abort(404)


@pages.get("/alerts")
def alerts() -> str:
    watches = all_watches(store())
    return render_template(
        "alerts.html",
        watches=watches,
        by_name={watch.name: watch for watch in watches},
        events=list(Event),
        waiting=Outbox(store()).counts(),
        found=alert_list(store(), argument("watch"), argument("event"), page_number()),
    )


@pages.post("/alerts/test")
def test_receivers() -> Response:
    watch = watch_named(store(), typed("name"))
    if not watch.receivers:
        return go_back(Notice(f"{watch.name} has no address for alerts yet.", is_bad=True))
    deliveries = send_test(watch)
    sentences = (
        f"A test was sent by {one.service}."
        if one.succeeded
        else f"{one.service} could not be reached, or refused the test: check its address."
        for one in deliveries
    )
    has_failed = not all(one.succeeded for one in deliveries)
    return go_back(Notice(" ".join(sentences), is_bad=has_failed))


@pages.get("/changes")
def changes() -> str:
    return render_template("changes.html", found=change_list(store(), None, page_number()))
