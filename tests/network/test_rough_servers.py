import gzip
import random
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from crawler.network.errors import is_binary_type
from tests.network.crawling import crawl, step, steps_for
from tests.network.rough import closed_port, rough_site, self_signed
from tests.serving import Reply, redirect, serving

GZIP = {"Content-Encoding": "gzip"}
TOO_LARGE = "the page is larger than DOWNLOAD_MAXSIZE allows"
PAGES = {
    "/fine": "fine",
    "/packed": Reply(gzip.compress(b"fine"), headers=GZIP),
    "/refresh": '<meta http-equiv="Refresh" content="0; url=/fine?refreshed">',
    "/reloads": '<meta http-equiv="refresh" content="60; url=/reloads">fine',
    "/json": Reply("fine", headers={"Content-Type": "application/json"}),
    "/bomb": Reply(gzip.compress(b" " * 2_000_000), headers=GZIP),
    "/large": " " * 2_000_000,
    "/mangled": Reply(b"not gzip at all", headers=GZIP),
    "/noise": Reply(random.Random(1).randbytes(5000)),
    "/deep": "<div>" * 3000,
    "/loop": redirect("/loop-back"),
    "/loop-back": redirect("/loop"),
    "/to-nowhere": redirect("http://[bad"),
    "/to-file": redirect("file:///no/such/file"),
    "/members": Reply(status=403),
    "/broken": Reply(status=503),
}


def answer(asked):
    if asked.path == "/cookie-check":
        return "fine" if asked.headers["Cookie"] else redirect(asked.path, **{"Set-Cookie": "a=1"})
    return PAGES.get(asked.path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    trusted, unknown = self_signed(folder / "trusted.pem"), self_signed(folder / "unknown.pem")
    misnamed = self_signed(folder / "misnamed.pem", "127.0.0.2")
    (folder / "roots.pem").write_bytes(trusted.read_bytes() + misnamed.read_bytes())
    (folder / "page.html").write_text("a local file")
    with ExitStack() as stack:
        site, rough = stack.enter_context(serving(answer)), stack.enter_context(rough_site())
        steps = [
            *steps_for(site, *PAGES.keys() - {"/loop-back"}, "/cookie-check", "/missing"),
            *(step(p, rough + p) for p in ("/reset", "/garbage", "/short", "/endless", "/film")),
            step("/drip", f"{rough}/drip", meta={"download_timeout": 0.5}),
            step("closed", stack.enter_context(closed_port())),
            *(
                step(path.stem, stack.enter_context(rough_site(path)))
                for path in (trusted, unknown, misnamed)
            ),
            step("file", (folder / "page.html").as_uri()),
            step("data", "data:text/html,hello"),
        ]
        results = crawl(
            steps,
            environment={"SSL_CERT_FILE": str(folder / "roots.pem")},
            DOWNLOAD_MAXSIZE=1_000_000,
        )
        yield SimpleNamespace(results=results, site=site)


@pytest.mark.parametrize(
    "name", ["/fine", "/packed", "/refresh", "/reloads", "/json", "/cookie-check", "trusted"]
)
def test_pages_that_arrive(run, name):
    assert run.results[name].get("text") == "fine", run.results[name]


@pytest.mark.parametrize(
    ("name", "outcome", "detail", "final"),
    [
        ("/bomb", "failed", TOO_LARGE, False),
        ("/large", "failed", TOO_LARGE, False),
        ("/endless", "failed", TOO_LARGE, False),
        ("/drip", "failed", "the site took too long to answer", False),
        ("/mangled", "failed", "the page's compression is broken", False),
        ("/noise", "failed", "the address gives binary data, not a page", False),
        ("/film", "failed", "the address gives video/mp4, not a page", False),
        ("/deep", "failed", "the page nests more than 2,000 levels deep", False),
        ("/loop", "failed", "the redirects never end", False),
        ("/to-nowhere", "failed", "it redirects to an address that is not valid", False),
        ("/to-file", "failed", "HTTP 302, a redirect that cannot be followed", False),
        ("/missing", "failed", "HTTP 404", False),
        ("/members", "blocked", "HTTP 403", False),
        ("/broken", "failed", "HTTP 503 after 4 tries", False),
        ("/reset", "failed", "the connection was closed without an answer", False),
        ("/garbage", "failed", "the answer was not HTTP", False),
        ("/short", "failed", "the connection broke in the middle of the page", False),
        ("closed", "failed", "the connection was refused", True),
        ("unknown", "failed", "the certificate is not trusted", True),
        ("misnamed", "failed", "the certificate is not trusted", True),
        ("file", "blocked", "only http and https addresses are fetched", False),
        ("data", "blocked", "only http and https addresses are fetched", False),
    ],
)
def test_failures(run, name, outcome, detail, final):
    assert run.results[name].get("error") == [outcome, detail, final]


def test_a_binary_body_is_not_downloaded(run):
    assert run.results["/film"]["size"] == 0


def test_only_passing_faults_are_tried_again(run):
    assert [run.site.paths.count(path) for path in ("/broken", "/members", "/large")] == [4, 1, 1]


def test_a_plain_crawl_imports_no_browser(run):
    assert not any(result["playwright"] for result in run.results.values())


@pytest.mark.parametrize(
    ("content_type", "path", "binary"),
    [
        ("", "/", False),
        ("TEXT/HTML", "/", False),
        ("application/xhtml+xml", "/", False),
        ("application/opensearchdescription+xml", "/", False),
        ("application/ld+json; charset=utf-8", "/", False),
        ("application/x-gzip", "/sitemap", False),
        ("application/octet-stream", "/sitemap.xml.gz", False),
        ("application/octet-stream", "/setup.exe", True),
        ("application/pdf", "/", True),
        ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "/", True),
        ("Image/PNG", "/", True),
    ],
)
def test_binary_types(content_type, path, binary):
    assert is_binary_type(content_type.encode(), path) is binary
