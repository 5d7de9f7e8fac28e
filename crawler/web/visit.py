"""One request: its store, its arguments, and the redirect and notice that follow a form."""

from __future__ import annotations

import hashlib
import re
import secrets
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, current_app, g, redirect, request
from werkzeug import Response

from crawler.store.database import Store, state_folder


def store() -> Store:
    """Return the request's store. Until a change makes the real one, pages show a blank one."""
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
    """Return a field of the form that was sent."""
    return request.form.get(name, "").replace("\0", " ").strip()


def page_number() -> int:
    return max(1, request.args.get("page", 1, type=int))


_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_COOKIE = "wrapsmith-notice"
_REMEMBERED = 500


class Undo(NamedTuple):
    """The form that takes a change back."""

    action: str
    fields: Mapping[str, str | Sequence[str]]


class Notice(NamedTuple):
    text: str
    undo: Undo | None = None
    is_bad: bool = False
    link: tuple[str, str] | None = None  # an address and its text


@dataclass
class _Submission:
    lock: threading.Lock = field(default_factory=threading.Lock)
    location: str | None = None  # where it led, once it has been acted on
    notice: Notice | None = None


def go_to(location: str, notice: Notice | None = None) -> Response:
    """Redirect after a form has been acted on, and remember where to."""
    g.submission.location, g.submission.notice = location, notice
    response = redirect(location, 303)
    if notice:
        response.set_cookie(_COOKIE, g.submission_id, 60, httponly=True, samesite="Strict")
    return response


def go_back(notice: Notice | None = None) -> Response:
    """Redirect to the page whose form was sent, and never to another site."""
    back = request.form.get("back", "")
    return go_to(back if _OWN_PATH.fullmatch(back) else "/", notice)


class Submissions:
    """Remembers the latest forms, so that each is acted on once however often it is sent."""

    def __init__(self, app: Flask) -> None:
        self._latest: OrderedDict[str, _Submission] = OrderedDict()
        self._lock = threading.Lock()
        app.jinja_env.globals.update(form_id=secrets.token_hex, notice=self._notice)
        app.before_request(self._repeat)
        app.after_request(self._forget_notice)
        app.teardown_request(self._finish)

    def _repeat(self) -> Response | None:
        """Repeat the first answer if this same form has been sent before."""
        if request.method != "POST":
            return None
        sent = [*request.form.items(multi=True), *(one.filename for one in request.files.values())]
        identity = repr(sent) if "once" in request.form else secrets.token_hex()
        g.submission_id = key = hashlib.sha256(identity.encode()).hexdigest()
        with self._lock:
            submission = self._latest.setdefault(key, _Submission())
            if len(self._latest) > _REMEMBERED:
                self._latest.popitem(last=False)
        submission.lock.acquire()
        g.submission = submission
        return go_to(submission.location, submission.notice) if submission.location else None

    def _notice(self) -> Notice | None:
        submission = self._latest.get(request.cookies.get(_COOKIE, ""))
        g.shows_notice = submission is not None
        return submission.notice if submission else None

    def _forget_notice(self, response: Any) -> Any:
        if g.get("shows_notice"):
            response.delete_cookie(_COOKIE)
        return response

    def _finish(self, _error: BaseException | None) -> None:
        if submission := g.pop("submission", None):
            submission.lock.release()
