import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.catalogue import sitemaps
from crawler.catalogue.sitemaps import read_sitemap

AT = "https://shop.example/sitemap.xml"
A, B = "https://shop.example/a", "https://shop.example/?page=item&id=2"
ESCAPED = B.replace("&", "&amp;")
NAMESPACES = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:i" xmlns:x="urn:x"'


def urlset(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>".encode()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text",
    [
        f'\ufeff\n<?xml version="1.0"?><!-- made --><urlset {NAMESPACES}><url><x:link href="/de"/>'
        f"<i:image><i:loc>/a.jpg</i:loc></i:image><loc>\n {A} </loc></url>"
        f"<url><loc>{ESCAPED}</loc></url><url><loc>mailto:a@shop.example</loc></url></urlset>",
        urlset("/a", B).decode(),
        urlset(A, f"<![CDATA[{B}]]>").decode(),
        f"{A}\r\n\r\n{B} \r\n",
        f"<rss><channel><link>/</link><item><link>{A}</link></item>"
        f"<item><link>{ESCAPED}</link></item></channel></rss>",
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/e"/>'
        f'<link href="{A}"/></entry><entry><link rel="alternate" href="{ESCAPED}"/></entry></feed>',
    ],
)
def test_every_form_lists_the_same(text, pack):
    sitemap = read_sitemap(AT, pack(text.encode()))
    assert (sitemap.urls, sitemap.is_index, sitemap.problem) == ([A, B], False, "")


@pytest.mark.parametrize("body", [b"", b"<html><body>Not found", b"User-agent: *", b"\x1f\x8bno"])
def test_other_answers_are_no_sitemap(body):
    assert read_sitemap(AT, body) is None


def test_the_limits_of_the_protocol_are_named(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_ENTRIES", 3)
    long = read_sitemap(AT, urlset(*(f"/{n}" for n in range(4))))
    assert (len(long.urls), "more than the 3 entries" in long.problem) == (3, True)
    monkeypatch.setattr(sitemaps, "MAX_BYTES", 2**20)
    bomb = read_sitemap(AT, gzip.compress(urlset(A)[:-9] + b" " * 2**23))
    assert (bomb.urls, "larger than the 1 MB" in bomb.problem) == ([A], True)


@pytest.mark.parametrize("opening", [b"", b"<url>"])
@pytest.mark.parametrize("filler", [b"<a/>", b"&&&&"])
def test_xml_without_entries_is_not_parsed_to_its_end(opening, filler):
    """As a tree, its 48 MB would take 1.6 GB."""
    body = urlset(A).removesuffix(b"</urlset>") + opening
    sitemap = read_sitemap(AT, gzip.compress(body + filler * 12_000_000, 1))
    assert (sitemap.urls, sitemap.problem) == ([A], "goes on for 512 kB without an entry")


def test_a_long_sitemap_is_read_whole():
    urls = [f"{B}{number}" for number in range(20_000)]
    assert read_sitemap(AT, urlset(*urls)).urls == urls


def test_entities_are_never_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("/secret")
    body = f'<!DOCTYPE u [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode() + urlset("&e;")
    assert "secret" not in repr(read_sitemap(AT, body))


@given(st.integers(20, 400))
def test_a_sitemap_that_breaks_off_says_so_and_lists_only_whole_addresses(length):
    urls = [f"{A}/{number}00" for number in range(12)]
    sitemap = read_sitemap(AT, urlset(*urls)[:length])
    assert "broken XML" in sitemap.problem
    assert sitemap.urls == urls[: len(sitemap.urls)]
