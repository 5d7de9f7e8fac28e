"""The application: its pages, its templates and its errors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, render_template
from jinja2 import FunctionLoader
from werkzeug.exceptions import HTTPException, SecurityError

from crawler.errors import InputError, WrapsmithError
from crawler.web import bookmarks, display, downloads, profiles, records, runs, search, sites
from crawler.web.guards import guard
from crawler.web.visit import close_store

_FILES = files("crawler.web")
_ASSETS = {"style.css": "text/css", "icon.svg": "image/svg+xml"}
_EXPLANATIONS = {404: "There is no such page. A run or a record may have been pruned."}


@contextmanager
def web_app(settings: Mapping[Any, Any], call: Sequence[str] = ("scrapy",)) -> Iterator[Flask]:
    """Build the application. `call` begins each command that its pages suggest."""
    app = Flask(__name__, static_folder=None, template_folder=None)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_loader = FunctionLoader(lambda name: _text("templates", name))
    app.jinja_env.filters.update(display.FILTERS)
    app.jinja_env.globals.update(display.GLOBALS)
    guard(app)
    for part in (search, profiles, bookmarks, runs, records, sites, downloads):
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
    return Response(_text("static", name), mimetype=_ASSETS[name])


def _refusal(error: HTTPException) -> Response | tuple[str, int]:
    status = error.code or 500
    if isinstance(error, SecurityError):
        return Response("Open this page as 127.0.0.1 or localhost.", status, mimetype="text/plain")
    message = _EXPLANATIONS.get(status, error.description)
    return render_template("error.html", heading=error.name.capitalize(), message=message), status


def _failure(error: WrapsmithError) -> tuple[str, int]:
    status = 400 if isinstance(error, InputError) else 500
    return render_template("error.html", heading="That did not work", message=error), status
