"""A shop has one wrapper, so a correction holds for every crawl of it."""

import pytest

from tests.correction.trade_shop import trade_design, trade_price
from tests.shops import Shop, book, isbn, isbns

BOOKS = 6


class ListingShop(Shop):
    """A bookshop whose home page leads to a list of all its books."""

    def __call__(self, asked):
        if asked.path == "/":
            return self.framed("Welcome", '<h1>Welcome</h1><a href="/all">All books</a>')
        if asked.path == "/all":
            return self.framed("All books", f"<h1>All books</h1><ul>{self.links(self.books)}</ul>")
        return super().__call__(asked)


@pytest.mark.parametrize("first", ["watch", "crawl"])
@pytest.mark.parametrize("spider", ["products", "catalogue"])
def test_a_correction_holds_for_books_and_products_alike(user, serve, spider, first):
    site = serve(shop := ListingShop(size=BOOKS, design=trade_design))
    codes = {"codes": isbns(range(BOOKS))} if spider == "products" else {}
    right = sorted(map(trade_price, shop.books))

    def watch():
        user.watch(map(isbn, range(BOOKS)), "--site", f"Tern={site.url}", header="isbn")
        assert user.check() == []

    def crawl():
        return sorted(one["price"] for one in user.crawl(spider, site=site.url, **codes).items)

    (watch if first == "watch" else crawl)()
    user.run("correct", site.url, "price", "--on", isbn(1), "--to", trade_price(book(1)))
    if first == "crawl":
        books = user.crawl("bookstore", isbns=isbns(range(BOOKS)), site=site.url).items
        assert sorted(one["price"] for one in books) == right
        watch()
    assert crawl() == right
    assert user.check() == []
    assert sorted(user.cells("Tern")) == right
    assert user.history() == [[price] for price in right]
    records = user.rows("export", "records")
    assert sorted((one["isbn13"], one["gtin"], one["author"]) for one in records) == [
        (one["isbn13"], one["isbn13"], one["author"]) for one in shop.books
    ]
