"""Which columns a list's records get with no samples, and what they are called."""

from string import ascii_letters

import pytest

from crawler.catalogue.listed_products import ListedItemsOrProducts
from crawler.documents.page import Page
from crawler.extraction.list_rows import row_pages
from crawler.extraction.teacher import Example
from crawler.extraction.templates import main_template
from tests.collect.board import EMPLOYERS, TOWNS, framed, job


def records(pages):
    subject = ListedItemsOrProducts()
    wrapper = subject.learn(list(map(Example, pages))).wrapper
    return [subject.record(page, wrapper.read(page), None)[0] for page in pages]


def pages_of(content, count=9):
    return [
        Page(f"https://moor.test/item/{at}", framed("Item", content(at))) for at in range(count)
    ]


def rows_of(html):
    page = Page("https://moor.test/list", framed("List", html))
    return row_pages(page, page.root.xpath("//tr | //li"))


def test_a_value_that_the_page_calls_title_has_that_name():
    def content(at):
        facts = "<dt>Title</dt><dd>{title}</dd><dt>Town</dt><dd>{location}</dd>".format(**job(at))
        return f"<h1>Entry {at * 37}</h1><dl>{facts}</dl>"

    assert records(pages_of(content))[2] == {
        "heading": "Entry 74",
        "title": job(2)["title"],
        "town": job(2)["location"],
    }


def test_a_tables_linked_column_keeps_its_heading_and_its_link_is_not_repeated():
    row = '<tr><td><a href="/item/{0}">{closes}</a></td><td>{title}</td></tr>'
    rows = "".join(row.format(at, **job(at)) for at in range(9))
    table = f"<table><tr><th>Day</th><th>Title</th></tr>{rows}</table>"
    assert records(rows_of(table))[2] == {"day": job(2)["closes"], "title": job(2)["title"]}


@pytest.mark.parametrize("details", [True, False])
def test_a_colon_in_a_title_makes_no_column(details):
    def title(at):
        return f"{('Reading', 'Workshop', 'Book club')[at % 3]}: {job(at)['title']}"

    if details:
        pages = pages_of(lambda at: f"<h1>{title(at)}</h1><p>Venue: {TOWNS[at % 5]}</p>")
    else:
        card = '<li><h3><a href="/item/{}">{}</a></h3><small>{}</small></li>'
        pages = rows_of("".join(card.format(at, title(at), TOWNS[at % 5]) for at in range(9)))
    assert list(records(pages)[1].values()) == [title(1), TOWNS[1]]


def test_products_get_their_price_though_each_page_has_it_in_another_place():
    places = (
        '<p class="price">{}</p>',
        '<div id="deal"><span class="deal-price">{}</span></div>',
        '<section><b class="our-price">{}</b></section>',
        '<ul><li class="sale-price">{}</li></ul>',
    )

    def content(at):
        price = places[at].format(f"£{at + 11}.50")
        stock = '<p class="stock">In stock</p><form><button>Add to basket</button></form>'
        return f"<h1>Kettle by {EMPLOYERS[at][:5]}</h1>{price}<p>SKU: KT-{at}08</p>{stock}"

    found = records(pages_of(content, count=4))
    assert [(one["price"], one["price_currency"]) for one in found] == [
        (at + 11.5, "GBP") for at in range(4)
    ]


def test_an_item_without_the_table_of_details_is_still_of_the_lists_kind():
    parts = ("brand", "code", "price", "stock", "delivery", "summary", "rating", "seller")

    def content(at):
        top = "".join(f'<p class="{name}">{name[:2]}{at * 7}</p>' for name in parts)
        rows = "".join(f"<tr><td>Detail {name}</td><td>{at}{name}</td>" for name in ascii_letters)
        return f"<h1>Camera {at}</h1>{top}<table>{rows if at != 7 else ''}</table>"

    news = Page("https://moor.test/news", framed("News", "<h1>We have moved</h1><p>To Ely.</p>"))
    items = pages_of(content, count=8)
    assert main_template([*items, news]) == items
