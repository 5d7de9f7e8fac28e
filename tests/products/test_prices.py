from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.products.reader.reader import read_product
from tests.products.pages import BUY, ENGINES, card, json_ld, offer, page, read, stated

OTHER_AMOUNTS = [
    "£9.19 with Readers' Club card",
    "Members: £9.19",
    "Member price £9.19",
    "£9.19 for members",
    "or 3 payments of £3.83",
    "From £3.83 a month",
    "£3.83/mo",
    "Subscribe & save: £9.19",
    "£9.19 with code SPRING",
    "£9.19 (20% off) with Auto-Ship",
    "Save £2.00 with coupon",
    "£2.30 per 100 g",
    "(£22.98/kg)",
    "Lowest price in the last 30 days: £9.19",
    "Free delivery over £25.00",
    "Delivery: £2.99",
    "+ £2.99 postage",
    "Gift wrap +£2.00",
    "Buy 3 or more: £9.19",
    "Trade-in value £4.00",
    "Used from £3.20",
    "9,19 € mit Kundenkarte",
    "oder 3 Raten à 3,83 €",
    "9,19 € im Spar-Abo",
    "Grundpreis: 22,98 € / kg",
    "Niedrigster Preis der letzten 30 Tage: 9,19 €",
    "Prix adhérent : 9,19 €",
    "ou 3 x 3,83 € sans frais",
    "9,19 € avec la carte de fidélité",
    "3,83 € al mes",
    "Precio socios 9,19 €",
    "Prezzo più basso degli ultimi 30 giorni: 9,19 €",
    "3 rate da 3,83 €",
    "Ledenprijs € 9,19",
    "Najniższa cena z 30 dni przed obniżką: 9,19 zł",
    "em até 3x de R$ 3,83 sem juros",
    "R$ 9,19 no Pix",
    "Medlemspris 99 kr",
    "919 ₽ по карте",
    "会員価格 919円",
]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_common_engines(engine):
    fields = read(ENGINES[engine])
    wanted = {"price": 24, "list_price": 30, "availability": "InStock", "sku": "HK-S"}
    assert {name: fields[name] for name in wanted} == wanted


@pytest.mark.parametrize("other", OTHER_AMOUNTS)
def test_an_amount_that_is_not_the_price(other):
    assert read(f'<p class="price">{other}</p><p class="price">£11.49</p>')["price"] == 11.49
    assert read(f'<p class="price">{other}</p>')["price"] is None


GROUPED = """<form><table>
    <tr><td>Small jug<td class="price">£14.00<td><input name="q1" value="0">
    <tr><td>Large jug<td class="price">£22.00<td><input name="q2" value="0">
    </table><button>Add to basket</button></form>"""
PRICES = [
    (GROUPED, 14, None),
    (
        stated(offer(41.49)) + '<p class="a1">£41.49</p><p class="b2">£33.19</p><p>20% off</p>',
        33.19,
        41.49,
    ),
    (
        stated(offer(41.49))
        + '<style>.a1{text-decoration:line-through}</style><p class="a1">£41.49</p>'
        "<p>£33.19</p>",
        33.19,
        41.49,
    ),
    (
        stated(offer(41.49)) + '<p><span class="price-old">£41.49</span> <span>£33.19</span></p>',
        33.19,
        41.49,
    ),
    (
        stated(offer("22,99"))
        + '<p class="sr-only">22 euro en 99 cent</p><p class="price">22<sup>99</sup></p>',
        22.99,
        None,
    ),
    (
        card("a", "£2.00") + card("b", "£3.00") + "<p><i>£</i><i>6</i><i>.</i><i>62</i></p>",
        6.62,
        None,
    ),
    ("<p><s>12.00</s> <b>9.50</b></p>", 9.5, 12),
    ("<p><b>9.50</b> <s>12.00</s></p>", 9.5, 12),
    ("<p><b>€25</b><b>€49</b></p>", 25, 49),
    ("<p>Price: 99.00</p>", 99, None),
    ('<p class="price">10,50 – 20,50 €</p>', 10.5, None),
    ('<p class="price">£10.00 ex VAT</p>', 10, None),
    ('<p class="price">10,00 € HT 12,00 € TTC</p>', 12, None),
    ("<h2>$602.00</h2><p>Ex Tax: $500.00</p>", 602, None),
    ("<p>£9.19 with club card £11.49</p>", 11.49, None),
    ("<p>11,49 € Versandkostenfrei</p>", 11.49, None),
    ("<p>Save 20% £11.49</p>", 11.49, None),
    (stated(offer("4.122", currency="KWD")), 4.122, None),
    (stated(offer("17.988", currency="EUR")) + "<p>17,99 €</p>", 17.99, None),
    (stated(offer("1.299", currency="EUR")) + "<p>1.299,00 €</p>", 1299, None),
    (stated(offer("12.990", currency="CLP")), 12990, None),
    ("<p>Audio cable $49.99</p>", 49.99, None),
    ("<p>Golf club: $149.99</p>", 149.99, None),
    ('<div class="accessories"><span class="price">$19.00</span></div>', 19, None),
    ('<p class="price">£9.00 with free delivery</p>', 9, None),
    ('<p class="price">£9.00 Save 25%</p><p>RRP £12.00</p>', 9, 12),
    ('<p class="price">£10.00 ex VAT</p><p class="price">£12.00 inc VAT</p>', 12, None),
    (
        stated(offer(10)) + '<p class="price">£12.00 <small>(£10.00 ex VAT)</small></p>',
        12,
        None,
    ),
    ('<p class="price">£10.00 – £20.00</p>', 10, None),
    ('<p class="price">$10.00-$20.00</p>', 10, None),
    ('<p class="price">From £10.00</p>', None, None),
    (stated([offer(10), offer(20)]), None, None),
    (stated({"@type": "AggregateOffer", "lowPrice": 5, "highPrice": 9}), None, None),
    (stated([offer(8, validForMemberTier={}), offer(10)]), 10, None),
    (
        stated(
            {
                "priceSpecification": [
                    {"price": 12, "priceType": "https://schema.org/ListPrice"},
                    {"price": 9},
                ]
            }
        ),
        9,
        12,
    ),
    (
        json_ld(
            [
                {"@type": "Product", "name": "Heron Kettle", "offers": {"@id": "#o"}},
                offer(7) | {"@id": "#o"},
            ]
        ),
        7,
        None,
    ),
    (
        json_ld(
            [
                {"@type": "Product", "name": name, "offers": offer(price)}
                for name, price in (("Mug", 3), ("Heron Kettle", 7))
            ]
        ),
        7,
        None,
    ),
    (stated(offer(7)).replace(">{", ">//<![CDATA[\n{").replace("}<", "}\n//]]><"), 7, None),
    (
        '<script>state = {"p": {"tags": {}, "name": "Heron Kettle", '
        '"price": {"value": 7.5}}}</script>',
        7.5,
        None,
    ),
    ('<script>state = {"p": {"name": "Mug", "price": 7.5}}</script>', None, None),
]


@pytest.mark.parametrize(
    "first",
    [
        {"priceType": "https://schema.org/RegularPrice", "price": 30},
        {"name": "Regular price", "price": 30},
        {"valueAddedTaxIncluded": False, "price": 20},
        {"validFrom": "2999-01-01T00:00:00Z", "price": 19},
        {"validThrough": "2001-01-01", "price": 19},
        {"@type": "DeliveryChargeSpecification", "price": 4},
        {"name": "Shipping", "price": 4},
        {"unitCode": "KGM", "price": 48},
        {"referenceQuantity": {"value": 1, "unitText": "kg"}, "price": 48},
    ],
)
def test_of_several_stated_prices_the_one_that_is_paid_today(first):
    for specifications in ([first, {"price": 24}], [{"price": 24}, first]):
        assert read(stated({"priceSpecification": specifications}))["price"] == 24


@pytest.mark.parametrize(
    ("specifications", "price", "list_price"),
    [
        ([{"price": 30}, {"price": 24, "priceType": "SalePrice"}], 24, None),
        (
            [{"price": 30, "priceType": "ListPrice"}, {"price": 24, "validFrom": "2999-01-01"}],
            30,
            None,
        ),
        ([{"price": 30, "priceType": "RegularPrice"}, {"price": 24}], 24, 30),
        ([{"price": 24, "validThrough": "2001-01-01"}], 24, None),
        ([{"price": 24, "referenceQuantity": {"unitCode": "ML", "valueReference": {}}}], 24, None),
        ([{"price": 30, "priceType": "MSRP"}], None, None),
        ([{"price": 4, "@type": "DeliveryChargeSpecification"}], None, None),
    ],
)
def test_stated_prices_by_their_kind_and_dates(specifications, price, list_price):
    fields = read(stated({"priceSpecification": specifications}))
    assert (fields["price"], fields["list_price"]) == (price, list_price)


def test_a_grouped_product_has_its_parts_prices():
    product = read_product(page(GROUPED))
    parts = [(one.variant, one.price) for one in product.offers]
    assert parts == [("Small jug", 14), ("Large jug", 22)]
    assert product.fields["variant"] == "Small jug"
    with_accessories = read_product(page('<p class="price">£60.00</p>' + GROUPED))
    assert (with_accessories.fields["price"], with_accessories.variants) == (60, [])


@pytest.mark.parametrize(("body", "price", "list_price"), PRICES)
def test_the_price_and_the_list_price(body, price, list_price):
    fields = read(body)
    assert (fields["price"], fields["list_price"]) == (price, list_price)


CURRENCIES = [
    (stated(offer(316, currency="TWD")) + "<p>316元</p>", 316, "TWD"),
    ("<p>$9.99 <small>CAD</small></p>", 9.99, "CAD"),
    ("<p>CA $24.99</p>", 24.99, "CAD"),
    ("<p>NGN 12,500</p>", 12500, "NGN"),
    ("<p>₦12,500</p>", 12500, "NGN"),
    ("<p>45.00 SAR</p>", 45, "SAR"),
    ("<p>R 250</p>", 250, "ZAR"),
    ("<p>RM 45</p>", 45, "MYR"),
    ("<p>15,000원</p>", 15000, "KRW"),
    ("<p>KD 4.122</p>", 4.122, "KWD"),
    (stated(offer(9, currency="USD")) + '<p class="price">8,40 €</p>' + BUY, 8.4, "EUR"),
]


@pytest.mark.parametrize(("body", "price", "currency"), CURRENCIES)
def test_the_currency(body, price, currency):
    fields = read(body)
    assert (fields["price"], fields["currency"]) == (price, currency)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(100, 99999),
    st.lists(st.sampled_from([*OTHER_AMOUNTS, card("a", "£1.00")]), max_size=4),
    st.integers(0, 4),
)
def test_other_amounts_never_change_the_price(cents, others, place):
    lines = [f"<div>{other}</div>" for other in others]
    lines.insert(place, f'<p class="price">£{cents / 100:.2f}</p>')
    assert read_product(page("".join(lines) + BUY)).fields["price"] == Decimal(cents) / 100


def test_two_sources_that_agree_are_surer_than_one():
    shown = '<p class="price">£7.00</p>'
    one, two = (
        read_product(page(body)).confidence["price"]
        for body in ("<p>£7.00</p>", shown + stated(offer(7)))
    )
    assert 0.6 <= one < two <= 1


@pytest.mark.parametrize(
    "html",
    [
        "<title>Kettles</title><h1>Kettles</h1>" + "".join(card(name, "£9.00") for name in "abc"),
        "<title>About us</title><h1>About us</h1>"
        "<p>We began in 1990 with a loan of £500 from an aunt.</p>",
        "<title>Kettles</title><h1>Kettles</h1>"
        + "".join(
            f'<p><a href="/{at}">Kettle</a></p><p class="price">£{at}.50</p>' for at in "123"
        ),
        "<h1>Page not found</h1>",
        "",
    ],
)
def test_a_page_that_is_no_products(html):
    assert not read_product(Page("https://shop.example/k", html)).is_product
