"""One call of a crawl from Python: its arguments, what it shows, and its errors."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crawler.api.arguments import (
    in_pythons_words,
    read_settings,
    spider_arguments,
    with_parameter_name,
)
from crawler.engine.child_process import Result, WaitedCrawl, crawl_command
from crawler.errors import InputError, WrapsmithError

_SECONDS_PER_COUNT = 0.5

# Whether to print, or else a function that gets the pages done and their total, if that is known.
Progress = bool | Callable[[int, int | None], object]


class CrawlCall:
    """A crawl with Python's values as its arguments, which `run` or `arun` starts."""

    def __init__(
        self,
        spider: str,
        arguments: Mapping[str, Any],
        settings: Mapping[str, Any] | None,
        *,
        progress: Progress,
    ) -> None:
        self._spider, self._arguments = spider, arguments
        self._settings = read_settings(settings)
        for name in ("COMMANDS_MODULE", "SPIDER_MODULES"):  # A project's would hide ours.
            self._settings.pop(name, None)
        self._display = _Display(progress)

    def run(self) -> Result:
        with self._prepared() as (crawl, arguments):
            return crawl.run(self._command(arguments), self._settings)

    async def arun(self) -> Result:
        with self._prepared() as (crawl, arguments):
            command = await asyncio.to_thread(self._command, arguments)
            return await crawl.arun(command, self._settings)

    def _command(self, arguments: dict[str, str]) -> list[str]:
        spider = self._spider
        if keys := arguments.get("codes"):
            from crawler.io.inputs.readings import choose_lookup

            has_sites = "site" in arguments or bool(self._settings.get("SITES"))
            spider, name = choose_lookup(keys, has_sites=has_sites)
            arguments[name] = arguments.pop("codes")
        return crawl_command(spider, arguments)

    @contextmanager
    def _prepared(self) -> Iterator[tuple[WaitedCrawl, dict[str, str]]]:
        display, has_ended = self._display, threading.Event()
        with TemporaryDirectory(prefix="wrapsmith-") as name:
            folder = Path(name)
            crawl = WaitedCrawl(
                folder, in_project=False, on_line=display.tell, on_poll=display.redraw
            )
            if display.wants_counts:
                watched = (crawl.launch, has_ended)
                threading.Thread(target=self._read_progress, args=watched, daemon=True).start()
            try:
                yield crawl, spider_arguments(self._arguments, folder)
            except InputError as error:
                raise with_parameter_name(error, folder) from None
            finally:
                has_ended.set()
                display.clear()

    def _read_progress(self, launch: str, has_ended: threading.Event) -> None:
        """Keep the display's count up to date. It has a thread, as the store may make it wait."""
        from crawler.addon import our_settings
        from crawler.store.database import Store
        from crawler.store.runs import known_total
        from crawler.web.queries.runs import run_of_launch

        settings = our_settings() | self._settings
        while not has_ended.wait(_SECONDS_PER_COUNT):
            with suppress(WrapsmithError), Store.existing(settings) as store:  # The crawl says why.
                if (run := run_of_launch(store, launch)) and run.done is not None:
                    self._display.count(run.done, known_total(run.spider, run.done, run.total))


class _Display:
    """The run's messages on standard error and, for a person, a line that counts.

    Only the caller's thread prints, since a notebook shows output by the thread that writes it.
    """

    def __init__(self, progress: Progress) -> None:
        self._is_on = not callable(progress) and bool(progress) and sys.stderr is not None
        self._on_count = progress if callable(progress) else self._draw
        is_watched = self._is_on and ("ipykernel" in sys.modules or sys.stderr.isatty())
        self.wants_counts = is_watched or callable(progress)
        self._count: tuple[int, int | None] | None = None
        self._told: tuple[int, int | None] | None = None
        self._drawn = ""

    def tell(self, line: str) -> None:
        if self._is_on:
            self.clear()
            self._told = None
            print(in_pythons_words(line), file=sys.stderr, flush=True)

    def count(self, done: int, total: int | None) -> None:
        self._count = done, total

    def redraw(self) -> None:
        if (count := self._count) and count != self._told:
            self._told = count
            self._on_count(*count)

    def _draw(self, done: int, total: int | None) -> None:
        line = f"{done:,} of {total:,} done" if total else f"{done:,} done"
        print(f"\r{line.ljust(len(self._drawn))}", end="", file=sys.stderr, flush=True)
        self._drawn = line

    def clear(self) -> None:
        if self._drawn:
            print(f"\r{' ' * len(self._drawn)}\r", end="", file=sys.stderr, flush=True)
            self._drawn = ""
