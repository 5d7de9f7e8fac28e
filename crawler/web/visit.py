"""What a page needs from its request: the store and its arguments."""

from __future__ import annotations

from pathlib import Path

from flask import current_app, g, request

from crawler.store.database import Store, state_folder


def store() -> Store:
    """The request's store. Until a change makes the real one, pages show a blank one."""
    if "store" not in g:
        settings = current_app.config["SETTINGS"]
        is_real = Store.exists(settings) or request.method == "POST"
        blank = current_app.config["BLANK_FOLDER"]
        g.store = Store.from_settings(settings) if is_real else Store(blank)
    opened: Store = g.store
    return opened


def close_store(_error: BaseException | None) -> None:
    if opened := g.pop("store", None):
        opened.close()


def folder() -> Path:
    return state_folder(current_app.config["SETTINGS"])


def argument(name: str) -> str | None:
    # PostgreSQL refuses to compare a text with a NUL in it.
    return request.args.get(name, "").replace("\0", " ") or None


def typed(name: str) -> str:
    """A field of the form that was sent."""
    return request.form.get(name, "").replace("\0", " ").strip()


def page_number() -> int:
    return max(1, request.args.get("page", 1, type=int))
