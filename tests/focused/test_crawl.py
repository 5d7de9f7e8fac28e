import gzip
import json
import time
from zlib import crc32

import pytest

from tests.focused.web import GOOD, fetched, page, plain, site_of_pages, tree
from tests.serving import Reply, redirect

KEYWORDS = "planet, orbit"
ONE_AT_A_TIME = ("-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")


def crawl(wrapsmith, url, *flags, **arguments):
    return wrapsmith.crawl("focused", *flags, keywords=KEYWORDS, urls=url, **arguments)


def test_the_best_link_is_fetched_first_though_it_is_last(wrapsmith, serve):
    poor = {f"/p{number}": page(f"Poor {number}") for number in range(30)}
    home = page("Home", *poor, ("/last", "Planets"))
    site = serve(site_of_pages({"/": home, "/last": page("Planets", text=GOOD), **poor}))
    result = crawl(wrapsmith, site.url, max_pages=2)
    assert fetched(site) == ["/", "/last"]
    first, best = result.items
    assert list(best) == ["url", "title", "score", "keywords", "depth", "duplicate_of"]
    assert (best["title"], best["depth"], first["depth"]) == ("Planets", 1, 0)
    assert best["score"] > first["score"]
    assert f"{site.name}: 2 pages" in result.stderr
    assert wrapsmith.rows("export", "pages") == [best, first]


def test_new_evidence_moves_a_queued_link_and_poor_pages_are_crossed(wrapsmith, serve):
    poor = {f"/p{number}": page(f"Poor {number}") for number in range(40)}
    pages = {
        "/": page("Home", *list(poor)[:20], ("/m", "it"), *list(poor)[20:], ("/orbits", "go")),
        "/orbits": page("Planets", ("/m", "it"), text=GOOD * 5),
        "/m": page("Corridor", ("/q", "on")),
        "/q": page("Stairs", ("/goal", "up")),
        "/goal": page("Orbits", text=GOOD),
    }
    site = serve(site_of_pages(pages | poor))
    crawl(wrapsmith, site.url, *ONE_AT_A_TIME, max_pages=5)
    assert fetched(site) == ["/", "/orbits", "/m", "/q", "/goal"]


def test_links_of_a_kind_that_keeps_failing_fall_behind(wrapsmith, serve):
    pages = {
        f"/n/{number}": page(
            f"Node {number}", (f"/print/{number}", "orbit"), f"/n/{number + 1}", text=GOOD
        )
        for number in range(40)
    }
    site = serve(site_of_pages(pages))
    crawl(wrapsmith, f"{site.url}/n/0", *ONE_AT_A_TIME, max_pages=30)
    assert sum(path.startswith("/print/") for path in fetched(site)) < 8


def test_a_rough_site_gives_each_page_once(wrapsmith, serve):
    other = serve(lambda asked: page("Elsewhere"))
    links = "/a /a;jsessionid=1 /a?utm_source=x /a#top /moved /away /gate /dead /soft /private"
    pages = {
        "/robots.txt": plain("User-agent: *\nDisallow: /private"),
        "/": page("Home", *links.split(), "/copy", "/x.pdf", "/logout", "/closed", other.url),
        "/a": page("A", "/"),
        "/copy": page("A", "/"),
        "/moved": redirect("/b"),
        "/b": page("B", "/moved"),
        "/away": redirect(other.url),
        "/soft": "<title>Page not found</title><h1>Page not found</h1><a href=/never>x</a>",
        "/closed": "<meta name=robots content='index, nofollow'>" + page("Closed", "/never"),
    }

    def answer(asked):
        if asked.path != "/gate":
            return pages.get(asked.target)
        has_cookie = asked.headers.get("Cookie")
        return page("Gate") if has_cookie else redirect("/gate", **{"Set-Cookie": "in=1"})

    site = serve(answer)
    result = crawl(wrapsmith, site.url)
    assert sorted(item["title"] for item in result.items) == ["A", "B", "Closed", "Gate", "Home"]
    expected = "/ /a /away /b /closed /copy /dead /gate /gate /moved /soft"
    assert sorted(fetched(site)) == expected.split()
    assert other.asked == []
    assert sum(bool(row["duplicate_of"]) for row in wrapsmith.rows("export", "pages")) == 1
    assert "3 links gave no page" in result.stderr


@pytest.mark.parametrize(
    ("pages", "why"),
    [
        ({"/": Reply("No", 403)}, "HTTP 403"),
        ({"/robots.txt": plain("User-agent: *\nDisallow: /")}, "robots.txt forbids this address"),
    ],
)
def test_a_blocked_start_is_one_sentence(wrapsmith, serve, pages, why):
    site = serve(site_of_pages(pages))
    result = crawl(wrapsmith, site.url, status=1)
    assert result.stderr.splitlines()[0] == f"Could not start from {site.url}/: {why}."


def test_sitemaps_are_read_and_cost_no_budget(wrapsmith, serve):
    def listing(root, entry, *paths):
        entries = "".join(f"<{entry}><loc>{site.url}{path}</loc></{entry}>" for path in paths)
        return f'<?xml version="1.0"?>\n<{root}>{entries}</{root}>'

    pages = {"/": page("Home"), "/planets": page("Planets"), "/other": page("Other")}
    site = serve(site_of_pages(pages))
    urls = listing("urlset", "url", "/other", "/planets")
    pages["/robots.txt"] = plain(f"Sitemap: {site.url}/index.xml\nSitemap: {site.url}/lost.xml")
    pages["/index.xml"] = plain(listing("sitemapindex", "sitemap", "/1.xml.gz"), "application/xml")
    pages["/1.xml.gz"] = plain(gzip.compress(urls.encode()), "application/gzip")
    result = crawl(wrapsmith, site.url, max_pages=2)
    assert [item["title"] for item in result.items] == ["Home", "Planets"]


def test_text_and_rss_sitemaps_are_read_on_any_host_that_robots_txt_names(wrapsmith, serve):
    pages = {"/": page("Home"), "/a": page("In text"), "/b": page("In RSS"), "/c": page("Private")}
    site = serve(site_of_pages(pages))
    rss = f"<rss><channel><item><link>{site.url}/b</link></item></channel></rss>"
    files = {"/s.txt": plain(f"{site.url}/a\n{site.url}/c\n"), "/s.rss": plain(rss, "text/xml")}
    other = serve(site_of_pages(files), host="127.0.0.2")
    rules = f"User-agent: *\nDisallow: /c\nSitemap: {other.url}/s.txt\nSitemap: {other.url}/s.rss\n"
    pages["/robots.txt"] = plain(rules + "# far over DOWNLOAD_MAXSIZE\n" * 400_000)
    titles = {item["title"] for item in crawl(wrapsmith, site.url).items}
    assert titles == {"Home", "In text", "In RSS"}


def test_a_calendar_neither_eats_the_budget_nor_goes_on_for_ever(wrapsmith, serve):
    def answer(asked):
        if asked.path == "/events":
            year = int(asked.fields()["year"])
            links = "".join(f'<a href="?year={year + by}">Planet events</a>' for by in (1, -1))
            return f"<title>Planet events {year}</title><p>No orbit talks in {year}.</p>{links}"
        if asked.path == "/":
            return page("Home", ("/events?year=2030", "Planet events"), "/n/0")
        return tree(30)(asked)

    site = serve(answer)
    crawl(wrapsmith, site.url)
    assert sum(path.startswith("/n/") for path in fetched(site)[:40]) >= 25
    assert len(fetched(site)) < 100


def test_a_slow_site_does_not_stall_another(wrapsmith, serve):
    def slowly(asked):
        deadline = time.monotonic() + 20
        while asked.path.startswith("/p") and len(fetched(quick)) < 30:
            if time.monotonic() > deadline:
                stalled.append(asked.path)
                break
            time.sleep(0.05)
        return page(
            f"Slow {asked.path}", *((f"/p{n}", "Planet orbit") for n in range(9)), text=GOOD
        )

    stalled = []
    quick, slow = serve(tree(30)), serve(slowly)
    assert len(crawl(wrapsmith, f"{slow.url},{quick.url}/n/0").items) == 40
    assert stalled == []


def test_the_web_scope_leaves_the_site(wrapsmith, serve):
    other = serve(lambda asked: page("Elsewhere"), host="127.0.0.2")
    site = serve(site_of_pages({"/": page("Home", other.url)}))
    result = crawl(wrapsmith, site.url, scope="web")
    assert [item["title"] for item in result.items] == ["Home", "Elsewhere"]


def test_a_wrapper_collects_a_catalogue_and_steers_past_the_rest(wrapsmith, serve):
    def answer(asked):
        _, kind, number = (asked.path + "/0").split("/")[:3]
        chatter = [f"/talk/{crc32(asked.path.encode()) % 10**6}{n}" for n in range(3)]
        if kind == "item":
            body = f"<h1>Lamp</h1><p>A fine lamp for any desk.</p><b class=sku>L{number}</b>"
            return f"<title>Shop</title>{body}<a href={chatter[0]}>talk</a>"
        if kind == "list":
            items = [(f"/item/{number}{n}", "Lamp") for n in range(10)]
            return page(f"List {number}", *items, f"/list/{min(int(number) + 1, 5)}", *chatter)
        return page(asked.path, *chatter)

    fields = {"title": "//h1", "sku": "//b[@class='sku']"}
    wrapper = {"fields": fields, "landmarks": [fields["sku"]]}
    (wrapsmith.folder / "wrapper.json").write_text(json.dumps(wrapper))
    start = f"{serve(answer).url}/list/1"
    result = wrapsmith.crawl("focused", urls=start, wrapper="wrapper.json", max_pages=100)
    records = [item for item in result.items if "sku" in item]
    assert sorted(item["sku"] for item in records) == [f"L{n}" for n in range(10, 60)]
    assert {(item["title"], item["record_title"]) for item in records} == {("Shop", "Lamp")}


@pytest.mark.parametrize(
    ("flags", "keywords", "message"),
    [((), "?, !", "keywords are empty"), (("-s", "PAGE_SCORER=best"), "a", "default or paper")],
)
def test_a_wrong_call_is_refused(wrapsmith, serve, flags, keywords, message):
    site = serve(tree(1))
    result = wrapsmith.crawl("focused", *flags, keywords=keywords, urls=site.url, status=2)
    assert message in result.stderr
    assert site.asked == []
