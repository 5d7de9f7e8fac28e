"""A change lies between two readings of the same thing, whatever else about it has changed."""

from dataclasses import dataclass, field

import pytest

from tests.catalogue.shops import ShopifyShop, offers
from tests.one_path.shop import SwitchShop, make_product
from tests.shops import book, isbn, isbns
from tests.watches.market import stocked_shop

GONE = "no longer listed"


def watch_by(user, kind, shop, site):
    lines = {
        "address": [site.url + one.path for one in shop.products],
        "gtin": [variant.gtin for _, variant in shop.offers()],
        "sku": [variant.sku for _, variant in shop.offers()],
    }
    user.watch(lines[kind], *(() if kind == "address" else ("--site", site.url)))
    assert user.check() == []


def without_codes(shop):
    for one in shop.products:
        one.shows_codes = False
    return shop


@pytest.mark.parametrize("title", ["Stand 3", "Walnut Coat Hook"])
def test_a_redirect_to_another_product_is_no_restock(user, serve, title):
    site = serve(shop := without_codes(SwitchShop(size=5)))
    old = shop.products[2]
    old.title, old.path, shop[2].in_stock = "Stand 2", "/item/stand-2", False
    watch_by(user, "address", shop, site)

    shop.products[2] = shop.redirects[old.path] = new = make_product(9)
    new.title, new.shows_codes = title, False
    new.path = "/item/" + title.lower().replace(" ", "-")
    assert user.check(status=None) + user.check(status=None) in ([], ["delisted"])
    assert user.rows("compare", "rivals")[2]["cheapest_price"] is None


def sized_shop():
    shop = SwitchShop(size=5)
    shop.products[2] = make_product(2, sizes=3)
    return shop, shop.products[2]


def test_the_size_that_an_address_showed_sells_out(user, serve):
    shop, sized = sized_shop()
    watch_by(user, "address", shop, site := serve(shop))
    sized.variants[0].in_stock = False
    assert user.check() == ["sold-out"]
    assert user.alerts[0]["variant"] == "Small"
    assert user.cells(site.name)[2] == "sold out"
    assert "Small" in user.receiver.messages[-1]["message"]

    sized.variants[0].in_stock = True
    sized.variants.reverse()
    assert user.check() == ["restock"]


def test_the_size_that_an_address_names_is_withdrawn(user, serve):
    shop, sized = sized_shop()
    site, large = serve(shop), sized.variants[2]
    user.watch([site.url + sized.address(large), site.url + shop.products[0].path])
    assert user.check() == []
    assert user.cells(site.name)[0] == shop.price(large)
    large.listed = False
    assert user.check() == ["delisted"]
    assert user.alerts[0]["variant"] == "Large"
    assert user.cells(site.name)[0] == GONE


@pytest.mark.parametrize("kind", ["address", "gtin", "sku"])
def test_renumbered_skus_are_the_same_listings(user, serve, kind):
    watch_by(user, kind, shop := SwitchShop(), site := serve(shop))
    for number in range(shop.size):
        shop[number].sku = f"N{7000 + number}"
    shop[3].cents = 900
    assert user.check() == ["drop"]
    assert user.moves() == [("drop", 9.92, 9.0)]
    assert offers(user.rows("export", "records")) == shop.truth()
    assert user.check() == []
    assert user.cells(site.name) == [shop.price(variant) for _, variant in shop.offers()]


@pytest.mark.parametrize(
    ("kind", "redirects"), [("gtin", False), ("gtin", True), ("address", True)]
)
def test_moved_pages_have_one_history(user, serve, kind, redirects):
    shop = SwitchShop(size=5) if kind == "gtin" else without_codes(SwitchShop(size=5))
    watch_by(user, kind, shop, site := serve(shop))
    shop[0].cents = 550
    assert user.check() == ["drop"]
    for one in shop.products:
        shop.move(one, one.path.replace("/item/", "/goods/"), redirects=redirects)
    shop[0].cents = 500
    assert user.check() == ["drop"]
    assert user.moves() == [("drop", 5.5, 5.0)]
    assert user.history() == [[5.99, 5.5, 5.0], [7.3], [8.61], [9.92], [11.23]]
    records = user.rows("export", "records")
    assert sorted(one["url"] for one in records) == sorted(
        site.url + one.path for one in shop.products
    )
    with user.browsing() as open_page:
        link = open_page("/records").xpath("//a[contains(., $title)]/@href", title="Kettle No. 1")
        assert "5.99" in " ".join(open_page(link.get()).xpath("//table//text()").getall())


@pytest.mark.parametrize("is_watched", [True, False], ids=["watch", "look-up"])
def test_a_dropped_book_that_was_listed_by_title_is_not_the_cheapest(user, serve, is_watched):
    cheap, dear = stocked_shop(6), stocked_shop(6)
    cheap.books[4]["price"] = 15.0
    sites = [serve(cheap), serve(dear)]
    urls = ",".join(site.url for site in sites)
    lines = ["{title},{author}".format(**book(number)) for number in (4, 3, 5)]
    listed = user.write_list(lines, "title,author")
    if is_watched:
        user.watch(lines, "--site", urls, header="title,author")

    def first_row():
        user.check() if is_watched else user.crawl("bookstore", isbns=listed, site=urls)
        row = user.rows("compare", "rivals" if is_watched else listed)[0]
        return row[sites[0].name], row["cheapest_site"]

    assert first_row() == (15, sites[0].name)
    del cheap.books[4]
    assert first_row() == (GONE, sites[1].name)


@dataclass
class ShrinkingShopify(ShopifyShop):
    deleted: set = field(default_factory=set)

    def variants(self, one):
        return [variant for variant in super().variants(one) if variant["sku"] not in self.deleted]


def test_a_variant_that_leaves_the_json_is_delisted(user, serve):
    site = serve(shop := ShrinkingShopify(size=12))
    user.crawl("catalogue", site=site.url)
    user.watch(["HW-1010-L", "HW-1010", "HW-1004"], "--site", site.url)
    assert user.check() == []
    shop.deleted = {"HW-1010-L", "HW-1000-L"}
    assert user.check() == ["delisted"]
    assert user.cells(site.name) == [GONE, "sold out", 11.23]
    assert user.check() == []
    assert sorted(one["sku"] for one in user.rows("export", "records")) == [
        f"HW-{1000 + number}" for number in range(12)
    ]


def test_a_second_catalogue_crawl_tells_what_is_gone_and_new(user, serve):
    site = serve(shop := SwitchShop(size=30))
    user.crawl("catalogue", site=site.url)
    shop.products[5:15] = map(make_product, range(30, 36))
    result = user.crawl("catalogue", site=site.url)
    assert offers(result.items) == offers(user.rows("export", "records")) == shop.truth()
    assert "6 new" in result.stderr
    assert "10 gone" in result.stderr
    history = user.rows("export", "history")
    assert sum(row["availability"] == "Gone" for row in history) == 10


@pytest.mark.parametrize("kind", ["address", "gtin"])
def test_not_found_in_an_alert_box_is_gone(user, serve, kind):
    shop = SwitchShop(size=5)
    links = "".join(f'<li><a href="/info/{number}">Help {number}</a></li>' for number in range(9))
    about = "Our workshop by the river is open on weekdays, and we post every order in a day. " * 3
    shop.missing = (
        '<!doctype html><html lang="en"><title>Hearth Wares</title><nav><a href="/">Home</a></nav>'
        '<div class="alert alert-danger" role="alert">Product not found!</div>'
        f"<footer><ul>{links}</ul><p>{about}</p></footer>"
    )
    watch_by(user, kind, shop, site := serve(shop))
    shop[2].listed = False
    assert user.check() == ["delisted"]
    assert user.cells(site.name)[2] == GONE


def test_a_mark_outlasts_the_shop_where_it_was_made(user, serve):
    shops = [stocked_shop(7) for _ in range(3)]
    sites = [serve(shop) for shop in shops]
    user.crawl("bookstore", isbns=isbns(range(7)), site=",".join(site.url for site in sites))
    hidden, liked, marked = (sites[0].url + shops[0].path_of(book(n)) for n in (4, 5, 6))
    user.run("profile", "vera", "--dislike", hidden, "--like", liked)
    user.run("bookmark", marked)

    def marks():
        """Whether the first book is hidden, the second liked, and the third bookmarked."""
        profile = {row["kind"]: row["leads_to"] for row in user.rows("profile", "vera")}
        return (
            user.rows("search", isbn(4), "--as", "vera") == [],
            "meridian" in profile["like"],
            bool(open_page(f"/?q={isbn(6)}").xpath("//button[normalize-space()='Bookmarked']")),
        )

    with user.browsing() as open_page:
        assert marks() == (True, True, True)
        del shops[0].books[4:]
        user.check()
        assert len(user.rows("search", isbn(4))) == 1
        assert marks() == (True, True, True)
