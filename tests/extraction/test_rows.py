"""Format 2: rows, JSON sources, scales, maps and pins."""

import json
import re
from decimal import Decimal
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.json_data import MAX_JSON_DEPTH, UnreadableJsonError
from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction import rules
from crawler.extraction.repair import merge
from crawler.extraction.wrapper import Wrapper
from tests.conftest import PROJECT
from tests.serving import Reply

URL = "https://shop.example/gifts/"
_, LIST, API, EMBEDDED = map(
    json.loads, re.findall(r"```json\n(.*?)```", (PROJECT / "docs/wrappers.md").read_text(), re.S)
)
LISTING = """<h1>Gifts</h1><ul class="products"><li>Sort by</li>
<li><a href="mug"><h2>Mug</h2></a><p class="price"><del>£9.00</del> £7.50</p></li>
<li><a href="/pen"><h2>Pen</h2></a></li></ul>"""
PRODUCTS = [
    {
        "title": "Tea &amp; Cake",
        "handle": "tea",
        "body_html": "<p>Hot.</p><p>Sweet.</p>",
        "variants": [
            {"sku": "T-1", "pence": 1250, "available": True},
            {"sku": "T-2", "pence": "1200", "available": False},
        ],
    },
    {"title": "Nothing yet", "variants": []},
    {"title": "Pen", "variants": [{"sku": "P-1", "pence": None, "available": "soon"}]},
]
ANSWER = json.dumps({"products": PRODUCTS})


def wrapper(fields, **more):
    return Wrapper.from_json({"format": 2, "fields": fields, **more})


def table(content, text):
    return [tuple(row.values()) for row in Wrapper.from_json(content).extract_rows(Page(URL, text))]


def test_a_list_gives_a_record_for_each_row_with_a_value():
    assert table(LIST, LISTING) == [
        (f"{URL}mug", "Mug", "7.50", "Gifts"),
        ("https://shop.example/pen", "Pen", None, "Gifts"),
    ]


def test_variants_in_an_answer_share_their_product():
    tea = ("Tea & Cake", "https://shop.example/products/tea", "Hot. Sweet.")
    assert table(API, ANSWER) == [
        (*tea, "T-1", "12.50", "InStock"),
        (*tea, "T-2", "12.00", "OutOfStock"),
        ("Pen", None, None, "P-1", None, None),
    ]


def test_variants_in_an_attribute_share_their_page():
    variants = escape(json.dumps([{"sku": "A", "price": 4.5}, {"sku": "B", "price": 6}]))
    page = f'<h1>Mug</h1><form data-variants="{variants}"></form>'
    assert table(EMBEDDED, page) == [("Mug", "A", "4.5"), ("Mug", "B", "6")]


def test_html_rows_may_have_groups_their_own_json_and_a_fallback_to_the_page():
    fields = {
        "shelf": {"xpath": "h2", "scope": "group"},
        "url": {"xpath": "@href", "kind": "url"},
        "price": [{"jmespath": "p", "in": "@data-item"}, {"xpath": "//b", "scope": "page"}],
    }
    page = """<b>5</b><div><h2>A</h2><a href="1" data-item='{"p": 7}'></a><a href="2"></a></div>
    <div><h2>B</h2><a href="3" data-item="{broken"></a></div>"""
    assert table({"groups": "//div", "rows": "a", "fields": fields}, page) == [
        ("A", f"{URL}1", "7"),
        ("A", f"{URL}2", "5"),
        ("B", f"{URL}3", "5"),
    ]


@pytest.mark.parametrize(
    ("inside", "scripts"),
    [
        ("//script", ['{"a": "x"}']),
        ("//script", ['window.state = {"a": "x"}; start({"a": "y"});']),
        ("//script", ["", "function f() { go(); }", '{"b": 1}', '{"a": "x"}']),
        ("substring-after(//script, 'item =')", ['cart = {"a": "y"}; item = {"a": "x"}']),
    ],
)
def test_json_is_found_in_a_script(inside, scripts):
    page = "".join(f"<script>{script}</script>" for script in scripts)
    assert table({"fields": {"a": {"jmespath": "a", "in": inside}}}, page) == [("x",)]


@pytest.mark.parametrize(
    ("written", "options", "value"),
    [
        ("0", {"kind": "price", "scale": 0.01}, "0.00"),
        ("12500", {"kind": "price", "scale": 0.001}, "12.500"),
        ('"12.500"', {"kind": "price", "scale": 1}, "12.500"),
        ("123450", {"kind": "price", "scale": 0.01, "form": "£1,234.50"}, "£1,234.50"),
        ('"£12.50"', {"kind": "price", "scale": 0.01}, None),
        ('"1250 GBX"', {"kind": "price", "scale": 0.01, "before": " "}, "12.50"),
        ("10.825", {"kind": "price"}, "10.8250"),
        ("10.825", {}, "10.825"),
        ("1e-7", {"kind": "number"}, "0.0000001"),
        ("9780306406157.0", {"kind": "isbn"}, "9780306406157"),
        ("NaN", {}, None),
        ("true", {"kind": "number"}, None),
        ("false", {}, "false"),
        ("0", {"map": {"0": "OutOfStock"}}, "OutOfStock"),
        ('[{"name": "A"}, null, "B", "A"]', {"many": True}, ["A", "B"]),
        ('"?a=1&region=2"', {"kind": "url"}, f"{URL}?a=1&region=2"),
        ('"javascript:go()"', {"kind": "url"}, None),
        ('"a < b"', {}, "a < b"),
        ('"<del>9</del> <b>7</b>\\ud83d"', {"kind": "price", "html": True}, "7"),
    ],
)
def test_a_json_value_is_read(written, options, value):
    content = {"fields": {"a": {"jmespath": "a", **options}}}
    assert table(content, f'{{"a": {written}}}') == [(value,)]


def test_one_record_of_a_page_with_rows_has_what_they_agree_on():
    listing, page = Wrapper.from_json(LIST), Page(URL, LISTING)
    assert listing.extract(page) == {"url": None, "title": None, "price": None, "category": "Gifts"}
    assert listing.fits(page)
    assert not listing.fits(Page(URL, "<h1>About</h1>"))
    api = Wrapper.from_json(API)
    assert not api.fits(page)
    assert set(api.extract(page).values()) == {None}


def test_what_rows_share_is_parsed_once(monkeypatch):
    parsed, parse = [], rules.parse_json
    monkeypatch.setattr(rules, "parse_json", lambda *a, **k: parsed.append(a) or parse(*a, **k))
    shared = {"jmespath": "currency", "in": "//script", "scope": "page"}
    content = {"rows": {"jmespath": "all", "in": "//script"}, "fields": {"a": shared, "b": shared}}
    page = '<script>{"currency": "EUR", "all": [1, 2, 3]}</script>'
    assert table(content, page) == [("EUR", "EUR")] * 3
    assert len(parsed) == 1


def nested(depth):
    return "[" * depth + "7" + "]" * depth


@pytest.mark.parametrize(
    ("content", "text", "complaint"),
    [
        (API, "<h1>Busy</h1>", "it is not JSON"),
        (API, ANSWER[:-9], "it is not JSON"),
        (API, nested(MAX_JSON_DEPTH + 1), "limit of 200 levels"),
        ({"fields": {"a": {"jmespath": "a"}}}, nested(1_000_000), "limit of 200 levels"),
        (EMBEDDED, '<form data-variants="[{">', "the data in it is not JSON"),
        (EMBEDDED, f'<form data-variants="{nested(5000)}">', "limit of 200 levels"),
    ],
    ids=range(6),
)
def test_unreadable_json_is_not_an_empty_list(content, text, complaint):
    with pytest.raises(UnreadableJsonError, match=complaint):
        table(content, text)


def test_json_at_the_limit_is_read():
    text = nested(MAX_JSON_DEPTH)
    assert table({"fields": {"a": {"jmespath": "to_string(@)"}}}, text) == [(text,)]


JSON_ROWS = {"rows": {"jmespath": "all"}}


@pytest.mark.parametrize(
    ("field", "more", "complaint"),
    [
        ("//h2", {"rows": "//li"}, "'it'.*begin it with a dot"),
        ("normalize-space(//h2)", {"rows": "//li"}, "begin it with a dot"),
        (".//h2 | //h3", {"rows": "//li"}, "begin it with a dot"),
        ({"jmespath": "a", "in": "//script"}, {"rows": "//li"}, "begin it with a dot"),
        ({"json_ld": "*.name"}, {"rows": "//li"}, 'needs "scope": "page"'),
        ({"jmespath": "a"}, {"rows": "//li"}, 'needs "in"'),
        ("h2", JSON_ROWS, "a row is JSON"),
        ({"jmespath": "a", "in": "b"}, JSON_ROWS, "a row is JSON"),
        ({"xpath": "h2", "scope": "group"}, {"rows": "//li"}, 'no "groups"'),
        ({"xpath": "h2", "scope": "site"}, {}, "scope must be one of row, group, page"),
        ("h2", {"groups": "//ul"}, 'but no "rows"'),
        ("h2", {"groups": "//ul", "rows": "//li"}, "rows are broken.*not from the group"),
        ("h2", {"rows": "//li["}, "rows are broken.*not valid XPath"),
        ("h2", {"rows": "//li/@id"}, "rows are broken.*must select elements"),
        ("h2", {"rows": "count(//li)"}, "must select elements"),
        ("h2", {"rows": ["//li"]}, "need an XPath"),
        ("h2", {"rows": {"json_ld": "*"}}, "need an XPath"),
        ("h2", {"row": "//li"}, "'row' is not a known key"),
        ({"xpath": "a", "in": "b"}, {}, "'in' goes only with"),
        ({"jmespath": "a", "in": "["}, {}, "not valid XPath"),
        ({"jmespath": "a."}, {}, "not valid JMESPath"),
        ({"jmespath": ""}, {}, "not valid JMESPath"),
        ({"jmespath": "a[?upper(b)]"}, {}, "no function upper"),
        ({"jmespath": "join(a)"}, {}, "wrong number of arguments"),
        ({"jmespath": "(" * 5000 + "a" + ")" * 5000}, {}, "limit of 50"),
        ({"jmespath": "a|" * 60 + "a"}, {}, "limit of 50"),
        ({"xpath": "a", "scale": 0.01}, {}, "needs the kind"),
        *(({"xpath": "a", "scale": bad}, {}, "a factor") for bad in (0, -1, "1", True, 1e99)),
        *(({"xpath": "a", "map": bad}, {}, "object of texts") for bad in ({}, ["a"], {"a": 1})),
        ({"xpath": "a", "pinned": "yes"}, {}, "'pinned' cannot be"),
    ],
)
def test_a_broken_file_is_explained(field, more, complaint):
    with pytest.raises(InputError, match=complaint):
        wrapper({"it": field}, **more).extract_rows(Page(URL, "<li id=a>"))


def test_a_row_may_consult_the_page_in_a_predicate():
    content = {"rows": "//li", "fields": {"a": "b[contains(//h1, .)][not(@id='(/')]"}}
    assert table(content, "<h1>Red mug</h1><li><b>Blue</b><b>Red</b>") == [("Red",)]


@pytest.mark.parametrize(
    "content",
    [
        LIST,
        API,
        EMBEDDED,
        {"fields": {"a": {"xpath": "//a", "pinned": True}}},
        {"fields": {"a": {"xpath": "//a", "map": {"a": "b"}}}},
        {"fields": {"a": {"xpath": "//a", "kind": "price", "scale": 0.01}}},
        {"fields": {"a": {"jmespath": "a"}}},
    ],
)
def test_what_format_1_lacks_is_written_as_format_2(content):
    saved = json.loads(json.dumps(Wrapper.from_json(content).to_json()))
    assert saved["format"] == 2
    assert Wrapper.from_json(saved) == Wrapper.from_json(content)


def test_wrappers_merge_only_over_the_same_rows():
    old, new = wrapper({"a": "h2"}, rows="//li"), wrapper({"a": "h3"}, rows="//li")
    assert merge(old, new) == wrapper({"a": ["h3", "h2"]}, rows="//li")
    other = wrapper({"a": "td"}, rows="//tr")
    assert merge(old, other) == other
    pinned = wrapper({"a": {"xpath": "h2", "pinned": True}}, rows="//li")
    assert merge(pinned, other) == pinned


@given(st.integers(0, 10**15), st.integers(0, 4), st.booleans())
def test_a_scale_is_exact(units, places, as_text):
    field = {"jmespath": "a", "kind": "price", "scale": float(f"1e-{places}")}
    [(price,)] = table(
        {"fields": {"a": field}}, json.dumps({"a": str(units) if as_text else units})
    )
    assert Decimal(price).scaleb(places) == units


WORDS = st.none() | st.text("abcé<>&\"'", min_size=1, max_size=6)


@given(st.lists(st.tuples(WORDS, WORDS), max_size=8))
def test_a_gap_never_moves_a_value_to_another_row(rows):
    items = [{name: one for name, one in zip("bi", row, strict=True) if one} for row in rows]
    cells = ("".join(f"<{k}>{escape(v)}</{k}>" for k, v in item.items()) for item in items)
    html = "<ul>" + "".join(f"<li>{row}</li>" for row in cells)
    expected = list(filter(any, rows))
    assert table({"rows": "//li", "fields": {"b": "b", "i": "i"}}, html) == expected
    content = {"rows": {"jmespath": "@"}, "fields": {name: {"jmespath": name} for name in "bi"}}
    assert table(content, json.dumps(items)) == expected


def json_values(keys, leaves):
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner),
        max_leaves=8,
    )


@given(json_values(["name", "sku", "pence", "available"], st.text(st.characters())))
def test_any_data_gives_texts_that_a_file_can_hold(value):
    product = dict.fromkeys(["title", "handle", "body_html"], value)
    product["variants"] = [{"sku": "A", "pence": value, "available": value}, value]
    rows = table(API, json.dumps({"products": [product, value]}))
    assert rows[0][3] == "A"
    assert all(cell is None or cell.encode() for row in rows for cell in row)


KEYS = ["xpath", "jmespath", "in", "html", "scope", "map", "scale", "kind", "pinned", "rules"]
ENTRIES = json_values(KEYS, st.sampled_from(["a", "//a", "@", "page", "group", "price", "["]))


@given(ENTRIES, st.dictionaries(st.sampled_from(["rows", "groups"]), ENTRIES))
def test_any_file_is_refused_in_words_or_survives_saving(field, more):
    try:
        opened = wrapper({"it": field}, **more)
    except InputError:
        return
    assert Wrapper.from_json(json.loads(json.dumps(opened.to_json()))) == opened


def test_extract_gives_a_record_a_row_and_names_the_pages_without(wrapsmith):
    (wrapsmith.folder / "w.json").write_text(json.dumps(API))
    (folder := wrapsmith.folder / "api").mkdir()
    files = {"1.json": ANSWER, "2.json": '{"products": []}', "3.json": "<p>Busy", "a.html": "<p>"}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8-sig")
    said = wrapsmith("extract", "w.json", "api", "-O", "out.jsonl").stderr
    rows = wrapsmith.read("out.jsonl")
    assert [(row["page"], row["sku"]) for row in rows] == [
        ("api/1.json", sku) for sku in ("T-1", "T-2", "P-1")
    ]
    assert "api/2.json has no rows" in said
    assert "api/3.json cannot be read: it is not JSON" in said
    assert "Skipped files that are not JSON: api/a.html" in said
    assert "Extracted 3 rows from 1 page" in said

    refused = wrapsmith("extract", "w.json", "api/3.json", "-O", "out.jsonl", status=2)
    assert "No page gave a record" in refused.stderr
    assert wrapsmith.read("out.jsonl") == rows


def test_extract_asks_an_api(wrapsmith, serve):
    answer = Reply(ANSWER, headers={"Content-Type": "application/json"})
    site = serve(lambda asked: answer if asked.path == "/api" else None)
    (wrapsmith.folder / "w.json").write_text(json.dumps(API))
    rows = wrapsmith.rows("extract", "w.json", f"{site.url}/api")
    assert [row["url"] for row in rows] == [f"{site.url}/products/tea"] * 2 + [None]
