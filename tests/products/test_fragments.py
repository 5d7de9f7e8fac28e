import tomllib
from pathlib import Path

import pytest

from crawler.extraction.subject import Task
from crawler.products.subject import Books
from tests.products.pages import page, read

FRAGMENTS = tomllib.loads(Path(__file__).with_name("fragments.toml").read_text("utf-8"))
VARIANTS = FRAGMENTS.pop("variants")["cases"]


@pytest.mark.parametrize(
    ("field", "value", "body"),
    [(field, *case) for field, table in FRAGMENTS.items() for case in table["cases"]],
)
def test_a_field(field, value, body):
    assert read(body)[field] == (value or None)


@pytest.mark.parametrize(("isbn", "price", "body"), VARIANTS)
def test_one_of_several_editions(isbn, price, body):
    fields = read(body, code=isbn)
    assert Books().shows(page(body), Task(isbn, isbn))
    assert (fields["isbn13"], fields["price"]) == (isbn, price or None)
