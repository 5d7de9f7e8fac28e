"""What a page needs from its request: the store, its arguments and the way back."""

from __future__ import annotations

import re

from flask import current_app, g, redirect, request
from werkzeug import Response

from crawler.store.database import Store, state_folder

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def store() -> Store:
    """The request's store. Until a change makes the real one, pages show a blank one."""
    if "store" not in g:
        settings = current_app.config["SETTINGS"]
        has_store = settings["STORE_URL"] or state_folder(settings).exists()
        is_real = has_store or request.method == "POST"
        blank = current_app.config["BLANK_FOLDER"]
        g.store = Store.from_settings(settings) if is_real else Store(blank)
    opened: Store = g.store
    return opened


def close_store(_error: BaseException | None) -> None:
    if opened := g.pop("store", None):
        opened.close()


def argument(name: str) -> str | None:
    # PostgreSQL refuses to compare a text with a NUL in it.
    return request.args.get(name, "").replace("\0", " ") or None


def page_number() -> int:
    return max(1, request.args.get("page", 1, type=int))


def go_back() -> Response:
    """Redirect to the page whose form was sent, and never to another site."""
    back = request.form.get("back", "")
    return redirect(back if _OWN_PATH.fullmatch(back) else "/", 303)
