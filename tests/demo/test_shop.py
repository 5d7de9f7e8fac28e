from http.client import HTTPConnection
from pathlib import Path

import pytest

from crawler.demo.catalogue import books
from crawler.demo.events import EVENTS
from crawler.demo.server import serving
from crawler.documents.page import Page
from crawler.text.codes import isbn_spellings, to_isbn13
from tests.inputs.readers import read_isbns
from tests.serving import free_port


@pytest.fixture(scope="module")
def base():
    with serving() as url:
        yield url


@pytest.fixture
def visit(base):
    connection = HTTPConnection(base.removeprefix("http://"), timeout=10)

    def request(path, form=None, **headers):
        connection.request("GET" if form is None else "POST", path, form, headers)
        response = connection.getresponse()
        assert not response.will_close
        return response, Page.from_bytes(base + path, response.read())

    yield request
    connection.close()


def results(page):
    return page.root.xpath("//main//h3/a/@href")


def test_the_seed_list_holds_the_shop_s_books():
    stocked = {to_isbn13(book.isbn13) for book in books()} - {None}
    wanted = {seed.key for seed in read_isbns(str(Path(__file__).parents[2] / "seed.txt"))}
    assert len(stocked) == len(books())
    assert len(wanted) >= 25
    assert wanted <= stocked


def test_every_book_is_found_by_every_spelling_and_shown(visit):
    for book in books():
        for spelling in isbn_spellings(book.isbn13).values():
            assert results(visit(f"/search?q={spelling}")[1]) == [book.path]
        _, page = visit(book.path)
        assert page.heading == book.title
        for value in (book.isbn13, book.publisher, f"£{book.price}", *book.authors):
            assert value in page.text
        assert ("Out of stock" in page.text) == (book.stock == 0)


def test_results_run_over_pages(visit):
    _, first = visit("/search?q=oakhollow")
    _, second = visit(next(link.href for link in first.links if "Next" in link.text))
    expected = [book.path for book in books() if "Marguerite Oakhollow" in book.authors]
    assert results(first) + results(second) == expected
    assert "Next" not in second.text


def test_empty_results_repeat_the_query_as_text(visit):
    response, page = visit("/search?q=%22%3E%3Cb%3Ex")
    assert (response.status, results(page)) == (200, [])
    assert '"><b>x' in page.heading


def test_nothing_on_the_home_page_is_broken_or_from_outside(visit):
    for path in set(visit("/")[1].root.xpath("//@href | //@src")):
        assert path.startswith("/")
        assert visit(path)[0].status == 200


@pytest.mark.parametrize(
    "path", ["/books/none-1", "/search?q=moss&page=2", "/category/crime?page=x"]
)
def test_not_found(visit, path):
    assert visit(path)[0].status == 404


def test_an_unchanged_page_is_not_sent_again(visit):
    condition = {"If-None-Match": visit("/")[0].headers["ETag"]}
    assert visit("/", **condition)[0].status == 304
    assert visit("/about", **condition)[0].status == 200


def test_the_basket_works_and_is_closed_to_robots(visit):
    book = books()[0]
    cookie = visit("/basket/add", f"book={book.number}")[0].headers["Set-Cookie"].split(";")[0]
    assert f"Total £{book.price}" in visit("/basket", Cookie=cookie)[1].text
    assert "Disallow: /basket" in visit("/robots.txt")[1].html


def test_a_taken_port(base):
    with pytest.raises(OSError, match="in use"), serving(int(base.rpartition(":")[2])):
        pass


def test_collect_reads_the_bundled_events_when_no_site_is_given(wrapsmith, tmp_path):
    (tmp_path / ".wrapsmith").mkdir()
    (tmp_path / ".wrapsmith/demo-ports.txt").write_text(f"{free_port()}\n")
    result = wrapsmith.crawl("collect")
    columns = ("title", "speaker", "date", "venue", "seats")
    assert {tuple(item[name] for name in columns) for item in result.items} == {
        (event.title, event.speaker, event.day.isoformat(), event.venue, event.seats)
        for event in EVENTS
    }
    assert "bundled demo list" in result.stderr
