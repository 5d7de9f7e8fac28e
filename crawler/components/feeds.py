"""Scrapy's feeds, made safe: a local file changes only when the run has ended well."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage

from crawler.components.compat import GatedFeedExporter
from crawler.engine.items import QuietDrop
from crawler.engine.run import run_of
from crawler.errors import InputError, WrapsmithError
from crawler.files import is_stream, replacing
from crawler.io.outputs.appending import CsvAppender, UnfitTableError
from crawler.io.outputs.terminal import program_name
from crawler.wording import counted

# A second document after the first would leave the file unreadable.
_WHOLE_DOCUMENTS = {"json": "JSON", "xlsx": "a workbook", "xml": "XML"}


class StagedFileStorage(FileFeedStorage):
    """Collects the feed in a nameless file, which even `kill -9` leaves no trace of."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._options = feed_options or {}
        self._format = None if "postprocessing" in self._options else self._options.get("format")
        self.target = Path(self.path)
        # Scrapy would log a failure with its traceback, and carry on.
        self.on_failure: Callable[[Exception], None] | None = None

    def open(self, spider: Spider) -> IO[bytes]:
        if is_stream(self.target):
            return TemporaryFile()
        if self.target.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        self.target.parent.mkdir(parents=True, exist_ok=True)
        return TemporaryFile(dir=self.target.parent)

    def check(self, spider: Spider) -> None:
        """Raise now what would otherwise be raised after the crawl."""
        self.open(spider).close()
        if self._appends() and self._format == "csv":
            CsvAppender(self.target.read_bytes(), self._options)
        elif self._appends() and (kind := _WHOLE_DOCUMENTS.get(self._format or "")):
            raise UnfitTableError(f"{kind} cannot be appended to; -O replaces it")

    def store(self, file: IO[bytes]) -> None:
        try:
            self._publish(file)
        except (OSError, csv.Error, ValueError) as error:
            if self.on_failure is None:
                raise
            self.on_failure(error)

    def _publish(self, file: IO[bytes]) -> None:
        with file, replacing(self.target) as feed:
            file.seek(0)
            if self._appends() and self._format == "csv":
                CsvAppender(self.target.read_bytes(), self._options).join(file, feed)
                return
            if self._appends():
                with self.target.open("rb") as earlier:
                    shutil.copyfileobj(earlier, feed)
            shutil.copyfileobj(file, feed)

    def _appends(self) -> bool:
        return self.write_mode != "wb" and self.has_content()

    def has_content(self) -> bool:
        return self.target.is_file() and self.target.stat().st_size > 0


class RunFeedExporter(GatedFeedExporter):
    """Stops the run when a feed cannot be written, and keeps a failed run's feed to itself."""

    def __init__(self, crawler: Crawler) -> None:
        try:
            super().__init__(crawler)
        except NotConfigured:
            if crawler.settings["FEEDS"]:
                raise InputError("The feed cannot be written; the line above says why.") from None
            raise
        self._run = run_of(crawler)
        self._dropped = 0
        crawler.signals.connect(self._note_drop, signals.item_dropped)

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except KeyError as error:
            self._fail(", ".join(self.feeds), f"there is no value for the placeholder {error}")
        for slot in self.slots:
            if isinstance(slot.storage, StagedFileStorage):
                try:
                    slot.storage.check(spider)
                except (OSError, LookupError, TypeError, ValueError) as error:
                    self._fail(slot.uri, error)

    async def close_spider(self, spider: Spider) -> None:
        run = self._run
        if self._dropped:
            run.tell(f"A pipeline dropped {counted(self._dropped, 'item')}, which the feed lacks.")
        try:
            if run.complete and (unsent := run.items.count_unsent()):
                export = f"`{program_name()} export` with --run {run.id} has them all"
                reason = f"another process stored {counted(unsent, 'item')} of this run; {export}"
                self._fail(", ".join(slot.uri for slot in self.slots), reason)
        except WrapsmithError as error:
            run.abort(error)
        await super().close_spider(spider)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            super().item_scraped(item, spider)
        except (
            Exception
        ) as error:  # Scrapy would log it, and go on with a feed that lacks the item.
            self._fail(", ".join(slot.uri for slot in self.slots), error)

    async def close_feed(self, slot: FeedSlot, store: Callable[[], Awaitable[None]]) -> None:
        if not self._is_fit_to_publish(slot):
            return
        if not slot.itemcount and not slot.feed_options["fields"]:  # A CSV still has its header.
            fields = getattr(self.crawler.spider, "item_fields", None)
            slot.feed_options = slot.feed_options | {"fields": fields}
        if isinstance(slot.storage, StagedFileStorage):
            slot.storage.on_failure = partial(self._fail, slot.uri)
        failures = f"feedexport/failed_count/{type(slot.storage).__name__}"
        try:
            await store()
        except Exception as error:  # An exporter may be the user's, and raise anything.
            self._fail(slot.uri, error)
        if self.crawler.stats.get_value(failures):
            self._fail(slot.uri, "the log has the reason")

    def _is_fit_to_publish(self, slot: FeedSlot) -> bool:
        run = self._run
        is_full_batch = run.close_reason is None
        if is_full_batch or slot.uri.startswith("stdout:"):
            return True
        if run.error or not (run.complete or run.stopped_by_limit):
            return False
        storage = slot.storage
        would_lose = run.report.is_partial and slot.feed_options.get("overwrite")
        if slot.itemcount and would_lose and isinstance(storage, StagedFileStorage):
            if is_kept := storage.has_content():
                export = f"`{program_name()} export records --run {run.id}` has this run's"
                run.tell(f"A site failed, so {storage.target.name} is left as it was; {export}.")
            return not is_kept
        if slot.itemcount or (run.complete and (run.report.empty_is_news or not run.troubled)):
            return True
        if not isinstance(slot.storage, StagedFileStorage):
            return False
        if is_kept := slot.storage.has_content():
            run.tell(f"This run gave no item, so {slot.storage.target.name} is left as it was.")
        return not is_kept

    def _note_drop(self, exception: BaseException) -> None:
        self._dropped += not isinstance(exception, QuietDrop)

    def _fail(self, uri: str, cause: Exception | str) -> None:
        reason = getattr(cause, "strerror", None) or cause
        self._run.abort(WrapsmithError(f"Cannot write the feed {uri}: {reason}."))
