import pytest

from crawler.documents.page import Page
from crawler.extraction.wrapper import PinnedReading, Reading
from crawler.products.subject import Books, Products

ISBN = "9780306406157"


def record_of(url="https://shop.example/", html="", **texts):
    readings = {name: Reading(text, str(text or "")) for name, text in texts.items()}
    record, failed = Books().record(Page(url, html), readings | {"gtin": Reading(ISBN, ISBN)}, ISBN)
    return Books().columns(record), failed


def test_a_record_has_every_field_in_order():
    record, failed = record_of(
        language="English",
        price="1.234,50 €",
        authors=["by Ann Lee (Author)", "Bo Dahl & Cy Fox"],
        title="Winter Bees",
        pages="345 pages",
        publisher=": Zebra",
        year="June 2010",
        format=None,
    )
    assert not failed
    assert list(record.items()) == [
        ("isbn13", ISBN),
        ("isbn10", "0306406152"),
        ("title", "Winter Bees"),
        ("author", "Ann Lee"),
        ("authors", ["Ann Lee", "Bo Dahl", "Cy Fox"]),
        ("publisher", "Zebra"),
        ("year", 2010),
        ("pages", 345),
        ("price", 1234.5),
        ("currency", "EUR"),
        ("availability", None),
        ("format", None),
        *((name, None) for name in ("list_price", "image", "description", "category")),
        ("language", "English"),
    ]


def test_values_that_fail_their_check_are_blank_and_named():
    record, failed = record_of(year="soon", price="Call us", author="Ann Lee")
    assert (record["year"], record["price"], record["currency"]) == (None, None, None)
    assert record["authors"] == ["Ann Lee"]
    assert failed == ["year", "price"]


def test_text_that_the_wrapper_refused_has_failed_too():
    readings = {"pages": Reading(None, "many"), "year": Reading(None, "")}
    assert Books().record(Page("https://shop.example/", ""), readings, ISBN)[1] == ["pages"]


@pytest.mark.parametrize(
    ("price", "host", "html", "currency"),
    [
        ("£9.99", "shop.example", "", "GBP"),
        ("$9.99", "shop.example", "", "USD"),
        ("$9.99", "shop.example.au", "", "AUD"),
        ("$9.99", "shop.example", '<html lang="en-CA">', "CAD"),
        ("$9.99", "shop.example", '<html lang="ca">', "USD"),
        ("$9.99", "shop.example", '<meta content="NZD" itemprop="priceCurrency">', "NZD"),
        ("$9.99", "shop.example", "<b>$9.99</b> <small>CAD</small>", "CAD"),
        ("$9.99 CAD", "shop.example", "", "CAD"),
        ("US$9.99", "shop.example.ca", "", "USD"),
        ("R$ 49,90", "shop.example", "", "BRL"),
        ("199 kr", "shop.example.no", "", "NOK"),
        ("199 kr.", "shop.example", '<html lang="da">', "DKK"),
        ("199 kr", "shop.example", "", None),
        ("¥1,980", "shop.example", "", "JPY"),
        ("9.99", "shop.example", '<meta property="og:price:currency" content="EUR">', "EUR"),
        ("9.99", "shop.example", "<p>Gifts from $5</p><b>£</b><b>9.99</b>", "GBP"),
        ("9.99", "shop.example", "<p>9.99</p>", None),
    ],
)
def test_currency(price, host, html, currency):
    assert record_of(f"https://{host}/", html, price=price)[0]["currency"] == currency


@pytest.mark.parametrize(
    ("text", "isbn13"), [("0-306-40615-2", ISBN), (ISBN, ISBN), ("12345", None), (None, None)]
)
def test_wrapper_isbn(text, isbn13):
    assert Books().key_in({"isbn13": Reading(text, "")}) == isbn13


@pytest.mark.parametrize(
    ("byline", "count"),
    [
        ("{} (Author), {} (Author), {} (Translator)", 2),
        ("{} (Auteur), {} (Illustrations), {} (Traduction)", 1),
        ("{}【著】/{}【著】/{}【訳】", 2),
        ("by {}, translated from the French by {} and {}", 1),
        ("{}, {}<p>Übersetzer: {}", 2),
        ("{} (Author, Illustrator), {} (1950-), {}", 3),
        ("by {0}, {1} and {2}, illustrated by {2}", 3),
        ("{} (Translator), {} (Translator), {} (Translator)", 3),
    ],
)
def test_linked_names_with_other_roles_are_no_authors(byline, count):
    names = ["Ann Lee", "Bo Dahl", "Cy Fox"]
    html = byline.format(*(f"<a href='/by'>{name}</a>" for name in names))
    assert record_of(html=f"<p>{html}", authors=names)[0]["authors"] == names[:count]


def test_a_link_to_follow_the_author_is_no_author():
    assert record_of(authors=["Ann Lee", "Follow"])[0]["authors"] == ["Ann Lee"]


def test_a_placeholder_is_blank_and_no_failure():
    record, failed = record_of(pages="N/A", year="soon")
    assert (record["pages"], failed) == (None, ["year"])


OTHER = "9780804429573"


@pytest.mark.parametrize("subject", [Books(), Products()])
@pytest.mark.parametrize(
    "readings",
    [
        {"isbn13": Reading(ISBN, "")},
        {"gtin": Reading("0-306-40615-2 (pbk.)", "")},
        {"gtin": Reading(None, ""), "isbn13": Reading(ISBN, "")},
        {"gtin": Reading(OTHER, ""), "isbn13": PinnedReading(ISBN, "")},
        {"gtin": PinnedReading(ISBN, ""), "isbn13": Reading(OTHER, "")},
    ],
)
def test_either_rule_gives_the_code_and_a_pin_holds(subject, readings):
    record, _ = subject.record(Page("https://shop.example/", ""), readings, None)
    assert (subject.key_in(readings), record["gtin"], record["isbn13"]) == (ISBN, ISBN, ISBN)


def test_only_an_isbn_is_a_books_key():
    readings = {"gtin": Reading("4006381333931", ""), "sku": Reading("AB-1", "")}
    assert (Books().key_in(readings), Products().key_in(readings)) == (None, "4006381333931")


def test_a_page_does_not_get_an_isbn_for_being_asked_for_it():
    assert (
        Books().record(Page("https://shop.example/", "<h1>Lamp</h1>"), {}, ISBN)[0]["gtin"] is None
    )
