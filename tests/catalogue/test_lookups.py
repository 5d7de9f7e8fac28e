from dataclasses import dataclass
from itertools import dropwhile

from tests.catalogue.shops import (
    ListShop,
    ScriptedShop,
    ShopifyShop,
    SitemapShop,
    as_json,
    gtin,
    offers,
    product,
    sitemap,
    truth,
)
from tests.conftest import require_program
from tests.serving import Reply
from tests.shops import Shop, book, by_isbn, isbn, isbns, outcomes, write_samples

ABSENT = gtin(900_000)


def look_up(wrapsmith, site, codes, *flags, **arguments):
    return wrapsmith.crawl("products", *flags, site=site.url, codes=",".join(codes), **arguments)


def opened(site):
    """The products' pages that were asked for, after those that the search form was sought on."""
    paths = dropwhile(lambda path: not path.endswith((".xml", ".json")), site.paths)
    return [path for path in paths if "-no-" in path or path.startswith("/book/")]


def details(wrapsmith):
    return {row["query"]: row["detail"] for row in wrapsmith.rows("export", "outcomes")}


@dataclass
class MappedBookshop(Shop):
    rules: str = "Disallow: /search"

    def __call__(self, asked):
        origin = f"http://{asked.headers['Host']}"
        if asked.path == "/robots.txt":
            text = f"User-agent: *\n{self.rules}\nSitemap: {origin}/map.xml"
            return Reply(text, headers={"Content-Type": "text/plain"})
        if asked.path == "/map.xml":
            return sitemap(origin + self.path_of(one) for one in self.books)
        return super().__call__(asked)


def test_a_forbidden_search_is_never_asked_and_addresses_with_the_key_come_first(wrapsmith, serve):
    site = serve(MappedBookshop(size=200, isbn_in_url=True))
    result = wrapsmith.crawl("bookstore", site=site.url, isbns=isbns([50, 90, 130]))
    assert by_isbn(result.items) == [book(50), book(90), book(130)]
    assert (
        "robots.txt forbids its search, so the items were looked up in its sitemap" in result.stderr
    )
    assert "/search" not in site.paths
    assert len(opened(site)) <= 4


def test_the_index_of_one_run_finds_keys_for_the_next_but_proves_no_miss(wrapsmith, serve):
    site = serve(SitemapShop(size=24))
    result = look_up(wrapsmith, site, [gtin(5), product(20)["sku"], ABSENT])
    assert offers(result.items) == truth([5, 20])
    assert outcomes(wrapsmith)[ABSENT] == "not_found"
    assert len(opened(site)) == 24
    site.asked.clear()
    assert offers(look_up(wrapsmith, site, map(gtin, [5, 7, 11])).items) == truth([5, 7, 11])
    assert len(site.asked) == 1 + 3
    site.asked.clear()
    look_up(wrapsmith, site, [ABSENT])
    assert outcomes(wrapsmith) == {ABSENT: "not_found"}
    assert len(opened(site)) == len(set(opened(site))) == 24


def test_a_catalogue_crawl_fills_the_index(wrapsmith, serve):
    site = serve(ListShop(size=6))
    wrapsmith.crawl("catalogue", site=site.url)
    site.asked.clear()
    assert offers(look_up(wrapsmith, site, [gtin(2), gtin(4)]).items) == truth([2, 4])
    assert len(site.asked) == 1 + 2


def test_shopify_s_json_finds_a_variant_and_proves_a_miss(wrapsmith, serve):
    site = serve(ShopifyShop(size=600))
    result = look_up(wrapsmith, site, ["HW-1420-L", "HW-1555", "HW-9999"])
    assert {one["sku"]: one["price"] for one in result.items} == {
        "HW-1420-L": (product(420)["cents"] + 300) / 100,
        "HW-1555": product(555)["cents"] / 100,
    }
    assert outcomes(wrapsmith)["HW-9999"] == "not_found"
    assert "/search" not in site.paths
    assert len(opened(site)) <= 6 + 2


def test_a_barcode_that_the_json_lacks_is_sought_on_the_pages_within_a_budget(wrapsmith, serve):
    site = serve(ShopifyShop(size=40))
    flags = ("-s", "CATALOGUE_LOOKUP_PAGES=30")
    result = look_up(wrapsmith, site, [gtin(8), ABSENT], *flags, status=1)
    assert offers(result.items) == truth([8])
    assert outcomes(wrapsmith)[ABSENT] == "failed"
    assert "raise CATALOGUE_LOOKUP_PAGES" in details(wrapsmith)[ABSENT]
    # The pages that the first run has not read come first.
    result = look_up(wrapsmith, site, [gtin(38), ABSENT], *flags, status=1)
    assert offers(result.items) == truth([38])
    assert outcomes(wrapsmith)[ABSENT] == "failed"
    look_up(wrapsmith, site, [gtin(8), ABSENT])
    assert outcomes(wrapsmith)[ABSENT] == "not_found"


def test_a_key_is_not_called_absent_while_a_page_could_not_be_read(wrapsmith, serve):
    shop = ListShop(size=9)  # Its search form leads nowhere.
    shop.pages[shop.path_of(product(7))] = "<title>Error</title><h1>Database error</h1>"
    result = look_up(wrapsmith, serve(shop), [gtin(2), gtin(7)], status=1)
    assert offers(result.items) == truth([2])
    assert outcomes(wrapsmith)[gtin(7)] == "failed"
    assert "Database error" in details(wrapsmith)[gtin(7)]


def test_titles_are_found_and_a_search_that_becomes_forbidden_is_replaced(wrapsmith, serve):
    site = serve(shop := MappedBookshop(size=12, rules=""))
    wrapsmith.crawl("bookstore", site=site.url, isbns=isbns(range(3)))
    shop.rules, searches = "Disallow: /search", site.paths.count("/search")
    rows = [{"isbn": isbn(5), "title": "", "author": ""}]
    rows += [{"isbn": "", "title": book(n)["title"], "author": book(7)["author"]} for n in (7, 8)]
    result = wrapsmith.crawl(
        "bookstore", site=site.url, isbns=write_samples(wrapsmith.folder, rows)
    )
    assert by_isbn(result.items) == [book(5), book(7)]
    assert sorted(outcomes(wrapsmith).values()) == ["found", "found", "mismatch"]
    assert site.paths.count("/search") == searches


def test_a_shop_that_is_small_beside_the_list_is_not_searched(wrapsmith, serve):
    site = serve(MappedBookshop(size=10, rules=""))
    result = wrapsmith.crawl("bookstore", site=site.url, isbns=isbns(range(5, 125)))
    assert by_isbn(result.items) == list(map(book, range(5, 10)))
    assert "5 found, 115 not found" in result.stderr
    assert len(site.asked) <= 20


@dataclass
class SearchableScriptedShop(ScriptedShop):
    def answer(self, path, fields):
        if path == "/api/v2/items" and fields.get("q"):
            found = (self.product(n) for n in range(self.size) if fields["q"] == f"hw{1000 + n}")
            return as_json({"data": list(map(self.row, found))})
        answer = super().answer(path, fields)
        if isinstance(answer, str):
            query = '(new URLSearchParams(location.search).get("q") || "").toLowerCase()'
            typed = f'offset=0&q=" + {query}.replace("-", ""))'
            form = '<form action="/"><input type="search" name="q"></form><div id="app">'
            return answer.replace('offset=0")', typed).replace('<div id="app">', form)
        return answer


def test_a_drawn_shop_s_keys_are_read_from_its_json(wrapsmith, serve):
    require_program("chromium", "chromium")
    site = serve(SearchableScriptedShop(size=500))
    numbers = range(100, 400, 15)
    codes = [product(number)["sku"] for number in numbers]
    assert offers(look_up(wrapsmith, site, codes).items) == truth(numbers)
    assert site.paths.count("/api/v2/settings") <= 12
    site.asked.clear()
    assert offers(look_up(wrapsmith, site, codes).items) == truth(numbers)
    assert len(site.asked) == 1 + len(codes)
