"""Reads a sitemap in any of the protocol's forms: XML, an index, text, RSS or Atom, and gzip."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO

from ada_url import join_url
from lxml import etree

from crawler.documents.page import Element

# The limits of the sitemap protocol.
MAX_ENTRIES = 50_000
MAX_BYTES = 50 * 1024 * 1024
_LONGEST_URL = 2048

_HEAD = 4096
_ROOT = re.compile(rb"(?:<[?!][^>]*>\s*)*<(?:\w+:)?(urlset|sitemapindex|rss|feed)\b")
_FIRST_LINE = re.compile(rb"https?://[^\s<>]+[ \t]*(?:[\r\n]|$)")
_LINE = re.compile(rb"[^\r\n]+")
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_ENTRY_OF = {b"urlset": "url", b"sitemapindex": "sitemap", b"rss": "item", b"feed": "entry"}


@dataclass
class Sitemap:
    is_index: bool = False
    urls: list[str] = field(default_factory=list)
    # Why `urls` is not all that it should list, as a clause that follows the sitemap's name.
    problem: str = ""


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
    for line in _LINE.finditer(body, 0, body.rfind(b"\n") if is_cut else len(body)):
        if (text := line[0].decode(errors="replace").strip()).startswith(("http://", "https://")):
            yield text


def _in_xml(body: bytes, tag: str) -> Iterator[str]:
    if b"<![CDATA[" not in body:  # Many shops forget to escape their queries.
        body = _BARE_AMPERSAND.sub(b"&amp;", body)
    entries = etree.iterparse(BytesIO(body), tag=f"{{*}}{tag}", resolve_entities=False)
    for _, entry in entries:
        yield _address_of(entry)
        entry.clear()
        while entry.getprevious() is not None and (parent := entry.getparent()) is not None:
            del parent[0]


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
