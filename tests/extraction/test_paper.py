from itertools import islice

import pytest

from crawler.documents.page import Page
from crawler.extraction.induction.paper import page_texts, rank, similarity

HTML = """<div id="about"><p class="a">one</p><p class="a">two<br>three</p><i id="x123">four</i>
<input id="code" value="five"></div><p id="twice">six</p><p id="twice">seven</p>"""


@pytest.mark.parametrize(
    ("xpath", "text"),
    [
        ("//div[@id='about']/p[@class='a']", "one"),
        ("//div[@id='about']/p[2]/text()", "two"),
        ("//div[@id='about']/p[2]/text()[2]", "three"),
        ("//div[@id='about']/i", "four"),
        ("//input[@id='code']/@value", "five"),
        ("/html/body/p[2]", "seven"),
    ],
)
def test_algorithm_one(xpath, text):
    assert page_texts(Page("", HTML))[xpath] == text


def test_the_score_is_the_mean_and_more_specific_equals_are_pruned():
    pages = [page_texts(Page("", f"<a id='t'>{text}</a>")) for text in ("Martha", "Dixon")]
    ranked = list(islice(rank(list(zip(["MARHTA", "Dixon"], pages, strict=True))), 5))
    assert similarity("Martha", "MARHTA") == pytest.approx(0.961, abs=0.001)
    assert dict(ranked)["//a[@id='t']"] == pytest.approx((0.961 + 1) / 2, abs=0.001)
    assert "//a[@id='t']/text()" not in dict(ranked)


def test_the_method_trims_nothing(learn):
    _, records = learn("<p><b>Publisher</b>: {publisher}</p>", "publisher", method="paper")
    assert records[9] == {"publisher": ": Heron Press"}
