"""The review page, and what a decision does to the comparison and to an item's page."""

import shutil

import pytest
from playwright.sync_api import expect

from crawler.store.database import Store
from crawler.store.tables.listings import listings
from crawler.watches.queries.watches import watch_named
from crawler.watches.review import Decision, decide
from crawler.web import comparison
from tests.conftest import Wrapsmith
from tests.listings.rival import Good, Rival, used_copy
from tests.search.library import save_record
from tests.serving import serving
from tests.shops import isbn
from tests.web.browsing import check_on_a_phone
from tests.web.conftest import served, visiting
from tests.web.reading import page, rows, send, texts

REVIEW, WATCH = "/watch/review?name=rivals", "/watch?name=rivals"
TOLD = {"event": "drop"}
LIST = f"""SKU,Barcode,Title,Size,Condition,Price
1002,5064123003701,MSR PocketRocket 2 Stove,,,39.95
1009,,Nalgene Wide Mouth Bottle,1 L,,14.00
1010,,Ferrin Dry Bag,20 L,,9.00
1008,,Garmin inReach Mini 2 Satellite Messenger,,,350.00
7,5064123000007,Oat Energy Bar,,,1.10
8,{isbn(1)},Nine Tides,,Used,5.00
"""


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """A folder whose watch has been checked at two shops. Only Tor shows the bottle's size."""
    wrapsmith, crag, tor = Wrapsmith(tmp_path_factory.mktemp("checked")), Rival(), Rival()
    crag.goods[1] = Good("PocketRocket 2 Stove, MSR", "36.00")
    crag.goods[9] = Good("Oat Energy Bar, Box of 12", "12.00", facts={"EAN": "5064123000007"})
    crag.goods[10] = Good("Nalgene Wide Mouth Bottle <b>Sustain</b>", "13.00")
    for number, price in enumerate(("6.00", "4.00"), 100):
        crag.goods[number] = used_copy("Nine Tides", isbn(1), price)
    tor.goods[1] = Good("MSR PocketRocket 2 Stove", "35.00")
    tor.goods[8] = Good("Nalgene Wide Mouth Bottle 1 L", "13.50")
    tor.goods[22] = Good("Ferrin Dry Bag 20 L", "8.50")
    (wrapsmith.folder / "list.csv").write_text(LIST)
    with serving(crag) as one, serving(tor) as other:
        shops = f"Crag={one.url},Tor={other.url}"
        wrapsmith("watch", "rivals", "--list", "list.csv", "--site", shops, "--mine", "Price")
        wrapsmith.crawl("refresh")
    return wrapsmith.folder


@pytest.fixture
def own(checked, tmp_path):
    shutil.copytree(checked, tmp_path, dirs_exist_ok=True)
    with visiting(tmp_path) as client:
        yield client


def match(client, name, path=REVIEW):
    found = page(client, path).css(".match")
    return next(one for one in found if texts(one, "h2")[0].startswith(name))


def status(client, name):
    return texts(match(client, name), "h2 .badge")[0]


def submit(client, form, **fields):
    """Send a form of a page. Return where it leads, and the notice there."""
    hidden = {one.attrib["name"]: one.attrib["value"] for one in form.css("[type=hidden]")}
    location = send(client, form.attrib["action"], **hidden | fields)
    return location, page(client, location.partition("#")[0]).css(".notice")[0]


def prices(client, line):
    """The line's price or status at Crag, and its cheapest."""
    cells = page(client, WATCH).css("tbody tr")[line - 2].css("td")
    return [one.xpath("normalize-space((.//text()[normalize-space()])[1])").get() for one in cells][
        2:5:2
    ]


def item_of(client, line):
    return page(client, page(client, WATCH).css("tbody tr")[line - 2].css("a::attr(href)").get())


def test_the_doubtful_come_first_with_both_sides_and_the_watch_leads_there(own):
    watch = page(own, WATCH)
    assert "2 matches to review" in texts(watch, "#to-review")[0]
    doubts = page(own, watch.css("#to-review a::attr(href)").get()).css(".match")
    assert texts(doubts, "h2") == ["Line 3 at Crag To review", "Line 4 at Crag To review"]
    assert texts(page(own, REVIEW), ".match h2")[:2] == texts(doubts, "h2")
    mine, theirs = doubts[0].css(".sides > div")
    assert "1L" in "".join(texts(mine, "mark")).replace(" ", "")
    assert (texts(mine, ".strong"), texts(theirs, ".strong")) == (["14.00 GBP"], ["12.00 GBP"])
    assert theirs.css("a::attr(href)").get().endswith("/p/8")
    assert "Confidence" in texts(doubts[0], ".reason")[0]
    assert "<b>Sustain</b>" in texts(doubts[0], ".others")[0]
    link = watch.xpath("//td//a[.='to review']/@href").get()
    assert link.endswith(f"#{doubts[0].attrib['id']}")


def test_each_decision_shows_at_once_and_compares_only_its_own_line(own, monkeypatch):
    assert prices(own, 3) == ["to review", "13.50"]
    compare_watch = comparison.compare_watch
    monkeypatch.setattr(  # Without `keys`, this would raise.
        comparison,
        "compare_watch",
        lambda store, watch, keys: compare_watch(store, watch, keys=keys),
    )
    other = match(own, "Line 3 at Crag").css(".others button::attr(value)").get()
    following = match(own, "Line 4 at Crag").attrib["id"]
    for sent, state, cells in (
        ({"do": "confirm"}, "Confirmed", ["12.00", "12.00"]),
        ({"do": "reject"}, "Rejected", ["no match found", "13.50"]),
        ({"url": other}, "Pinned", ["not asked yet", "13.50"]),
    ):
        location, notice = submit(own, match(own, "Line 3 at Crag").css("form")[0], **sent)
        assert location.endswith(f"#{following}")
        assert (status(own, "Line 3 at Crag"), prices(own, 3)) == (state, cells)
        assert "1 match to review" in texts(page(own, WATCH), "#to-review")[0]
        submit(own, notice.css("form")[0])
        assert status(own, "Line 3 at Crag") == "To review"
        assert prices(own, 3) == ["to review", "13.50"]


def test_a_pin_from_the_command_line_shows_at_once(own, tmp_path):
    assert status(own, "Line 5 at Crag") == "Unmatched"
    with Store(tmp_path / ".wrapsmith") as store:
        watch = watch_named(store, "rivals")
        for number in (2, 3):
            decide(store, watch, 5, "Crag", Decision.PIN, f"{watch.shops[0].url}p/{number}")
            assert f"/p/{number}" in texts(match(own, "Line 5 at Crag"), ".reason")[0]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"url": "http://other.test/p/1"}, "is not a page of Crag"),
        ({"url": "javascript:alert(1)"}, "cannot be pinned"),
        ({"do": "confirm", "listing": "another"}, "has changed since it was shown"),
        ({"do": "reject", "line": "4"}, "has changed since it was shown"),
        ({"do": "confirm", "line": "9" * 30}, "is not a line of"),
        ({"do": "undo"}, "no decision to undo"),
    ],
)
def test_a_decision_that_cannot_be_made_says_why(own, sent, cause):
    _, notice = submit(own, match(own, "Line 3 at Crag").css("form")[0], **sent)
    assert cause in texts(notice, "span")[0]
    assert len(page(own, f"{REVIEW}&show=review").css(".match")) == 2


def test_a_long_list_is_paged_and_a_link_finds_its_matchs_page(tmp_path, started):
    text = "\n".join(["Title,SKU", *(f"Kettle number {n},K{n}" for n in range(120))])
    with visiting(tmp_path) as client:
        send(client, send(client, "/start/watch", text=text), name="rivals", shops="a.test", **TOLD)
        last = page(client, f"{REVIEW}&page=3").css(".match")
        assert len(last) == 20
        assert page(client, f"{REVIEW}&at={last[0].attrib['id']}").css(".match")[0].attrib == (
            last[0].attrib
        )
        assert len(page(client, f"{REVIEW}&q=number+117").css(".match")) == 1


def test_a_sheet_of_rivals_addresses_needs_no_other_shop_and_keeps_its_terms(tmp_path, started):
    text = (
        "Title,Price,Crag,Tor\nStove,39,http://a.test/p/1,http://b.test/p/1\nPeg,2,,http://b.test/2"
    )
    with visiting(tmp_path) as client:
        second = send(client, "/start/watch", text=text)
        assert not page(client, second).css("textarea[required]")
        send(client, second, name="rivals", condition="used", with_shipping="yes", **TOLD)
        settings = page(client, "/watch/settings?name=rivals")
        assert settings.css("#condition [selected]::attr(value)").get() == "used"
        assert settings.css("[name=with_shipping][checked]")
        send(client, "/watch/settings?name=rivals", **TOLD)
        assert not page(client, "/watch/settings?name=rivals").css("[name=with_shipping][checked]")
        assert texts(page(client, WATCH), "th")[1:3] == ["Crag", "Tor"]
        assert len(page(client, REVIEW).css(".match")) == 3


def test_an_items_page_agrees_with_the_comparison(own):
    best = {line: texts(item_of(own, line), "h1, .best") for line in (2, 3, 6, 7)}
    assert best == {
        2: ["MSR PocketRocket 2 Stove", "Best price35.00 GBPat Tor"],
        3: ["Nalgene Wide Mouth Bottle", "Best price13.50 GBPat Tor"],
        6: ["Oat Energy Bar", "Best price1.00 GBPat Crag price for one, from a pack of 12"],
        7: ["Nine Tides", "Best price4.00 GBPat Crag cheapest of 2 used copies"],
    }
    assert rows(item_of(own, 3))[1][1:3] == ["12.00 GBP", "To review"]
    listed = {row[0]: row[-1] for row in rows(page(own, "/records"))}
    assert listed["Nalgene Wide Mouth Bottle"] == "To review"

    submit(own, match(own, "Line 2 at Tor").css("form")[0], do="reject")
    for item in (item_of(own, 2), page(own, "/record?key=5064123003701")):
        assert texts(item, ".best") == ["Best price36.00 GBPat Crag"]


@pytest.mark.parametrize(
    ("key", "fields"),
    [("hw1", {"sku": "HW-1", "query": "HW-1"}), ("2001234567893", {"gtin": "2001234567893"})],
)
def test_a_code_that_each_shop_gives_for_itself_joins_no_shops(tmp_path, key, fields):
    with Store(tmp_path / ".wrapsmith") as store:
        for site, title, price in (("a", "Kettle", 20), ("b", "Spoon", 2)):
            save_record(store, site, key, title=title, price=price, currency="EUR", **fields)
    with visiting(tmp_path) as client:
        assert [row[::4] for row in rows(page(client, "/records"))] == [
            ["Kettle", "20.00 EUR a"],
            ["Spoon", "2.00 EUR b"],
        ]


def test_matches_are_reviewed_by_keyboard(checked, tmp_path, phone, browser):
    shutil.copytree(checked, tmp_path, dirs_exist_ok=True)

    def is_at(tab, heading):
        expect(tab.locator(".match:focus h2")).to_have_text(heading)

    def decide_by(tab, key):
        with tab.expect_navigation():
            tab.keyboard.press(key)

    with served(tmp_path) as address:
        phone.goto(address + REVIEW)
        check_on_a_phone(phone)
        is_at(phone, "Line 3 at Crag To review")
        phone.keyboard.press("p")
        phone.keyboard.type("curjk")
        expect(phone.locator("input:focus")).to_have_value("curjk")
        phone.keyboard.press("Escape")
        decide_by(phone, "c")
        is_at(phone, "Line 4 at Crag To review")
        decide_by(phone, "u")
        is_at(phone, "Line 3 at Crag To review")
        phone.keyboard.press("j")
        is_at(phone, "Line 4 at Crag To review")
        phone.keyboard.press("k")
        decide_by(phone, "r")
        expect(phone.get_by_role("status")).to_contain_text("Line 3 at Crag is not")
        decide_by(phone, "u")

        with browser.new_context(java_script_enabled=False) as context:
            plain = context.new_page()
            plain.goto(f"{address}{REVIEW}&show=review")
            plain.get_by_role("button", name="Confirm").first.focus()
            decide_by(plain, "Enter")
            plain.wait_for_load_state()
            for _ in ("the shop's page", "Confirm"):
                plain.keyboard.press("Tab")
            decide_by(plain, "Enter")
            expect(plain.get_by_text("Nothing is left to review")).to_be_visible()


def test_a_used_items_chart_has_the_cheapest_copy(own, tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        store.execute(listings.update().values(fetched_at=listings.c.fetched_at + 60))
    assert [dot.rpartition(" ")[2] for dot in texts(item_of(own, 7), "circle")] == ["4.00"] * 2
