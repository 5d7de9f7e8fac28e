import json
import re
from decimal import Decimal

import pytest

from crawler.extraction.subject import Task
from crawler.extraction.wrapper import PinnedReading, Reading
from crawler.products.reader.reader import read_product
from crawler.products.subject import Products
from crawler.text.codes import code_key
from tests.products.pages import (
    BUY,
    EAN,
    EBOOK,
    HARDBACK,
    MAGENTO_CONFIG,
    PAPERBACK,
    SHOPIFY_VARIANTS,
    UPC,
    URL,
    WITH_VARIANTS,
    card,
    json_ld,
    offer,
    page,
    read,
    stated,
)

USED = "https://schema.org/UsedCondition"
FORMATS = [("E-book", EBOOK, 6.49), ("Hardback", HARDBACK, 20.49), ("Paperback", PAPERBACK, 11.49)]


def shows(body, code, head=""):
    return Products().shows(page(body, head), Task(code_key(code), code))


@pytest.mark.parametrize("style", WITH_VARIANTS)
def test_the_variant_that_is_asked_for_has_its_own_price_and_stock(style):
    body = WITH_VARIANTS[style]
    small, large, unasked = (read(body, code=code) for code in ("hk-s", "HK-L", None))
    assert (small["sku"], small["price"], small["availability"]) == ("HK-S", 24, "InStock")
    assert (large["sku"], large["price"], large["availability"]) == ("HK-L", 32, "OutOfStock")
    assert large["list_price"] is None
    assert (unasked["sku"], unasked["price"]) == ("HK-S", 24)
    assert [shows(body, code) for code in ("HK-S", "HK-L", "HK-M")] == [True, True, False]
    product = read_product(page(body))
    assert [(one.sku, one.price) for one in product.variants] == [("HK-S", 24), ("HK-L", 32)]
    assert [(one.price, one.currency) for one in product.offers] == [(24, "GBP"), (32, "GBP")]


def test_a_gtin_finds_its_variant_at_any_length():
    for code in (UPC, f"0{UPC}", f"00{UPC}"):
        fields = read(WITH_VARIANTS["shopify"], code=code)
        assert (fields["gtin"], fields["price"]) == (UPC, 32)


def test_the_address_chooses_a_variant():
    body = stated([offer(24, url="?variant=11"), offer(32, url="?variant=12")])
    assert read_product(page(body, url=f"{URL}?variant=12")).fields["price"] == 32


def test_magentos_tables():
    script = (
        f'<script type="text/x-magento-init">{json.dumps({"jsonConfig": MAGENTO_CONFIG})}</script>'
    )
    assert read(f'<p class="price">As low as $24.00</p>{script}', code="HK-L")["price"] == 32


def test_another_products_variants_are_not_the_pages():
    script = f"<script>suggested = {json.dumps({'variants': SHOPIFY_VARIANTS})}</script>"
    assert not shows(f'<p class="price">£9.00</p>{script}', "HK-L")


@pytest.mark.parametrize("as_number", [str, int])
def test_tiles_for_formats(as_number):
    tiles = "".join(f"<li>{name} £{price}</li>" for name, _, price in FORMATS)
    offers = [offer(price, gtin13=as_number(isbn)) for _, isbn, price in FORMATS]
    for _, isbn, price in FORMATS:
        fields = read(f"<ul>{tiles}</ul>{stated(offers)}", code=isbn)
        assert (fields["isbn13"], fields["price"]) == (isbn, price)


def test_a_table_of_formats_with_no_markup():
    rows = "".join(f"<tr><td>{name}<td>{isbn}<td>£{price}" for name, isbn, price in FORMATS)
    for name, isbn, price in FORMATS:
        fields = read(f"<table>{rows}</table>", code=isbn)
        assert (fields["format"], fields["price"]) == (name, price)
    assert read(f"<table>{rows}</table>")["price"] in (None, 6.49)


@pytest.mark.parametrize(
    "body",
    [
        f"<p>ISBN: {PAPERBACK}, {HARDBACK}</p>",
        f"<p>ISBN: {PAPERBACK} (pbk.)</p><p>ISBN: {HARDBACK} (hbk.)</p>",
        f"<div>ISBN: <ul><li>{PAPERBACK}<li>{HARDBACK}</ul></div>",
        f"<p>Print ISBN: {PAPERBACK}</p><p>eISBN: {HARDBACK}</p>",
        json_ld({"@type": "Book", "name": "Heron Kettle", "isbn": [PAPERBACK, HARDBACK]}),
    ],
)
def test_a_record_with_two_isbns_is_found_under_either(body):
    assert shows(body, PAPERBACK)
    assert shows(body, HARDBACK)
    assert [read(body, code=code)["isbn13"] for code in (None, HARDBACK)] == [PAPERBACK, HARDBACK]


def test_the_printed_books_price_is_not_the_e_books():
    body = f'<p class="price">£9.00</p><p>ISBN: {PAPERBACK}</p><p>eBook ISBN: {EBOOK}</p>'
    assert [read(body, code=code)["price"] for code in (PAPERBACK, EBOOK)] == [9, None]


@pytest.mark.parametrize("code", [EAN, "HK-204"])
@pytest.mark.parametrize(
    "echo",
    [
        '<form><input name="q" value="{}"></form>',
        "<h2>Results for {}</h2>",
        "<p>You searched for {}</p>",
        '<a href="/p/{0}">SKU: {0}</a>',
        "<h2>You may also like</h2><p>SKU: {}</p>",
        "<p>Fits model {} and others.</p>",
        card("a", "£1.00").replace("<span", "<p>SKU: {}</p><span"),
    ],
)
def test_a_page_that_only_repeats_the_code(echo, code):
    assert not shows(f'<p class="price">£9.00</p>{echo.format(code)}', code)


@pytest.mark.parametrize(
    "body",
    [
        "<p>SKU: HK-204</p>",
        "<p>Item #HK-204</p>",
        "<p>Art.-Nr. HK-204</p>",
        "<p>Réf. HK-204</p>",
        "<table><tr><th>Manufacturer part number<td>HK 204</table>",
        "<p>Артикул: HK-204</p>",
        '<span class="product-sku">HK-204</span>',
        stated(mpn="HK-204"),
    ],
)
def test_a_page_that_states_the_code(body):
    assert shows(body, "hk204")


@pytest.mark.parametrize(
    "body",
    [
        stated([offer(4, itemCondition=USED, seller={"name": "Tern"}), offer(9)])
        + "<p>£4.00</p><p>£9.00</p>",
        "<table><tr><td>Used – Good<td>Sold by Tern<td>£4.00<tr>"
        "<td>New<td>Sold by Heron<td>£9.00</table>",
        "<ul><li>Gebraucht <b>£4.00</b> <i>Verkäufer: Tern</i><li>Neu <b>£9.00</b></ul>",
    ],
)
def test_a_used_copy_is_an_offer_and_never_the_price(body):
    product = read_product(page(body))
    assert product.fields["price"] == 9
    assert {(one.condition, one.price) for one in product.offers} == {("used", 4), ("new", 9)}
    assert [one.seller for one in product.offers if one.condition == "used"] == ["Tern"]


@pytest.mark.parametrize(
    "body",
    [
        stated([offer(4, itemCondition=USED), offer(5, itemCondition=USED)])
        + "<p>£4.00</p><p>£5.00</p>",
        "<table><tr><td>Used – Good<td>£4.00<td>In stock<tr>"
        "<td>Used – Like new<td>£5.00<td>In stock</table>",
        "<p>Occasion : £4.00</p><p>Occasion : £5.00</p>",
    ],
)
def test_only_used_copies(body):
    product = read_product(page(body + BUY))
    assert (product.fields["price"], product.fields["availability"]) == (None, "OutOfStock")
    assert [(one.condition, one.price) for one in product.offers] == [("used", 4), ("used", 5)]


def test_an_offers_shipping():
    details = {"shippingRate": {"value": "2.80", "currency": "GBP"}}
    (only,) = read_product(page(stated(offer(9, shippingDetails=details)))).offers
    assert (only.price, only.shipping, only.availability) == (9, Decimal("2.80"), "InStock")


def price_boxes(shown):
    prices = {"HK-S": "<del>£34.00</del> £24.00", "HK-L": "£29.00"}
    table = json.dumps([{"size": code[-1], "sku": code} for code in prices])
    boxes = "".join(
        f'<li id="offer_{code}" {"hidden" * (code != shown)}><b class="price">{price}</b></li>'
        for code, price in prices.items()
    )
    return f"<script>const variants = {table};</script><ul>{boxes}</ul>{BUY}"


@pytest.mark.parametrize("shown", ["HK-S", "HK-L"])
def test_a_variant_has_the_price_in_the_box_that_is_named_after_it(shown):
    body, expected = price_boxes(shown), {"HK-S": (24, 34), "HK-L": (29, None)}
    for code in (*expected, None):
        found = read(body, code=code)
        assert found["sku"] == (code or shown)
        assert (found["price"], found["list_price"]) == expected[code or shown]
    assert shows(body, "HK-L")
    assert not shows(body, "HK-M")


def test_a_script_of_variants_that_no_box_names_is_not_the_products():
    assert not shows(price_boxes("HK-S").replace("offer_HK", "offer_XY"), "HK-L")


def without_codes(body):
    return re.sub(r"HK-[SL]|" + f"{EAN}|{UPC}", "", body)


def record_of(body, key=None, variant=None, **readings):
    readings = {"price": Reading("24.00", "£24.00"), **readings}
    return Products().record(page(body), readings, key and code_key(key), variant)[0]


@pytest.mark.parametrize("style", WITH_VARIANTS)
def test_a_record_names_its_variant(style):
    body = WITH_VARIANTS[style]
    small, large = ("HK-S", "HK-L") if style == "offers" else ("Small", "Large")
    assert [record_of(body, key)["variant"] for key in (None, "HK-L")] == [small, large]
    named = record_of(body, variant=large)
    assert (named["variant"], named["sku"], named["price"]) == (large, "HK-L", 32)
    assert record_of(body, "HK-S", large)["variant"] == small
    assert record_of(body, variant="Medium")["variant"] == small


@pytest.mark.parametrize("style", ["shopify", "woocommerce", "product group"])
def test_a_variant_with_no_code_is_read_by_its_name(style):
    record = record_of(without_codes(WITH_VARIANTS[style]), variant="large")
    assert (record["variant"], record["price"]) == ("Large", 32)
    assert record["availability"] == "OutOfStock"


@pytest.mark.parametrize(
    ("parts", "names"),
    [
        ([{"name": "Heron Kettle - S / Red"}, {"name": "Heron Kettle (L)"}], ["S / Red", "L"]),
        ([{"size": "S", "color": "Red"}, {"name": "Heron Kettle", "size": "L"}], ["S / Red", "L"]),
        ([{"name": "Heron Kettle"}, {}], ["HK-0", "HK-1"]),
        ([{"name": "Red"}, {"name": "Red"}], ["Red (HK-0)", "Red (HK-1)"]),
    ],
)
def test_each_variant_has_a_name_of_its_own(parts, names):
    parts = [one | {"sku": f"HK-{at}", "offers": offer(9)} for at, one in enumerate(parts)]
    assert [one.name for one in read_product(page(stated(hasVariant=parts))).variants] == names


def test_the_options_in_a_table_of_their_own_name_the_variants():
    sizes = [{"label": "S", "products": ["11"]}, {"label": "L", "products": ["12"]}]
    colours = [{"label": "Red", "products": ["11", "12"]}]
    config = {
        "attributes": {"1": {"options": sizes}, "2": {"options": colours}},
        "optionPrices": MAGENTO_CONFIG["optionPrices"],
    }
    body = f'<p class="price">$24.00</p><script>{json.dumps({"jsonConfig": config})}</script>'
    assert record_of(body, variant="L / Red")["price"] == 32


def test_one_variant_is_named_only_for_a_caller_who_asks_by_name():
    body = stated(hasVariant=[{"name": "Small", "sku": "HK-S", "offers": offer(24)}])
    assert [record_of(body, variant=name)["variant"] for name in (None, "Large")] == [None, "Small"]


@pytest.mark.parametrize("style", WITH_VARIANTS)
@pytest.mark.parametrize(("pinned", "small"), [("24.00", 24), ("21.00", 21), ("32.00", 24)])
def test_each_variant_keeps_its_price_under_a_pinned_rule(style, pinned, small):
    pin = PinnedReading(pinned, f"£{pinned}")
    prices = [record_of(WITH_VARIANTS[style], key, price=pin)["price"] for key in ("HK-S", "HK-L")]
    assert prices == [small, 32]


@pytest.mark.parametrize(
    ("options", "prices"),
    [
        ("<option value=''>Choose<option>S - £9.00<option>L - £11.00", [9, 11]),
        ("<option>S - £7.00<option selected>L - £9.00 each<option disabled>XL", [7, 9]),
        # The amounts are surcharges, and one of them happens to equal the price.
        ("<option value='7'>S<option value='8'>M £9.00<option value='9'>L £12.00", []),
        ("<option value=''>Choose<option>M £4.00<option>L £9.00", []),
        ("<option>S - £9.00<option>L - save £2.00", []),
        ("<option>Once - £9.00<option>Subscribe - £8.00 a month", []),
        ("<option>250 g - £9.00<option>1 kg - £3.00 / 100 g", []),
    ],
)
def test_an_option_is_a_variant_only_with_its_whole_price(options, prices):
    product = read_product(
        page(f"<p class='price'>£9.00</p><select name='size'>{options}</select>")
    )
    assert [one.price for one in product.variants] == prices
    assert product.fields["price"] == 9
