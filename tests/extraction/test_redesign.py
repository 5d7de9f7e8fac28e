"""Repairs, decided on pages in memory."""

import pytest

from crawler.documents.page import Page
from crawler.extraction.audit import Audit, confirmed_fields
from crawler.extraction.redesign import Repair, repair_wrapper
from crawler.extraction.teacher import Example
from crawler.products.subject import Books
from tests.shops import Shop, book, table_design

BOOKS = Books()


def page_of(one, design=table_design):
    return Page("https://shop.example/book", Shop(size=3).framed(one["title"], design(one)))


def learned(design=table_design, known=lambda one: {}):
    examples = [
        Example(page_of(one, design), one["isbn13"], known(one)) for one in map(book, range(8))
    ]
    wrapper = BOOKS.learn(examples).wrapper
    return wrapper, confirmed_fields(BOOKS, wrapper, [example.page for example in examples])


def visit(number, design):
    return Example(page_of(book(number), design), book(number)["isbn13"])


def record(wrapper, seen):
    return BOOKS.record(seen.page, wrapper.read(seen.page), seen.key)[0]


def with_list_price(one):
    old = f'<p class="price">RRP £{one["price"] + 5:.2f}</p>'
    return table_design(one).replace("</h1>", f"</h1>{old}")


def with_shop_heading(one):
    return "<h1>Test Books</h1>" + table_design(one).replace("h1>", "h2>")


@pytest.mark.parametrize(
    ("design", "name"), [(with_list_price, "price"), (with_shop_heading, "title")]
)
def test_a_valid_but_wrong_value_is_noticed_and_corrected(design, name):
    wrapper, confirmed = learned()
    audit = Audit(BOOKS)
    visits = [visit(10, table_design), *(visit(number, design) for number in range(11, 15))]
    objections = [audit.objections(page, wrapper.read(page), confirmed) for page, *_ in visits]
    assert objections == [[], *[[name]] * 4]
    repair = repair_wrapper(BOOKS, wrapper, visits, confirmed)
    assert repair.relearned == [name]
    for shown in (design, table_design):
        assert record(repair.wrapper, visit(20, shown))[name] == book(20)[name]


def test_pages_do_not_overrule_what_the_samples_taught():
    _, confirmed = learned(with_list_price, lambda one: {"price": f"{one['price'] + 5:.2f}"})
    assert confirmed == ["authors", "pages", "publisher", "title", "year"]


def test_a_field_that_is_gone_is_broken_and_has_no_repair():
    wrapper, _ = learned()
    reference_pages = [
        Example(
            page_of(book(number) | {"publisher": ""}),
            book(number)["isbn13"],
            stored=record(wrapper, visit(number, table_design)),
        )
        for number in range(5)
    ]
    assert repair_wrapper(BOOKS, wrapper, reference_pages) == Repair(wrapper, lost=["publisher"])


def test_another_layouts_date_gives_the_year():
    def dated(one):
        return table_design(one).replace("Year</th><td>", "Publication date</th><td>4 May ")

    wrapper, _ = learned()
    repair = repair_wrapper(BOOKS, wrapper, [visit(number, dated) for number in range(10, 15)])
    assert record(repair.wrapper, visit(20, dated))["year"] == book(20)["year"]


def test_a_saving_is_no_price():
    def with_saving(one):
        return table_design(one).replace('"price">', '"price">Save £1.00 ')

    wrapper, _ = learned()
    page = visit(10, with_saving).page
    assert (
        BOOKS.contradicted(page, wrapper.read(page))["price"].value == f"£{book(10)['price']:.2f}"
    )


def test_a_page_without_a_price_leaves_the_others_their_say():
    def unpriced(one):
        html = table_design(one).replace('class="price"', 'class="related price"')
        return f'{html}<div class="related"><p class="price">£77.00</p></div>'

    wrapper, _ = learned()
    pages = [visit(number, table_design).page for number in range(3)] + [visit(3, unpriced).page]
    assert "price" in confirmed_fields(BOOKS, wrapper, pages)
    assert BOOKS.contradicted(pages[3], wrapper.read(pages[3]))["price"].value is None
