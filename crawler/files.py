"""Reading a file within limits, and writing one so that it is never seen half written."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from crawler.errors import InputError


def is_stream(path: Path) -> bool:
    """Return True for a device or a pipe, which can be written to but not replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def open_private(path: Path) -> IO[bytes]:
    """Create a file that only its owner can read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    return path.open("wb")


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` if the block ends well, and is deleted otherwise."""
    if is_stream(path):
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with open_private(draft) if private else draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.is_file() and not private:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


MEGABYTE = 1_000_000
MAX_FILE_BYTES = 50 * MEGABYTE

_FILE_NAME = re.compile(
    r"(\.{0,2}|~|[a-z]:)[/\\].*|.*\.(txt|text|lst|list|[ct]sv|cvs|tab|xlsx?|xslx|ods|xml|jsonl?|jl)",
    re.I,
)
# Offered every code page there is, the detector reads a short Western list as Baltic or Arabic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp1251", "cp932")


def names_file(argument: str) -> bool:
    """Whether an argument that takes FILE or LIST means a file, even one that is missing."""
    path = os.path.expanduser(argument)  # noqa: PTH111 (pathlib raises on a list that is no path)
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        return True
    return "://" not in argument and bool(_FILE_NAME.fullmatch(argument))


def read_bytes(path: str | Path) -> bytes:
    data = read_start(path, MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise too_large(path, MAX_FILE_BYTES)
    return data


def read_start(path: str | Path, size: int) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        raise no_such_file(path) from None
    except IsADirectoryError:
        raise InputError("is a folder, not a file.", argument=path) from None
    except (OSError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"cannot be read: {reason}.", argument=path) from None


def decode(data: bytes, path: str | Path) -> str:
    import chardet

    # The detector weighs the start of what it is given, where a long list may have no accent.
    telling = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
    with suppress(UnicodeError):
        if encoding and "\0" not in (text := data.decode(encoding)):
            return text
    raise InputError(
        "holds bytes that are not text: save it as CSV in UTF-8, or as .xlsx.", argument=path
    )


def no_such_file(path: str | Path) -> InputError:
    # Under scrapyd or cron the working folder is seldom the one that the user has in mind.
    where = "" if str(path).startswith("~") or Path(path).is_absolute() else f" in {Path.cwd()}"
    return InputError(f": no such file{where}.", argument=path)


def too_large(name: str | Path, limit: int, remark: str = "") -> InputError:
    return InputError(f"{remark}is larger than the limit of {limit // MEGABYTE} MB.", argument=name)
