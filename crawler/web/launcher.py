"""Starting crawls in processes of their own, which outlive the server."""

from __future__ import annotations

import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from flask import current_app

from crawler.errors import InputError, WrapsmithError

MOST_AT_ONCE = 4
_LOGS_KEPT = 200
_SECONDS_TO_START = 120


class Launcher:
    """Owns the processes that this server has started. Each has an id, which its run keeps."""

    def __init__(self, state_folder: Path, options: Sequence[str]) -> None:
        self._logs = state_folder / "logs"
        self._options = options
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._commands: dict[str, Sequence[str]] = {}
        self._lock = threading.Lock()

    @property
    def has_room(self) -> bool:
        return len(self._going()) < MOST_AT_ONCE

    def crawl(self, spider: str, arguments: Mapping[str, str]) -> str:
        """Start a crawl and return its id: that of the same crawl, if it is still going."""
        named = (part for name, value in arguments.items() for part in ("-a", f"{name}={value}"))
        command = ["crawl", spider, *named]
        with self._lock:
            for launch in self._going():
                if self._commands[launch] == command:
                    return launch
            if not self.has_room:
                raise InputError(
                    f"{MOST_AT_ONCE} crawls are going already. Wait for one, or stop it under Runs."
                )
            launch = f"web-{secrets.token_hex(8)}"
            self._processes[launch] = self._start(launch, [*command, "-a", f"_job={launch}"])
            self._commands[launch] = command
        return launch

    def call(self, *command: str) -> None:
        """Run a short command to its end."""
        launch = f"web-{secrets.token_hex(8)}"
        if self._start(launch, command).wait():
            raise WrapsmithError(self._last_words(launch))

    def failure(self, launch: str) -> str | None:
        """Why a process made no run, or None while it still may."""
        if process := self._processes.get(launch):
            return None if process.poll() is None else self._last_words(launch)
        # An earlier server started it.
        log = self._log(launch)
        is_young = log.exists() and time.time() - log.stat().st_mtime < _SECONDS_TO_START
        return None if is_young and not log.stat().st_size else self._last_words(launch)

    def tidy(self) -> None:
        """Reap the processes that have ended, and remove all but the latest logs."""
        with self._lock:
            self._going()
            for log in sorted(self._logs.glob("web-*.log"), key=os.path.getmtime)[:-_LOGS_KEPT]:
                log.unlink(missing_ok=True)
                self._processes.pop(log.stem, None)
                self._commands.pop(log.stem, None)

    def _going(self) -> list[str]:
        return [launch for launch, one in list(self._processes.items()) if one.poll() is None]

    def _start(self, launch: str, command: Sequence[str]) -> subprocess.Popen[bytes]:
        name, *arguments = command  # Its own settings come last, and so count.
        try:
            self._logs.mkdir(parents=True, exist_ok=True)
            with self._log(launch).open("wb") as log:
                return subprocess.Popen(
                    [sys.executable, "-P", "-m", "crawler", name, *self._options, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=log,
                    # Scrapy has put the project's folder on the path.
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"},
                    start_new_session=True,  # Ctrl-C in the server's terminal is not for it.
                )
        except OSError as error:
            raise WrapsmithError(f"Cannot start the crawl: {error.strerror}.") from error

    def _log(self, launch: str) -> Path:
        return self._logs / f"{launch}.log"

    def _last_words(self, launch: str) -> str:
        log = self._log(launch)
        lines = log.read_text("utf-8", "replace").strip().splitlines() if log.exists() else []
        return lines[-1].removeprefix("Error: ") if lines else "It ended before it could begin."


def launcher() -> Launcher:
    own: Launcher = current_app.extensions["launcher"]
    return own
