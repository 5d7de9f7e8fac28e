"""Where the last whole record of a web archive ends, so that more can follow after a kill."""

import re
import zlib
from io import SEEK_END
from typing import IO

_CHUNK = 1 << 16
_LENGTH = re.compile(rb"\r\nContent-Length: *(\d{1,18})\r\n", re.IGNORECASE)


def whole_length(file: IO[bytes], *, zipped: bool) -> int | None:
    """The length of the whole records. None for no archive, or one damaged before its end."""
    size = file.seek(0, SEEK_END)
    file.seek(0)
    length = _whole_members(file) if zipped else _whole_records(file, size)
    return None if size and not length else length


def _whole_members(file: IO[bytes]) -> int | None:
    length, member = 0, zlib.decompressobj(wbits=31)
    while data := file.read(_CHUNK):
        while data:
            try:
                member.decompress(data)
            except zlib.error:
                return None
            data = member.unused_data
            if member.eof:
                length, member = file.tell() - len(data), zlib.decompressobj(wbits=31)
    return length


def _whole_records(file: IO[bytes], size: int) -> int | None:
    length = 0
    while data := file.read(_CHUNK):
        head, blank_line, _ = data.partition(b"\r\n\r\n")
        if not b"WARC/".startswith(head[:5]):
            return None
        if not blank_line:
            return length if file.tell() == size else None
        if not (declared := _LENGTH.search(head + b"\r\n")):
            return None
        end = length + len(head) + int(declared[1]) + 2 * len(blank_line)
        if end > size:
            break
        length = file.seek(end)
    return length
