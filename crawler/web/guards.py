"""Protects the web page from other machines, from other websites and from crawled text."""

from __future__ import annotations

import secrets
import socket
import threading
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from flask import Flask, Response, abort, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import SecurityError, Unauthorized

from crawler.errors import WrapsmithError
from crawler.files import MEGABYTE

LARGEST_UPLOAD = 10 * MEGABYTE
_LARGEST_FORM = LARGEST_UPLOAD + 100_000
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_GUESSES_A_MINUTE = 10
_FOREIGN_FORM = (
    "Nothing was done, because the form is too old or comes from another site. "
    "Reload the page and try again."
)
_HEADERS = {
    "Cache-Control": "no-store",  # Back must not show a result that has since been hidden.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; "
        "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # A result's site must not learn the query.
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True, kw_only=True)
class Access:
    """Who may use the page."""

    # Every form carries it. Not in a cookie: the browser shares those with the host's other ports.
    token: str = field(default_factory=secrets.token_urlsafe, repr=False)
    password: str = field(default="", repr=False)
    names: Collection[str] = ()  # further host names of this machine

    def answers_to(self, host: str) -> bool:
        """Return False for an unknown name. Another site may have pointed it at this machine."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name.lower() in (*_LOOPBACK_NAMES, *map(str.lower, self.names)):
            return True
        own = socket.gethostname().lower()
        return bool(self.password) and (_is_ip(name) or name.lower() in (own, f"{own}.local"))


def kept_token(state_folder: Path) -> str:
    """Return the forms' token. It is kept in a file, so that an open form outlasts a restart."""
    path = state_folder / "web-token"
    try:
        state_folder.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        if not (token := path.read_text(errors="replace").strip()):
            path.write_text(token := secrets.token_urlsafe())
    except OSError as error:
        raise WrapsmithError(f"Cannot use {path}: {error.strerror}.") from error
    return token


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_ip(host) and ip_address(host).is_loopback)


def guard(app: Flask, access: Access) -> None:
    app.config.update(MAX_CONTENT_LENGTH=_LARGEST_FORM, MAX_FORM_MEMORY_SIZE=_LARGEST_FORM)
    app.jinja_env.globals["token"] = access.token
    login = _Login(access.password)

    @app.before_request
    def check() -> None:
        if not access.answers_to(request.headers.get("Host", "")):
            raise SecurityError
        if access.password:
            login.check()
        if request.method == "POST" and not _same(request.form.get("token", ""), access.token):
            abort(403, _FOREIGN_FORM)

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response


class _Login:
    """Checks the password, and limits each machine's wrong guesses."""

    def __init__(self, password: str) -> None:
        self._password = password
        self._guesses: dict[str | None, deque[float]] = {}
        self._lock = threading.Lock()

    def check(self) -> None:
        given, now = request.authorization, time.monotonic()
        with self._lock:
            self._guesses = {who: at for who, at in self._guesses.items() if now - at[-1] < 60}
            times = self._guesses.get(request.remote_addr) or deque(maxlen=_GUESSES_A_MINUTE)
            if len(times) == _GUESSES_A_MINUTE and now - times[0] < 60:
                abort(429, "There were too many wrong passwords. Try again in a minute.")
            if given and _same(given.password or "", self._password):
                return
            if given:
                times.append(now)
                self._guesses[request.remote_addr] = times
        challenge = WWWAuthenticate("basic", {"realm": "wrapsmith", "charset": "UTF-8"})
        raise Unauthorized("Give the password, with any user name.", www_authenticate=challenge)


def _same(sent: str, secret: str) -> bool:
    return secrets.compare_digest(sent.encode(errors="replace"), secret.encode(errors="replace"))


def _is_ip(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
