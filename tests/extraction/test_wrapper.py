import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from parsel import Selector

from crawler.errors import InputError
from crawler.extraction.induction.xpaths import literal
from crawler.extraction.wrapper import Reading, Wrapper, load_wrapper

DETAIL = "<h1>{title}</h1><p><b>By:</b> {author} ({year})</p><p class='price'>£{price}</p>"


def wrapper_of(field):
    return Wrapper.from_json({"format": 1, "fields": {"it": field}})


def test_a_learned_wrapper_survives_its_file(learn, tmp_path):
    wrapper = learn(DETAIL, "title author year price")[0].wrapper
    (tmp_path / "w.json").write_text(json.dumps(wrapper.to_json()), encoding="utf-8-sig")
    assert load_wrapper(tmp_path / "w.json") == wrapper


def test_a_learned_xpath_works_in_scrapy_shell(learn, books):
    rule = learn(DETAIL, "price")[0].wrapper.to_json()["fields"]["price"]["rules"][0]
    assert (
        Selector(DETAIL.format(**books[9])).xpath(rule["xpath"]).xpath("text()").get() == "£68.50"
    )


@pytest.mark.parametrize(
    ("field", "reading"),
    [
        ("//h1", Reading("Moth Season", "Moth Season")),
        (["//h9", "//h1/text()"], Reading("Moth Season", "Moth Season")),
        ("//h9", Reading(None, "")),
        ("count(//p)", Reading("2", "2")),
        (
            {"xpath": "//p", "after": "By:", "before": " ("},
            Reading("Vera Kovac", "By: Vera Kovac (1993)"),
        ),
        ({"xpath": "//p[2]", "kind": "price"}, Reading("68.50", "£68.50")),
        ({"rules": ["//h1"], "kind": "price"}, Reading(None, "Moth Season")),
        ({"xpath": "//nav/a", "many": True}, Reading(["Home", "Basket"], "Home")),
        ({"xpath": "//a[2]/@href", "kind": "url"}, Reading(*["https://shop.example/cart"] * 2)),
    ],
)
def test_a_hand_written_rule_works(page, books, field, reading):
    assert wrapper_of(field).read(page(DETAIL.format(**books[9]))) == {"it": reading}


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("//h1[", "not valid XPath"),
        ("//h1[ends-with(., 'x')]", "plain XPath 1.0"),
        ("//h1[@id=$name]", "plain XPath 1.0"),
        ("//p[contains(.)]", "not valid XPath"),
        (7, "exactly one of"),
        ({"rules": []}, "no rules"),
        ({"xpath": "//h1", "befor": "x"}, "'befor'"),
        ({"xpath": "//h1", "before": [""]}, "'before'"),
        ({"xpath": "//h1", "index": "1"}, "'index'"),
        ({"xpath": "//h1", "kind": "colour"}, "kind must be"),
    ],
)
def test_a_broken_field_is_named(page, field, complaint):
    with pytest.raises(InputError, match=f"'it'.*{complaint}"):
        wrapper_of(field).extract(page("<h1>A</h1><p>B</p>"))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "Cannot read"),
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "JSON object"),
        ('{"format": 1}', "fields"),
        ('{"format": 4, "fields": {}}', "upgrade"),
        ('{"format": "2", "fields": {}}', "bare number"),
    ],
    ids=range(7),
)
def test_an_unusable_file_is_refused(tmp_path, content, complaint):
    if content:
        (tmp_path / "w.json").write_text(content)
    with pytest.raises(InputError, match=complaint):
        load_wrapper(tmp_path / "w.json")


@given(st.text("a'\" ])|,"))
def test_a_label_stays_text_inside_an_xpath(text):
    assert etree.Element("a").xpath(literal(text)) == text


def test_only_a_hand_written_field_takes_the_punctuation_out_of_a_code(page):
    by_hand = {"kind": "identifier", "form": "compact", "rules": [{"xpath": "//p"}]}
    seen = {"confidence": 0.9, "matched": 4, "samples": 4, "example": "1001"}
    stored = by_hand | seen | {"present": 1.0, "varies": True}
    data = {"format": 1, "fields": {"mine": by_hand, "sku": stored}, "landmarks": []}
    wrapper = Wrapper.from_json(data)
    assert wrapper.extract(page("<p>MUG-01</p>")) == {"mine": "MUG01", "sku": "MUG-01"}
    assert wrapper.to_json() == data
