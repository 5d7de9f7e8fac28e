import pytest

from crawler.documents.page import Page
from crawler.navigation.pagination import next_link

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
