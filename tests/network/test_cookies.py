import os
import subprocess
import sys

import pytest

from crawler.errors import InputError
from crawler.network.cookies import belongs_to, read_cookies
from tests.conftest import PROJECT
from tests.network.crawling import crawl, step
from tests.serving import Reply, redirect

EXPORT = (
    "#HttpOnly_.shop.test\tTRUE\t/\tFALSE\t0\twide\t1\r\n"
    "# a comment\r\n\r\n"
    "www.shop.test\tFALSE\t/\tFALSE\t4102444800.5\tnarrow\t2\r\n"
    "shop.test\tTRUE\t/\tTRUE\t0\tsecure\t3\r\n"
    ".shop.test\tTRUE\t/\tFALSE\t1000\texpired\t4\r\n"
    "localhost\tFALSE\t/\tFALSE\t0\tlocal\t5\r\n"
    ".bank.test\tTRUE\t/\tFALSE\t0\tbank\t\r\n"
)


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "cookies.txt"
    path.write_bytes(EXPORT.encode("utf-8-sig"))
    return str(path)


@pytest.mark.parametrize(
    ("site", "names"),
    [
        ("shop.test", "wide narrow secure"),
        ("shop.test:8080", "wide narrow secure"),
        ("books.shop.test", "wide secure"),
        ("bookshop.test", ""),
        ("shop.test.example", ""),
        ("[::1]", ""),
    ],
)
def test_a_cookie_belongs_to_its_own_sites(export, site, names):
    assert [c.name for c in read_cookies(export) if belongs_to(c, site)] == names.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"name": "session"}]', "line 1: COOKIES_FILE must be a Netscape cookies.txt"),
        ("# Netscape\na.test TRUE / FALSE 0 a b", "line 2"),
        ("a.test\tTRUE\t/\tFALSE\t1000\ta\tb", "log in and export it again"),
    ],
)
def test_a_file_that_cannot_log_in_is_refused(tmp_path, text, message):
    (tmp_path / "cookies.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_cookies(str(tmp_path / "cookies.txt"))


def test_through_a_proxy_each_site_gets_only_its_own_cookies(serve, export):
    def answer(asked):
        if asked.path == "/away":
            return redirect("http://other.test/", **{"Set-Cookie": "visit=6"})
        if asked.path == "/set":
            return Reply("set", headers={"Set-Cookie": "port=7"})
        return asked.headers["Cookie"] or "none"

    proxy = serve(answer)
    results = crawl(
        [
            step("away", "http://www.shop.test/away", then=step("own", "http://www.shop.test/")),
            step("set", "http://a.test:81/set", then=step("port", "http://a.test:82/")),
            step("local", f"http://localhost:{proxy.name.split(':')[1]}/"),
        ],
        environment={"http_proxy": proxy.url},
        COOKIES_FILE=export,
        PUBLIC_SITE_DELAY=0,
    )
    assert set(results["own"]["text"].split("; ")) == {"wide=1", "narrow=2", "visit=6"}
    assert results["away"]["text"] == results["port"]["text"] == "none"
    assert results["local"]["text"] == "local=5"


def test_a_cookie_does_not_make_the_crawl_download_the_suffix_list(serve, tmp_path):
    """The site is the proxy for everything, so a download would show here and go no further."""
    proxy = serve(lambda asked: Reply("set", headers={"Set-Cookie": "a=1; Domain=shop.test"}))
    environment = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    del environment["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"]
    script = (
        "import sys, tldextract\n"
        "tldextract.tldextract.PUBLIC_SUFFIX_LIST_URLS = ('http://suffixes.test/list',)\n"
        "import scrapy.downloadermiddlewares.cookies as early\n"
        "assert early._split_domain.suffix_list_urls == ('http://suffixes.test/list',)\n"
        "from tests.network.plain_spider import run\n"
        "step = {'name': '', 'url': 'http://shop.test/'}\n"
        "run({'steps': [step], 'named': None, 'settings': {'ROBOTSTXT_OBEY': False}})"
    )
    environment |= dict.fromkeys(("http_proxy", "https_proxy"), proxy.url)
    environment["TLDEXTRACT_CACHE"] = str(tmp_path)
    call = [sys.executable, "-c", script]
    subprocess.run(call, cwd=PROJECT, env=environment, capture_output=True, check=True)
    assert [asked.target for asked in proxy.asked] == ["http://shop.test/"]
