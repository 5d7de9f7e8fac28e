"""What pipelines see of a look-up, and what they may do to it."""

import copy
import json
from datetime import date
from decimal import Decimal

import pytest
from scrapy.exceptions import DropItem

from tests.inputs.readers import read_book_samples
from tests.lookup.offline import HOME, look_up
from tests.shops import Shop, book, by_isbn, card_design, isbn, isbns, write_samples


def test_items_are_plain_data_and_a_clean_run_drops_none(tmp_path):
    samples = read_book_samples(tmp_path / write_samples(tmp_path, [book(n) for n in (50, 51, 1)]))
    seen = []

    def through_json(item):
        seen.append(item)
        return json.loads(json.dumps(item))

    shop = Shop(size=60)
    result = look_up(tmp_path, shop, isbns(range(40)), samples=samples, first_pipeline=through_json)
    assert (by_isbn(result.items), result.dropped) == (shop.books[:40], [])
    assert len(seen) == 40


def drop(item):
    raise DropItem("not wanted")


@pytest.mark.parametrize(
    ("treatment", "outcome"),
    [(drop, "found"), (lambda item: None, "found"), (lambda item: 1 / 0, "failed")],
)
@pytest.mark.parametrize("number", [0, 35])  # The first has the wrapper learned.
def test_an_early_pipeline_may_swallow_an_item(tmp_path, treatment, outcome, number):
    def pipeline(item):
        return treatment(item) if item["query"] == isbn(number) else item

    result = look_up(tmp_path, Shop(), isbns(range(40)), first_pipeline=pipeline)
    assert result.outcomes == [outcome if n == number else "found" for n in range(40)]
    assert by_isbn(filter(None, result.items)) == [book(n) for n in range(40) if n != number]


def test_an_early_pipeline_may_change_the_page_and_add_fields(tmp_path):
    def pipeline(item):
        item = copy.deepcopy(item) | {"checked": date(2020, 1, 2)}
        item["_crawl"]["html"] = item["_crawl"]["html"].replace("Quiet", "Loud")
        return item

    result = look_up(tmp_path, Shop(), isbns(range(6)), first_pipeline=pipeline)
    first = min(result.items, key=lambda item: item["isbn13"])
    assert (first["title"], first["checked"]) == ("The Loud Harbour", date(2020, 1, 2))


def test_lines_with_one_key_keep_their_own_columns_and_the_shop_is_asked_once(tmp_path):
    rows = [(1, "top"), (2, "top"), (1, "window"), (1, "top")]
    path = tmp_path / write_samples(tmp_path, [{"isbn": isbn(n), "shelf": s} for n, s in rows])
    result = look_up(tmp_path, Shop(), path)
    shelves = sorted((item["isbn13"], item["input_shelf"]) for item in result.items)
    assert shelves == [(isbn(1), "top"), (isbn(1), "window"), (isbn(2), "top")]
    assert result.outcomes == ["found"] * 4
    assert sum(isbn(1) in asked.target for asked in result.asked) == 1


def test_a_sample_that_names_a_shop_teaches_that_shop_alone(tmp_path):
    def priced_twice(design):
        return lambda one: f"{design(one)}<p id=club>Club: £{one['price'] / 2:.2f}</p>"

    shop = Shop(design=priced_twice(card_design))
    rows = [
        {"site": site, "isbn": isbn(n), "price": f"{book(n)['price'] * share:.2f}"}
        for site, share in (("shop.test", 1), ("http://other.test/", 0.5))
        for n in range(5)
    ]
    samples = read_book_samples(tmp_path / write_samples(tmp_path, rows))
    sites = f"{HOME},http://other.test"
    result = look_up(tmp_path, shop, isbn(20), samples=samples, site=sites)
    prices = {item["site"]: item["price"] for item in result.items}
    assert prices == {
        "shop.test": Decimal(str(book(20)["price"])),
        "other.test": Decimal(f"{book(20)['price'] / 2:.2f}"),
    }
