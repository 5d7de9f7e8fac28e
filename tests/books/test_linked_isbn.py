import pytest

from tests.products.pages import HARDBACK, PAPERBACK, read

RECORD = "<p>by Ann Lee</p><p>Publisher: Heron Press</p><p>Published: 2011</p>"


def link(text, isbn=HARDBACK, at="https://unioncat.example/isbn/"):
    return f'<p><a href="{at}{isbn}">{text}</a></p>'


@pytest.mark.parametrize(
    "links",
    [
        link("ISBN"),
        link("UnionCat"),
        link("ISBN") + link("Open Shelf", at="https://openshelf.example/find?isbn="),
    ],
)
def test_a_record_may_give_its_isbn_only_in_a_link_to_another_catalogue(links):
    assert read(RECORD + links)["isbn13"] == HARDBACK


@pytest.mark.parametrize(
    "body",
    [
        RECORD + link("Her next novel"),
        RECORD + link("ISBN") + link("ISBN", PAPERBACK),
        RECORD + link("ISBN", at="/search?isbn="),
        "<p>Try another library:</p>" + link("UnionCat"),
    ],
)
def test_other_links_with_an_isbn_say_nothing_of_the_page(body):
    assert read(body)["isbn13"] is None


def test_an_isbn_that_is_shown_overrules_a_link():
    assert read(f"{RECORD}<p>ISBN: {PAPERBACK}</p>{link('ISBN')}")["isbn13"] == PAPERBACK
