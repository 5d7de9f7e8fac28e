"""A watch in real Chromium: of a shop that is drawn by script, and among many others."""

from playwright.sync_api import expect

from crawler.store.database import Store
from crawler.store.tables.watches import alerts
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.events import Event
from crawler.watches.queries.alerts import alert_row
from tests.shops import Shop, isbn, table_design
from tests.web.browsing import PHONE, cells, check_on_a_phone
from tests.web.conftest import press, served
from tests.web.crawls import OFFLINE, drawn_by_script


def test_a_shop_drawn_by_script_is_watched_once_a_browser_is_allowed(phone, tmp_path, serve):
    shop = Shop(size=3, design=lambda one: f"{table_design(one)}<p>In stock</p>")
    with served(tmp_path, "-s", OFFLINE) as address:
        phone.goto(f"{address}/start/watch")
        phone.get_by_label("Or paste it").fill(f"isbn,price\n{isbn(0)},5\n{isbn(1)},8")
        press(phone, "Next")
        phone.get_by_label("one on each line").fill(f"Ink = {serve(drawn_by_script(shop)).url}")
        phone.get_by_label("Load pages in a browser").select_option("never")
        press(phone, "Start watching")
        expect(phone.get_by_text("Ink has been failing since")).to_be_visible()

        phone.get_by_role("link", name="Settings").first.click()
        check_on_a_phone(phone)
        phone.get_by_label("Load pages in a browser").select_option("auto")
        press(phone, "Save")
        expect(phone.get_by_text("Checked just now")).to_be_visible()
        assert [row[1:3] for row in cells(phone)] == [["5.00", "5.49"], ["8.00", "8.49"]]

        shop.books[1]["price"] = 7.25
        press(phone, "Check now")
        expect(phone.get_by_role("link", name="a shop is cheaper 1")).to_be_visible()
        phone.goto(f"{address}/alerts")
        assert cells(phone)[0][1:6] == [
            "Below your price",
            "Ink",
            "8.49 GBP",
            "7.25 GBP",
            "8.00 GBP",
        ]


def test_alerts_are_on_the_first_screen_among_seven_watches(phone, tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        edit = WatchEdit(items=isbn(0), sites=["a.test"], paused=True)
        for number in range(7):
            watch, _ = edit_watch(store, f"A watch with a long name {number}", edit)
            store.write(alerts.insert(), alert_row(watch, Event.DROP, "a.test", "", 1, isbn(0)))
    with served(tmp_path) as address:
        phone.goto(f"{address}/alerts")
        check_on_a_phone(phone)
        first = phone.locator("tbody tr").first.bounding_box()
    assert first["y"] + first["height"] < PHONE["height"]
