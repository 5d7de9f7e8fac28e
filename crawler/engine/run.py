"""The life of a run: its lock, its store, what it tells the user, and how it ends."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from twisted.python.failure import Failure

from crawler.components.compat import is_closing
from crawler.engine.items import ItemSender, StartItem
from crawler.engine.page_loader import StoppedError
from crawler.errors import AlreadyRunningError, WrapsmithError
from crawler.io.outputs.terminal import printable
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import Outcome
from crawler.store.database import Store
from crawler.store.runs import begin_run, end_run, mark_never_started
from crawler.wording import counted

if TYPE_CHECKING:
    from crawler.engine.record_writer import RecordWriter
    from crawler.store.listing_updates import OfferObserver

logger = logging.getLogger(__name__)

SECONDS_PER_COMMIT = 0.25


@dataclass(frozen=True)
class Report:
    """A spider's account of its run."""

    lines: list[str] = field(default_factory=list)
    has_failures: bool = False  # something ended blocked or failed, so the exit status is not 0
    empty_is_news: bool = False  # despite any failure, a feed with no item would be a true answer
    is_partial: bool = False  # an outage cost it records that an earlier feed may have


class JobLock(Protocol):
    """A cluster's say in whether this worker may join the job. The store has a lock too."""

    def acquire(self) -> bool: ...
    def release(self) -> None: ...


class Run:
    """One run of a job. Starting a job whose last run is unfinished continues that run.

    `observer_for` gives whoever must hear of a site's offers. A refresh stores records but
    `feeds_records` is False, since its feed is of changes.
    """

    def __init__(
        self,
        crawler: Crawler,
        store: Store,
        job: str,
        arguments: Mapping[str, str],
        *,
        fresh: bool,
        lock: JobLock | None,
        start_item: StartItem,
        report: Callable[[], Report],
        observer_for: Callable[[str], OfferObserver | None],
        samples: str = "",
        feeds_records: bool = True,
    ) -> None:
        self.crawler = crawler
        self.job = job
        self.store = store
        self.observer_for = observer_for
        self.feeds_records = feeds_records
        self.writers: dict[tuple[str, str], RecordWriter] = {}  # by site and subject
        self._leave = lock.release if lock else lambda: None
        if not store.lock_job(job, shared=bool(lock)) or (lock and not lock.acquire()):
            store.close()
            self._leave()
            raise AlreadyRunningError(
                "The previous run of this job is still going, so this one does not start."
            )
        row, self.continued = begin_run(
            self.store,
            job,
            fresh=fresh,
            samples=samples,
            scrapyd_job=arguments.get("_job"),
            spider=crawler.spidercls.name,
            arguments={name: value for name, value in arguments.items() if name[0] != "_"},
        )
        self.id: int = row.id
        self.started_at: float = row.started_at
        self.close_reason: str | None = None
        self.error: WrapsmithError | None = None
        self.exit_status = 1
        self.report = Report()
        self._make_report = report
        self.items = ItemSender(store, self.id, start_item)
        self._transcript: list[str] = []
        self._closing: asyncio.Task[None] | None = None
        self._crashes = 0
        self._is_fresh = fresh
        # Connected before Scrapy's extensions, so the feeds know how the run went when they close.
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._commit_regularly, signals.engine_started)
        crawler.signals.connect(self.end, signals.engine_stopped)
        crawler.signals.connect(self._crashed, signals.spider_error)
        crawler.signals.connect(self._crashed, signals.item_error)
        crawler.signals.connect(self.items.failed, signals.item_error)
        crawler.signals.connect(self.items.dropped, signals.item_dropped)

    def tell(self, message: str) -> None:
        """Say something that the user should know. It is kept with the run."""
        message = printable(message)
        self._transcript.append(message)
        settings = self.crawler.settings
        if settings["LOG_FILE"]:
            logger.warning(message)
        if settings.getbool("LOG_ENABLED"):
            print(message, file=sys.stderr)

    def abort(self, error: WrapsmithError) -> None:
        """Stop the crawl and leave the run unfinished, so that the same command continues it."""
        self.error = self.error or error
        self.stop("aborted")

    def stop(self, reason: str) -> None:
        """End the crawl as Ctrl-C does."""
        # Before the engine runs there is nothing to stop: the spider will yield nothing.
        if self.crawler.engine.running and self.close_reason is None and self._closing is None:
            closing = self.crawler.engine.close_spider_async(reason=reason)
            self._closing = asyncio.ensure_future(closing)

    def stop_if_closing(self) -> None:
        if self.error or is_closing(self.crawler):
            raise StoppedError

    @contextmanager
    def failing_alone(self, fail: Callable[[Outcome, str], object]) -> Iterator[None]:
        """Catch an error of one page, and settle that page. Else every later start would fail."""
        try:
            yield
        except (WrapsmithError, StoppedError, SiteGivenUpError):
            raise
        except FetchError as error:
            fail(error.outcome, error.detail)
        except Exception as error:
            logger.exception("Could not read a page")
            self._crashes += 1
            fail(Outcome.FAILED, f"unexpected error: {error!r}")

    def refuse(self, error: WrapsmithError) -> None:
        """End a run whose crawl cannot start. The caller reports the error."""
        with suppress(WrapsmithError), self.store:
            if not self.continued:
                mark_never_started(self.store, self.id)
            status = error.exit_status
            end_run(self.store, self.id, finished=False, exit_status=status, summary=str(error))
        self._leave()

    @property
    def stopped_by_limit(self) -> bool:
        return (self.close_reason or "").startswith("closespider_")

    @property
    def complete(self) -> bool:
        return self.close_reason == "finished" and not self.error

    @property
    def has_failures(self) -> bool:
        return self.report.has_failures or self._crashes > 0

    def end(self) -> None:
        for line in self.report.lines:
            self.tell(line)
        if self._crashes:
            pages = counted(self._crashes, "page")
            self.tell(f"An unexpected error happened on {pages}. The log has the details.")
        if self.error:
            self.tell(f"Error: {self.error}")
            self.exit_status = self.error.exit_status
        else:
            self.exit_status = 0 if self.complete and not self.has_failures else 1
        if not self.complete and self.exit_status == 1:
            again = "Run the same command again"
            if self._is_fresh:
                again += ", without -a fresh,"
            self.tell(f"Run {self.id} is unfinished. {again} to continue it.")
        try:
            with self.store:
                end_run(
                    self.store,
                    self.id,
                    finished=self.complete,
                    exit_status=self.exit_status,
                    summary="\n".join(self._transcript),
                )
        except WrapsmithError as error:
            self.exit_status = error.exit_status
            if error is not self.error:
                self.tell(f"Error: {error}")
        finally:
            self._leave()

    def _commit_regularly(self) -> None:
        if self.close_reason is None:
            try:
                self.store.flush()
            except WrapsmithError as error:
                self.abort(error)
            else:
                asyncio.get_running_loop().call_later(SECONDS_PER_COMMIT, self._commit_regularly)

    def _crashed(self, failure: Failure) -> None:
        if isinstance(failure.value, WrapsmithError):
            self.abort(failure.value)
        else:
            self._crashes += 1

    def _closed(self, reason: str) -> None:
        self.close_reason = reason
        try:
            self.store.flush()
            self.report = self._make_report()
        except WrapsmithError as error:
            self.abort(error)


def run_of(crawler: Crawler) -> Run:
    """Return the crawl's run. If the spider has none, switch the calling component off."""
    run = getattr(crawler.spider, "run", None)
    if not isinstance(run, Run):
        raise NotConfigured
    return run
