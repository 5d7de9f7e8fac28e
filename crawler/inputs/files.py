"""Telling a file's name from a list, and reading the file within limits."""

import os
import re
from pathlib import Path

from crawler.errors import InputError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 50 * MEGABYTE

_FILE_NAME = re.compile(
    r"(\.{0,2}|~|[a-z]:)[/\\].*|.*\.(txt|text|lst|list|[ct]sv|tab|xlsx?|ods|jsonl?|jl)", re.I
)
# Offered every code page there is, the detector reads a short Western list as Baltic or Arabic.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp932"]


def names_file(argument: str) -> bool:
    """Whether an argument that takes FILE or LIST means a file, even one that is missing."""
    path = os.path.expanduser(argument)  # noqa: PTH111 (pathlib raises on a list that is no path)
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        return True
    return "://" not in argument and bool(_FILE_NAME.fullmatch(argument))


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise no_such_file(path) from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file.") from None
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be read: {reason}.") from None
    if len(data) > limit:
        raise too_large(path, limit)
    return data


def decode(data: bytes, path: str | Path) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path} is not text that can be read: save it as CSV in UTF-8, or .xlsx.")
    return text


def no_such_file(path: str | Path) -> InputError:
    # Under scrapyd or cron the working folder is seldom the one that the user has in mind.
    where = "" if str(path).startswith("~") or Path(path).is_absolute() else f" in {Path.cwd()}"
    return InputError(f"{path}: no such file{where}.")


def too_large(name: str | Path, limit: int) -> InputError:
    return InputError(f"{name} is larger than the limit of {limit // MEGABYTE} MB.")
