"""Web addresses as people type them: alone, in a list, or in a JSON feed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ada_url import URL, HostType

from crawler.errors import InputError
from crawler.files import decode, names_file, no_such_file, read_bytes
from crawler.io.inputs.typed_keys import TypedKey

SITE_COLUMNS = ("url", "urls", "site", "sites", "website", "address", "link", "domain")
_JSON_SUFFIXES = (".json", ".jsonl", ".jl", ".jsonlines", ".ndjson")

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_BARE_HOST = (
    r"(?:localhost|\d+(?:\.\d+){3}|\[[0-9a-f:]+\]|[\w-]+(?=:\d)"
    r"|(?:[\w-]+\.)+(?!(?:[sx]?html?|php|aspx?|jsp|pdf)\b)[^\W\d_]{2,})"
    r"(?::\d+)?(?=[/?#,\s]|$)"
)
_ADDRESS_START = re.compile(rf"[a-z]+://|{_BARE_HOST}", re.I)
_NAMED_SHOP = re.compile(r"([^=/]+?)\s*(=|\s(?=https?://))\s*(\S.*)")
BETWEEN_SHOPS = re.compile(
    rf"[\r\n]|[,;]\s|[,;](?=https?://)|,(?=[^,=/]+=\s*(?:{_ADDRESS_START.pattern}))", re.I
)


def starts_as_address(text: str) -> bool:
    """Return True if the text starts with a scheme or with a host's name."""
    return bool(_ADDRESS_START.match(text))


def is_table_file(argument: str) -> bool:
    """Return True if an argument that takes addresses names a list or a table, and no JSON."""
    return _is_file(argument) and Path(argument).suffix.lower() not in _JSON_SUFFIXES


def split_argument(argument: str) -> list[str]:
    """Return the addresses of a typed list or of a JSON file."""
    if _is_file(argument):
        return [read_url(text, argument, f", {place}: ") for place, text in _from_json(argument)]
    if re.fullmatch(r"[\w/-]+", argument) and not _ADDRESS_START.match(argument):
        raise no_such_file(argument)
    return split_addresses(argument)


def _is_file(argument: str) -> bool:
    return names_file(argument) and not _is_bare_url(argument)


def _is_bare_url(argument: str) -> bool:
    """Whether it is a URL with no scheme, as example.org/list.txt is and lists/shops.txt is not."""
    host, slash, _ = argument.partition("/")
    return bool(slash and _ADDRESS_START.match(host)) and not Path(host).is_dir()


def split_addresses(text: str) -> list[str]:
    """Split at commas, but within a URL's path or query only where another address follows."""
    found: list[str] = []
    for part in re.sub(r"\s+(?=https?://)", ",", text).strip(", \t\r\n").split(","):
        in_path = found and re.search(r"[^/:][/?#]", found[-1])
        if in_path and not part.startswith(" ") and not _ADDRESS_START.match(part):
            found[-1] += f",{part}"
        elif part.strip():
            found.append(part.strip())
    return [address.rstrip(",") for address in found]


def split_shops(text: str) -> list[tuple[str, str]]:
    """Return the name, often empty, and the URL of each shop in a typed list. No file is read."""
    shops = []
    for part in BETWEEN_SHOPS.split(text):
        name, rest = name_and_address(part.strip().rstrip(",;"))
        for address in split_addresses(rest):
            shops.append((name, read_url(address)))
            name = ""
    return shops


def name_and_address(text: str) -> tuple[str, str]:
    """Split `Tern=tern.example` or `Tern https://tern.example`. The name may be missing."""
    named = _NAMED_SHOP.fullmatch(text)
    if not named:
        return "", text
    name, sign, address = named.groups()
    # In `a.example?lang=en` and `a.example https://b.example`, the first part is an address.
    is_address = starts_as_address(name) and (sign != "=" or "?" in name)
    return ("", text) if is_address else (name, address)


def read_url(text: str, file: str = "", place: str = "") -> str:
    """Return the full http(s) URL, or raise an InputError that names the file and the place."""
    has_scheme = _SCHEME.match(text)
    try:
        url = URL(text if has_scheme else f"http://{text}")
    except ValueError:
        url = None
    if url is None or not (has_scheme or _ADDRESS_START.match(text)):
        problem = f"{text!r} is not a web address such as https://example.org."
        raise InputError(place + problem, argument=file)
    if url.protocol not in ("http:", "https:"):
        raise InputError(
            f"{place}{text!r} cannot be crawled: only http and https can.", argument=file
        )
    if has_scheme or _is_local(url):
        return url.href
    return URL(f"https://{text}").href


def read_address(text: str) -> TypedKey:
    try:
        return TypedKey(read_url(text))
    except InputError as error:
        return TypedKey(None, str(error).rstrip(".") if text else "the address's cell is empty")


def _is_local(url: URL) -> bool:
    name = url.hostname
    return url.host_type != HostType.DEFAULT or "." not in name or name.endswith(".localhost")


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
            raise InputError(f", record {number}: there is no url or site.", argument=path)
        yield f"record {number}", address.strip()


def _parse_json(text: str, path: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f", line {line}: this is not valid JSON.", argument=path) from None
