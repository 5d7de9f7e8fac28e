import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.products.reader.listing import listed_items

SITE = "https://shop.example"
TITLE = '<h3><a href="/p/{n}">Mug {n}</a></h3>'


def category(card, count=4, url=f"{SITE}/mugs"):
    cards = "".join(f"<li>{card.format(n=n)}</li>" for n in range(count))
    menu = '<nav><a href="/cups">Cups from $1</a><a href="/pots">Pots from $2</a></nav>'
    return Page(url, f"{menu}<main><h1>Mugs</h1><ul>{cards}</ul></main>")


@pytest.mark.parametrize(
    ("shown", "price", "currency"),
    [
        ("<p>£6.62</p>", "6.62", "GBP"),
        ("<p><span>£</span><span>6</span><span>.</span><span>62</span></p>", "6.62", "GBP"),
        ("<p>22<sup>99</sup> €</p>", "22.99", "EUR"),
        ("<p>1.249,00 €</p>", "1249", "EUR"),
        ("<p>$<!-- -->30</p>", "30", "USD"),
        ("<p>$9.99 <small>CAD</small></p>", "9.99", "CAD"),
        ("<p><del>$12</del> <ins>$9</ins></p>", "9", "USD"),
        ('<div class="a">$12</div><div class="b">$9</div>', "9", "USD"),
        ("<p>Save $3</p><p>Was $12, now $9</p>", "9", "USD"),
        ("<p>$9 – $15</p>", "9", "USD"),
        ("<p>$9</p><p>$4 shipping</p>", "9", "USD"),
        ("<p>$90</p><p>or $30/mo</p>", "90", "USD"),
        ("<p>$9</p><p>More options from $7</p>", "9", "USD"),
        ("<p>4,50 €</p><p>(3,00 € / kg)</p>", "4.50", "EUR"),
        ("<p>£9.19 with Readers' Club card</p><p>£11.49</p>", "11.49", "GBP"),
        ('<p>$75</p><p class="member-price">$63</p>', "75", "USD"),
        *(
            (f'<span class="price">£20.00</span> <span class="{name}">£15.00</span>', "20", "GBP")
            for name in ("club-price", "used-price", "tier-price", "price-without-tax")
        ),
        ("<p>Now $9, discount of 25%</p>", "9", "USD"),
        ('<p class="price-original">$9</p>', "9", "USD"),
        ('<p class="price-original">$12</p><p>$9</p>', "9", "USD"),
        ('<p hidden>$5</p><p class="productBasePrice">$9</p>', "9", "USD"),
        ('<p class="price"><del>$12</del> Sold out</p>', None, None),
        ('<p class="price">$0.00</p>', None, None),
    ],
)
def test_price(shown, price, currency):
    item = listed_items(category(TITLE + shown))[1]
    assert item == (f"{SITE}/p/1", "Mug 1", price and Decimal(price), currency)


@pytest.mark.parametrize(
    "card",
    [
        '<a href="/p/{n}"><span>New</span><img><p>Mug {n}</p><p>$5</p></a>',
        '<h4>View details</h4><a href="/p/{n}"><img></a><h2>Mug {n}</h2> $5',
        '<p class="vendor-name">Acme</p><a href="/p/{n}">Mug {n}</a> $5',
        '<a href="/p/{n}"><img alt="Mug {n}"></a> $5 <button>Add to basket</button>',
        '<h3><a href="/p/{n}" title="Mug {n}">Mu…</a></h3> $5',
        '<h3><a href="/p/{n}"><mark>Mu</mark>g {n}<span class="sr-only">opens</span></a></h3> $5',
    ],
)
def test_title(card):
    assert [item.title for item in listed_items(category(card))] == [f"Mug {n}" for n in range(4)]


def test_an_amount_in_a_title_is_no_price():
    item = listed_items(category('<h3><a href="/p/{n}">$2{n} gift card</a></h3><p>$30</p>'))[0]
    assert (item.title, item.price) == ("$20 gift card", 30)


def test_a_saved_page_gives_its_links_as_they_are_written():
    assert listed_items(category(TITLE + "$5", url="mugs.html"))[0].url == "/p/0"


def test_an_items_page_has_no_list_but_for_suggestions():
    facts = "<h1>Optics</h1><dl><dt>Author</dt><dd>Ann</dd><dt>ISBN</dt><dd>9780306406157</dd></dl>"
    others = "".join(f"<li>{TITLE.format(n=n)} $5</li>" for n in range(4))
    page = Page(f"{SITE}/optics", f"{facts}<ul>{others}</ul>")
    assert listed_items(page) == []
    assert len(listed_items(page, suggestions=True)) == 4


PARTS = (
    "<p> </p> <del> <h3> <sup> <!--c--> <li> $ € 9 1.5 99 , was … <a~href=/p/{n}> </a> <img~alt=x>"
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PARTS.split()), max_size=14))
def test_any_card_gives_distinct_items_with_a_positive_price_or_none(parts):
    items = listed_items(category(TITLE + "".join(parts).replace("~", " ")))
    assert len({item.url for item in items}) == len(items)
    assert all(item.price is None or item.price > 0 for item in items)


def test_the_command_writes_a_row_an_item_and_names_pages_without(wrapsmith, tmp_path):
    (tmp_path / "a.html").write_text(category(TITLE + "$5.50", count=2).html)
    (tmp_path / "b.html").write_text("<h1>About us</h1>")
    (tmp_path / "c.html").write_text("")
    names = [str(tmp_path / name) for name in ("a.html", "b.html", "c.html")]
    done = wrapsmith("read", *names, "--as", "listing", "-O", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == [
        {"page": names[0], "url": f"/p/{n}", "title": f"Mug {n}", "price": 5.5, "currency": "USD"}
        for n in range(2)
    ]
    assert "b.html shows no list" in done.stderr
    assert "c.html is empty" in done.stderr
