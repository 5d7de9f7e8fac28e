"""A catalogue is complete only if nothing that the crawl has seen speaks against it."""

import random
import re
from dataclasses import dataclass

import pytest

from crawler.catalogue.addresses import Extent, markets_of
from crawler.catalogue.lists import read_list_page
from crawler.catalogue.state import CatalogueState
from crawler.documents.page import Page
from tests.catalogue.shops import (
    ListShop,
    SitemapShop,
    WooShop,
    as_json,
    offers,
    product,
    sitemap,
    truth,
)
from tests.catalogue.test_crawl import crawl

GARDEN = "https://shop.example/category/garden"
PAGER = '<nav aria-label="pagination"><a href="#">1</a><a href="#">2</a><a href="#">Next</a></nav>'


@pytest.mark.parametrize(
    ("more", "total", "goes_on"),
    [
        ("<p>34 products</p>", 34, True),
        ("<p><b>1,034</b> Item(s)</p>", 1034, True),
        ("<p>There are 34 products.</p>", 34, True),
        ("<p>6 products</p>", 6, False),
        (PAGER, None, True),
        ('<div class="pager"><button>1</button><button>2</button></div>', None, True),
        (PAGER.replace("pagination", "swiper-pagination"), None, False),
        ('<div class="mini-cart"><span>12 items</span></div>', None, False),
        ('<a href="/category/study">Study <span>12 products</span></a>', None, False),
        ("<p>We add 12 products a week.</p>", None, False),
    ],
)
def test_a_count_or_a_pager_without_addresses_shows_that_a_list_goes_on(more, total, goes_on):
    shop = ListShop()
    page = Page(GARDEN, shop.framed("Garden", f"<h1>Garden</h1>{shop.cards(range(6))}{more}"))
    found = read_list_page(page, Extent(GARDEN, is_whole_shop=False), is_start=True)
    assert (found.total, found.next_url) == (total, f"{GARDEN}?page=2" if goes_on else None)


@dataclass
class ScriptedPagerShop(ListShop):
    turns_pages: bool = True

    def category(self, room, page):
        html = super().category(room, page if self.turns_pages else 1)
        count = f"<p>{len(self.numbers_in(room))} products</p>"
        return re.sub('<nav class="pagination">.*?</nav>', "", html).replace(
            "</main>", f"{count}{PAGER}</main>"
        )


@pytest.mark.parametrize(
    ("turns_pages", "records", "verdict"),
    [(True, 10, "The category is complete."), (False, 4, "gave 4 of its 10 products.")],
)
def test_a_list_gives_what_it_states_or_is_not_complete(
    wrapsmith, serve, turns_pages, records, verdict
):
    site = serve(ScriptedPagerShop(turns_pages=turns_pages))
    result = crawl(wrapsmith, f"{site.url}/category/garden", details="no")
    assert (len(result.items), verdict in result.stderr) == (records, True)


@dataclass
class ShufflingShop(WooShop):
    """Orders its products anew for each request, and gives 40 at a time."""

    ignores_page: bool = False

    def __post_init__(self):
        self.chance = random.Random(1)

    def store_api(self, fields, asks_for_sold_out):
        start = 0 if self.ignores_page else (int(fields.get("page", 1)) - 1) * 40
        numbers = self.chance.sample(range(self.size), self.size)[start : start + 40]
        total = {} if self.ignores_page else {"X-WP-Total": self.size}
        return as_json([self.row(self.product(number)) for number in numbers], **total)


def test_an_api_that_changes_its_order_is_read_until_it_has_given_its_total(wrapsmith, serve):
    result = crawl(wrapsmith, serve(ShufflingShop(size=90)).url)
    assert offers(result.items) == truth(range(90))
    assert "from WooCommerce's Store API. The catalogue is complete." in result.stderr


def test_an_api_that_ignores_the_page_is_left_for_the_sitemap(wrapsmith, serve):
    site = serve(shop := ShufflingShop(size=45, ignores_page=True))
    shop.pages["/sitemap.xml"] = sitemap(shop.path_of(product(number)) for number in range(45))
    result = crawl(wrapsmith, site.url)
    assert offers(result.items) == truth(range(45))
    assert site.paths.count("/index.php") <= 8


def test_a_sitemap_that_lacks_what_the_api_has_counted_is_not_complete(wrapsmith, serve):
    class Stuck(WooShop):
        def store_api(self, fields, asks_for_sold_out):
            return as_json([self.row(product(n)) for n in range(5)], **{"X-WP-Total": self.size})

    site = serve(shop := Stuck(size=9))
    shop.pages["/sitemap.xml"] = sitemap(shop.path_of(product(number)) for number in range(7))
    result = crawl(wrapsmith, site.url, "-s", "CATALOGUE_SOURCES=json,sitemap")
    assert offers(result.items) == truth(range(7))
    assert "only 7 of the 9 products that the shop states were listed" in result.stderr


def test_goods_named_like_a_basket_are_read_and_a_search_form_is_passed_over(wrapsmith, serve):
    names = {7: "trolley", 8: "shopping-bag"}
    shop = SitemapShop(size=9, changes={number: {"slug": name} for number, name in names.items()})
    shop.pages = {f"/{name}.html": shop.detail(shop.product(n)) for n, name in names.items()}
    rows = "".join(
        f'<li><label for="{name}">{name}</label><div><input name="{name}" id="{name}"></div></li>'
        for name in ("Name", "SKU", "Price")
    )
    form = f'<h1>Advanced Search</h1><form action="/result"><ul>{rows}</ul><button>Search</button>'
    shop.pages["/advanced.html"] = shop.framed("Advanced Search", form)
    paths = [shop.path_of(shop.product(number)) for number in range(9)]
    shop.pages["/sitemap.xml"] = sitemap([*paths[:8], "/advanced.html", paths[8]])
    result = crawl(wrapsmith, serve(shop).url)
    assert offers(result.items) == truth(range(9))
    assert "from its sitemap. The catalogue is complete." in result.stderr


@dataclass
class NoQueriesShop(SitemapShop):
    """Forbids its lists' second pages, as Shopware does."""

    robots: str = "User-agent: *\nDisallow: /*?\nSitemap: {origin}/sitemap.xml\n"
    count: str = ""

    def category(self, room, page):
        return super().category(room, page).replace("</h1>", f"</h1>{self.count}")

    def detail(self, one):
        room = f'<a href="{self.list_path(one["room"])}">{one["room"]}</a>'
        trail = f'<nav aria-label="breadcrumb"><a href="/">Home</a> {room}</nav>'
        return super().detail(one).replace("<main>", f"<main>{trail}")


@pytest.mark.parametrize(
    ("count", "verdict"), [("<p>6 products</p>", "is complete."), ("", "is not known to be")]
)
def test_the_sitemap_gives_the_rest_of_a_forbidden_list(wrapsmith, serve, count, verdict):
    site = serve(NoQueriesShop(size=18, count=count))
    result = crawl(wrapsmith, f"{site.url}/garden.html")
    assert offers(result.items) == truth(range(1, 18, 3))
    assert f"its list pages and its sitemap. The category {verdict}" in result.stderr
    assert not [one for one in site.asked if "?" in one.target]


@pytest.mark.parametrize(
    ("given", "reached", "linked", "held"),
    [
        ("/", "/", "", [""]),
        ("/en-ca", "/en-ca", "/en-ca", ["/en-ca"]),
        ("/", "/de/", "/de", ["", "/de"]),
        ("/", "/", "/de", ["", "/de"]),
    ],
)
def test_a_crawl_stays_in_its_market(given, reached, linked, held):
    shop = "https://shop.example"
    links = "".join(f'<a href="{path}">On</a>' for path in ("/fr/", f"{linked}/a", f"{linked}/b"))
    start = Page(shop + reached, links)
    extent = Extent(start.url, True, markets_of(shop + given, start))
    markets = ("", "/en-ca", "/de", "/fr")
    assert [one for one in markets if extent.holds(f"{shop}{one}/products/lamp")] == held


def test_a_source_s_state_is_read_back_from_its_stored_notes():
    notes = {"barren": 3, "all": 40, "patterns": ["category/*"], "has_ended": True}
    state = CatalogueState.from_json({"sources": ["lists"], "has_begun": True, "notes": notes})
    assert (state.lists.barren, state.lists.all, state.sitemap.patterns) == (3, 40, {})
    assert CatalogueState.from_json(state.to_json()) == state
