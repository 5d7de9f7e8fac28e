"""Sending each receiver the alerts that it has not had yet."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

from filelock import FileLock, Timeout

from crawler.errors import InputError
from crawler.store.database import Store
from crawler.watches.digest import Message, digest
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.watches import all_watches
from crawler.watches.receivers import Sending, in_daemon_thread, receiver_id, targets_of
from crawler.watches.watch import Watch

_LOCK_POLL_SECONDS = 0.2


class Delivery(NamedTuple):
    """The result of sending one message to one target."""

    service: str
    alerts: int
    succeeded: bool


async def deliver(store: Store) -> list[Delivery]:
    """Send each receiver one digest of the alerts that wait for it. A failed one is kept.

    The store is used only on the calling thread, and the event loop is never blocked.
    """
    outbox, deliveries = Outbox(store), []
    async with _outbox_lock(store):
        waiting = outbox.counts()
        watches = {watch.name: watch for watch in all_watches(store) if watch.name in waiting}
        watch_names = defaultdict(list)
        for watch in watches.values():
            if not watch.paused:
                for url in watch.receivers:
                    watch_names[url].append(watch.name)
        for url, names in watch_names.items():
            deliveries += await _deliver_to(url, names, watches, outbox)
        for watch in watches.values():
            outbox.clear(watch.name, [receiver_id(url) for url in watch.receivers])
    return deliveries


def send_test(watch: Watch) -> list[Delivery]:
    """Send each of the watch's receivers a message that shows whether alerts would reach it."""
    if not watch.receivers:
        raise InputError(f"{watch.name} has no receiver: give it one with --notify URL.")
    test = Message(f"{watch.name}: a test", f"Alerts of the watch {watch.name} will arrive here.")
    return [
        Delivery(target.name, 0, Sending(target, lambda fits: test).wait())
        for url in watch.receivers
        for target in targets_of(url)
    ]


async def _deliver_to(
    url: str, names: Sequence[str], watches: Mapping[str, Watch], outbox: Outbox
) -> list[Delivery]:
    """Send to each target separately, so that a failure makes no other get a message twice."""
    owed = outbox.owed_to(receiver_id(url), names)
    if not owed:
        return []
    deliveries, owed_ids = [], {alert.id for alert in owed}
    # Loading Apprise takes about a second.
    for target in await asyncio.wrap_future(in_daemon_thread(partial(targets_of, url))):
        alerts = [alert for alert in outbox.owed_to(target.id, names) if alert.id in owed_ids]
        if not alerts:
            continue
        succeeded = await Sending(target, partial(digest, alerts, watches)).wait_async()
        if succeeded:
            outbox.mark_delivered(target.id, alerts)
        deliveries.append(Delivery(target.name, len(alerts), succeeded))
    if all(delivery.succeeded for delivery in deliveries):
        outbox.mark_delivered(receiver_id(url), owed)
    return deliveries


@asynccontextmanager
async def _outbox_lock(store: Store) -> AsyncIterator[None]:
    """Keep two refreshes that end together from sending the same alerts."""
    lock = FileLock(store.folder / "locks" / "outbox")
    while True:
        try:
            lock.acquire(blocking=False)
            break
        except Timeout:
            await asyncio.sleep(_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
