import pytest
from scrapy.settings import Settings

from crawler.engine.url_fetcher import UrlFetcher
from crawler.errors import InputError, WrapsmithError
from tests.network.crawling import QUICK
from tests.serving import Reply, redirect, serving

PAGES = {
    "/robots.txt": "User-agent: *\nDisallow: /private",
    "/page": "<p>é",
    "/moved": redirect("/page"),
    "/paper": Reply("%PDF", headers={"Content-Type": "application/pdf"}),
    "/large": " " * 2000,
}


def project_settings(**chosen):
    settings = Settings()
    settings.setmodule("settings")
    settings.setdict(QUICK | chosen, "cmdline")
    return settings


@pytest.fixture(scope="module")
def site():
    with serving(lambda asked: PAGES.get(asked.path)) as site:
        yield site


@pytest.fixture(scope="module")
def fetch(site):
    urls = [site.url + path for path in ("/moved", "/private", "/missing", "/paper", "/large")]
    return UrlFetcher(project_settings(DOWNLOAD_MAXSIZE=1000), urls)


def test_a_page_comes_with_its_final_url_and_type(fetch, site):
    expected = (f"{site.url}/page", "<p>é".encode(), "text/html; charset=utf-8")
    assert fetch(f"{site.url}/moved") == expected
    assert site.asked[-1].headers["User-Agent"].startswith("wrapsmith/")


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/private", "robots.txt forbids this address"),
        ("/missing", "HTTP 404"),
        ("/paper", "the address gives application/pdf, not a page"),
        ("/large", "the page is larger than DOWNLOAD_MAXSIZE allows"),
    ],
)
def test_a_failure_is_one_sentence(fetch, site, path, reason):
    with pytest.raises(WrapsmithError) as raised:
        fetch(site.url + path)
    assert str(raised.value) == f"Could not fetch {site.url}{path}: {reason}."


def test_a_missing_cookie_file_is_the_users_to_put_right(site, tmp_path):
    with pytest.raises(InputError, match="absent"):
        UrlFetcher(project_settings(COOKIES_FILE=str(tmp_path / "absent.txt")))(f"{site.url}/page")


def test_a_command_gets_its_pages_in_one_crawl_and_past_a_question_about_cookies(wrapsmith, serve):
    question = (
        "<title>Cookies</title><p>We use cookies.</p><form action=/consent method=post>"
        "<button name=choice value=all>Accept all</button>"
        "<button name=choice value=none>Reject all</button></form>"
    )

    def answer(asked):
        if asked.path == "/consent":
            return Reply("Thank you", headers={"Set-Cookie": "asked=yes; Path=/"})
        if asked.path == "/robots.txt":
            return None
        if "asked=yes" not in asked.headers.get("Cookie", ""):
            return question
        page = f"<title>Café</title><p>{asked.path[1:]}".encode("cp1252")
        return Reply(page, headers={"Content-Type": "text/html; charset=cp1252"})

    site = serve(answer)
    urls = [f"{site.url}/{word}" for word in ("harbour", "orchard", "harbour")]
    rows = wrapsmith.rows("keywords", *urls)
    assert [set(row["keywords"]) for row in rows] == [{"café", url.split("/")[-1]} for url in urls]
    assert site.paths.count("/robots.txt") == 1
    assert [path.name for path in wrapsmith.folder.iterdir()] == ["rows.jsonl"]
