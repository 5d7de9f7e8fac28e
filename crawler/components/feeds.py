"""Scrapy's feeds, made safe: a local file changes only when the run has ended well."""

from __future__ import annotations

import csv
import io
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage

from crawler.components.compat import GatedFeedExporter
from crawler.crawls.run import run_of
from crawler.errors import InputError, WrapsmithError
from crawler.files import is_stream, replacing
from crawler.output.terminal import program_name


class StagedFileStorage(FileFeedStorage):
    """Collects the feed in a nameless file, which even `kill -9` leaves no trace of."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        options = feed_options or {}
        self._is_plain_csv = options.get("format") == "csv" and "postprocessing" not in options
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
            if self.write_mode == "wb" or not self.has_content():
                shutil.copyfileobj(file, feed)
                return
            with self.target.open("rb") as earlier:
                if self._is_plain_csv:
                    _join_tables(earlier, file, feed)
                else:
                    shutil.copyfileobj(earlier, feed)
                    shutil.copyfileobj(file, feed)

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

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except KeyError as error:
            self._fail(", ".join(self.feeds), f"there is no value for the placeholder {error}")
        for slot in self.slots:
            if isinstance(slot.storage, StagedFileStorage):
                try:
                    slot.storage.open(spider).close()  # Better to fail now than after the crawl.
                except OSError as error:
                    self._fail(slot.uri, error)
                appends = slot.storage.write_mode != "wb" and slot.storage.has_content()
                if appends and slot.format == "xlsx":
                    self._fail(slot.uri, "a workbook cannot be appended to; -O replaces it")

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            super().item_scraped(item, spider)
        except (OSError, UnicodeError) as error:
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
        except (OSError, UnicodeError) as error:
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

    def _fail(self, uri: str, cause: Exception | str) -> None:
        reason = getattr(cause, "strerror", None) or cause
        self._run.abort(WrapsmithError(f"Cannot write the feed {uri}: {reason}."))


def _join_tables(earlier: IO[bytes], later: IO[bytes], joined: IO[bytes]) -> None:
    """Write two CSV tables as one, under a header that has the columns of both."""
    lossless = {"encoding": "utf-8-sig", "errors": "surrogateescape", "newline": ""}
    tables = [csv.DictReader(io.TextIOWrapper(file, **lossless)) for file in (earlier, later)]  # type: ignore[arg-type]
    columns = list(dict.fromkeys(chain(*(table.fieldnames or () for table in tables))))
    text = io.TextIOWrapper(joined, write_through=True, **lossless)  # type: ignore[arg-type]
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(chain(*tables))
    text.detach()
