"""The application: its pages, its templates and its errors."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, render_template, request
from jinja2 import FunctionLoader
from werkzeug.exceptions import HTTPException, SecurityError

from crawler.errors import InputError, WrapsmithError
from crawler.files import MEGABYTE
from crawler.watches.receivers import service_name
from crawler.web import (
    bookmarks,
    collecting,
    comparison,
    corrections,
    display,
    downloads,
    health,
    profiles,
    records,
    review,
    runs,
    search,
    sites,
    start,
    watches,
)
from crawler.web.comparison import Sheets
from crawler.web.forms import period_in_words
from crawler.web.guards import LARGEST_UPLOAD, Access, guard
from crawler.web.launcher import Launcher
from crawler.web.schedule import Schedule
from crawler.web.visit import Submissions, close_store

_FILES = files("crawler.web")
_ASSETS = {"style.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
_PARTS = (
    search,
    profiles,
    bookmarks,
    start,
    collecting,
    watches,
    review,
    comparison,
    records,
    runs,
    sites,
    corrections,
    downloads,
    health,
)
_EXPLANATIONS = {
    404: "There is no such page. If it was a run or a watch, it may have been deleted.",
    413: f"That is larger than the limit of {LARGEST_UPLOAD // MEGABYTE} MB. Split the list.",
}
_WRONG_HOST = "Open this page as 127.0.0.1 or localhost, or name its host with --allow-host."


@contextmanager
def web_app(
    settings: Mapping[Any, Any],
    call: Sequence[str] = ("scrapy",),
    *,
    access: Access | None = None,
) -> Iterator[Flask]:
    """Build the application. `call` begins each command that its pages suggest."""
    # Cached comparisons hold millions of objects, and a full collection would delay a page.
    gc.set_threshold(20_000)
    app = Flask(__name__, static_folder=None, template_folder=None)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_loader = FunctionLoader(lambda name: _text("templates", name))
    app.jinja_env.filters.update(display.FILTERS)
    for function in (period_in_words, runs.run_state, service_name):
        app.jinja_env.filters[function.__name__] = function
    app.jinja_env.globals.update(display.GLOBALS, largest_upload=LARGEST_UPLOAD)
    launcher, sheets = Launcher(settings), Sheets()
    schedule = Schedule(settings, launcher, sheets)
    app.extensions.update(launcher=launcher, sheets=sheets, schedule=schedule)
    guard(app, access or Access())
    Submissions(app)
    for part in _PARTS:
        app.register_blueprint(part.pages)
    app.add_url_rule(f"/<any({', '.join(map(repr, _ASSETS))}):name>", "asset", _asset)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(WrapsmithError, _failure)
    app.teardown_request(close_store)
    with TemporaryDirectory() as blank:
        app.config.update(SETTINGS=settings, CALL=call, BLANK_FOLDER=Path(blank))
        yield app


def _text(folder: str, name: str) -> str:
    return (_FILES / folder / name).read_text(encoding="utf-8")


def _asset(name: str) -> Response:
    response = Response(_text("static", name), mimetype=_ASSETS[name])
    response.cache_control.no_cache = True
    response.add_etag()
    response.make_conditional(request)
    return response


def _refusal(error: HTTPException) -> Response:
    status = error.code or 500
    if isinstance(error, SecurityError):
        return Response(_WRONG_HOST, status, mimetype="text/plain")
    message = _EXPLANATIONS.get(status, error.description)
    page = render_template("error.html", heading=error.name.capitalize(), message=message)
    return Response(page, status, error.get_headers())


def _failure(error: WrapsmithError) -> tuple[str, int]:
    status = 400 if isinstance(error, InputError) else 500
    return render_template("error.html", heading="That did not work", message=error), status
