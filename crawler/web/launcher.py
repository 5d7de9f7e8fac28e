"""Starting crawls in processes of their own, which outlive the server."""

from __future__ import annotations

import os
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from flask import current_app

from crawler.engine.child_process import ChildProcess, chosen_settings, crawl_command, last_message
from crawler.engine.job_settings import JobSettings
from crawler.errors import InputError, WrapsmithError
from crawler.store.database import state_folder

MOST_AT_ONCE = 4
_LOGS_KEPT = 200
_SECONDS_TO_START = 120
_SECONDS_TO_EXIT = 20
_SQLITE = "sqlite:///"


class Launcher:
    """Owns the processes that this server has started. Each has an id, which its run keeps."""

    def __init__(self, settings: Mapping[Any, Any]) -> None:
        self._logs = state_folder(settings) / "logs"
        self._settings = chosen_settings(settings) | _store_settings(settings)
        self._processes: dict[str, ChildProcess] = {}
        self._commands: dict[str, Sequence[str]] = {}
        self._lock = threading.Lock()

    @property
    def has_room(self) -> bool:
        return len(self._running()) < MOST_AT_ONCE

    def crawl(
        self, spider: str, arguments: Mapping[str, str], earlier: JobSettings | None = None
    ) -> str:
        """Start a crawl and return its id, or the id of the same crawl if that is still running.

        The settings of an `earlier` start of the job count before the server's.
        """
        command = crawl_command(spider, arguments)
        saved, left_out, folder = earlier or JobSettings({}, [], None)
        if missing := [name for name in left_out if name not in self._settings]:
            raise InputError(
                f"This run was started with {', '.join(missing)}, which was not saved: it may "
                "hold a secret, or is a Python object. Repeat the command or call that started the "
                "run, or give that setting to `serve` with -s."
            )
        with self._lock:
            for launch in self._running():
                if self._commands[launch] == command:
                    return launch
            if not self.has_room:
                raise InputError(
                    f"{MOST_AT_ONCE} crawls are running. Wait for one, or stop it under Runs."
                )
            launch = _new_id()
            self._processes[launch] = ChildProcess(
                [*command, "-a", f"_job={launch}"],
                self._settings | saved,
                self._log(launch),
                folder=folder,
            )
            self._commands[launch] = command
        return launch

    def wait_for_exit(self, launch: str | None) -> None:
        """Give the process of a run that has ended time to exit. It may be closing its browser."""
        process, deadline = self._processes.get(launch or ""), time.monotonic() + _SECONDS_TO_EXIT
        while process and process.is_running and time.monotonic() < deadline:
            time.sleep(0.05)

    def call(self, *command: str) -> None:
        """Run a short command to its end."""
        log = self._log(_new_id())
        if ChildProcess(command, self._settings, log).wait():
            raise WrapsmithError(last_message(log))

    def failure(self, launch: str) -> str | None:
        """Return why a process made no run, or None while it still may."""
        log = self._log(launch)
        if process := self._processes.get(launch):
            return None if process.is_running else last_message(log)
        # An earlier server started it.
        is_young = log.exists() and time.time() - log.stat().st_mtime < _SECONDS_TO_START
        return None if is_young and not log.stat().st_size else last_message(log)

    def tidy(self) -> None:
        """Reap the processes that have ended, and remove all but the latest logs."""
        with self._lock:
            self._running()
            for log in sorted(self._logs.glob("web-*.log"), key=os.path.getmtime)[:-_LOGS_KEPT]:
                log.unlink(missing_ok=True)
                self._processes.pop(log.stem, None)
                self._commands.pop(log.stem, None)

    def _running(self) -> list[str]:
        return [launch for launch, child in list(self._processes.items()) if child.is_running]

    def _log(self, launch: str) -> Path:
        return self._logs / f"{launch}.log"


def _new_id() -> str:
    return f"web-{secrets.token_hex(8)}"


def _store_settings(settings: Mapping[Any, Any]) -> dict[str, Any]:
    """Return the settings that lead to the server's store from any working folder."""
    url = settings["STORE_URL"]
    if url and url.startswith(_SQLITE):
        url = _SQLITE + str(Path(url.removeprefix(_SQLITE)).absolute())
    return {"STATE_DIR": state_folder(settings).absolute(), "STORE_URL": url}


def launcher() -> Launcher:
    own: Launcher = current_app.extensions["launcher"]
    return own
