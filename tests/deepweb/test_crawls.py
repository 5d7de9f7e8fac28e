import signal
from collections import Counter

import pytest

from tests.deepweb.made_up.scoring import breadth_first, right_sites, start_for
from tests.deepweb.made_up.server import served_web
from tests.deepweb.made_up.sites import THEMES
from tests.runs.test_crashes import Tripwire
from tests.serving import Reply, redirect
from tests.shops import Shop, isbn

KEYWORDS = "books, author, isbn"
ABOUT_BOOKS = "<p>Books by every author, by title or ISBN. " + "Good books, new authors. " * 8
SEARCH = '<form action="/search"><input type="search" name="q"></form>'
LOGIN = '<form method="post"><input name="user"><input type="password" name="pw"></form>'


def pages(**by_name):
    return lambda asked: by_name.get(asked.path.strip("/") or "home")


def bookshop(more=""):
    shop = Shop()
    return lambda asked: (
        shop.framed("Books", ABOUT_BOOKS + more) if asked.path == "/" else shop(asked)
    )


def test_from_a_general_directory_to_shops_to_their_books(wrapsmith, serve):
    near, moved, island = serve(bookshop()), serve(bookshop()), serve(bookshop())
    old = serve(lambda asked: None if asked.path == "/robots.txt" else redirect(moved.url))
    blog = serve(pages(home=ABOUT_BOOKS + LOGIN + f'<a href="{old.url}/x">A shop</a>'))
    hotel = serve(pages(home="<title>Inn</title>Book a room. " + "Sleep well. " * 20 + SEARCH))
    hub = serve(pages(shops=f'{ABOUT_BOOKS}<a href="{island.url}">Far away</a>'))
    engine = serve(
        lambda asked: (
            f'<a href="{hub.url}/shops">Shops</a>' * (near.name in asked.fields().get("q", ""))
            or "None"
        )
    )
    menu = "<title>The guide</title>" + SEARCH + '<a href="/inns">Inns</a> <a href="/b">Books</a>'
    guide = serve(
        pages(
            home=menu,
            inns=f'{menu}<a href="{hotel.url}">The Inn</a>',
            b=f'{menu}<a href="{blog.url}">Notes</a> <a href="/out">Heron</a>',
            out=redirect(near.url),
        )
    )
    feeds = ("-O", "forms.csv", "-O", "forms.json")
    template = engine.url + "/?q=link:{query}"
    found = wrapsmith.crawl(
        "deepweb", *feeds, keywords=KEYWORDS, urls=guide.url, reverse_search=template
    )

    shops = (near, moved, island)
    expected = [(s.name, f"{s.url}/", f"{s.url}/search", "GET", "q") for s in shops]
    assert sorted(tuple(item.values())[:5] for item in found.items) == sorted(expected)
    assert list(found.items[0]) == ["site", "url", "action", "method", "field", "score"]
    assert "3 search forms on 3 sites" in found.stderr
    for site in (*shops, blog, hotel, guide):
        assert all(asked.method == "GET" and asked.path != "/search" for asked in site.asked)
    assert sorted(wrapsmith.rows("export", "forms"), key=str) == sorted(found.items, key=str)

    (wrapsmith.folder / "feed.jsonl").rename(wrapsmith.folder / "forms.jsonl")
    for feed in ("forms.json", "forms.jsonl", "forms.csv"):
        records = wrapsmith.crawl("bookstore", isbns=isbn(7), site=feed).items
        assert sorted(record["site"] for record in records) == sorted(s.name for s in shops)


def test_it_beats_breadth_first_within_its_budget(wrapsmith):
    with served_web(0) as web:
        start = start_for(web, "books", 0)
        job = {"keywords": THEMES["books"].keywords, "urls": start, "max_pages": 150}
        result = wrapsmith.crawl("deepweb", **job)
    right = right_sites(web, "books", [(item["url"], item["field"]) for item in result.items])
    assert len(web.asked) == 150
    assert len(right) >= 2 * len(right_sites(web, "books", breadth_first(web, start, 150))) > 0
    assert len(right) >= len(result.items) - 1
    assert "raise -a max_pages" in result.stderr


def test_a_stopped_crawl_goes_on_and_gives_each_form_once(wrapsmith, serve):
    expert = '<form action="/expert">Title <input name="ti"><button>Search</button></form>'
    own = pages(
        home=f'{ABOUT_BOOKS}<a href="/a">A</a> <a href="/b">B</a>', a="A", b=SEARCH + expert
    )
    tripwire = Tripwire(own)
    shops = [serve(tripwire) for _ in range(24)]
    start = serve(pages(home="".join(f'<a href="{shop.url}">Books</a> ' for shop in shops)))
    job = {"keywords": KEYWORDS, "urls": start.url}
    call = wrapsmith.crawl_arguments("deepweb", "-O", "feed.jsonl", **job)
    tripwire.stop(wrapsmith, call, after=40, signal_number=signal.SIGKILL)
    stderr, status = tripwire.stop(wrapsmith, call, after=20, signal_number=signal.SIGINT)
    assert (status, "Traceback" in stderr) == (1, False)
    result = wrapsmith.crawl("deepweb", **job)
    assert "Continuing run 1" in result.stderr
    found = Counter((item["site"], item["field"]) for item in result.items)
    assert found == {(shop.name, field): 1 for shop in shops for field in ("q", "ti")}
    fetched = sum(path != "/robots.txt" for shop in shops for path in shop.paths)
    assert fetched <= 3 * len(shops) + 2 * 10


def test_a_start_or_an_engine_that_refuses_is_named(wrapsmith, serve):
    closed = serve(lambda asked: Reply("User-agent: *\nDisallow: /"))
    shop, engine = serve(bookshop()), serve(lambda asked: Reply(status=403))
    job = {"urls": f"{closed.url},{shop.url}/gone", "reverse_search": engine.url + "/?q={query}"}
    result = wrapsmith.crawl("deepweb", keywords=KEYWORDS, status=1, **job)
    assert [item["site"] for item in result.items] == [shop.name]
    assert f"Could not read {closed.url}/: " in result.stderr
    assert f"{shop.url}/gone: HTTP 404" in result.stderr
    assert "reverse searches failed: HTTP 403" in result.stderr


@pytest.mark.parametrize(
    ("job", "message"),
    [({}, "-a keywords is missing"), ({"keywords": "a", "reverse_search": "x"}, "{query}")],
)
def test_a_wrong_call_gets_a_sentence(wrapsmith, serve, job, message):
    assert message in wrapsmith.crawl("deepweb", urls=serve(pages()).url, status=2, **job).stderr


def test_a_budget_that_ends_within_a_site_is_named(wrapsmith, serve):
    site = serve(pages(home=ABOUT_BOOKS + '<a href="/find">Search</a>', find=SEARCH))
    result = wrapsmith.crawl("deepweb", keywords=KEYWORDS, urls=site.url, max_pages=1)
    assert result.items == []
    assert "with 1 site not fully read. To read more, raise" in result.stderr


@pytest.mark.parametrize(
    ("home", "why"),
    [
        (f"<title>Sign in</title>{LOGIN}", "asks for a login"),
        ("<title>Just a moment...</title>Verify you are human", "answered with a captcha"),
    ],
)
def test_a_start_behind_a_wall_is_named(wrapsmith, serve, home, why):
    site = serve(pages(home=home))
    assert why in wrapsmith.crawl("deepweb", keywords=KEYWORDS, urls=site.url, status=1).stderr
