import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.extraction.changes import text_change
from crawler.extraction.induction.learner import induce
from crawler.extraction.target import Sample
from crawler.focused.score import PaperWeights, Rubric
from crawler.outcomes import Outcome
from crawler.refresh.pages import copy_of, page_changes
from crawler.text.topic import Topic
from tests.shops import book, card_design, table_design

URL = "http://site.test/kettles/steel"
PROSE = "It boils a litre of water in three minutes, and its handle stays cool to the touch. " * 5
RUBRIC = Rubric(Topic("kettle"))


def article(price="£20", clock="10:15:02", advert="Buy socks", more="", title="Steel kettle"):
    return (
        f"<title>{title}</title><div class=ad>{advert}</div><main><h1>Steel kettle</h1>"
        f"<p>Generated at {clock}</p><p>{PROSE}</p><p>Price: {price}</p><p>{more}</p></main>"
    )


def reread(old_html, html, rubric=RUBRIC, url=URL):
    old = copy_of(Page(URL, old_html), URL, rubric, None)
    return old, copy_of(Page(url, html), URL, rubric, old)


@pytest.mark.parametrize(
    ("html", "fields"),
    [
        (article(clock="23:59:41", advert="Kettle sale, kettle £5"), []),
        (article(price="£21"), ["content"]),
        (article(title="Steel kettle, large"), ["title"]),
        (article(more="The kettle of kettles, a kettle for kettle lovers."), ["score", "content"]),
    ],
)
def test_what_counts_as_a_change(html, fields):
    assert [change.field for change in page_changes(*reread(article(), html), 0.1)] == fields


def test_an_advert_cannot_move_the_papers_score_either():
    rubric = Rubric(Topic("kettle"), paper_weights=PaperWeights(1, 1, 1))
    assert page_changes(*reread(article(), article(advert="kettle " * 9), rubric), 0.1) == []


@pytest.mark.parametrize(
    ("html", "url", "outcome"),
    [
        ("<h1>Page not found</h1>", URL, Outcome.GONE),
        ("<h1>Welcome</h1>", "http://site.test/en/", Outcome.GONE),
        ("", URL, Outcome.FAILED),
        ("<title>Down for maintenance</title><p>Back in an hour.</p>", URL, Outcome.FAILED),
    ],
)
def test_a_page_in_its_place_is_no_change_of_content(html, url, outcome):
    assert reread(article(), html, url=url)[1].outcome is outcome


def test_a_redesign_does_not_blank_the_record_of_a_page():
    samples = [
        Sample(Page(URL, table_design(one)), {name: one[name] for name in ("title", "publisher")})
        for one in map(book, range(3))
    ]
    rubric = Rubric(None, induce(samples).wrapper)
    old, new = reread(table_design(book(5)), card_design(book(5)), rubric)
    assert old.record["title"] == book(5)["title"]
    assert new.outcome is Outcome.FAILED


@pytest.mark.parametrize(
    ("in_its_place", "is_blank"),
    [("<p>Sold out</p>", True), ("<b>£20.49</b>", False), ("<b>£17.00</b>", False)],
)
def test_a_value_is_blank_only_if_the_page_no_longer_shows_one(in_its_place, is_blank):
    samples = [
        Sample(
            Page(URL, table_design(one)),
            {name: str(one[name]) for name in ("title", "publisher", "price")},
        )
        for one in map(book, range(3))
    ]
    html = table_design(book(5))
    edited = html.replace('<p class="price">£20.49</p>', in_its_place)
    old, new = reread(html, edited, Rubric(None, induce(samples).wrapper))
    if is_blank:
        assert new.record == old.record | {"price": None}
    else:
        assert new.outcome is Outcome.FAILED


def test_a_change_of_content_shows_only_the_passages_that_differ():
    words = [f"w{number}" for number in range(20_000)]
    edited = [*words[:9000], "new", *words[9001:9100], *words[9101:]]
    _, old, new = text_change(" ".join(words), " ".join(edited))
    assert old.startswith("w8997 w8998 w8999 w9000 w9001 w9002 w9003 … w9097 w9098 w9099 w9100")
    assert new.startswith("w8997 w8998 w8999 new w9001 w9002 w9003 … w9097 w9098 w9099 w9101")
    assert len(old) + len(new) < 220


@given(*[st.lists(st.text("ab本", min_size=1), max_size=30).map(" ".join)] * 2)
def test_texts_have_a_change_just_when_they_differ(old, new):
    assert (text_change(old, new) is None) == (old == new)
