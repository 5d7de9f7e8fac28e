"""Finding the fields of pages, and of a list's rows, with no samples."""

import random
from functools import partial

import pytest

from crawler.documents.page import Page
from crawler.extraction.list_rows import row_pages
from crawler.extraction.listed import ListedItems
from crawler.extraction.teacher import Example
from crawler.extraction.templates import is_of_kind, main_template
from crawler.extraction.wrapper import Wrapper
from tests.extraction.made_sites import (
    TOWNS,
    framed,
    job,
    job_page,
    labelled,
    learned,
    news_page,
    prose,
    recipe_page,
    record,
    ruling_page,
    shown,
    unlabelled,
)


def found(content, count=8):
    """The fields besides the title of a later page, for a function from a number to its HTML."""

    def page(number):
        return framed(number, f"Item {number}", f"<h1>Item {number}</h1>{content(number)}")

    fields = record(learned(list(map(page, range(count)))), page(40))
    assert fields.pop("title") == "Item 40"
    return fields


@pytest.mark.parametrize("count", [5, 25])
def test_labels_name_typed_columns_and_the_clutter_is_left_out(count):
    wrapper = learned([job_page(number) for number in range(count)])
    assert record(wrapper, job_page(40)) == job(40) | {"salary_currency": "GBP"}
    assert list(wrapper.fields)[:5] == [
        "title",
        "employer",
        "location",
        "salary",
        "salary_currency",
    ]
    assert Wrapper.from_json(wrapper.to_json()) == wrapper
    assert wrapper.to_json()["format"] == 3


def test_dates_stay_text_where_no_page_tells_day_from_month():
    assert record(learned(list(map(job_page, range(3)))), job_page(40))["closes"] == "17/09/2031"


def test_with_no_labels_a_line_is_split_and_columns_are_named_by_kind():
    wrapper = learned([job_page(number, unlabelled) for number in range(3)])
    names = ("title", "text", "text_2", "price", "phone", "code", "date", "description")
    wanted = dict(zip(names, job(40).values(), strict=True)) | {"price_currency": "GBP"}
    assert record(wrapper, job_page(40, unlabelled)) == wanted


def test_a_ruling_has_a_list_a_document_and_no_reserved_name():
    assert record(learned(list(map(ruling_page, range(6)))), ruling_page(40)) == {
        "title": "Alder Works Ltd v Milton Keynes Council",
        "case_no": "2020/0401",
        "court": "Court of Appeal",
        "judges": ["Justice Meadow", "Justice Copper"],
        "decided": "2020-06-14",
        "item_url": "https://law.example/40",
        "pdf_url": "https://gazette.example/files/40.pdf",
        "description": f"{prose(40)} {prose(90)}",
    }


def test_structured_data_gives_columns_that_the_text_does_not_repeat():
    assert record(learned(list(map(recipe_page, range(4)))), recipe_page(40)) == {
        "title": "Meadow pie number 40",
        "author": "Ada River",
        "date_published": "2024-05-14",
        "description": prose(40, 20),
        "recipe_ingredient": ["40 g river", "41 g stone", "42 g lantern"],
        "calories": 560,
    }


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        (
            "<p>Publisher: {town} Press ({day} May 2010)</p>",
            {"publisher": "Ely Press", "publisher_date": "2010-05-13"},
        ),
        (
            "<p>Fuel: {n} city / {day} highway</p>",
            {"fuel": "40 city / 13 highway", "fuel_city": 40, "fuel_highway": 13},
        ),
        (
            "<p>Pay: £{day} - £{n}</p>",
            {"pay": "£13 - £40", "pay_min": 13, "pay_max": 40}
            | {"pay_min_currency": "GBP", "pay_max_currency": "GBP"},
        ),
        (
            "<p>Court: High</p><p>Town: {town}</p><p>Room: {day}</p>",
            {"court": "High", "town": "Ely", "room": 13},
        ),
        ("<p>Fee: <b>${n}</b><b>10% off</b></p>", {"fee": 40, "fee_currency": "USD"}),
        ("<p>Town: {town} | Rooms: {day}</p>", {"town": "Ely", "rooms": 13}),
        ("<table><tr><th>Mass <i>(kg)</i></th><td>{n}.5</td></tr></table>", {"mass_kg": 40.5}),
        ("<div><h4>Fee:</h4> 1.{n:03},50 €</div>", {"fee": 1040.5, "fee_currency": "EUR"}),
        ("<p>Postcode: 0{n:04}</p><p>Also code: 0{n:04}</p>", {"postcode": "00040"}),
        ('<p><a href="/venue/{n}">{town}</a></p>', {"venue": "Ely"}),
        ("<p>Tags: <a>{town}</a>, <a>T{n}</a></p>", {"tags": ["Ely", "T40"]}),
        ("<p>Sponsored: {town} Tours</p><p>Views: {n}</p><p>About Item {n}</p>", {}),
    ],
)
def test_what_a_page_gives(html, wanted):
    assert found(lambda n: html.format(n=n, day=n % 28 + 1, town=TOWNS[n * 5 % 7])) == wanted


def test_a_missing_row_shifts_nothing():
    without = partial(labelled, labels=("Employer", "", "Salary", "Phone", "Reference", "Closes"))
    wrapper = learned([job_page(number) for number in range(6)])
    assert record(wrapper, job_page(40, without)) == record(wrapper, job_page(40)) | {
        "location": None
    }


def test_at_most_forty_columns_are_kept():
    def rows(number):
        labels = (f"Spec {first}{second}" for first in "abcdefg" for second in "hijklmno")
        return "".join(f"<p>{one}: w{number}x{at}</p>" for at, one in enumerate(labels))

    assert len(found(rows, 3)) == 39


@pytest.mark.parametrize("pages", [[], [job_page(1)], [job_page(1)] * 3, [Page("", "")] * 3])
def test_pages_that_do_not_differ_give_a_reason(pages):
    result = ListedItems().learn(list(map(Example, pages)))
    assert not result.wrapper.fields
    assert "comparing pages" in " ".join(result.failures.values())


@pytest.mark.parametrize("item", [job_page, partial(job_page, design=unlabelled), recipe_page])
def test_news_and_login_pages_are_of_another_kind(item):
    login = framed(0, "Log in", "<h1>Log in</h1><form><label>Name: <input></label></form>")
    items, others = list(map(item, range(6))), [*map(news_page, range(3)), login]
    assert main_template(items) == items
    assert main_template(others + items) == items
    wrapper = learned(others + items)
    assert is_of_kind(wrapper, item(40))
    assert not any(is_of_kind(wrapper, page) for page in others)


def test_any_markup_gives_a_wrapper_that_can_be_saved():
    parts = ["<h1>", "</h1>", "<dt>Fee:</dt><dd>", "<table><tr><th>A</th><td>", "<p>", "<b>By</b>"]
    parts += [" £{n} ", "{n}/{n}/2020", " | ", "(x{n})", '<a href="/{n}.pdf">', "<br>", "<li>"]
    parts += ['<img src="/{n}.jpg">', "w{n} ", "<o:p>", "Name: ", "'\"", "<!-- -->", "価格：{n}円"]
    chance = random.Random(0)
    for _ in range(60):
        html = "".join(chance.choices(parts, k=chance.randint(1, 20)))
        wrapper = learned([Page(f"https://a.example/{n}", html.format(n=n)) for n in range(1, 5)])
        assert Wrapper.from_json(wrapper.to_json()) == wrapper


CARD = """<li class="card"><img src="/i/{n}.jpg"><h3><a href="/job/{n}">{title}</a></h3>
    <span class="company">{employer}</span><p>{salary}</p><small>Closes {long}</small>
    <a href="/save/{n}">Save</a></li>"""
HEADER = "<tr><th>Role</th><th>Pay</th><th>Closing date</th><th>Ref</th><th>Hours</th></tr>"
ROW = "<tr><td>{title}</td><td>{salary}</td><td>{closes}</td><td>{reference}</td><td>Full</td></tr>"


def rows_of(frame, row, numbers):
    html = frame.format("".join(row.format(n=at, **shown(job(at))) for at in numbers))
    page = Page("https://gazette.example/jobs", html)
    return row_pages(page, page.root.xpath("//li | //tr"))


def test_cards_give_the_same_columns_on_a_later_page():
    wrapper = learned(rows_of("<ul>{}</ul>", CARD, range(5)))
    assert [record(wrapper, row) for row in rows_of("<ul>{}</ul>", CARD, [40])] == [
        {
            "title": "Relief Florist",
            "image": "https://gazette.example/i/40.jpg",
            "company": "Alder Works Ltd",
            "price": 51100,
            "price_currency": "GBP",
            "closes": "2031-09-17",
        }
    ]


def test_a_table_keeps_its_headings_and_their_order():
    table = f"<table>{HEADER}{{}}</table>"
    wrapper = learned(rows_of(table, ROW, range(5)))
    [row] = rows_of(table, ROW, [40])
    assert list(record(wrapper, row).items()) == [
        ("role", "Relief Florist"),
        ("pay", 51100),
        ("pay_currency", "GBP"),
        ("closing_date", "2031-09-17"),
        ("ref", "007520"),
        ("hours", "Full"),
    ]
