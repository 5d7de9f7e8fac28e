"""Correcting a field by a click, and a site's edited rules, in real Chromium."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.extraction.correction.picking import PickablePage
from crawler.extraction.kinds import Kind, ValueType
from crawler.store.database import Store
from crawler.store.listings import all_records
from tests.correction.trade_shop import SITE, WRAPPER, stock, trade_design, trade_price
from tests.shops import book, isbn
from tests.web.browsing import PHONE, cells, check_on_a_phone
from tests.web.conftest import press

BOOKS = [book(number) for number in range(8)]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        yield store


def prices(store):
    return [float(record["price"]) for record in all_records(store)]


def test_a_click_corrects_a_price_from_a_page_that_runs_and_loads_nothing(store, tab, serve):
    outside = serve(lambda asked: "")
    active = (
        f'<script>document.title = "ran"</script><link rel="stylesheet" href="{outside.url}/s">'
        f'<img src="{outside.url}/i" onerror="alert(1)"><iframe src="{outside.url}/f"></iframe>'
        f'<meta http-equiv="refresh" content="0;{outside.url}"><base href="{outside.url}">'
        f'<p style="background: url({outside.url}/b)">&lt;/div&gt;&lt;img src=x&gt;</p>'
    )
    stock(store, lambda one: trade_design(one) + active)
    complaints = []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.set_viewport_size(PHONE)
    tab.goto(f"/record?key={isbn(1)}")
    tab.get_by_role("link", name="Correct").click()
    stored = tab.get_by_role("region", name="The stored page")
    with tab.expect_navigation():
        stored.get_by_role("link", name="£6.49").click()
    assert "</div><img src=x>" in stored.inner_text()
    assert stored.locator(":not(a, div, p, details, summary)").count() == 0
    assert (len(cells(tab)), cells(tab)[0]) == (8, [BOOKS[0]["title"], "5.49 GBP", "3.49 GBP"])
    assert prices(store) == [one["price"] for one in BOOKS]
    check_on_a_phone(tab)

    press(tab, "Correct the price")
    assert prices(store) == list(map(trade_price, BOOKS))
    assert "Corrected by you" in tab.locator("tr", has_text="Pinned").inner_text()
    press(tab, "Undo")
    assert prices(store) == [one["price"] for one in BOOKS]
    assert (outside.asked, complaints) == ([], [])


def test_a_typed_value_that_the_page_lacks_gets_the_nearest(store, tab):
    stock(store)
    tab.goto(f"/site?name={SITE}")
    tab.get_by_role("link", name="Correct price").click()
    tab.get_by_label("The right value").fill("3.94")
    press(tab, "Try it")
    assert "The nearest values are '£3.49'" in tab.get_by_role("alert").inner_text()
    assert tab.get_by_role("button", name="Correct the price").count() == 0


@pytest.mark.parametrize("room", [10**6, 0], ids=["with-pages", "without"])
def test_sites_shows_an_edit_at_once_with_one_items_examples(store, tab, room):
    stock(store, room=room)
    path = store.folder / "sites" / SITE / "books-wrapper.json"
    stale = {"rules": ["//tr[th='Year']/td"], "confidence": 0.97, "samples": 8, "example": "Old"}
    path.write_text(json.dumps({"fields": WRAPPER["fields"] | {"publisher": stale}}))
    path.with_suffix(".proposed.json").write_text(json.dumps(WRAPPER))
    tab.goto("/sites")
    assert "books-wrapper.proposed.json" in cells(tab)[0][0]
    assert cells(tab)[0][2] == ("0%" if room else "")
    tab.get_by_role("link", name=SITE).click()
    link = tab.locator("p", has_text="The examples are from").locator("a").get_attribute("href")
    [one] = (one for one in BOOKS if link.endswith(one["isbn13"]))
    rows = {row[0].split()[0]: row[1:3] for row in cells(tab)}
    assert (rows["isbn13"][1], rows["title"][1]) == (one["isbn13"], one["title"])
    measured = ["0% 0 of 8 stored records agree", "Nothing on this page"]  # A year is no publisher.
    assert rows["publisher"] == (measured if room else ["Written by you, not measured", ""])

    path.write_text("{")
    tab.reload()
    assert "correct it, or delete it" in tab.locator(".problem").inner_text()


@pytest.mark.parametrize(
    ("html", "clicked", "kind", "values"),
    [
        ("<p><b>£</b><b>15</b><sup>99</sup></p>", "15", "price", ["15.99"]),
        ("<p><del>£20.00</del> <ins>£15.00</ins></p>", "£20.00", "price", ["20"]),
        ("<p>Was £20.50, now £15.50</p>", "Was £20.50, now £15.50", "price", ["20.5", "15.5"]),
        ("<h1>The <em>Cold</em> Type</h1>", "Cold", "text", ["The Cold Type", "Cold"]),
        ("<p><b>By:</b> Ada</p>", "Ada", "text", ["Ada", "By: Ada"]),
    ],
)
def test_a_click_means_the_whole_value(html, clicked, kind, values):
    page = PickablePage(Page("http://a.test/", html))
    number = [one.text for one in page.texts].index(clicked)
    found, _ = page.values_at(number, ValueType(Kind(kind)))
    assert [f"{float(one):g}" if kind == "price" else one for one in found] == values


@given(st.lists(st.sampled_from([*"a <", "<p>", "</p>", "<nav>", "<h1>", "<!--x-->", "<script>"])))
def test_every_box_that_is_drawn_is_closed(parts):
    page, boxes = PickablePage(Page("http://a.test/", "".join(parts))), []
    for action, _, _ in page.steps:
        if action in ("open", "fold"):
            boxes.append(action)
        elif action in ("close", "unfold"):
            assert boxes.pop() == {"close": "open", "unfold": "fold"}[action]
    assert boxes == []
    assert [one.number for one in page.steps if one.action == "text"] == [*range(len(page.texts))]
