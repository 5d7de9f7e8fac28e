"""The alerts that watches have raised, the test of their receivers, and every change."""

from __future__ import annotations

from flask import Blueprint, render_template
from werkzeug import Response

from crawler.watches.delivery import send_test
from crawler.watches.events import Event
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.watches import all_watches, watch_named
from crawler.web.queries.overview import alert_list, change_list
from crawler.web.submissions import Notice, go_back
from crawler.web.visit import argument, page_number, store, typed

pages = Blueprint("alerts", __name__)


@pages.get("/alerts")
def listing() -> str:
    watches = all_watches(store())
    return render_template(
        "alerts.html",
        watches=watches,
        currencies={watch.name: watch.rules.exchange.currency for watch in watches},
        events=list(Event),
        waiting=Outbox(store()).counts(),
        found=alert_list(store(), argument("watch"), argument("event"), page_number()),
    )


@pages.post("/alerts/test")
def test() -> Response:
    watch = watch_named(store(), typed("name"))
    if not watch.receivers:
        return go_back(Notice(f"{watch.name} has nowhere to send alerts yet.", is_bad=True))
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
