import json
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.products.read import read_record
from crawler.products.reader.books import read_book
from crawler.text.money import with_json_numbers
from tests.products.pages import EAN, ENGINES, WITH_VARIANTS, json_ld, page

KEYS = st.sampled_from(
    [
        *("@type", "@id", "name", "offers", "price", "priceCurrency", "priceSpecification", "sku"),
        *("availability", "hasVariant", "workExample", "itemOffered", "image", "url", "gtin13"),
        *("lowPrice", "shippingDetails", "shippingRate", "value", "author", "itemListElement"),
        *("variants", "id", "available", "item", "brand", "isbn", "mainEntity", "nodes"),
    ]
)
LEAVES = st.sampled_from(
    [
        *(None, True, 0, -1, 7.5, 1e300, float("nan"), 10**40, "", "٣", "²", "#a", "9" * 50, EAN),
        *("Product", "Heron Kettle", "BreadcrumbList", "1.299", "http://[", "\ud800", "KWD"),
    ]
)
DATA = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5)
)


def check(one, code):
    """What every reading promises."""
    product = read_book(one, code)
    fields = product.fields
    assert fields["price"] is None or Decimal(0) < fields["price"] < 10**9
    assert fields["list_price"] is None or fields["list_price"] > fields["price"]
    assert fields["currency"] is None or fields["price"]
    assert fields["image"] is None or fields["image"].startswith("http")
    assert product.confidence.keys() == {name for name in fields if fields[name] is not None}
    assert all(0.6 <= confidence <= 1 for confidence in product.confidence.values())
    json.dumps(
        with_json_numbers(read_record(one, "book", code)), allow_nan=False, ensure_ascii=False
    ).encode()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(KEYS, DATA, max_size=6), st.sampled_from([None, EAN]))
def test_any_structured_data(data, code):
    item = {"@type": "Product", "name": "Heron Kettle"} | data
    check(
        page(f"{json_ld(item)}<script>a = {json.dumps({'variants': [item, data]})}</script>"), code
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from([*ENGINES.values(), *WITH_VARIANTS.values()]), max_size=2), st.data()
)
def test_any_part_of_a_page(bodies, data):
    html = page("".join(bodies)).html
    start, end = sorted(data.draw(st.integers(0, len(html))) for _ in range(2))
    check(Page("file.html", html[:start] + html[end:]), "HK-L")
