"""The settings and feeds with which a job was last started, so that the web page can repeat them.

They are in a file of the state folder that only its owner can read. A setting that may hold a
secret, or that is no plain data, is left out, and only its name is saved.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from crawler.engine.child_process import RESULT_SETTING
from crawler.errors import WrapsmithError
from crawler.files import replacing

# Whoever continues the run has its own store and log.
_NOT_SAVED = ("STATE_DIR", "STORE_URL", "LOG_FILE", RESULT_SETTING)
_SECRET_NAME = re.compile(
    r"secret|passw|token|credential|authori[sz]|(?:\b|_)(?:(?:api)?keys?|pass|pwd|auth|cookie)(?:\b|_)",
    re.I,
)
# A URL with a login or a query, or an option such as --password=...
_SECRET_TEXT = re.compile(r"://\S*[@?]|(?:secret|passw\w*|token|key)=", re.I)


class JobSettings(NamedTuple):
    settings: dict[str, Any]
    left_out: list[str]
    folder: Path | None  # the working folder, if it is still there

    def as_options(self) -> list[str]:
        """Return the settings as a command line gives them."""
        options = []
        for name, value in self.settings.items():
            if name == "FEEDS" and (feeds := _feed_options(value)):
                options += feeds
            elif value is not None:
                options += ["-s", f"{name}={_as_text(value)}"]
        return options


def save_job_settings(state_folder: Path, job: str, given: Mapping[str, Any]) -> None:
    """Save the settings that were given with `-s`, `-o` or `-O`, and the working folder."""
    plain = {name: _as_plain(value) for name, value in given.items() if name not in _NOT_SAVED}
    left_out = [name for name, value in plain.items() if not _can_be_saved(name, value)]
    path = _path(state_folder, job)
    try:
        saved = {
            "settings": {name: value for name, value in plain.items() if name not in left_out},
            "left_out": left_out,
            # Relative, so that it holds when the project is moved or copied.
            "folder": os.path.relpath(Path.cwd(), state_folder.resolve()),
        }
        with replacing(path, private=True) as file:
            file.write(json.dumps(saved, indent=2).encode())
    except OSError as error:
        raise WrapsmithError(f"Cannot write {path}: {error.strerror}.") from error


def load_job_settings(state_folder: Path, job: str) -> JobSettings:
    """Return what was saved, which is nothing for a job of another state folder."""
    path = _path(state_folder, job)
    try:
        saved = json.loads(path.read_bytes())
        folder = (state_folder.resolve() / saved["folder"]).resolve()
        settings, left_out = dict(saved["settings"]), list(saved["left_out"])
    except FileNotFoundError:
        return JobSettings({}, [], None)
    except OSError as error:
        raise WrapsmithError(f"Cannot read {path}: {error.strerror}.") from error
    except (LookupError, TypeError, ValueError) as error:
        raise WrapsmithError(f"{path} is damaged: delete it.") from error
    return JobSettings(settings, left_out, folder if folder.is_dir() else None)


def _path(state_folder: Path, job: str) -> Path:
    return state_folder / "jobs" / f"{job}.settings.json"


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, dict) else str(value)


def _feed_options(feeds: Any) -> list[str]:
    """Return the feeds as `-o` or `-O`, or nothing if only `-s FEEDS` can say it."""
    if not (isinstance(feeds, dict) and len(feeds) == 1):
        return []
    [(uri, feed)] = feeds.items()
    if feed.keys() - {"overwrite"} != {"format"}:
        return []
    target = uri if uri.endswith(f".{feed['format']}") else f"{uri}:{feed['format']}"
    return ["-O" if feed.get("overwrite") else "-o", target]


def _as_plain(value: Any) -> Any:
    """Return the value with paths as text and tuples as lists."""
    if isinstance(value, Mapping):
        return {_as_plain(key): _as_plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _can_be_saved(name: object, value: Any) -> bool:
    """Return True for plain data that shows no sign of a secret."""
    if not isinstance(name, str) or _SECRET_TEXT.search(name):
        return False
    is_path = "." in name or "/" in name  # of a feed or of a component's class
    if not is_path and _SECRET_NAME.search(name):
        return False
    if isinstance(value, str) and value.lstrip().startswith("{"):  # as `-s` gives a table
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict):
        return all(_can_be_saved(key, entry) for key, entry in value.items())
    if isinstance(value, list):
        return all(_can_be_saved(name, entry) for entry in value)
    if isinstance(value, str):
        return not _SECRET_TEXT.search(value)
    return isinstance(value, int | float | None)
