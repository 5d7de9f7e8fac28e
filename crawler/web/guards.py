"""What keeps other websites, and the text of crawled ones, from using this page."""

from __future__ import annotations

import secrets

from flask import Flask, Response, abort, request

HOST = "127.0.0.1"
_LARGEST_FORM = 100_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # A result's site must not learn the query.
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask) -> None:
    # A name that another site points at 127.0.0.1 would make this page its own origin.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=_LARGEST_FORM)
    # Not in a cookie: the browser shares those with every other port of this host.
    token = app.jinja_env.globals["token"] = secrets.token_urlsafe()

    @app.before_request
    def check_token() -> None:
        if request.method == "POST":
            sent = request.form.get("token", "")
            if not secrets.compare_digest(sent.encode(), token.encode()):
                abort(403, "The form is from another site, or from before a restart: reload it.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
