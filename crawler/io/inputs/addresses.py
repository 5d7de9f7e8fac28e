"""The addresses of sites and pages, from an argument or a file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ada_url import URL, HostType

from crawler.errors import InputError
from crawler.files import decode, names_file, no_such_file, read_bytes
from crawler.io.inputs.table import read_table, snake_case

ADDRESS_COLUMNS = ("url", "urls", "site", "sites", "website", "address", "link", "domain")
JSON_SUFFIXES = (".json", ".jsonl", ".jl", ".jsonlines", ".ndjson")

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_BARE_HOST = (
    r"(?:localhost|\d+(?:\.\d+){3}|\[[0-9a-f:]+\]|[\w-]+(?=:\d)"
    r"|(?:[\w-]+\.)+(?!(?:[sx]?html?|php|aspx?|jsp|pdf)\b)[^\W\d_]{2,})"
    r"(?::\d+)?(?=[/?#,\s]|$)"
)
_ADDRESS_START = re.compile(rf"[a-z]+://|{_BARE_HOST}", re.I)


def read_urls(argument: str) -> list[str]:
    """The http(s) URLs in a FILE or a comma-separated list, each once."""
    if names_file(argument) and not _is_bare_url(argument):
        is_json = Path(argument).suffix.lower() in JSON_SUFFIXES
        found = _from_json(argument) if is_json else _from_table(argument)
        urls = [read_url(text, f"{argument}, {place}: ") for place, text in found]
    elif re.fullmatch(r"[\w/-]+", argument) and not _ADDRESS_START.match(argument):
        raise no_such_file(argument)
    else:
        urls = [read_url(text) for text in _split(argument)]
    if not urls:
        raise InputError(f"There are no addresses in {argument or 'the empty list'}.")
    return list(dict.fromkeys(urls))


def _is_bare_url(argument: str) -> bool:
    """Whether it is a URL with no scheme, as example.org/list.txt is and lists/shops.txt is not."""
    host, slash, _ = argument.partition("/")
    return bool(slash and _ADDRESS_START.match(host)) and not Path(host).is_dir()


def _split(text: str) -> list[str]:
    """Split at commas, but within a URL's path or query only where another address follows."""
    found: list[str] = []
    for part in re.sub(r"\s+(?=https?://)", ",", text).strip(", \t\r\n").split(","):
        in_path = found and re.search(r"[^/:][/?#]", found[-1])
        if in_path and not part.startswith(" ") and not _ADDRESS_START.match(part):
            found[-1] += f",{part}"
        elif part.strip():
            found.append(part.strip())
    return [address.rstrip(",") for address in found]


def read_url(text: str, place: str = "") -> str:
    has_scheme = _SCHEME.match(text)
    try:
        url = URL(text if has_scheme else f"http://{text}")
    except ValueError:
        url = None
    if url is None or not (has_scheme or _ADDRESS_START.match(text)):
        raise InputError(f"{place}{text!r} is not a web address such as https://example.org.")
    if url.protocol not in ("http:", "https:"):
        raise InputError(f"{place}{text!r} cannot be crawled: only http and https can.")
    if has_scheme or _is_local(url):
        return url.href
    return URL(f"https://{text}").href


def _is_local(url: URL) -> bool:
    name = url.hostname
    return url.host_type != HostType.DEFAULT or "." not in name or name.endswith(".localhost")


def _from_table(path: str) -> Iterator[tuple[str, str]]:
    table = read_table(path, ADDRESS_COLUMNS.__contains__)
    header = table.header_naming(ADDRESS_COLUMNS.__contains__)
    columns = []
    if header and len(header.cells) > 1:
        names = [snake_case(cell) for cell in header.cells]
        columns = [names.index(name) for name in ADDRESS_COLUMNS if name in names]
    elif len((first := table.header_by_shape()).cells) > 1 and not any(
        map(_ADDRESS_START.match, first.cells)
    ):
        header, columns = first, table.columns_holding(_ADDRESS_START.match)
    if columns:
        for row in table.rows(below=header):
            if text := next(filter(None, map(row.cell, columns)), None):
                yield f"line {row.line}", text
        return
    for row in table.lines():
        line = re.sub(r"(^|\s)#.*", "", ", ".join(row.cells))
        if not header or row.line > header.line:
            yield from ((f"line {row.line}", text) for text in _split(line))


def _from_json(path: str) -> Iterator[tuple[str, str]]:
    text = decode(read_bytes(path), path)
    if text.lstrip().startswith("["):
        records = _parse_json(text, path, 1)
    else:
        lines = enumerate(re.split(r"\r\n?|\n", text), start=1)
        records = [_parse_json(line, path, number) for number, line in lines if line.strip()]
    for number, record in enumerate(records, start=1):
        address = record.get("url") or record.get("site") if isinstance(record, dict) else record
        if not isinstance(address, str):
            raise InputError(f"{path}, record {number}: there is no url or site.")
        yield f"record {number}", address.strip()


def _parse_json(text: str, path: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"{path}, line {line}: this is not valid JSON.") from None
