import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.documents.urls import ENDLESS, shape_of
from crawler.extraction.wrapper import Wrapper
from crawler.focused.link_model import LinkModel
from crawler.focused.ranker import mention_shares
from crawler.focused.score import PaperWeights, Rubric, page_score, paper_score
from crawler.navigation.link_text import link_score
from crawler.navigation.side_effects import is_worth_a_request
from crawler.text.topic import Topic, stems

SITE = "http://a.example"
FILLER = "Some other words stand here. " * 40


def score(html, keywords="planet, orbit"):
    page = Page(SITE, html)
    return page_score(Topic(keywords), page, page.text)


@pytest.mark.parametrize(
    ("keywords", "text", "counts"),
    [
        ("planet, orbit", "Planets orbit; a PLANET's orbiting airplanet", [2, 2]),
        ("black hole", "Black holes, a black-hole, a hole that is black", [2]),
        ("planet, planets", "planet", [1]),
        ("планета", "Планеты и планетами", [2]),
        ("café", "Cafe, cafés", [2]),
        ("行星，轨道", "这颗行星的轨道很长", [1, 1]),
    ],
)
def test_forms_and_phrases_match(keywords, text, counts):
    assert Topic(keywords).count(text)[0] == counts


@given(st.lists(st.sampled_from(["Planets", "planet", "plan", " ", "—", ", ", "é", "行星", "_"])))
def test_the_quick_count_equals_the_plain_one(parts):
    text, topic = "".join(parts), Topic("planet")
    expected = ([stems(text).count(stems("planet")[0])], len(stems(text)))
    assert topic.count(text) == topic.count(text) == expected


def test_place_frequency_and_coverage_all_raise_the_score():
    once = score(f"<p>{FILLER} planet")
    assert score(f"<p>{FILLER}") == 0 < once
    assert once < score(f"<p>{FILLER} planet planet") < score(f"<p>{FILLER} planet orbit")
    assert once < score(f"<p>planet {FILLER}")
    assert once < score(f"<title>Planets</title><p>{FILLER} planet")
    assert score("<title>planet orbit</title>" + "planet orbit " * 9999) < 1


def test_the_papers_formula():
    page = Page(SITE, "<p>planet planets <a href=/a>moon</a>")
    assert paper_score(Topic("planet"), page, PaperWeights(100, 10, 3)) == 200 + 10 + 19


def test_a_stored_rubric_judges_alike():
    page = Page(SITE, "<h1>Planet</h1>")
    wrapper = Wrapper.from_json({"fields": {"name": "//h1"}})
    rubric = Rubric(Topic("planet"), wrapper, PaperWeights(1, 2, 3))
    again = Rubric.from_json(json.loads(json.dumps(rubric.to_json())))
    assert again.assess(page, page.text) == rubric.assess(page, page.text)
    assert again.assess(page, page.text)[:2] == (19, {"name": "Planet"})


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<a href=/x>Planets</a>", 0.25),
        ("<a href=/x><img alt='A planet'></a>", 0.25),
        ("<a href=/the-planets>x</a>", 0.15),
        ("<p>On planets, see <a href=/x>this</a>", 0.1),
        ("<h3><a href=/x>Mars</a></h3><p>A planet</p>", 0.1),
        ("<li><a href=/x>Tax</a></li><li><a href=/y>Planets</a></li>", 0),
        ("<a href=http://planet.example/>x</a>", 0),
    ],
)
def test_link_score(html, expected):
    assert link_score(Page(SITE, html).links[0], ["planet"]) == pytest.approx(expected)


def test_a_subject_inherits_more_than_a_repeated_anchor_or_a_menu():
    anchors = [stems(text) for text in ("Comets", "Imprint", *["more"] * 9)]
    subject, menu, more, *_ = mention_shares(anchors, "A comet is a comet." + " more" * 9)
    assert subject > more > menu


def test_words_and_shapes_are_learned():
    link_model = LinkModel()
    for _ in range(5):
        link_model.learn("a/news/* comet", 0.8)
        link_model.learn("a/legal/* tax", 0)
    bonus = {
        word: link_model.adjustment(f"a/* {word}").bonus for word in ("comet", "nebula", "tax")
    }
    assert bonus["comet"] > bonus["nebula"] == bonus["tax"] == 0
    assert link_model.adjustment("a/news/*").weight > 1 > link_model.adjustment("a/legal/*").weight


@pytest.mark.parametrize(
    ("path", "endless"),
    [
        ("/events/2031/05/", True),
        ("/calendar?m=7", True),
        ("/shop?colour=red&size=4&brand=x", True),
        ("/shop?sort=price", True),
        ("/2031/05/a-post", False),
        ("/shop?page=2", False),
        ("/wiki/Calendar", False),
    ],
)
def test_endless_shapes(path, endless):
    assert shape_of(SITE + path).startswith(ENDLESS) == endless


@pytest.mark.parametrize(
    ("path", "worth"),
    [
        ("/a.PDF", False),
        ("/a.json?b=1", False),
        ("/logout", False),
        ("/a/b" * 4, False),
        ("/pdf", True),
        ("/a/1/1", True),
    ],
)
def test_worth_a_request(path, worth):
    assert is_worth_a_request(SITE + path) == worth
