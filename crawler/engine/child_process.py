"""The one way to run a command in a process of its own.

Scrapy's reactor starts once in a process, and takes over its event loop, signals and logging. So
the web page, the Python interface and the commands that fetch all crawl in a child process.

The child gets its command line and its settings on standard input, where no other user can see
them. It writes its messages to a log file, and its progress to the store. A caller that waits for
the crawl also gets a `ResultFile`. The caller's side imports no Scrapy.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.errors import AlreadyRunningError, InputError, WrapsmithError
from crawler.files import open_private
from crawler.wording import counted

if TYPE_CHECKING:
    from scrapy.settings import Settings

CHILD_FLAG = "--child"
RESULT_SETTING = "WRAPSMITH_RESULT_FILE"
SETTINGS_VARIABLE = "SCRAPY_SETTINGS_MODULE"
PICKLING_ERRORS = (pickle.PicklingError, AttributeError, TypeError)

# After this the child is killed, which loses only the pages since its last commit.
_SECONDS_TO_STOP = 5
_SECONDS_PER_POLL = 0.05
_COMMAND_LINE_PRIORITY = 40


def crawl_command(spider: str, arguments: Mapping[str, str]) -> list[str]:
    named = (part for name, value in arguments.items() for part in ("-a", f"{name}={value}"))
    return ["crawl", spider, *named]


def chosen_settings(
    settings: Mapping[Any, Any], least_priority: int = _COMMAND_LINE_PRIORITY
) -> dict[str, Any]:
    """Return the settings as plain data. Of Scrapy's `Settings`, keep those given with `-s`."""
    priority_of = getattr(settings, "getpriority", lambda name: least_priority)
    return {
        name: dict(value) if isinstance(value, Mapping) else value
        for name, value in settings.items()
        if priority_of(name) >= least_priority
    }


def our_settings_module() -> str:
    # A checkout that is not installed has them at its top level.
    return "crawler.settings" if find_spec("crawler.settings") else "settings"


class ChildProcess:
    """A running command. It outlives this process, unless it is `tied` to it.

    `settings` count as if given with `-s`. They add to those of the project that this process
    runs in or, without `in_project`, to our defaults.
    """

    def __init__(
        self,
        command: Sequence[str],
        settings: Mapping[str, Any],
        log: Path,
        *,
        folder: Path | None = None,
        in_project: bool = True,
        tied: bool = False,
    ) -> None:
        call = pickle.dumps((list(command), _pickled_apart(settings), tied))
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "PYTHONIOENCODING": "utf-8",
        }
        if not (in_project and environment.get(SETTINGS_VARIABLE)):
            environment[SETTINGS_VARIABLE] = our_settings_module()
        try:
            with open_private(log) as output:
                self._process = subprocess.Popen(
                    # The command's first words are only for a list of processes to show.
                    [sys.executable, "-P", "-m", "crawler", CHILD_FLAG, *command[:2]],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    cwd=folder,
                    env=environment,
                    start_new_session=True,  # Ctrl-C is for the caller.
                )
        except OSError as error:
            raise WrapsmithError(f"Cannot start the crawl: {error.strerror}.") from error
        assert self._process.stdin
        self._input = self._process.stdin
        with suppress(OSError):  # It has ended already, and its log says why.
            self._input.write(call)
            self._input.flush()
            if not tied:
                self._input.close()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> int:
        """Wait for the end, and return the exit status."""
        return self._process.wait()

    def stop(self) -> None:
        """Ask it to stop as Ctrl-C does."""
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._input.close()


def last_message(log: Path) -> str:
    """Return the last line of a child's log, which says why it failed."""
    lines = log.read_text("utf-8", "replace").strip().splitlines() if log.exists() else []
    return lines[-1].removeprefix("Error: ") if lines else "It ended before it could begin."


@dataclass(frozen=True, repr=False)
class Result:
    """What a crawl found. Each list goes straight into `pandas.DataFrame`."""

    records: list[dict[str, Any]]
    outcomes: list[dict[str, Any]]

    def __repr__(self) -> str:
        counts = counted(len(self.records), "record"), counted(len(self.outcomes), "outcome")
        return f"<Result: {', '.join(counts)}>"


class ResultFile:
    """A temporary feed for a caller that waits: records, outcomes, and how the crawl ended."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def add(self, kind: str, value: object) -> None:
        """Append a "record", an "outcome" or the "end"."""
        entry = pickle.dumps((kind, value))
        try:
            with self.path.open("ab") as file:
                file.write(entry)
        except OSError as error:
            raise WrapsmithError(f"Cannot write {self.path}: {error.strerror}.") from error

    def end(self, error: WrapsmithError | None) -> None:
        if error and not isinstance(error, InputError | AlreadyRunningError):
            error = WrapsmithError(str(error))  # Not every subclass can be unpickled.
        with suppress(WrapsmithError):  # The caller then reports the log's last line.
            self.add("end", error)

    def read(self) -> Result | None:
        """Return the result or raise the crawl's error. None means that it never got so far."""
        entries: dict[str, list[Any]] = {"record": [], "outcome": [], "end": []}
        # A killed process may leave no file, or half an entry.
        with (
            suppress(FileNotFoundError, EOFError, pickle.UnpicklingError),
            self.path.open("rb") as file,
        ):
            while True:
                kind, value = pickle.load(file)
                entries[kind].append(value)
        if not entries["end"]:
            return None
        if error := entries["end"][0]:
            raise error
        return Result(entries["record"], entries["outcome"])


class WaitedCrawl:
    """A crawl whose caller waits for its result. An interrupt or a cancellation stops it.

    `folder` is a private one, for its log and its result. `on_line` gets each line of the log, and
    `on_poll` is called in between. Both run in the caller's thread.
    """

    def __init__(
        self,
        folder: Path,
        *,
        in_project: bool,
        on_line: Callable[[str], None],
        on_poll: Callable[[], None] = lambda: None,
    ) -> None:
        self.launch = f"call-{secrets.token_hex(8)}"  # Its run in the store has this id.
        self._log, self._result = folder / "log", ResultFile(folder / "result")
        self._in_project = in_project
        self._on_line, self._on_poll = on_line, on_poll
        self._bytes_read = 0

    def run(self, command: Sequence[str], settings: Mapping[str, Any]) -> Result:
        with self._started(command, settings) as child:
            try:
                for seconds in self._pauses(child):
                    time.sleep(seconds)
            except KeyboardInterrupt:
                for seconds in self._pauses(child, stop=True):
                    time.sleep(seconds)
                raise KeyboardInterrupt from None
        return self._read_result()

    async def arun(self, command: Sequence[str], settings: Mapping[str, Any]) -> Result:
        with self._started(command, settings) as child:
            try:
                for seconds in self._pauses(child):
                    await asyncio.sleep(seconds)
            except asyncio.CancelledError:
                for seconds in self._pauses(child, stop=True):
                    await asyncio.sleep(seconds)
                raise
        return await asyncio.to_thread(self._read_result)

    @contextmanager
    def _started(
        self, command: Sequence[str], settings: Mapping[str, Any]
    ) -> Iterator[ChildProcess]:
        child = ChildProcess(
            [*command, "-a", f"_job={self.launch}"],
            {**settings, RESULT_SETTING: str(self._result.path)},
            self._log,
            in_project=self._in_project,
            tied=True,
        )
        try:
            yield child
        finally:
            child.kill()

    def _pauses(self, child: ChildProcess, *, stop: bool = False) -> Iterator[float]:
        """Yield how long to sleep, until the child has ended or has had its time to stop."""
        if stop:
            child.stop()
        give_up_at = time.monotonic() + _SECONDS_TO_STOP
        while child.is_running and not (stop and time.monotonic() > give_up_at):
            self._pass_on_log()
            self._on_poll()
            yield _SECONDS_PER_POLL
        self._pass_on_log()

    def _pass_on_log(self) -> None:
        with self._log.open("rb") as log:
            log.seek(self._bytes_read)
            for line in log.readlines():
                if line.endswith(b"\n"):
                    self._bytes_read += len(line)
                    self._on_line(line.decode(errors="replace").rstrip())

    def _read_result(self) -> Result:
        if (result := self._result.read()) is None:
            raise WrapsmithError(f"The crawl's process ended early. {last_message(self._log)}")
        return result


def _pickled_apart(settings: Mapping[str, Any]) -> dict[str, bytes]:
    """Pickle each setting by itself, so that an error can name the one at fault."""
    pickled = {}
    for name, value in settings.items():
        try:
            pickled[name] = pickle.dumps(str(value) if isinstance(value, Path) else value)
        except PICKLING_ERRORS:
            raise _cannot_import(name) from None
    return pickled


def _cannot_import(setting: str) -> InputError:
    return InputError(
        f"The crawl runs in a process of its own, which cannot import what {setting} holds: "
        "define that in a module, and not in the script or the notebook."
    )


def run_as_child() -> None:
    """Run the command that a `ChildProcess` has sent. This is the child's side."""
    sys.argv[1:], pickled, tied = pickle.load(sys.stdin.buffer)
    if tied:
        threading.Thread(target=_stop_when_parent_ends, daemon=True).start()
    from scrapy.cmdline import execute

    try:
        settings = _settings_with(pickled)
    except InputError as error:
        if RESULT_SETTING not in pickled:
            sys.exit(f"Error: {error}")
        ResultFile(pickle.loads(pickled[RESULT_SETTING])).end(error)
    else:
        execute(settings=settings)


def _stop_when_parent_ends() -> None:
    os.read(0, 1)
    signal.raise_signal(signal.SIGTERM)


def _settings_with(pickled: Mapping[str, bytes]) -> Settings:
    from scrapy.settings import Settings

    from crawler.addon import adopt_defaults, check_setting, our_settings

    settings = Settings()
    settings.setmodule(os.environ[SETTINGS_VARIABLE])
    adopt_defaults(settings)
    # The command and the spider are ours, even if the project has one of the same name.
    for name in ("COMMANDS_MODULE", "SPIDER_MODULES"):
        settings.set(name, our_settings()[name])
    for name, data in pickled.items():
        try:
            value = pickle.loads(data)
        except (AttributeError, ImportError):
            raise _cannot_import(name) from None
        if value is not None:
            check_setting(name, str(value), default=settings[name])
        settings.set(name, value, "cmdline")
    return settings
