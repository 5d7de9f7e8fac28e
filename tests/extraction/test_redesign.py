"""Repairs, decided on pages in memory."""

import pytest

from crawler.documents.page import Page
from crawler.extraction.audit import Audit, confirmed_fields
from crawler.extraction.redesign import repair_wrapper, suspect_fields
from crawler.extraction.repair import Repair
from crawler.extraction.sampled import SampledItems
from crawler.extraction.teacher import Example
from crawler.products.subject import Books
from crawler.text.money import with_json_numbers
from tests.shops import Shop, book, card_design, table_design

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
        assert with_json_numbers(record(repair.wrapper, visit(20, shown)))[name] == book(20)[name]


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
    assert (repair.relearned, repair.is_redesign) == (["year"], False)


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


def revisits(wrapper, before, after, numbers):
    """Pages in the design `after`, each with the record that the design `before` gave."""
    return [
        visit(number, after)._replace(stored=record(wrapper, visit(number, before)))
        for number in numbers
    ]


def with_siblings(neighbour):
    def design(one):
        details = table_design(one | {"author": ""}).partition("</h1>")[2]
        siblings = f"<div>{one['author']}</div><div>{neighbour.format(**one)}</div>"
        return f"<article><h2>{one['title']}</h2>{siblings}{details}"

    return design


@pytest.mark.parametrize("neighbour", ["RRP £99.99 £{price:.2f}", "Staff Pick", "{publisher}"])
@pytest.mark.parametrize("pages", [3, 8])
def test_a_repaired_list_takes_in_no_neighbour(neighbour, pages):
    wrapper, design = learned()[0], with_siblings(neighbour)
    repair = repair_wrapper(BOOKS, wrapper, revisits(wrapper, table_design, design, range(pages)))
    assert (repair.is_redesign, repair.lost) == (True, [])
    assert repair.wrapper.extract(visit(30, design).page)["authors"] == [book(30)["author"]]


def test_an_old_rule_that_now_takes_in_a_neighbour_is_repaired():
    def alone(one):
        return table_design(one | {"author": ""}) + f'<p class="author">{one["author"]}</p>'

    def crowded(one):
        return alone(one) + '<p class="author">Staff Pick</p>'

    wrapper, _ = learned(alone, lambda one: {"authors": [one["author"]]})
    repair = repair_wrapper(BOOKS, wrapper, revisits(wrapper, alone, crowded, range(6)))
    assert record(wrapper, visit(30, crowded))["authors"] == [book(30)["author"], "Staff Pick"]
    assert record(repair.wrapper, visit(30, crowded))["authors"] == [book(30)["author"]]


THINGS = SampledItems("title")


def labelled(one):
    return f"<h1>{one['title']}</h1><p class='maker'>{one['publisher']}</p>"


def repaired_things(design, count):
    stored = [{name: book(number)[name] for name in ("title", "publisher")} for number in range(9)]
    known = [Example(page_of(book(n), labelled), None, one) for n, one in enumerate(stored)]
    examples = [Example(page_of(book(n), design), stored=stored[n]) for n in range(count)]
    return repair_wrapper(THINGS, THINGS.learn(known).wrapper, examples)


def listed(one, shift=False):
    cells = [one["author"], one["publisher"], "Oslo"]
    cells = ["Signed", *cells, "Boxed"] if shift else cells
    return f"<h1>{one['title']}</h1><ul>{''.join(f'<li>{cell}' for cell in cells)}</ul>"


def test_a_rule_that_is_wrong_on_one_page_is_no_repair():
    repair = repaired_things(lambda one: listed(one, shift=one == book(3)), 9)
    assert (repair.relearned, repair.lost) == ((), ["publisher"])


@pytest.mark.parametrize(("pages", "lost"), [(1, ["publisher"]), (2, ["publisher"]), (6, [])])
def test_a_rule_that_counts_must_be_tested_on_other_pages(pages, lost):
    assert repaired_things(listed, pages).lost == lost


def test_one_page_is_enough_for_a_rule_with_a_name():
    repair = repaired_things(lambda one: labelled(one).replace("maker", "publisher"), 1)
    assert repair.relearned == ["publisher"]


def test_new_values_that_nothing_contradicts_are_no_redesign():
    repair = repaired_things(lambda one: labelled(one | {"publisher": one["author"]}), 6)
    assert repair == Repair(repair.wrapper, lost=[])
    assert repaired_things(lambda one: labelled(one | {"publisher": "Us"}), 6).lost == ["publisher"]


def with_sku(prefix, design=table_design):
    return lambda one: design(one) + f"<p>SKU: {prefix}{one['pages']}</p>"


def test_renumbered_skus_are_neither_repaired_nor_lost():
    wrapper, confirmed = learned(with_sku("A-"))
    examples = revisits(wrapper, with_sku("A-"), with_sku("NEW-7"), range(6))
    assert examples[0].stored["sku"] == "A-120"
    assert [suspect_fields(BOOKS, wrapper, example) for example in examples] == [[]] * 6
    assert repair_wrapper(BOOKS, wrapper, examples, confirmed) == Repair(wrapper, lost=[])


def test_skus_that_are_renumbered_in_a_redesign_are_read_again():
    def moved(one):
        row = f"<li><b>Item number:</b> NEW-7{one['pages']}</li></ul>"
        return card_design(one).replace("</ul>", row)

    wrapper, _ = learned(with_sku("A-"))
    repair = repair_wrapper(BOOKS, wrapper, revisits(wrapper, with_sku("A-"), moved, range(6)))
    assert record(repair.wrapper, visit(30, moved))["sku"] == f"NEW-7{book(30)['pages']}"


def test_a_sale_that_has_ended_loses_no_field():
    def on_sale(one):
        return table_design(one).replace("</h1>", '</h1><p class="was"><del>£60.00</del></p>')

    wrapper, confirmed = learned(on_sale)
    examples = revisits(wrapper, on_sale, table_design, range(6))
    assert (examples[0].stored["list_price"], "list_price" in wrapper.fields) == (60, True)
    assert repair_wrapper(BOOKS, wrapper, examples, confirmed) == Repair(wrapper, lost=[])


@pytest.mark.parametrize(
    ("rare", "has_new_rules"),
    [
        (lambda one: table_design(one | {"publisher": "", "year": ""}), False),
        (card_design, True),
        (with_list_price, True),
    ],
)
def test_rare_pages_of_an_unchanged_shop_are_no_redesign(rare, has_new_rules):
    wrapper, confirmed = learned()
    examples = revisits(wrapper, table_design, table_design, [0])
    examples += [visit(number, rare) for number in range(10, 15)]
    repair = repair_wrapper(BOOKS, wrapper, examples, confirmed)
    assert (repair.is_redesign, repair.lost, bool(repair.relearned)) == (False, [], has_new_rules)


def test_a_search_form_teaches_no_rule():
    rows = "".join(
        f'<li><label for="{name}">{name}</label><div><input name="{name}" id="{name}"></div></li>'
        for name in ("Maker", "SKU", "Colour")
    )
    html = f"<title>Finder</title><h1>Finder</h1><form><ul>{rows}</ul><button>Go</button></form>"
    wrapper, confirmed = learned(with_sku("A-"))
    form = Example(Page("https://shop.example/find", html))
    assert repair_wrapper(BOOKS, wrapper, [form], confirmed) == Repair(wrapper, lost=[])
