import pytest

from crawler.deepweb.links import hub_links, section_of
from crawler.deepweb.score import Evidence, own_forms
from crawler.documents.page import Page
from crawler.focused.ranker import LinkRanking, Ranker
from crawler.text.topic import Topic
from tests.deepweb.ranking import ranked

BOOKS = Topic("books, author, isbn, novel")
HOME = "http://shop.test/"
PADDING = " We are open every day, and you are most welcome here." * 8


@pytest.mark.parametrize(
    ("html", "fits"),
    [
        ("<title>Heron Books</title>Books by every author. Order a novel by ISBN.", True),
        ("<title>Hotel Heron</title>Book a room. Booking is free, so book now." + PADDING, False),
        ("<title>Cells</title>A novel result, says the author. Authors' guide." + PADDING, False),
        ("<title>Garden</title>Seeds and soil." + PADDING, False),
    ],
)
def test_a_site_needs_more_than_shared_words(html, fits):
    assert (Evidence.of(BOOKS, Page(HOME, html)).score >= 0.5) is fits


def test_further_pages_settle_a_doubt_either_way():
    home = Evidence.of(BOOKS, Page(HOME, "<title>Heron Books</title>New books." + PADDING))
    book = Evidence.of(BOOKS, Page(HOME, "A novel. Author: Ada. ISBN 1. More books by this author"))
    other = Evidence.of(BOOKS, Page(HOME, PADDING))
    assert home.verdict(0.5) is None
    assert (home + book + book + book).verdict(0.5) is True
    assert (home + other).verdict(0.5) is False


@pytest.mark.parametrize(
    ("form", "fields"),
    [
        ('<form action="/search"><input name="q"></form>', ["q"]),
        ('<form action="//find.shop.test/search"><input name="q"></form>', ["q"]),
        ('<form action="//engine.test/search"><input name="q"></form>', []),
        ('<form action="/in"><input name="user"><input type="password" name="p"></form>', []),
        ('<form action="/news"><input name="email"><button>Subscribe</button></form>', []),
        ('<form action="/cart"><input name="qty"><button>Add to basket</button></form>', []),
    ],
)
def test_only_the_sites_own_search_counts(form, fields):
    assert [found.field for found in own_forms(Page(HOME, form))] == fields


@pytest.mark.parametrize(
    "result",
    [
        '<li><h3><a href="http://hub{0}.test/list">Hub {0}</a></h3></li>',
        '<li><h3><a href="/url?to=http://hub{0}.test/list">Hub {0}</a></h3></li>',
        '<li><h3><a href="/click/hub{0}">Hub {0}</a></h3></li>',
        '<a href="http://hub{0}.test/list">Hub {0}</a><br>',
    ],
)
@pytest.mark.parametrize("footer", ["", '<footer><a href="http://social.test/">Us</a></footer>'])
def test_an_engines_results_come_first(result, footer):
    results = "".join(map(result.format, range(3)))
    html = f'<nav><a href="/help">Help</a></nav><ol class="results">{results}</ol>{footer}'
    found = hub_links(Page("http://engine.test/?q=link:shop.test", html))
    assert [f"hub{number}" in url for number, url in enumerate(found[:3])] == [True] * 3


def test_a_link_to_another_site_is_ranked_by_its_words_and_its_host():
    html = """<p><a href="http://a.test/">Rare books</a></p><p><a href="http://b.test/">Pay</a></p>
        <p><a href="http://oldbooks.test/">Here</a></p><p><a href="/own">Books</a></p>"""
    ranker = Ranker(LinkRanking(BOOKS))
    exits = ranked(ranker, Page(HOME, html)).ranked.outer
    assert exits["a.test"].promise > exits["oldbooks.test"].promise > exits["b.test"].promise
    assert "shop.test" not in exits
    closed = Page(HOME, f'<meta name="robots" content="nofollow">{html}')
    assert not ranked(ranker, closed).ranked.outer


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("news/a", "news/b/c", True),
        ("news/", "shop/", False),
        ("item-1.html", "item-22.html", True),
        ("index.php?page=news", "index.php?page=shop", False),
        ("index.php?id=1", "index.php?id=2", True),
    ],
)
def test_sections(one, other, same):
    assert (section_of(HOME + one) == section_of(HOME + other)) is same
