import pytest

from crawler.documents.page import Page
from crawler.navigation.pagination import labelled_next_link, next_link

HERE = "https://shop.example/s?q=x&page=2"
NEXT = "?q=x&page=3"


@pytest.mark.parametrize(
    "html",
    [
        *(
            f'<a href="{NEXT}">{words}</a>'
            for words in ("Next page", "next 20 »", "Weiter", "Page suivante", "Далее", "次の20件")
        ),
        f'<link rel="next" href="{NEXT}">',
        f'<a rel="next" href="{NEXT}"><svg></svg></a>',
        f'<a aria-label="Go to next page" href="{NEXT}"></a>',
        f'<a href="{NEXT}"><img alt="Siguiente"></a>',
        f'<a href="{NEXT}">Load more</a>',
        f'<div class="pager"><a href="{NEXT}">›</a><a href="?q=x&page=9">»</a></div>',
        f'<p><a href="?q=x">1</a> 2 <a href="{NEXT}">3</a> <a href="?q=x&page=4">4</a></p>',
        f'<ul><li class="active"><a href="#">2</a></li><li><a href="{NEXT}">3</a></li></ul>',
        f'<a href="/b/next">Next</a><nav class="pagination"><a href="{NEXT}">Next</a></nav>',
    ],
)
def test_next_page(html):
    assert next_link(Page(HERE, html)).href == NEXT


@pytest.mark.parametrize(
    "html",
    [
        '<a href="?q=x&page=2">Next</a>',
        '<a href="?page=2&q=x#top">Next</a>',
        '<a href="/s;jsessionid=1A?q=x&page=2">Next</a>',
        '<a href="?q=x&page=1">Next</a>',
        '<a href="#">Next</a>',
        '<a href="javascript:next()">Next</a>',
        f'<li class="next disabled"><a href="{NEXT}">Next</a></li>',
        '<a href="/b/1">The Next Best Thing</a> <a href="/delivery">Next day delivery</a>',
        '<ol><li><h3><a href="/book/next">Next</a></h3></li></ol>',
        '<div class="carousel"><a href="/slide/2">Next</a></div>',
        '<div class="pager"><a href="?q=x&page=1">Previous</a><a href="?q=x">1</a> 2</div>',
        '<table><tr><td><a href="/r/1">1</a></td></tr><tr><td><a href="/r/2">2</a></table>',
        f'<link rel="next" href="{NEXT}"><p><a href="?q=x">1</a><span class="current">2</span></p>',
    ],
)
def test_last_page(html):
    assert next_link(Page(HERE, html)) is None


@pytest.mark.parametrize(
    "html",
    [
        *(f'<a href="{NEXT}">{arrow}</a>' for arrow in "⇨→›➜▶"),
        f'<button data-url="{NEXT}">Load more products</button>',
        f'<a href="#" data-next-page="{NEXT}">Mehr Artikel laden</a>',
        f"""<button onclick="location.href='{NEXT}'">Next</button>""",
    ],
)
def test_arrows_and_buttons_that_carry_an_address(html):
    assert labelled_next_link(Page(HERE, html)).url == f"https://shop.example/s{NEXT}"


def test_a_pager_of_numbers_alone_is_followed_though_nothing_says_next():
    page = Page(HERE, f'<p><a href="?q=x">1</a> <b>2</b> <a href="{NEXT}">3</a></p>')
    assert labelled_next_link(page) is None
    assert next_link(page).href == NEXT


def test_the_next_route():
    page = Page("https://shop.example/#/s?q=x", '<a href="#/s?q=x&page=2">Next</a>')
    assert next_link(page).url == "https://shop.example/#/s?q=x&page=2"


@pytest.mark.parametrize(
    ("here", "first", "following", "goes_on"),
    [
        ("/s?q=a+b&page=2", "?q=a%20b&page=1", "?page=3", False),
        ("/s?q=a+b&page=2", "?q=a%20b&page=1", "?q=&page=3", False),
        ("/s?q=a+b", None, "/all?page=2", False),
        ("/s/a%20b/page/2", "/s/a%20b/page/1", "/s/page/3", False),
        ("/s?q=a+b", None, "/s/a-b/page/2", True),
        ("/s?q=a+b", None, "/s?search_id=7&page=2", True),
        ("/s?q=a+b", "?page=1", "?page=2", True),
    ],
)
def test_a_link_that_has_lost_the_query_ends_the_list(here, first, following, goes_on):
    pager = f'<a href="{first}">1</a>' * bool(first) + f'<a href="{following}">Next</a>'
    page = Page(f"https://shop.example{here}", f'<div class="pager">{pager}</div>')
    assert (next_link(page, "a b") is not None) is goes_on
    assert "?" not in here or (next_link(page) is not None) is goes_on
