"""The whole job in real Chromium, with the crawls that the page starts."""

import json
import threading

from playwright.sync_api import expect

from tests.catalogue.shops import WooShop, product
from tests.conftest import require_program
from tests.serving import free_port
from tests.shops import Shop, book, card_design, isbn, table_design, write_samples
from tests.web.browsing import cells, check_on_a_phone
from tests.web.conftest import press, served
from tests.web.crawls import OFFLINE, drawn_by_script


def start_lookup(phone, address, numbers, shops):
    phone.goto(address)
    phone.get_by_role("link", name="Look up a list").click()
    phone.get_by_label("Or paste it").fill("\n".join(map(isbn, numbers)))
    press(phone, "Next")
    phone.get_by_label("one on each line").fill(shops)
    press(phone, "Start the look-up")


def wait_until(phone, state, run=1):
    expect(phone.locator("h1")).to_have_text(f"Run {run} · Look-up {state}")


def test_a_watch_from_upload_to_alert(phone, wrapsmith, serve):
    quill, tern, hook = Shop(size=6), Shop(size=5, design=card_design), serve(lambda asked: "")
    own = [{"ISBN": isbn(n), "Price": f"£{book(n)['price']}"} for n in range(6)]
    with served(wrapsmith.folder) as address:
        phone.goto(address)
        phone.get_by_role("link", name="Watch prices").click()
        file = wrapsmith.folder / write_samples(wrapsmith.folder, own, "Shelf one.csv")
        phone.get_by_label("Choose a file").set_input_files(file)
        press(phone, "Next")
        check_on_a_phone(phone)
        shops = f"Quill = {serve(quill).url}\nTern = {serve(tern).url}"
        phone.get_by_label("one on each line").fill(shops)
        phone.get_by_label("Also send them to").fill(f"json://{hook.name}/secret")
        phone.get_by_label("Check the shops").select_option(label="Every hour")
        press(phone, "Start watching")
        expect(phone.get_by_text("Every hour · Checked just now · next in 60 min")).to_be_visible()
        assert cells(phone)[5][1:] == ["20.49", "20.49", "lacks it", "20.49 Quill", "0.00"]

        tern.books[2]["price"] = 9.99
        press(phone, "Check now")
        undercut = phone.get_by_role("link", name="a shop is cheaper 1")
        expect(undercut).to_be_visible()
        expect(phone.get_by_role("button", name="Check now")).to_be_visible()
        undercut.click()
        expect(phone.locator("tbody tr")).to_have_count(1)
        assert cells(phone)[0][1:] == ["11.49", "11.49", "9.99", "9.99 Tern", "+1.50"]
        assert "11.49 to 9.99 GBP" in json.loads(hook.asked[0].body)["message"]

        phone.get_by_role("main").get_by_role("link", name="Alerts").click()
        press(phone, "Send a test")
        check_on_a_phone(phone)
        assert {row[1] for row in cells(phone)} == {"Below your price"}  # It is also a drop.
        assert phone.get_by_role("status").inner_text().startswith("A test was sent")
        assert json.loads(hook.asked[1].body)["title"] == "Shelf one: a test"
        assert "secret" not in phone.content()


def test_a_lookup_is_followed_stopped_continued_and_outlives_the_server(phone, wrapsmith, serve):
    shop, turns = Shop(size=120), threading.Semaphore(10)

    def held(asked):
        if asked.path.startswith("/book/"):
            turns.acquire(timeout=60)
        return shop(asked)

    site = serve(held)
    with served(wrapsmith.folder) as address:
        start_lookup(phone, address, range(120), site.url)
        wait_until(phone, "Running")
        phone.evaluate("window.isSamePage = true")
        turns.release(10)
        phone.wait_for_function("() => document.querySelector('progress').value > 10")
        assert phone.evaluate("window.isSamePage")
        check_on_a_phone(phone)
        press(phone, "Stop")
        phone.wait_for_timeout(1000)  # The crawl asks twice a second whether to stop.
        while phone.get_by_text("It is stopped").count() == 0:
            turns.release(4)
            phone.wait_for_timeout(300)
        while turns.acquire(blocking=False):
            pass
        press(phone, "Continue")
        wait_until(phone, "Running")
    turns.release(1000)
    with served(wrapsmith.folder, "--port", address.rpartition(":")[2]):
        wait_until(phone, "Finished")
        assert phone.get_by_role("link", name="120 found").is_visible()
    assert len([path for path in site.paths if path.startswith("/book/")]) < 180


def test_a_change_goes_all_the_way_from_a_shop_drawn_by_scripts(phone, wrapsmith, serve):
    require_program("chromium", "chromium")
    shop = Shop(size=3, design=lambda one: f"{table_design(one)}<p>In stock</p>")

    with served(wrapsmith.folder, "-s", OFFLINE) as address:
        start_lookup(phone, address, range(3), (site := serve(drawn_by_script(shop))).url)
        wait_until(phone, "Finished")
        shop.books[1]["price"] = 7.25
        press(phone, "Run again")
        wait_until(phone, "Finished", run=2)
        change = [site.name, "Price", "8.49 GBP", "7.25 GBP"]
        phone.goto(f"{address}/runs/2?tab=records")
        assert [site.name, "In stock", "7.25 GBP"] in [row[1:] for row in cells(phone)]
        for path in ("/runs/2?tab=changes", "/changes"):
            phone.goto(address + path)
            assert [row[1:] for row in cells(phone)] == [[book(1)["title"], *change]]
        phone.get_by_role("link", name=book(1)["title"]).click()
        expect(phone.locator(".best strong")).to_have_text("7.25 GBP")
        assert cells(phone)[-1][1:] == change
        assert phone.get_by_role("img", name="Price over time").is_visible()


def test_a_catalogue_is_collected(phone, wrapsmith, serve):
    with served(wrapsmith.folder) as address:
        phone.goto(address)
        phone.get_by_role("link", name="Collect a catalogue").click()
        phone.get_by_label("one on each line").fill(serve(WooShop(size=12)).url)
        press(phone, "Start collecting")
        expect(phone.locator("h1")).to_have_text("Run 1 · Catalogue Finished")
        check_on_a_phone(phone)
        assert len(cells(phone)) == 12
        phone.get_by_role("link", name=product(1)["title"], exact=True).click()
        expect(phone.locator(".best strong")).to_contain_text("GBP")


def test_the_demo_runs_from_the_first_screen_and_its_links_say_that_it_is_down(phone, wrapsmith):
    (state := wrapsmith.folder / ".wrapsmith").mkdir()
    for name in ("demo-ports.txt", "demo-rival-ports.txt", "demo-third-ports.txt"):
        (state / name).write_text(str(free_port()))
    with served(wrapsmith.folder, "-s", f"SITES=http://127.0.0.1:{free_port()}") as address:
        phone.goto(address)
        press(phone, "Try the demo")
        expect(phone.get_by_text("Checked just now")).to_be_visible()
        link = phone.locator(".cheapest a").first.get_attribute("href")

        def is_down():
            phone.goto(address + link)
            return phone.get_by_role("heading", name="The demo shop is down").is_visible()

        # The crawl's process takes a moment to leave, and its shops with it.
        assert any(is_down() or phone.wait_for_timeout(500) for _ in range(60))


def test_the_server_checks_a_watch_that_is_due_and_says_why_a_crawl_did_not_start(
    phone, wrapsmith, serve
):
    (listed := wrapsmith.folder / "list.txt").write_text(isbn(0))
    site = serve(Shop())
    wrapsmith.crawl("bookstore", isbns=listed, site=site.url)
    wrapsmith("watch", "due", "--list", listed, "--site", site.url)
    listed.unlink()
    with served(wrapsmith.folder) as address:
        phone.goto(f"{address}/runs/1")
        press(phone, "Run again")
        expect(phone.get_by_role("alert")).to_contain_text("list.txt: no such file")
        phone.goto(f"{address}/watches")
        expect(phone.get_by_text("Checked just now")).to_be_visible()
    assert wrapsmith.rows("export", "runs")[0]["arguments"] == {
        "watch": "due",
        "all": "yes",
        "fresh": "yes",
    }
