"""Sending alerts through Apprise. A receiver's URL holds secrets, so no message repeats it."""

from __future__ import annotations

import hashlib
import logging
from collections import defaultdict
from typing import Any, NamedTuple

from filelock import FileLock

from crawler.errors import InputError
from crawler.store.database import Store
from crawler.watches.digest import digest, summary
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import Watch

# Apprise gives this limit to mail and webhooks, which in fact take more.
_NO_REAL_LIMIT = 32_768
_LONGEST_DIGEST = 1_000_000
# These log the addresses that they are given, at one level or another.
_TALKATIVE = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")


class Delivery(NamedTuple):
    service: str
    alerts: int
    succeeded: bool


def deliver(store: Store) -> list[Delivery]:
    """Send each receiver one digest of all that it is owed. What fails goes on waiting."""
    outbox, deliveries = Outbox(store), []
    # Two refreshes may end at once.
    with FileLock(store.folder / "locks" / "outbox"):
        waiting = outbox.counts()
        watches = {one.name: one for one in all_watches(store) if one.name in waiting}
        audiences = defaultdict(list)
        for watch in watches.values():
            for url in () if watch.paused else watch.receivers:
                audiences[url].append(watch.name)
        for url, names in audiences.items():
            if alerts := outbox.owed_to(_digest_of(url), names):
                service = _service(url)
                title = f"{', '.join(sorted({one.watch for one in alerts}))}: {summary(alerts)}"
                body = digest(alerts, watches, _room(service, title))
                if succeeded := _send(service, title, body):
                    outbox.mark_delivered(_digest_of(url), alerts)
                deliveries.append(Delivery(str(service.service_name), len(alerts), succeeded))
        for watch in watches.values():
            outbox.clear(watch.name, [_digest_of(url) for url in watch.receivers])
    return deliveries


def send_test(watch: Watch) -> list[Delivery]:
    """Send each of the watch's receivers a message that shows whether alerts would reach it."""
    if not watch.receivers:
        raise InputError(f"{watch.name} has no receiver: give it one with --notify URL.")
    title, body = f"{watch.name}: a test", f"Alerts of the watch {watch.name} will arrive here."
    services = map(_service, watch.receivers)
    return [Delivery(str(one.service_name), 0, _send(one, title, body)) for one in services]


def service_name(url: str) -> str:
    """The kind of receiver, such as Telegram. It is all that may be shown of the URL."""
    return str(_service(url).service_name)


def _service(url: str) -> Any:
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    from apprise import Apprise

    if (service := Apprise.instantiate(url, suppress_exceptions=True)) is None:
        raise InputError(
            "--notify needs a URL that Apprise knows, such as mailto://user:password@example.org, "
            "ntfy://topic, or jsons://example.org/hook for a webhook."
        )
    return service


def _room(service: Any, title: str) -> int:
    if service.body_maxlen >= _NO_REAL_LIMIT:
        return _LONGEST_DIGEST
    return int(service.body_maxlen) - len(title)  # Some services put the title in the body.


def _send(service: Any, title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat

    # Declared as text, a title from a shop is escaped for a service that takes HTML.
    return bool(Apprise(service).notify(body=body, title=title, body_format=NotifyFormat.TEXT))


def _digest_of(url: str) -> str:
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:16]
