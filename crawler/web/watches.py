"""The watches: their list, each one's comparison, and its settings."""

from __future__ import annotations

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug import Response

from crawler.errors import InputError
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.queries.health import failing_shops
from crawler.watches.queries.watches import all_watches, find_watch, line_counts, remove_watch
from crawler.watches.watch import Watch
from crawler.web.comparison import SheetView
from crawler.web.launcher import launcher
from crawler.web.schedule import WatchTimes, check_now, times_of
from crawler.web.sheets import sheets
from crawler.web.shop_fields import known_shops
from crawler.web.submissions import Notice, Undo, go_back, go_to
from crawler.web.visit import argument, store, typed
from crawler.web.watch_form import WatchForm, save_typed_watch

pages = Blueprint("watches", __name__)


def watch_rows() -> list[tuple[Watch, int, WatchTimes]]:
    """Each watch, with the length of its list and its times."""
    lines = line_counts(store())
    return [(one, lines.get(one.name, 0), times_of(store(), one)) for one in all_watches(store())]


@pages.get("/watches")
def listing() -> str:
    return render_template("watches.html", watches=watch_rows())


@pages.get("/watch")
def one() -> str:
    watch = _named(argument("name"))
    times = times_of(store(), watch)  # first: a check that ends in between must reload the page
    view = SheetView(sheets().of_watch(store(), watch))
    return render_template(
        "watch.html",
        watch=watch,
        times=times,
        view=view,
        failing=failing_shops(store(), watch.name),
    )


@pages.get("/watch.<any(xlsx, csv, json):format_name>")
def download(format_name: str) -> Response:
    watch = _named(argument("name"))
    return SheetView(sheets().of_watch(store(), watch)).download(watch.name, format_name)


@pages.post("/watches")
def change() -> Response:
    name, action = _named(typed("name")).name, typed("do")
    if action == "check":
        return go_to(f"/starting/{check_now(launcher(), name)}")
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
    watch = _named(argument("name"))
    form, problem = WatchForm.of(watch), None
    if request.method == "POST":
        try:
            save_typed_watch(watch, watch.kind)
            return go_to(url_for(".one", name=watch.name), Notice("The settings are saved."))
        except InputError as error:
            form, problem = WatchForm.as_sent(), error
    known = known_shops(watch.shops)
    page = render_template(
        "watch_settings.html", watch=watch, form=form, known=known, problem=problem
    )
    return page, 400 if problem else 200


def _named(name: str | None) -> Watch:
    return find_watch(store(), name or "") or abort(404)
