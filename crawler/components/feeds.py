"""Scrapy's feeds, made safe: a local file changes only when the run has ended well."""

from __future__ import annotations

import csv
import json
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedSlot, FileFeedStorage, ItemFilter

from crawler.components.compat import GatedFeedExporter
from crawler.engine.child_process import PICKLING_ERRORS, RESULT_SETTING, ResultFile
from crawler.engine.items import ITEM_KEY, QuietDrop
from crawler.engine.run import Run, run_of
from crawler.errors import InputError, WrapsmithError
from crawler.files import is_stream, replacing
from crawler.io.outputs.appending import CsvAppender, UnfitTableError
from crawler.io.outputs.exporters import ParquetExporter, check_format
from crawler.io.outputs.terminal import command_hint
from crawler.text.money import with_json_numbers
from crawler.wording import counted

# A second document after the first would leave the file unreadable.
_WHOLE_DOCUMENTS = {"json": "JSON", "xlsx": "a workbook", "xml": "XML", "parquet": "Parquet"}
_KEYS_IN_MEMORY = 500_000  # characters


class StagedFileStorage(FileFeedStorage):
    """Collects the feed in a nameless file, which even `kill -9` leaves no trace of."""

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._options = feed_options or {}
        self._format = None if "postprocessing" in self._options else self._options.get("format")
        self.target = Path(self.path)
        # Scrapy would log a failure with its traceback, and carry on.
        self.on_failure: Callable[[Exception], None] | None = None
        self.is_stored = False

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
            raise UnfitTableError(f"{kind} cannot be appended to; use -O to replace the file")

    def store(self, file: IO[bytes]) -> None:
        try:
            self._publish(file)
        except (OSError, csv.Error, ValueError) as error:
            if self.on_failure is None:
                raise
            self.on_failure(error)
        else:
            self.is_stored = True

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


class _Write(NamedTuple):
    """One write of a run's items to a local file."""

    run_started_at: float
    feed: str  # its URI, with any placeholders
    file: str
    size: int  # of the file afterwards
    appended: bool
    keys: list[str]


class _WriteLog:
    """Remembers which items an unfinished run has put in which file.

    A continued run sends all its items again, and `-o` must not append them twice.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._path = run.store.folder / "jobs" / f"{run.job}.feeds.jsonl"

    def add(self, slot: FeedSlot, target: Path, keys: IO[str]) -> None:
        """Note a write. `keys` has a JSON string on each line, and is copied in portions."""
        file, size = str(target.resolve()), target.stat().st_size
        appended = not slot.feed_options.get("overwrite")
        write = _Write(self._run.started_at, slot.uri_template, file, size, appended, [])
        self._path.parent.mkdir(exist_ok=True)
        keys.seek(0)
        with self._path.open("a") as log:
            log.write(f"\n{json.dumps(write)}")
            while lines := keys.readlines(_KEYS_IN_MEMORY):
                portion = write._replace(appended=True, keys=list(map(json.loads, lines)))
                log.write(f"\n{json.dumps(portion)}")

    def writes_to(self, slot: FeedSlot, target: Path) -> list[_Write]:
        """Return the run's writes that the file still holds, or the files of a feed in batches."""
        lines = self._path.read_bytes().splitlines() if self._path.exists() else []
        by_file: dict[str, list[_Write]] = defaultdict(list)
        for line in lines:
            with suppress(ValueError, TypeError):  # A kill may have left half a line.
                write = _Write(*json.loads(line))
                if write.run_started_at == self._run.started_at and Path(write.file).is_file():
                    if not write.appended:
                        by_file[write.file].clear()
                    by_file[write.file].append(write)
        own = by_file[str(target.resolve())]
        if not (own and slot.feed_options["batch_item_count"]):
            return own
        writes = (write for writes in by_file.values() for write in writes)
        return [write for write in writes if write.feed == slot.uri_template]

    def delete(self) -> None:
        with suppress(OSError):
            self._path.unlink()


class _SkippingFilter(ItemFilter):
    """A feed's own filter, which also skips the items with these keys."""

    def __init__(self, own: ItemFilter, keys: set[str]) -> None:
        super().__init__(None)
        self._own, self._keys = own, keys

    def accepts(self, item: Any) -> bool:
        return ITEM_KEY.get() not in self._keys and self._own.accepts(item)


class RunFeedExporter(GatedFeedExporter):
    """Stops the run when a feed cannot be written, and keeps a failed run's feed to itself."""

    def __init__(self, crawler: Crawler) -> None:
        try:
            super().__init__(crawler)
        except NotConfigured:
            if crawler.settings["FEEDS"]:
                raise InputError("The feed cannot be written. See the line above.") from None
            raise
        for options in self.feeds.values():
            if self.exporters[options["format"]] is ParquetExporter:
                check_format("parquet")
        self._run = run_of(crawler)
        self._dropped = 0
        self._write_log = _WriteLog(self._run)
        self._keys_in: dict[FeedSlot, IO[str]] = defaultdict(
            lambda: SpooledTemporaryFile(_KEYS_IN_MEMORY, "w+")  # noqa: SIM115
        )
        crawler.signals.connect(self._note_drop, signals.item_dropped)
        crawler.signals.connect(self._forget_writes, signals.engine_stopped)

    def open_spider(self, spider: Spider) -> None:
        try:
            super().open_spider(spider)
        except KeyError as error:
            self._fail(", ".join(self.feeds), f"there is no value for the placeholder {error}")
        for slot in self.slots:
            if isinstance(slot.storage, StagedFileStorage):
                try:
                    self._skip_written_items(slot, slot.storage)
                    slot.storage.check(spider)
                except (OSError, LookupError, TypeError, ValueError) as error:
                    self._fail(slot.uri, error)

    async def close_spider(self, spider: Spider) -> None:
        run = self._run
        if self._dropped:
            run.tell(f"A pipeline dropped {counted(self._dropped, 'item')} before the feed.")
        try:
            if run.complete and (unsent := run.items.count_unsent()):
                kind = getattr(spider, "exported_as", "records")
                reason = (
                    f"another process stored {counted(unsent, 'item')} of this run. "
                    f"To get them all, run {command_hint(f'export {kind} --run {run.id}')}"
                )
                self._fail(", ".join(slot.uri for slot in self.slots), reason)
        except WrapsmithError as error:
            run.abort(error)
        await super().close_spider(spider)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        counts = {slot: slot.itemcount for slot in self.slots}
        try:
            super().item_scraped(item, spider)
            for slot, count in counts.items():
                if slot.itemcount > count:
                    print(json.dumps(ITEM_KEY.get()), file=self._keys_in[slot])
        except Exception as error:  # Scrapy would go on with a feed that lacks the item.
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
            self._note_write(slot)
        except Exception as error:  # An exporter may be the user's, and raise anything.
            self._fail(slot.uri, error)
        if self.crawler.stats.get_value(failures):
            self._fail(slot.uri, "see the log for the reason")

    def _skip_written_items(self, slot: FeedSlot, storage: StagedFileStorage) -> None:
        """Keep `-o` from appending what an earlier start of this run has put in the file."""
        if slot.feed_options.get("overwrite") or not storage.has_content():
            return
        if not (writes := self._write_log.writes_to(slot, storage.target)):
            return
        if slot.format not in _WHOLE_DOCUMENTS:
            written = {key for write in writes for key in write.keys}
            slot.filter = self.filters[slot.uri_template] = _SkippingFilter(slot.filter, written)
        elif writes[-1].size == storage.target.stat().st_size:
            storage.write_mode = "wb"  # It holds nothing but this run's items.

    def _note_write(self, slot: FeedSlot) -> None:
        storage = slot.storage
        with self._keys_in.pop(slot, StringIO()) as keys:
            if (
                isinstance(storage, StagedFileStorage)
                and storage.is_stored
                and storage.has_content()
            ):
                self._write_log.add(slot, storage.target, keys)

    def _forget_writes(self) -> None:
        if self._run.complete:
            self._write_log.delete()

    def _is_fit_to_publish(self, slot: FeedSlot) -> bool:
        run = self._run
        is_full_batch = run.close_reason is None
        if is_full_batch or slot.uri.startswith("stdout:"):
            return True
        if run.error or not (run.complete or run.stopped_by_limit):
            return False
        if not isinstance(slot.storage, StagedFileStorage):
            return bool(slot.itemcount) or self._is_empty_an_answer()
        if slot.storage.has_content() and (why := self._why_keep(slot, slot.storage.target.name)):
            run.tell(why)
            return False
        return True

    def _why_keep(self, slot: FeedSlot, name: str) -> str | None:
        """Return why the file that is there is better than this run's feed, if it is."""
        run = self._run
        if slot.itemcount and run.report.is_partial and slot.feed_options.get("overwrite"):
            export = command_hint(f"export records --run {run.id}")
            return (
                f"A site failed, so {name} was not changed. For this run's records, run {export}."
            )
        if not (slot.itemcount or self._is_empty_an_answer()):
            return f"This run found no items, so {name} was not changed."
        return None

    def _is_empty_an_answer(self) -> bool:
        run = self._run
        return run.complete and (run.report.empty_is_news or not run.has_failures)

    def _note_drop(self, exception: BaseException) -> None:
        self._dropped += not isinstance(exception, QuietDrop)

    def _fail(self, uri: str, cause: Exception | str) -> None:
        reason = getattr(cause, "strerror", None) or cause
        self._run.abort(WrapsmithError(f"Cannot write the feed {uri}: {reason}."))


class ResultFeed:
    """Writes the `ResultFile` for a caller that waits: the items as the feeds get them."""

    def __init__(self, crawler: Crawler) -> None:
        if not (path := crawler.settings[RESULT_SETTING]):
            raise NotConfigured
        self._run = run_of(crawler)
        self._file = ResultFile(path)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> ResultFeed:
        feed = cls(crawler)
        crawler.signals.connect(feed._add_record, signals.item_scraped)
        crawler.signals.connect(feed._add_outcomes, signals.spider_closed)
        crawler.signals.connect(feed._end, signals.engine_stopped)
        return feed

    def _add_record(self, item: Any) -> None:
        try:
            self._file.add("record", with_json_numbers(ItemAdapter(item).asdict()))
        except PICKLING_ERRORS as error:
            reason = f"A pipeline gave an item that cannot be returned: {error}."
            self._run.abort(WrapsmithError(reason))
        except WrapsmithError as error:
            self._run.abort(error)

    def _add_outcomes(self, spider: Any) -> None:
        try:
            for outcome in spider.outcomes():
                self._file.add("outcome", outcome)
        except WrapsmithError as error:
            self._run.abort(error)

    def _end(self) -> None:
        run = self._run
        if run.error or run.complete or run.stopped_by_limit:
            self._file.end(run.error)
        else:
            self._file.end(
                WrapsmithError("The crawl was stopped. Make the same call again to continue.")
            )
