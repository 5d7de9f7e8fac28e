"""Links to the bundled shops, which are up only while a crawl visits them."""

from __future__ import annotations

import socket

from flask import Blueprint, abort, g, redirect, render_template, url_for
from werkzeug import Response

from crawler.demo.server import demo_sites
from crawler.documents.urls import site_of
from crawler.web.visit import argument, folder

pages = Blueprint("demo", __name__)


def link_to(url: str) -> str:
    """The address itself or, for a bundled shop, the page that knows whether the shop is up."""
    return url_for("demo.visit", url=url) if _is_demo(url) else url


@pages.get("/demo")
def visit() -> Response | str:
    url = argument("url") or ""
    if not (url.startswith("http://127.0.0.1:") and url.isprintable() and _is_demo(url)):
        abort(404)
    try:
        socket.create_connection(("127.0.0.1", int(site_of(url).rpartition(":")[2])), 1).close()
    except OSError:
        return render_template("demo.html", url=url)
    return redirect(url)


def _is_demo(url: str) -> bool:
    if "demo_sites" not in g:
        g.demo_sites = demo_sites(folder())
    return site_of(url) in g.demo_sites
