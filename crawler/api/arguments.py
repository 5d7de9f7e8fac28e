"""Python's values as a spider's arguments, and the command line's messages in Python's words."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from crawler.engine.child_process import chosen_settings
from crawler.errors import InputError

# A path, a text as `-a` takes it, values, or rows as dicts or as a DataFrame.
Listing = str | os.PathLike[str] | Iterable[Any]

_PARAMETERS = {"codes": "keys", "isbns": "keys", "urls": "keys", "site": "sites"}
_VALUES = {"yes": "True", "no": "False"}


def spider_arguments(given: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """Return each value as a text. A table is saved in `folder`, and None is left out."""
    return {
        name: _argument(_PARAMETERS.get(name, name), value, folder)
        for name, value in given.items()
        if value is not None
    }


def read_settings(settings: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return a dict or Scrapy's `Settings` as plain data."""
    if not isinstance(settings, Mapping | None):
        raise InputError('must be a dict, such as {"STATE_DIR": "state"}.', argument="settings")
    return chosen_settings(settings or {}, least_priority=1)


def as_cell(value: Any) -> str:
    """Return the value as a table's cell. pandas holds a blank as NaN, and then 978 as 978.0."""
    if value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT")):
        return ""
    if isinstance(value, list | tuple):
        return "; ".join(map(as_cell, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def with_parameter_name(error: InputError, folder: Path) -> InputError:
    """Return the error with `keys` in place of `-a codes`, or of the table saved in `folder`."""
    name = error.argument
    if name and name.startswith("-a "):
        name = name.removeprefix("-a ")
        name = _PARAMETERS.get(name, name)
    elif name and Path(name).parent == folder:
        name = Path(name).stem
    return InputError(error.problem, argument=name)


def in_pythons_words(message: str) -> str:
    """Return a line of the run's advice with `-a retry=yes` as `retry=True`."""

    def parameter(found: re.Match[str]) -> str:
        name = _PARAMETERS.get(found[1], found[1])
        return f"{name}={_VALUES[found[2]]}" if found[2] else name

    message = message.replace("Run the same command again", "Make the same call again")
    return re.sub(r"(?<!\S)-a (\w+)(?:=(yes|no)\b)?", parameter, message)


def _argument(name: str, value: Any, folder: Path) -> str:
    if isinstance(value, os.PathLike):
        return str(Path(value).expanduser().absolute())
    if isinstance(value, bytes | Mapping):
        raise InputError(
            f"must be a list or a file's name, not {type(value).__name__}.", argument=name
        )
    if isinstance(value, str) or not isinstance(value, Iterable):
        return as_cell(value)
    is_data_frame = hasattr(value, "columns") and hasattr(value, "to_dict")
    entries: list[Any] = cast(Any, value).to_dict("records") if is_data_frame else list(value)
    if entries and all(isinstance(entry, Mapping) for entry in entries):
        return _save_table(entries, folder / f"{name}.csv")
    if any(isinstance(entry, bytes | Mapping | list | tuple) for entry in entries):
        raise InputError("must hold texts or numbers alone, or dicts alone.", argument=name)
    if not (texts := list(filter(str.strip, map(as_cell, entries)))):
        raise InputError("is empty.", argument=name)
    # With a line's end, a list of one text cannot be taken for a file's name.
    return (", " if name == "sites" else "\n").join(texts) + "\n"


def _save_table(rows: list[Mapping[Any, Any]], path: Path) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(columns)
        writer.writerows([as_cell(row.get(name)) for name in columns] for row in rows)
    return str(path)
