"""Digests, and their way to receivers that are slow, small or partly down."""

import asyncio
import email
import email.policy
import json
import os
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from filelock import FileLock

from crawler.io.outputs.terminal import command_hint
from crawler.store.database import Store
from crawler.store.tables.watches import alerts as alerts_table
from crawler.watches import receivers
from crawler.watches.delivery import deliver, send_test
from crawler.watches.digest import Alert, digest, fold_undercuts
from crawler.watches.events import Event
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.watches import save_watch
from crawler.watches.watch import Watch, WatchedShop
from tests.serving import Reply, free_port
from tests.watches.market import Receiver

TERN = WatchedShop("tern.example", "https://tern.example", "Tern")


def watch_of(*urls):
    return Watch(
        name="rivals", kind="isbns", columns=[], shops=[TERN], currency="GBP", receivers=urls
    )


def alert(number, event=Event.DROP, **changes):
    return Alert(
        id=number,
        watch="rivals",
        event=event,
        variant=None,
        key=f"K{number}",
        title=f"Tides & “Tables” of the northern coast, volume {number}",
        site=TERN.site,
        url=f"{TERN.url}/books/tides-and-tables-of-the-northern-coast-volume-{number}",
        old=Decimal("7.49"),
        new=Decimal("6.29"),
        currency="GBP",
        mine=Decimal("6.99") if event is Event.BELOW_MINE else None,
        seen_at=1000.0,
        waiting=True,
    )._replace(**changes)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def raise_alert(store, number):
    row = alert(number)._asdict() | {"old": "7.49", "new": "6.29", "delivered_to": ""}
    store.execute(alerts_table.insert(), row)


def delivered(store):
    return [(one.alerts, one.succeeded) for one in asyncio.run(deliver(store))]


def test_a_target_that_refuses_makes_the_other_get_nothing_twice(store, serve):
    down, got = {"b"}, {"a": [], "b": []}

    def topics(asked):
        message = json.loads(asked.body)
        if message["topic"] in down:
            return Reply(status=403)
        got[message["topic"]].append(message["title"])
        return "{}"

    save_watch(store, watch_of(f"ntfy://{serve(topics).name}/a/b?mode=private"))
    raise_alert(store, 1)
    assert delivered(store) == [(1, True), (1, False)]
    assert delivered(store) == [(1, False)]
    down.clear()
    raise_alert(store, 2)
    assert delivered(store) == [(1, True), (2, True)]
    assert (delivered(store), Outbox(store).counts()) == ([], {})
    assert got == {"a": ["rivals: 1 alert: 1 drop"] * 2, "b": ["rivals: 2 alerts: 2 drop"]}


@pytest.mark.parametrize(
    ("url", "count"),
    [
        ("mailto://me:pw@127.0.0.1?from=me@example.org&to=a@example.org,b@example.org", 2),
        ("rocket://me:pw@127.0.0.1/#a/#b/@c", 3),
        ("matrix://me:pw@127.0.0.1/#a/#b", 2),
        ("signal://127.0.0.1/15551234567/15551234568/15551234569?batch=yes", 1),
        ("json://127.0.0.1/a/b", 1),
    ],
)
def test_the_targets_in_a_url(url, count):
    assert len({target.id for target in receivers.targets_of(url)}) == count


def test_a_slow_webhook_gets_its_digest_once_and_the_loop_runs_meanwhile(store, serve):
    receiver = Receiver()
    hook = serve(lambda asked: time.sleep(4.3) or receiver(asked))  # Apprise waits 4 seconds.
    save_watch(store, watch_of(f"json://{hook.name}"))
    raise_alert(store, 1)

    async def while_another_refresh_ends():
        with FileLock(store.folder / "locks" / "outbox"):
            task = asyncio.create_task(deliver(store))
            await asyncio.sleep(0.1)
        while not hook.asked:
            await asyncio.sleep(0.05)
        assert not task.done()
        return await task

    assert asyncio.run(while_another_refresh_ends()) == [("JSON", 1, True)]
    assert (delivered(store), len(receiver.messages)) == ([], 1)


@pytest.fixture
def trickle():
    """Serve answers that start as the test says, and never end."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.wfile.write(server.start)
            while not finished.wait(0.05):
                self.wfile.write(b"x")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        finished.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("start", "is_delivered"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", True),
        (b"HTTP/1.1 503 Busy\r\nContent-Length: 999999\r\n\r\n", False),
        (b"HTTP/1.1 ", False),
    ],
)
def test_an_answer_that_never_ends_has_a_time_limit(store, trickle, start, is_delivered):
    trickle.start = start
    watch = watch_of(f"json://127.0.0.1:{trickle.server_port}?rto=0.8&cto=0.2")
    save_watch(store, watch)
    raise_alert(store, 1)
    threads = set(threading.enumerate())
    assert delivered(store) == [(1, is_delivered)]
    assert Outbox(store).counts() == ({} if is_delivered else {"rivals": 1})
    assert all(thread.daemon for thread in set(threading.enumerate()) - threads)
    if is_delivered:
        assert send_test(watch) == [("JSON", 0, True)]


def digest_for(url, alerts):
    service = receivers._service(url)
    return digest(alerts, {"rivals": watch_of()}, lambda one: receivers._fits(service, one))


@pytest.mark.parametrize(
    ("url", "limit"),
    [
        ("matrix://me:pw@127.0.0.1/#room", 65_000),
        ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", 35_000),
        ("gotify://127.0.0.1/token", 32_768),
        ("tgram://123456789:abcdefg_hijklmnop/12", 4096),
    ],
)
def test_many_alerts_fit_a_service_and_the_rest_are_counted(url, limit):
    title, body = digest_for(url, [alert(number) for number in range(500)])
    assert limit / 4 < len((title + body).encode()) < limit
    assert body.endswith(
        f"\n{500 - body.count('at Tern')} more are in {command_hint('export alerts')}."
    )


@pytest.mark.parametrize("url", ["json://127.0.0.1", "mailto://me:pw@example.org"])
def test_mail_and_webhooks_get_every_alert(url):
    assert digest_for(url, [alert(number) for number in range(500)]).body.count("at Tern") == 500


def test_a_text_message_names_the_most_pressing_alert():
    alerts = [alert(1), alert(2, Event.RISE), alert(3, Event.BELOW_MINE, title="Tides " * 30)]
    title, body = digest_for("clicksend://me:pw@15551234567", alerts)
    assert len(title + body) <= 160
    assert body.startswith("below-mine: Tides Tides")
    assert body.endswith(" at Tern: 6.29 GBP, yours is 6.99 GBP (+2 more)")


def test_one_undercut_is_one_line():
    undercut, drop = alert(1, Event.BELOW_MINE, title="Tides"), alert(1, id=2, title="Tides")
    others = [drop._replace(id=3, site="quay.example"), drop._replace(id=4, seen_at=2000.0)]
    assert fold_undercuts([drop, undercut, *others]) == [undercut, *others]
    assert digest([undercut, drop], {"rivals": watch_of()}, lambda message: True) == (
        "rivals: 2 alerts: 1 below-mine, 1 drop",
        "Below your price\n"
        f"- Tides (K1) at Tern: 7.49 to 6.29 GBP (-16.0%), yours is 6.99 GBP\n  {drop.url}",
    )


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_its_owner_can_read_a_store_old_or_new(store):
    save_watch(store, watch_of("json://me:secret@127.0.0.1"))
    files = list(store.folder.glob("store.sqlite*"))
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
    for file in files:
        file.chmod(0o644)
    with Store(store.folder):
        assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3


class Mailbox:
    def __init__(self):
        self.mails = []
        self.is_full = False

    async def handle_DATA(self, server, session, envelope):  # noqa: N802 (aiosmtpd's name)
        if self.is_full:
            return "452 Mailbox full"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"


def test_mail_waits_until_a_real_smtp_server_takes_it(store, caplog):
    def log_in(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == b"hunter2", handled=False)

    login = {"authenticator": log_in, "auth_required": True, "auth_require_tls": False}
    place = {"hostname": "127.0.0.1", "port": free_port(), "server_hostname": "localhost"}
    server = Controller(mailbox := Mailbox(), **place, **login)
    url = f"mailto://ann:hunter2@127.0.0.1:{server.port}?from=shop@a.test&to=ann@a.test"
    save_watch(store, watch_of(url))
    server.start()
    try:
        [refused] = send_test(watch_of(url.replace("hunter2", "wrong")))
        raise_alert(store, 1)
        mailbox.is_full = True
        assert (refused.succeeded, delivered(store)) == (False, [(1, False)])
        mailbox.is_full = False
        raise_alert(store, 2)
        assert (delivered(store), delivered(store)) == ([(2, True)], [])
    finally:
        server.stop()
    [(recipients, mail)] = mailbox.mails
    assert (recipients, mail["Subject"]) == (["ann@a.test"], "rivals: 2 alerts: 2 drop")
    text = " ".join(mail.get_body(["plain"]).get_content().split())
    assert f"{alert(2).title} (K2) at Tern: 7.49 to 6.29 GBP" in text
    assert "hunter2" not in caplog.text
