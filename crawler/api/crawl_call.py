"""The caller's side of a crawl that runs in a child process.

Scrapy's reactor starts once in a process, and takes over its event loop, signals and logging.
"""

from __future__ import annotations

import asyncio
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import IO, Any

from crawler.api.arguments import in_pythons_words, spider_arguments
from crawler.cli.child_process import chosen_settings, start_child
from crawler.errors import AlreadyRunningError, InputError, WrapsmithError
from crawler.wording import counted

# After this the child is killed, which loses only the pages since its last commit.
_SECONDS_TO_STOP = 5
_SECONDS_PER_POLL = 0.05
_ERRORS = {kind.exit_status: kind for kind in (InputError, AlreadyRunningError)}


@dataclass(frozen=True, repr=False)
class Result:
    """What a crawl found. Each list goes straight into `pandas.DataFrame`."""

    records: list[dict[str, Any]]
    outcomes: list[dict[str, Any]]

    def __repr__(self) -> str:
        counts = counted(len(self.records), "record"), counted(len(self.outcomes), "outcome")
        return f"<Result: {', '.join(counts)}>"


class CrawlCall:
    """One crawl. Owns its child process, and what that has sent so far."""

    def __init__(
        self,
        spider: str,
        arguments: Mapping[str, Any],
        settings: Mapping[str, Any] | None,
        *,
        progress: bool,
    ) -> None:
        if not isinstance(settings, Mapping | None):
            raise InputError('settings must be a dict, such as {"STATE_DIR": "state"}.')
        self._spider, self._arguments = spider, arguments
        self._settings = chosen_settings(settings or {})
        self._display = _Display(is_on=progress)
        self._events: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._result = Result([], [])
        self._open_pipes = 2
        self._ending: tuple[int, str] | None = None  # an exit status and why, if it is not 0
        self._last_line = ""

    def run(self) -> Result:
        with self._started() as child:
            try:
                while self._open_pipes:
                    self._take_events(wait=_SECONDS_PER_POLL)
            except KeyboardInterrupt:
                for _ in self._stopping(child):
                    time.sleep(_SECONDS_PER_POLL)
                raise KeyboardInterrupt from None
        return self._outcome()

    async def arun(self) -> Result:
        with self._started() as child:
            try:
                while self._open_pipes:
                    await asyncio.sleep(_SECONDS_PER_POLL)
                    self._take_events()
            except asyncio.CancelledError:
                for _ in self._stopping(child):
                    await asyncio.sleep(_SECONDS_PER_POLL)
                raise
        return self._outcome()

    @contextmanager
    def _started(self) -> Iterator[subprocess.Popen[bytes]]:
        with TemporaryDirectory(prefix="wrapsmith-") as name:
            self._folder = folder = Path(name)
            call = (self._spider, spider_arguments(self._arguments, folder), self._pickled())
            (path := folder / "call").write_bytes(pickle.dumps(call))
            child = start_child("crawler.api.crawl_process", str(path), stderr=subprocess.PIPE)
            try:
                for read, pipe in (self._read_events, child.stdout), (self._read_log, child.stderr):
                    threading.Thread(target=read, args=(pipe,), daemon=True).start()
                yield child
            finally:
                child.kill()
                child.wait()
                assert child.stdin
                with suppress(OSError):
                    child.stdin.close()
                self._display.clear()

    def _pickled(self) -> dict[str, bytes]:
        """Each setting apart, so that the child can name one that it cannot load."""
        pickled = {}
        for name, value in self._settings.items():
            try:
                pickled[name] = pickle.dumps(value)
            except (pickle.PicklingError, AttributeError, TypeError):
                raise unimportable(name) from None
        return pickled

    def _stopping(self, child: subprocess.Popen[bytes]) -> Iterator[None]:
        """Ask the child to stop, and yield for as long as it is worth waiting."""
        assert child.stdin
        with suppress(OSError):
            child.stdin.write(b"\n")
            child.stdin.flush()
        give_up_at = time.monotonic() + _SECONDS_TO_STOP
        while self._open_pipes and time.monotonic() < give_up_at:
            yield
            self._take_events()

    def _read_events(self, pipe: IO[bytes]) -> None:
        try:
            with pipe, suppress(EOFError, pickle.UnpicklingError):  # It may end in mid-event.
                while True:
                    self._events.put(pickle.load(pipe))
        finally:
            self._events.put(("closed", None))

    def _read_log(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self._events.put(("line", line.decode(errors="replace").rstrip()))
        self._events.put(("closed", None))

    def _take_events(self, wait: float = 0) -> None:
        """In the caller's thread, since a notebook shows output by the thread that writes it."""
        with suppress(Empty):
            self._take(*self._events.get(timeout=wait))
            for _ in range(self._events.qsize()):
                self._take(*self._events.get_nowait())

    def _take(self, kind: str, value: Any) -> None:
        match kind:
            case "record":
                self._result.records.append(value)
            case "outcome":
                self._result.outcomes.append(value)
            case "progress":
                self._display.count(*value)
            case "line":
                self._last_line = value or self._last_line
                self._display.tell(in_pythons_words(value))
            case "end":
                self._ending = value
            case "closed":
                self._open_pipes -= 1

    def _outcome(self) -> Result:
        if self._ending is None:
            cause = f" Its last words: {self._last_line}" if self._last_line else ""
            raise WrapsmithError(f"The crawl's process ended early.{cause}")
        status, reason = self._ending
        if status:
            reason = reason.replace(str(self._folder / "_")[:-1], "")
            raise _ERRORS.get(status, WrapsmithError)(in_pythons_words(reason))
        return self._result


def unimportable(setting: str) -> InputError:
    return InputError(
        f"The crawl runs in a process of its own, which cannot import what {setting} holds: "
        "define that in a module, and not in the script or the notebook."
    )


class _Display:
    """The run's messages on standard error and, for a person, a line that counts."""

    def __init__(self, *, is_on: bool) -> None:
        self._is_on = is_on and sys.stderr is not None
        self._can_redraw = self._is_on and ("ipykernel" in sys.modules or sys.stderr.isatty())
        self._drawn = ""

    def tell(self, line: str) -> None:
        if self._is_on:
            self.clear()
            print(line, file=sys.stderr, flush=True)

    def count(self, done: int, total: int | None) -> None:
        line = f"{done:,} of {total:,} done" if total else f"{done:,} done"
        if self._can_redraw and line != self._drawn:
            print(f"\r{line:{len(self._drawn)}}", end="", file=sys.stderr, flush=True)
            self._drawn = line

    def clear(self) -> None:
        if self._drawn:
            print(f"\r{' ' * len(self._drawn)}\r", end="", file=sys.stderr, flush=True)
            self._drawn = ""
