"""A shop with new books, single used copies and tables of copies, through each kind of crawl."""

import pytest

from tests.products.dealers import table
from tests.products.pages import BUY
from tests.shops import Shop, book, isbn, isbns, table_design

SIZE = 8


def design(one):
    price = f'<p class="price">£{one["price"]:.2f}</p>'
    copies = table(
        "Condition,Price,Postage,", ("Good", "£3.00", "£2.50", BUY), ("Fair", "£2.00", "", "Sold")
    )
    offers = {
        isbn(5): f"{price}<p>+ £2.50 delivery</p>{BUY}<p>Condition: Very Good</p>",
        isbn(6): copies,
        isbn(7): f"{price}{BUY}<p>Used from £3.25</p>",
    }
    return table_design(one).replace(price, offers.get(one["isbn13"], price + BUY))


class Dealer(Shop):
    def __call__(self, asked):
        if asked.path == "/":
            return self.framed("Welcome", f"<h1>Our books</h1><ul>{self.links(self.books)}</ul>")
        return super().__call__(asked)


@pytest.mark.parametrize(
    ("spider", "argument"), [("bookstore", "isbns"), ("products", "codes"), ("catalogue", None)]
)
def test_every_copy_is_stored_with_no_setting(wrapsmith, serve, spider, argument):
    site = serve(Dealer(size=SIZE, design=design))
    keys = {argument: isbns(range(SIZE))} if argument else {}
    items = wrapsmith.crawl(spider, site=site.url, **keys).items
    prices = {one["isbn13"]: one["price"] for one in items}
    assert prices == {isbn(n): None if n in (5, 6) else book(n)["price"] for n in range(SIZE)}
    if spider != "bookstore":
        assert {one["isbn13"] for one in items if one["condition"] == "used"} == {isbn(5), isbn(6)}
    offers = wrapsmith.rows("export", "offers")
    assert sorted(
        (one["key"], one["price"], one["shipping"], one["availability"])
        for one in offers
        if one["condition"] == "used"
    ) == [
        (isbn(5), book(5)["price"], 2.5, "InStock"),
        (isbn(6), 2, None, "OutOfStock"),
        (isbn(6), 3, 2.5, "InStock"),
        (isbn(7), 3.25, None, None),
    ]
    assert len(offers) == SIZE + 2
