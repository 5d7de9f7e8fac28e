from contextlib import suppress

import pytest
from ada_url import join_url
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.extraction.rules import found_on

URL = "https://shop.example/a/b?c=d"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<title>T</title><script>x</script><p>a<b>b</b></p><p>c&nbsp;d", "ab c d"),
        ("<title>T</title><header>one</header><main><h1>two</h1></main>", "one two"),
        ("<title>T</title><nav>one</nav><p>two", "one two"),
        ("<title>T</title><my-app>one</my-app><p>two", "one two"),
        ("", ""),
    ],
)
def test_text_is_what_a_reader_sees(html, text):
    assert Page(URL, html).text == text


def test_links_follow_a_late_base_and_only_http():
    hrefs = ("x", "file:///etc/passwd", "javascript:go()", "http://[", "//other.example")
    html = "<!--" + " " * 5000 + '--><base href="/late/">'
    html += "".join(f'<a href="{href}">link</a>' for href in hrefs)
    urls = [link.url for link in Page(URL, html).links]
    assert urls == ["https://shop.example/late/x", "https://other.example/"]


@pytest.mark.parametrize(("depth", "expected"), [(1900, False), (3000, True)])
def test_a_page_that_the_parser_gave_up_on_is_known(depth, expected):
    assert Page(URL, "<div>" * depth + "</div>" * depth + "<p>end").too_deep is expected


@given(st.binary())
def test_any_bytes_make_a_page(body):
    page = Page.from_bytes(URL, body)
    assert page.text == " ".join(page.text.split())
    assert all(link.url.startswith("http") for link in page.links)


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("http://www.Shop.example/a", "shop.example"),
        ("https://shop.example:443?q=1", "shop.example"),
        ("http://user:secret@shop.example:8080/", "shop.example:8080"),
        ("not a url", ""),
    ],
)
def test_site_of(url, site):
    assert site_of(url) == site


@pytest.mark.parametrize("base", ["http://me:pw@a.test:81/x/y?q=1#f", "file:///x/y", ""])
@pytest.mark.parametrize(
    "href",
    ["/", "/a/../b?c#d", "//b.test/c", "/\\b.test", "https://B.test", "http://", "z"],
)
def test_remembered_links_lead_where_a_browser_goes(base, href):
    def joined(start):
        with suppress(ValueError):
            return url if (url := join_url(start, href)).startswith("http") else None

    assert Page(base, "<p>").absolute(href) == (joined(base) or joined(href))


@pytest.mark.parametrize(
    "xpath",
    [
        "//div[@class='a']/p",
        "//div[@class='a']//p[2]/text()",
        "//div[contains(@class, 'a')]/p[last()] | //h1",
        "//div[@class='a'][2]/p",
        "//div[@class='none']/p",
        "//div[@class='a']/p = '2'",
    ],
)
def test_an_xpath_that_shares_its_start_gives_what_it_gives_alone(xpath):
    page = Page("", "<h1>0</h1>" + "<div class=a><p>1<p>2<div class=a><p>3<p>4</div></div>" * 2)
    assert found_on(page, xpath) == found_on(page, xpath) == page.root.xpath(xpath)
