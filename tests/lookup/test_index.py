"""The catalogue fills the index that a look-up reads, and its claims yield to other evidence."""

from collections import Counter
from dataclasses import dataclass

import pytest

from crawler.extraction.subject import Seed
from crawler.products.subject import Products
from crawler.text.codes import code_key
from tests.catalogue.shops import ListShop, gtin, product
from tests.lookup.offline import HOME, look_up
from tests.serving import redirect

ABSENT = 900_000


@dataclass
class SearchableShop(ListShop):
    """Its categories show only the first `listed` products. Its search finds them all."""

    listed: int = 1000
    has_search: bool = True
    page_size: int = 30

    def numbers_in(self, room):
        return [number for number in super().numbers_in(room) if number < self.listed]

    def answer(self, path, fields):
        if path != "/search" or not self.has_search:
            return super().answer(path, fields)
        found = [n for n in range(self.size) if self.product(n)["gtin"] == fields.get("q")]
        results = self.cards(found) if found else "<p>No results found.</p>"
        return self.framed("Search results", f"<h1>Search results</h1>{results}")


def find(folder, shop, numbers, **options):
    codes = map(gtin, numbers)
    seeds = [Seed(line, code, code_key(code)) for line, code in enumerate(codes, start=1)]
    return look_up(folder, shop, seeds, subject=Products(), **options)


def product_pages(result):
    return Counter(asked.path for asked in result.asked if "-no-" in asked.path)


def searches(result):
    return sum(asked.path == "/search" for asked in result.asked)


@pytest.mark.parametrize("numbers", [range(179, 59, -1), range(120), [0, *range(181, 300)]])
def test_what_only_the_search_finds_is_found(tmp_path, numbers):
    result = find(tmp_path, SearchableShop(size=300, listed=60), numbers)
    assert result.outcomes == ["found"] * 120
    assert max(product_pages(result).values()) == 1


def test_the_catalogue_stands_in_for_a_search_that_finds_nothing(tmp_path):
    class ShopWithPoorSearch(SearchableShop):
        def answer(self, path, fields):
            return super().answer(path, {"q": ""} if path == "/search" else fields)

    result = find(tmp_path, ShopWithPoorSearch(size=12), [2, 7, 11, ABSENT])
    assert result.outcomes == ["found"] * 3 + ["not_found"]


def test_a_catalogue_that_the_search_agrees_with_spares_most_searches(tmp_path):
    result = find(tmp_path, SearchableShop(size=12), range(6, 126))
    assert result.outcomes == ["found"] * 6 + ["not_found"] * 114
    assert searches(result) <= 2 + 114 // 4
    assert max(product_pages(result).values()) == 1


def test_a_stored_product_that_the_catalogue_lacks_counts_only_while_it_is_sold(tmp_path):
    shop = SearchableShop(size=12, listed=9)
    assert find(tmp_path, shop, [10]).outcomes == ["found"]
    shop.has_search, anew = False, {"relearn": "yes"}
    result = find(tmp_path, shop, [2, 11], arguments=anew)
    assert result.outcomes == ["found", "failed"]
    assert shop.path_of(product(10)) in result.details[gtin(11)]
    shop.size = 9
    assert find(tmp_path, shop, [11], arguments=anew).outcomes == ["not_found"]


def test_a_page_that_had_other_codes_is_opened_again_before_a_miss_is_claimed(tmp_path):
    shop = SearchableShop(size=9, has_search=False)
    assert find(tmp_path, shop, [1, ABSENT]).outcomes == ["found", "not_found"]
    shop.changes = {4: {"gtin": gtin(ABSENT)}}
    result = find(tmp_path, shop, [ABSENT, 4])
    assert result.outcomes == ["found", "not_found"]
    assert len(product_pages(result)) == 9


def test_the_index_spares_the_search_and_is_dropped_where_it_is_wrong(tmp_path):
    shop = SearchableShop(size=12)
    find(tmp_path, shop, [0, *range(100, 220)])
    shop.changes = {7: {"gtin": gtin(ABSENT)}}
    result = find(tmp_path, shop, [3, 4, 5, 7])
    assert result.outcomes == ["found"] * 3 + ["not_found"]
    assert not {gtin(3), gtin(4), gtin(5)} & {one.fields().get("q") for one in result.asked[:5]}
    assert shop.path_of(product(7)) not in product_pages(find(tmp_path, shop, [7]))


def in_canada(*, form="/en-ca/search", results="/en-ca/item/", lists="/en-ca/item/"):
    """A shop with a market at /en-ca, whose form and links may forget that market."""
    root, canada = SearchableShop(size=6), SearchableShop(size=6)
    canada.changes = {number: {"cents": 7700, "was": None} for number in range(6)}

    def answer(asked):
        if not asked.path.startswith("/en-ca"):
            return root(asked)
        path = asked.path.removeprefix("/en-ca") or "/"
        page = canada.answer(path, asked.fields())
        items = results if path == "/search" else lists
        page = page and page.replace('href="/', 'href="/en-ca/').replace('"/search"', f'"{form}"')
        return page and page.replace("/en-ca/item/", items)

    return answer


@pytest.mark.parametrize("slips", [{}, {"form": "/search"}, {"results": "/item/"}])
def test_a_shop_in_a_market_is_looked_up_there(tmp_path, slips):
    result = find(tmp_path, in_canada(**slips), [1, 4, ABSENT], site=f"{HOME}/en-ca")
    assert result.outcomes[:2] == ["found"] * 2
    assert {(item["site"], item["price"]) for item in result.items} == {("shop.test/en-ca", 77)}


def test_a_page_outside_the_market_is_neither_found_nor_missed(tmp_path):
    shop = in_canada(results="/item/", lists="/item/")
    result = find(tmp_path, shop, [1, 4], site=f"{HOME}/en-ca")
    assert (result.outcomes, result.items) == (["failed"] * 2, [])
    assert "outside the market /en-ca" in result.details[gtin(4)]


@pytest.mark.parametrize("numbers", [[1, 2], [ABSENT, 1, 2], [ABSENT], range(20)])
@pytest.mark.parametrize("search", ["works", "is missing", "was learned"])
def test_a_question_about_age_in_place_of_the_products_is_named(tmp_path, numbers, search):
    shop = SearchableShop(size=6 if len(numbers) < 6 else 20, has_search=search != "is missing")
    question = '<p>Are you over 18?</p><form method="post"><button name="age">Yes</button></form>'
    if search == "was learned":
        find(tmp_path, shop, [1, 3])

    def answer(asked):
        if asked.path == "/gate":
            return question
        return redirect("/gate") if "-no-" in asked.path else shop(asked)

    result = find(tmp_path, answer, numbers)
    assert set(result.outcomes) == {"blocked"}
    assert all("the visitor's age" in detail for detail in result.details.values())


def test_not_every_category_is_opened_in_search_of_a_better_form(tmp_path):
    aisles = "".join(f'<a href="/{number}">Aisle {number}</a>' for number in range(9))
    cards = "".join(f'<li><a href="/p/{n}">A blue jug, number {n}</a> £5.00' for n in range(6))

    def answer(asked):
        if asked.path == "/search":
            return "<h1>Search</h1><p>No results.</p>"
        goods = f'<ul class="products">{cards}</ul>' if asked.path[1:].isdigit() else ""
        return f'<form action="/search"><input name="q"></form><nav>{aisles}</nav>{goods}'

    asked = [one.path for one in find(tmp_path, answer, [1]).asked]
    assert "/1" in asked
    assert "/8" not in asked
