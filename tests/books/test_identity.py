import pytest

from crawler.documents.page import Page
from crawler.extraction.subject import Task
from crawler.products.reader.books import read_book
from crawler.products.subject import Books
from tests.books.shops import BOOKS, SHOPS

ISBN = "9780306406157"
OTHER = "9780804429573"
ASKED = f"https://shop.example/find?q={ISBN}"
DETAILS = "<p>Publisher: Oxbow</p><p>Pages: 212</p>"


def is_about(page, isbn13):
    return Books().shows(page, Task(isbn13, isbn13))


def page_isbn(page):
    return read_book(page).fields["isbn13"]


def json_ld(text):
    return f'<script type="application/ld+json">{text}</script>'


@pytest.mark.parametrize("style", SHOPS)
def test_a_detail_page_is_about_its_book_alone(style):
    page = SHOPS[style].page(BOOKS[0])
    assert is_about(page, BOOKS[0].isbn13)
    assert not is_about(page, "9780262033848")


@pytest.mark.parametrize(
    "body",
    [
        "<p>ISBN-10: 0-306-40615-2</p>",
        "<p>ISBN 978 0 306 40615 7</p>",
        f"<table><tr><th>UPC</th><td>{ISBN}</td></tr></table>",
        f"<h1>books: {ISBN}</h1><table><tr><th>isbn13<th>title<tr><td>{ISBN}<td>Bees</table>",
        f'<meta property="books:isbn" content="{ISBN}">',
        json_ld(f'{{"@type": "Product", "name": "Bees", "gtin13": {ISBN}}}'),
        json_ld(f'{{"@type": "Book", "workExample": [{{"isbn": "{ISBN}"}}]}}'),
        f"<h1>Bees</h1><p>{ISBN}</p>{DETAILS}",
        f"<h1>ISBN {ISBN}</h1>{DETAILS}",
        f'<input value="{ISBN}"><h1>Bees</h1><p>ISBN: {ISBN}</p>',
        f"<h1>Bees</h1><p>ISBN: {ISBN}</p><p>eBook ISBN: {OTHER}</p>",
        f"<h1>Bees</h1><p>ISBN: {ISBN}</p><p>No reviews found.</p><p>Call 404 555 0100</p>",
        f"<h1>Not Found</h1><p>ISBN: {ISBN}</p>{DETAILS}",
        f'<h1>The Search for Bees</h1><p>ISBN: {ISBN} <a href="/buy">Buy</a></p>',
        f"<h1>Bees</h1><h2>Other editions</h2><p>ISBN: {OTHER}</p><h2>Facts</h2><p>ISBN: {ISBN}",
        f"<h1>Bees</h1><dl><dt>Other formats<dd>{OTHER}<dt>ISBN<dd>{ISBN}</dl>",
        f"<h1>Bees</h1><h2>Bestsellers Rank</h2><p>No. 7</p><p>ISBN: {ISBN}</p>",
    ],
)
def test_pages_about_the_book(body):
    assert is_about(Page(ASKED, body), ISBN)


def test_the_only_isbn_counts_when_it_is_no_echo():
    assert is_about(Page("https://shop.example/bees", f"<h1>Bees</h1><p>{ISBN}</p>"), ISBN)


@pytest.mark.parametrize(
    "body",
    [
        "",
        f"<title>{ISBN}</title><h1>Results for {ISBN}</h1><a href='/bees'>Bees</a>",
        f"<input name='q' value='{ISBN}'><p>Nothing here.</p>",
        f"<p>No results for <b>{ISBN}</b></p>",
        f"<p>Nincs találat: {ISBN}</p>",
        f"<h1>ISBN {ISBN}</h1><p>We are sorry.</p>",
        f"<p>ISBN: {ISBN}</p><p>Leider keine Treffer.</p>",
        f"<link rel='canonical' href='/book/{ISBN}'><h1>Page not found</h1><p>/book/{ISBN}</p>",
        f"<h1>Search results</h1><ul><li><a href='/b'>Bees</a><p>ISBN: {ISBN}</p>{DETAILS}</ul>",
        f"<ul><li><p>ISBN: {ISBN}</p></li><li><p>ISBN: {OTHER}</p></li></ul>",
        json_ld(f'[{{"@type": "Book", "isbn": "{ISBN}"}}, {{"@type": "Book", "isbn": "{OTHER}"}}]'),
        json_ld(f'{{"@type": "ItemList", "itemListElement": {{"@type": "Book", "isbn": {ISBN}}}}}'),
        f"<h1>Bees</h1>{DETAILS}<h2>Customers also bought</h2><p>ISBN: {ISBN}</p>",
        f"<h1>Bees</h1>{DETAILS}<p>Call 0306406152</p>",
    ],
)
def test_pages_about_no_one_book(body):
    assert page_isbn(Page(ASKED, body)) is None
    assert not is_about(Page(ASKED, body), ISBN)


@pytest.mark.parametrize(
    "mention",
    [
        f"<h2>Other editions</h2><ul><li>ISBN: {ISBN}</li></ul>",
        f"<div><div><h3>Weitere Ausgaben</h3></div><p>ISBN: {ISBN}</p></div>",
        '<p itemscope itemtype="https://schema.org/Book"><i itemprop="name">Wasps</i>'
        f'<meta itemprop="isbn" content="{ISBN}"></p>',
        f"<div class='related-items'><p>ISBN: {ISBN}</p></div>",
        f"<p>Also available as: <a href='/e'>{ISBN}</a></p>",
        f"<p>This replaces the edition with ISBN {ISBN}.</p>",
        f"<div><p>You searched for {ISBN}</p></div>",
    ],
)
def test_another_editions_page_is_about_that_edition(mention):
    page = Page(ASKED, f"<h1>Bees</h1><div>{mention}</div><p>ISBN: {OTHER}</p>")
    assert page_isbn(page) == OTHER
    assert not is_about(page, ISBN)
