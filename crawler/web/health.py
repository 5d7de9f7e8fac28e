"""`/health`: whether the store answers and the watches are up to date, as JSON for a monitor."""

from __future__ import annotations

import time
from typing import Any

from flask import Blueprint

from crawler.errors import WrapsmithError
from crawler.refresh.history import HOUR
from crawler.watches.queries.health import failing_shops, last_good_check
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import Watch
from crawler.web.visit import store
from crawler.wording import iso_time

pages = Blueprint("health", __name__)

_PERIODS_UNTIL_OVERDUE = 2


@pages.get("/health")
def health() -> tuple[dict[str, Any], int]:
    try:
        watches = [_health_of(watch) for watch in all_watches(store())]
    except WrapsmithError as error:
        return {"status": "down", "store": {"ok": False, "error": str(error)}, "watches": []}, 503
    is_ok = all(watch["status"] in ("ok", "paused") for watch in watches)
    status = "ok" if is_ok else "degraded"
    return {"status": status, "store": {"ok": True, "error": None}, "watches": watches}, 200


def _health_of(watch: Watch) -> dict[str, Any]:
    names = {shop.site: shop.name for shop in watch.shops}
    failing = [
        {
            "name": names.get(shop.site, shop.site),
            "site": shop.site,
            "since": iso_time(shop.failing_since),
            "cause": shop.failure,
        }
        for shop in failing_shops(store(), watch.name)
    ]
    checked_at = last_good_check(store(), watch)
    if watch.paused:
        status = "paused"
    elif failing:
        status = "failing"
    elif checked_at is None:
        status = "unchecked"
    elif time.time() - checked_at > _PERIODS_UNTIL_OVERDUE * watch.every * HOUR:
        status = "overdue"
    else:
        status = "ok"
    return {
        "name": watch.name,
        "status": status,
        "last_good_check": checked_at and iso_time(checked_at),
        "failing_shops": failing,
    }
