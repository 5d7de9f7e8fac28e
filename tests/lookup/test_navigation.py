import secrets

import pytest

from tests.conftest import require_program
from tests.serving import Reply
from tests.shops import CAPTCHA, Shop, book, by_isbn, isbn, isbns, outcomes, write_samples

FEW = [book(number) for number in range(8)]


def look_up(wrapsmith, site, *flags, numbers=range(8), **options):
    return wrapsmith.crawl("bookstore", *flags, isbns=isbns(numbers), site=site.url, **options)


def test_a_single_hit_may_redirect_to_its_page(wrapsmith, serve):
    site = serve(Shop(redirects_single_hits=True))
    assert by_isbn(look_up(wrapsmith, site, numbers=range(35)).items) == [
        book(n) for n in range(35)
    ]


@pytest.mark.parametrize("spelling", ["isbn10", "hyphenated"])
def test_the_shops_spelling_is_learned(wrapsmith, serve, spelling):
    site = serve(Shop(spelling=spelling))
    assert by_isbn(look_up(wrapsmith, site).items) == FEW
    assert site.paths.count("/search") <= len(FEW) + 3  # two other spellings, and the control


def test_the_title_is_searched_where_the_isbn_finds_nothing(wrapsmith, serve):
    site = serve(Shop(spelling="none"))
    rows = [{"isbn": isbn(n), "title": book(n)["title"]} for n in range(8)]
    rows.append({"isbn": isbn(500), "title": book(9)["title"]})  # another edition
    result = wrapsmith.crawl(
        "bookstore", isbns=write_samples(wrapsmith.folder, rows), site=site.url
    )
    assert by_isbn(result.items) == FEW
    assert outcomes(wrapsmith)[isbn(500)] == "mismatch"


@pytest.mark.parametrize("redirects", [False, True])
def test_another_edition_is_a_mismatch(wrapsmith, serve, redirects):
    shop = Shop(redirects_single_hits=redirects)
    matching = shop.matching
    shop.matching = lambda query: [book(3)] if query in (isbn(500), isbn(501)) else matching(query)
    result = look_up(wrapsmith, serve(shop), numbers=[0, 500, *range(1, 35), 501])
    assert len(result.items) == 35
    assert [outcomes(wrapsmith)[isbn(number)] for number in (500, 501)] == ["mismatch"] * 2


def test_a_mismatch_says_when_results_were_left_unopened(wrapsmith, serve):
    shop = Shop(page_size=10)
    matching = shop.matching
    shop.matching = lambda query: shop.books[10:18] if query == isbn(17) else matching(query)
    site, numbers = serve(shop), [*range(8), 17]
    look_up(wrapsmith, site, numbers=numbers)
    last = wrapsmith.rows("export", "outcomes")[-1]
    assert (last["outcome"], "RESULTS_TO_OPEN" in last["detail"]) == ("mismatch", True)
    result = look_up(wrapsmith, site, "-s", "RESULTS_TO_OPEN=8", numbers=numbers)
    assert by_isbn(result.items) == [*FEW, book(17)]


def test_a_shop_that_has_only_the_last_books_is_still_learned(wrapsmith, serve):
    result = look_up(wrapsmith, serve(Shop(spelling="isbn10")), numbers=[*range(500, 520), 0, 1])
    assert by_isbn(result.items) == FEW[:2]


def test_a_captcha_blocks_and_teaches_nothing(wrapsmith, serve):
    shop = Shop()
    site = serve(lambda asked: CAPTCHA if asked.path.startswith("/book/") else shop(asked))
    look_up(wrapsmith, site, numbers=range(30), status=1)
    assert set(outcomes(wrapsmith).values()) == {"blocked"}
    assert not list(wrapsmith.folder.glob(".wrapsmith/sites/*/*wrapper*"))
    assert len(site.asked) < 30


def test_a_captcha_in_mid_run_keeps_what_was_found(wrapsmith, serve):
    shop = Shop()
    site = serve(lambda asked: CAPTCHA if len(site.asked) > 22 else shop(asked))
    result = look_up(wrapsmith, site, numbers=range(40), status=1)
    ledger = list(outcomes(wrapsmith).values())
    assert 5 <= len(result.items) == ledger.count("found") == 40 - ledger.count("blocked")


def test_a_soft_404_is_no_item_and_its_links_are_not_followed(wrapsmith, serve):
    shop = Shop()
    gone = shop.framed("Page not found", '<h1>Page not found</h1><a href="/trap">Try this</a>')
    site = serve(lambda asked: gone if asked.path == shop.path_of(book(5)) else shop(asked))
    assert len(look_up(wrapsmith, site).items) == 7
    assert outcomes(wrapsmith)[isbn(5)] == "not_found"
    assert "/trap" not in site.paths


@pytest.mark.parametrize("single_use", [False, True])
def test_a_post_form_with_a_token_and_a_cookie(wrapsmith, serve, single_use):
    shop, tokens = Shop(), set()

    def form():
        tokens.add(token := secrets.token_hex(16))
        return (
            f'<form method="post" action="/search"><input type="hidden" name="csrf_token" '
            f'value="{token}"><input type="search" name="q"><button>Search</button></form>'
        )

    def answer(asked):
        if asked.path == "/":
            return Reply(shop(asked), headers={"Set-Cookie": "session=open"})
        if asked.path == "/search":
            token = asked.fields().get("csrf_token")
            if token not in tokens or asked.headers.get("Cookie") != "session=open":
                return Reply("CSRF check failed", 403)
            if single_use:
                tokens.discard(token)
        return shop(asked)

    shop.form = form
    site = serve(answer)
    assert by_isbn(look_up(wrapsmith, site).items) == FEW
    tokens.clear()
    assert len(look_up(wrapsmith, site, numbers=range(8, 12)).items) == 4


def test_a_post_does_not_trust_a_kept_connection(wrapsmith, serve):
    shop, used = Shop(), set()
    shop.form = lambda: '<form method="post" action="/search"><input type="search" name="q"></form>'

    def answer(asked):
        if asked.method == "POST" and asked.port in used:
            raise ConnectionResetError
        used.add(asked.port)
        return shop(asked)

    assert by_isbn(look_up(wrapsmith, serve(answer), "-s", "RETRY_TIMES=0").items) == FEW


def test_a_form_that_leads_nowhere_is_told_from_no_form(wrapsmith, serve):
    shop = Shop()
    site = serve(lambda asked: shop(asked) if asked.path == "/" else None)
    assert 'every search with "not found"' in look_up(wrapsmith, site, status=1).stderr


def test_a_form_that_finds_nothing_gives_way_to_one_further_in(wrapsmith, serve):
    shop = Shop()
    help_form = '<form action="/help" role="search"><input type="search" name="q"></form>'
    pages = {
        "/": f'<title>Home</title>{help_form}<a href="/about">About</a><a href="/c">Catalogue</a>',
        "/help": "<h1>Search results</h1><p>No results found.</p>",
        "/c": '<title>Catalogue</title><a href="/c/find">Advanced search</a>',
        "/c/find": shop.framed("Find a book", ""),
    }
    site = serve(lambda asked: pages.get(asked.path) or shop(asked))
    assert by_isbn(look_up(wrapsmith, site).items) == FEW


def test_an_opensearch_description_stands_in_for_a_form(wrapsmith, serve):
    shop = Shop()
    shop.form = lambda: ""

    def answer(asked):
        if asked.path == "/":
            return '<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">'
        if asked.path == "/os.xml":
            return Reply(
                '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/"><Url '
                f'type="text/html" template="{site.url}/search?q={{searchTerms}}"/>'
                "</OpenSearchDescription>",
                headers={"Content-Type": "application/opensearchdescription+xml"},
            )
        return shop(asked)

    site = serve(answer)
    assert by_isbn(look_up(wrapsmith, site).items) == FEW


def scripted_results(shop):
    def answer(asked):
        if asked.path == "/api":
            return shop.links(shop.matching(asked.fields()["q"])) or "<li>No results.</li>"
        if asked.path == "/search":
            script = "fetch('/api' + location.search).then(r => r.text())"
            script += ".then(text => results.innerHTML = text)"
            return shop.framed("Search", f'<ol id="results">Loading…</ol><script>{script}</script>')
        return shop(asked)

    return answer


def formless_box(shop):
    go = "if (event.key == 'Enter') location = '/search?q=' + this.value"
    shop.form = lambda: f'<input type="search" placeholder="Search" onkeydown="{go}">'
    return shop


@pytest.mark.parametrize("scripted", [scripted_results, formless_box])
def test_only_the_site_that_needs_a_browser_gets_one(wrapsmith, serve, scripted):
    require_program("chromium", "chromium")
    site, plain = serve(scripted(Shop())), serve(Shop())
    confined = (
        "-s",
        'CHROMIUM_ARGUMENTS="--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"',
    )
    result = wrapsmith.crawl(
        "bookstore", *confined, isbns=isbns(range(3)), site=f"{site.url},{plain.url}"
    )
    assert len(result.items) == 6
    assert f"{site.name} needs a browser" in result.stderr
    assert f"{plain.name} needs" not in result.stderr
    site.asked.clear()
    again = look_up(wrapsmith, site, *confined, numbers=[20])
    assert by_isbn(again.items) == [book(20)]
    assert site.paths.count("/search") == 2  # with the control


def test_results_drawn_by_script_are_not_taken_for_none(wrapsmith, serve):
    result = look_up(wrapsmith, serve(scripted_results(Shop())), render="never", status=1)
    assert "drawn by script" in result.stderr
