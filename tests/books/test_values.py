from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.products.fields import clean
from crawler.products.reader.currency import currency_of
from crawler.products.reader.people import split_authors

CASES = {
    "title": {
        "  Winter\xa0Bees ": "Winter Bees",
        ": Emma": "Emma",
        "Unknown": "Unknown",
        " ": None,
    },
    "publisher": {
        ": Zebra": "Zebra",
        "Verlag: Zebra": "Zebra",
        "\u200f : \u200e Vintage; Reprint edition (June 23, 2009)": "Vintage",
        "Vintage (23 Jun. 2009)": "Vintage",
        "Эксмо, 2019 г.": "Эксмо",
        "Penguin Group (USA)": "Penguin Group (USA)",
        "Little, Brown & Co.": "Little, Brown & Co.",
        "[Perth] : Teasel Press, ©2014.": "Teasel Press",
        "[Perth?] : [Teasel Press], [2014?]": "Teasel Press",
        "Perth : Published by Teasel Press, [2014], ©2013": "Teasel Press",
        "[S.l.] : [s.n.], 2014.": None,
        "Editions 2000": "Editions 2000",
        "10/18": "10/18",
        "2009": None,
        "n/a": None,
    },
    "year": {
        **dict.fromkeys(["June 2010", "03.09.2010", "2010-09-03T10:00", "20100903", "c2010"], 2010),
        "２０１０年４月": 2010,
        "201009": 2010,
        "201013": None,
        "Item 201009": None,
        "-720": -720,
        "975": 975,
        "9780306406157": None,
        "9999": None,
        "soon": None,
    },
    "pages": {
        **dict.fromkeys(["345", "345 pages", "xii, 345 p.", "345 S.", "345ページ", "345p"], 345),
        "Pages: 345": 345,
        "1,040 pages": 1040,
        "1.040": 1040,
        "21 cm, 345 Seiten": 345,
        **dict.fromkeys(["0", "9780306406157", "14 x 21 cm", "12.99", "many"]),
    },
    "price": {
        "1.234,50 €": 1234.5,
        "68 50 €": 68.5,
        "¥1,980": 1980,
        "1 250 ₽": 1250,
        "9.5": 9.5,
        "Price: $10.07 (save 28%)": 10.07,
        "-10% 9,00 €": 9,
        "199,- kr": 199,
        **dict.fromkeys(["£0.00", "Call us", "9780306406157"]),
    },
    "availability": {
        **dict.fromkeys(["In stock (5 available)", "http://schema.org/InStock"], "InStock"),
        **dict.fromkeys(["instock", "Sofort lieferbar", "在庫あり", "10 available"], "InStock"),
        **dict.fromkeys(["Not in stock", "Unavailable", "Not available"], "OutOfStock"),
        **dict.fromkeys(["Nicht lieferbar", "Нет в наличии", "Niedostępny"], "OutOfStock"),
        **dict.fromkeys(["In stock (0 available)", "現在在庫なしです"], "OutOfStock"),
        **dict.fromkeys(["Pre-order now", "Available for pre-order"], "PreOrder"),
        "Available on backorder": "BackOrder",
        "In stock. Pre-order the sequel!": "InStock",
        "Out of print": "Discontinued",
        "Blue": None,
    },
    "format": {
        "(Hardcover)": "Hardcover",
        "https://schema.org/Paperback": "Paperback",
        "Paperback, 320 pages": "Paperback",
        "Audio MP3 CD": "Audio MP3 CD",
        "14 x 21 cm": None,
    },
    "isbn13": {": 0-306-40615-2": "9780306406157", "9780306406158": None},
}


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [(field, text, value) for field, cases in CASES.items() for text, value in cases.items()],
)
def test_cleaning(field, text, value):
    assert clean(field, text) == (Decimal(str(value)) if field == "price" and value else value)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("by Ann Lee (Author)", ["Ann Lee"]),
        ("Ann Lee (Author, Illustrator), Bo Dahl (Translator)", ["Ann Lee"]),
        ("Ann Lee, translated by Bo Dahl", ["Ann Lee"]),
        ("Ann Lee, Bo Dahl, and Cy Fox", ["Ann Lee", "Bo Dahl", "Cy Fox"]),
        ("von Ann Lee und Bo Dahl", ["Ann Lee", "Bo Dahl"]),
        ("Ann Lee; Bo Dahl et al.", ["Ann Lee", "Bo Dahl"]),
        ("Ann Lee, Bo J. Dahl", ["Ann Lee", "Bo J. Dahl"]),
        ("Homer, Robert Fagles, Bernard Knox", ["Homer", "Robert Fagles", "Bernard Knox"]),
        ("Tolkien, J.R.R.", ["Tolkien, J.R.R."]),
        ("Le Guin, Ursula K.", ["Le Guin, Ursula K."]),
        ("García Márquez, Gabriel", ["García Márquez, Gabriel"]),
        ("Lee, Ann, Dahl, Bo", ["Lee, Ann", "Dahl, Bo"]),
        ("Lee, Ann and Dahl, Bo", ["Lee, Ann", "Dahl, Bo"]),
        ("Martin Luther King, Jr., Ann Lee", ["Martin Luther King, Jr.", "Ann Lee"]),
        ("José Ortega y Gasset", ["José Ortega y Gasset"]),
        ("De Witt Lee", ["De Witt Lee"]),
        ("van der Berg, Anna Maria", ["van der Berg, Anna Maria"]),
        ("山田 花子 (著), 鈴木 一郎 (翻訳)", ["山田 花子"]),
        ("山田花子／著、鈴木一郎／著", ["山田花子", "鈴木一郎"]),
        ("Wren, Toby (1931-2004)", ["Wren, Toby"]),
        ("Wren, Toby (b. 1931)", ["Wren, Toby"]),
        ("Wren, Toby <1931-2004>", ["Wren, Toby"]),
        ("Wren, Toby, 1931 March 4-", ["Wren, Toby"]),
        ("Wren, Toby.", ["Wren, Toby"]),
        ("Wren, Toby, Sir, approximately 1531-1604", ["Wren, Toby, Sir"]),
        ("Wren, Toby (1931-2004) [Verfasser]", ["Wren, Toby"]),
        ("Wren, Toby (1931-....), Ek, Jon (1950- ; traducteur)", ["Wren, Toby"]),
        ("Díaz Roca, Ana María (1931-2004)", ["Díaz Roca, Ana María"]),
        ("Ann Lee (1931-2004), Bo Dahl (1950-)", ["Ann Lee", "Bo Dahl"]),
        ("12345", []),
    ],
)
def test_authors(text, names):
    assert split_authors(text) == names


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from([*CASES, "authors"]), st.text() | st.text("019²٣ ,.()€-;ap著", max_size=9))
def test_a_clean_value_is_its_own_clean_value(field, text):
    """A stored record teaches the next wrapper, so cleaning it again must not change it."""
    if (value := clean(field, text)) is not None:
        written = (
            f"{value:.4f}" if field == "price" else value if field == "authors" else str(value)
        )
        assert clean(field, written) == value


@pytest.mark.parametrize("text", ["London : c2007.", "[2007]", "2007. 235 pp. Paperback."])
def test_what_follows_a_missing_publisher_is_none(text):
    assert clean("publisher", text) is None


@pytest.mark.parametrize(
    ("stated", "shown"), [("12.99", "12,99 €"), ("9.5", "€9.50"), ("1249", "1 249,00 €")]
)
def test_the_currency_is_found_beside_another_spelling_of_the_amount(stated, shown):
    page = Page("https://shop.example/", f"<p>Was £112.99</p><p>{shown}</p>")
    assert currency_of(stated, page) == "EUR"
