"""Sending a message through Apprise. A receiver's URL holds secrets, so nothing shows it."""

from __future__ import annotations

import asyncio
import hashlib
import json
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple, TypeVar

from crawler.errors import InputError
from crawler.watches.digest import Fits, Message

T = TypeVar("T")

# Apprise waits 4 seconds for an answer. A slower webhook would get the same digest on every run.
_ANSWER_SECONDS = 20
# The time limit of a whole message, as a multiple of the timeouts for connecting and answering.
_TIME_LIMIT_FACTOR = 1.25
# Apprise gives mail and webhooks its default limit, though they take far more.
_LONGEST_MAIL = 1_000_000
_WEBHOOKS = ("JSON", "XML", "Form")
# Apprise and the libraries that it uses. They log the addresses that they are given.
_LOGGERS_OF_SECRETS = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")

_sending: ContextVar[Sending | None] = ContextVar("sending", default=None)


class Destination(NamedTuple):
    """One of the topics, chats or addresses in a receiver's URL, or else the whole receiver."""

    url: str
    name: str  # all that may be shown of it
    time_limit: float
    # The service's lists of targets, by attribute, with only this target left in them.
    lists: dict[str, list[Any]]

    @property
    def id(self) -> str:
        return receiver_id(f"{self.url} {self.lists}" if self.lists else self.url)


class Sending:
    """One message on its way to one target, in a thread that holds up neither Ctrl-C nor exit.

    `write` makes the message, given a test of whether a message fits the service.
    """

    def __init__(self, target: Destination, write: Callable[[Fits], Message]) -> None:
        self._target = target
        self.status = 0  # of the last HTTP answer, known as soon as its headers arrive
        self._is_webhook = False
        self._result = in_daemon_thread(partial(self._send, write))

    def wait(self) -> bool:
        """Return whether the target took the message within its time limit."""
        try:
            return self._result.result(self._target.time_limit)
        except TimeoutError:
            return self._was_accepted()

    async def wait_async(self) -> bool:
        """Do what `wait` does, without blocking the event loop."""
        try:
            async with asyncio.timeout(self._target.time_limit):
                return await asyncio.wrap_future(self._result)
        except TimeoutError:
            return self._was_accepted()

    def _was_accepted(self) -> bool:
        """Return True if a webhook has said "200 OK", even if its answer never ends."""
        return self._is_webhook and 200 <= self.status < 300

    def _send(self, write: Callable[[Fits], Message]) -> bool:
        from apprise import Apprise, NotifyFormat

        _sending.set(self)
        service = _service(self._target.url)
        vars(service).update(self._target.lists)
        self._is_webhook = service.service_name in _WEBHOOKS
        title, body = write(partial(_fits, service))
        # Declared as text, a title from a shop is escaped for a service that takes HTML.
        sent = Apprise(service).notify(body=body, title=title, body_format=NotifyFormat.TEXT)
        return bool(sent) or self._was_accepted()


def service_name(url: str) -> str:
    """Return the kind of receiver, such as Telegram. It is all that may be shown of the URL."""
    return str(_service(url).service_name)


def receiver_id(url: str) -> str:
    """Return a hash that stands for the URL in the outbox."""
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:16]


def targets_of(url: str) -> list[Destination]:
    """Split a receiver into its targets. Apprise gives only one result for all of them."""
    service = _service(url)
    name, time_limit = str(service.service_name), sum(service.request_timeout) * _TIME_LIMIT_FACTOR
    lists = _target_lists(service)
    entries = [(attribute, entry) for attribute in lists for entry in lists[attribute]]
    # The counts differ where one request serves several targets.
    if len(entries) < 2 or len(entries) != len(service):
        return [Destination(url, name, time_limit, {})]
    targets = []
    for number, (attribute, entry) in enumerate(entries, start=1):
        alone = {other: [entry] if other == attribute else [] for other in lists}
        targets.append(Destination(url, f"{name} ({number} of {len(entries)})", time_limit, alone))
    return targets


def in_daemon_thread(work: Callable[[], T]) -> Future[T]:
    """Start the work. Unlike the threads of an executor, this one is not waited for at exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _service(url: str) -> Any:
    _silence_logs()
    from apprise import Apprise, AppriseAsset

    # Apprise's own time limit uses a thread that the process would wait for at exit.
    asset = AppriseAsset(async_mode=False, service_timeout=0)
    service = Apprise.instantiate(url, asset=asset, suppress_exceptions=True)
    if service is None:
        raise InputError(
            "--notify needs a URL that Apprise knows, such as mailto://user:password@example.org, "
            "ntfy://topic, or jsons://example.org/hook for a webhook."
        )
    if "socket_read_timeout" not in vars(service):  # The URL has no `rto`.
        service.socket_read_timeout = max(service.socket_read_timeout, _ANSWER_SECONDS)
    return service


def _target_lists(service: Any) -> dict[str, list[Any]]:
    """Find the lists that `len(service)` counts. Each service has its own names for them."""
    lists, count = {}, len(service)
    for attribute, value in list(vars(service).items()):
        if isinstance(value, list) and value:
            vars(service)[attribute] = value + value
            if len(service) > count:
                lists[attribute] = value
            vars(service)[attribute] = value
    return lists


def _fits(service: Any, message: Message) -> bool:
    """Measure the message as it is sent: in the service's format, and in bytes of JSON."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    text = f"{message.title}\r\n{message.body}"  # Some services put the title in the body.
    lines = (message.body if service.title_maxlen > 0 else text).count("\n") + 1
    if 0 < service.body_max_line_count < lines:
        return False
    sent_as = service.resolve_format(NotifyFormat.TEXT)
    sent = convert_between(NotifyFormat.TEXT, sent_as, text)  # type: ignore[no-untyped-call]
    size = len(json.dumps(sent, ensure_ascii=False).encode(errors="replace"))
    is_mail = hasattr(service, "bcc")
    takes_more = is_mail or service.service_name in _WEBHOOKS
    return size <= (_LONGEST_MAIL if takes_more else int(service.body_maxlen))


def _silence_logs() -> None:
    for name in _LOGGERS_OF_SECRETS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    answers = logging.getLogger("urllib3.connectionpool")
    answers.addFilter(_note_status)
    answers.setLevel(logging.DEBUG)


def _note_status(record: logging.LogRecord) -> bool:
    """Take the status from urllib3's line about an answer, and let no line through.

    Apprise reads the whole body before it looks at the status, and has no hook for headers.
    """
    match record.args, _sending.get():
        case ("http" | "https", *_, int(status), _), Sending() as sending:
            sending.status = status
    return False
