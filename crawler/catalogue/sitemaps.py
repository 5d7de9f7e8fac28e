"""Reads a sitemap in any of the protocol's forms: XML, an index, text, RSS or Atom, and gzip."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ada_url import join_url
from lxml import etree

from crawler.documents.page import Element

# The limits of the sitemap protocol.
MAX_ENTRIES = 50_000
MAX_BYTES = 50 * 1024 * 1024
_LONGEST_URL = 2048

_HEAD = 4096
# XML is parsed in pieces. What lies between two entries stays in memory, at 30 times its size.
_PIECE = 32 * 1024
_LONGEST_ENTRY = 512 * 1024
_ROOT = re.compile(rb"(?:<[?!][^>]*>\s*)*<(?:\w+:)?(urlset|sitemapindex|rss|feed)\b")
_FIRST_LINE = re.compile(rb"https?://[^\s<>]+[ \t]*(?:[\r\n]|$)")
_ADDRESS_LINE = re.compile(rb"(?<![^\r\n])[ \t]*+(https?://[^\r\n]*)")
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_ENTRY_OF = {b"urlset": "url", b"sitemapindex": "sitemap", b"rss": "item", b"feed": "entry"}


@dataclass
class Sitemap:
    is_index: bool = False
    urls: list[str] = field(default_factory=list)
    # Why `urls` is not all that it should list, as a clause that follows the sitemap's name.
    problem: str = ""


class _NoEntryError(Exception):
    """The XML has more between two entries than may be kept in memory."""


def read_sitemap(url: str, body: bytes) -> Sitemap | None:
    """Return what the sitemap lists, or None if the body is no sitemap."""
    body, problem = _unpacked(body)
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if root := _ROOT.match(body, 0, _HEAD):
        sitemap, addresses = Sitemap(root[1] == b"sitemapindex"), _in_xml(body, _ENTRY_OF[root[1]])
    elif _FIRST_LINE.match(body, 0, _HEAD):
        sitemap, addresses = Sitemap(), _in_text(body, is_cut=bool(problem))
    else:
        return None
    try:
        for number, address in enumerate(addresses):
            if number == MAX_ENTRIES:
                problem = f"has more than the {MAX_ENTRIES:,} entries that a sitemap may have"
                break
            if listed := _absolute(url, address):
                sitemap.urls.append(listed)
    except etree.XMLSyntaxError as error:
        problem = problem or f"is broken XML from line {error.lineno}"
    except _NoEntryError:
        problem = problem or f"goes on for {_LONGEST_ENTRY // 1024} kB without an entry"
    sitemap.problem = problem
    return sitemap


def absolute_urls(base: str, addresses: Iterable[str]) -> list[str]:
    """Return the http(s) URLs among the addresses, such as those in a robots.txt."""
    return [url for address in addresses if (url := _absolute(base, address))]


def _unpacked(body: bytes) -> tuple[bytes, str]:
    """Return the content up to the limit, and what cut it short, if anything did."""
    problem = ""
    if body.startswith(b"\x1f\x8b"):
        unpacker = zlib.decompressobj(wbits=31)
        try:
            body = unpacker.decompress(body, MAX_BYTES + 1)
        except zlib.error:
            body = b""
        problem = "" if unpacker.eof else "is a gzip file that breaks off"
    if len(body) > MAX_BYTES:
        problem = f"is larger than the {MAX_BYTES // 2**20} MB that a sitemap may be"
    return body, problem


def _in_text(body: bytes, *, is_cut: bool) -> Iterator[str]:
    for line in _ADDRESS_LINE.finditer(body, 0, body.rfind(b"\n") if is_cut else len(body)):
        yield line[1].decode(errors="replace").strip()


def _in_xml(body: bytes, tag: str) -> Iterator[str]:
    pieces = _XmlPieces(body)
    for _, entry in etree.iterparse(pieces, tag=f"{{*}}{tag}", resolve_entities=False):
        pieces.last_entry = pieces.position
        yield _address_of(entry)
        entry.clear()
        while (parent := entry.getparent()) is not None:
            del parent[: parent.index(entry)]
            entry = parent


class _XmlPieces:
    """A sitemap's XML as a file for the parser. Raises _NoEntryError if entries stop coming."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._has_cdata = b"<![CDATA[" in body
        self.position = self.last_entry = 0

    def read(self, size: int = -1) -> bytes:
        body, start = self._body, self.position
        # A piece ends with a tag, so that no escape is cut in two.
        end = body.rfind(b">", start, start + _PIECE) + 1 or body.find(b">", start) + 1 or len(body)
        if end - self.last_entry > _LONGEST_ENTRY:
            raise _NoEntryError
        piece, self.position = body[start:end], end
        # Many shops forget to escape their queries.
        return piece if self._has_cdata else _BARE_AMPERSAND.sub(b"&amp;", piece)


def _address_of(entry: Element) -> str:
    """Return the entry's own address, and not that of its image or of another language."""
    links = (one for one in entry.iterfind("{*}link") if one.get("rel", "alternate") == "alternate")
    own = next(entry.iterfind("{*}loc"), None)
    own = next(links, None) if own is None else own
    return "" if own is None else (own.get("href") or own.text or "").strip()


def _absolute(base: str, address: str) -> str | None:
    try:
        url = join_url(base, address) if 0 < len(address) <= _LONGEST_URL else ""
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None
