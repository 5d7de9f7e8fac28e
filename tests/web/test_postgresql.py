"""Every page and every form over PostgreSQL."""

import signal
import threading

from flask import request, request_finished
from playwright.sync_api import expect

from tests.catalogue.shops import WooShop, product
from tests.cluster.conftest import postgresql, store_flags  # noqa: F401
from tests.collect.board import Board
from tests.listings.rival import Good, Rival
from tests.serving import free_port
from tests.shops import Shop, isbns
from tests.web.conftest import press, served, visiting
from tests.web.crawls import crawl_everything
from tests.web.reading import link, notice, page, rows, send, settled, submit, texts


def test_every_page_and_every_form_works_on_postgresql(wrapsmith, serve, store_flags):  # noqa: F811
    crawled, visited = crawl_everything(wrapsmith, *store_flags), set()
    store_url = store_flags[1].removeprefix("STORE_URL=")

    def note_visit(_app, response):
        if response.status_code < 400:
            visited.add((request.endpoint, request.method))

    with (
        visiting(crawled.folder, store_url, AUTOTHROTTLE_ENABLED=False) as client,
        request_finished.connected_to(note_visit),
    ):
        for path in crawled.paths:
            found = page(client, path)
            for download in found.xpath("//a[.='CSV']/@href").getall():
                with client.get(download) as file:
                    assert file.status_code == 200, download
        assert [client.get(path).status_code for path in ("/health", "/style.css")] == [200, 200]
        use_search(client)
        use_a_watch(client, serve)
        correct_a_catalogue(client, serve)
        collect_a_list(client, serve)
        try_the_demo(client, crawled.folder)
        rules = client.application.url_map.iter_rules()
    every = {(one.endpoint, method) for one in rules for method in one.methods & {"GET", "POST"}}
    assert every - visited == set()


def use_search(client):
    found = submit(client, page(client, "/profiles"), "Make profile", name="vera\0")
    submit(client, found, "Add", like="comets\0")
    found = page(client, "/search?q=mercury&as=vera")
    assert texts(found, ".results h2 a")[0] == "Mercury (planet)"
    assert notice(submit(client, found, "Like")) == "Liked. It is now result 1."
    assert "Mercury (planet)" not in texts(submit(client, found, "Hide"), ".results h2 a")
    submit(client, found, "Bookmark")
    found = submit(client, submit(client, page(client, "/bookmarks"), "Remove"), "Undo")
    assert texts(found, "tbody .strong") == ["Mercury (planet)"]
    assert "Refresh" in texts(submit(client, found, "Refresh now"), "h1")[0]
    found = submit(client, submit(client, page(client, "/profiles"), "Delete vera"), "Undo")
    assert "comets×" in texts(found, ".chip.like")


def use_a_watch(client, serve):
    shop, receiver = Rival(), serve(lambda asked: "")
    shop.goods[1] = Good("PocketRocket 2 Stove, MSR", "36.00")
    pasted = "Title,Price\nMSR PocketRocket 2 Stove,39.95"
    form = submit(client, page(client, "/start/watch"), "Next", text=pasted)
    typed = {"shops": serve(shop).url, "shop": [], "notify": f"json://{receiver.name}/"}
    found = submit(client, form, "Start watching", name="stoves", **typed)
    assert rows(found)[0][2].startswith("36.00")
    assert notice(submit(client, page(client, link(found, "Matches")), "Confirm c"))
    shop.goods[1] = Good("PocketRocket 2 Stove, MSR", "30.00")
    assert rows(submit(client, found, "Check now"))[0][2].startswith("30.00")
    assert "test was sent" in notice(submit(client, page(client, "/alerts"), "Send a test"))
    found = submit(client, page(client, link(found, "Settings")), "Save", every="1h")
    assert "Every hour" in texts(found, "main")[0]
    found = submit(client, submit(client, found, "Pause"), "Resume")
    for name in ("stoves", "rivals"):
        send(client, "/watches", name=name, do="remove")
    assert rows(page(client, "/watches")) == []


def correct_a_catalogue(client, serve):
    site, title = serve(WooShop(size=4)), product(1)["title"]
    run = submit(client, page(client, "/start/catalogue"), "Start collecting", shops=site.url)
    number = texts(run, "h1")[0].split()[1]
    send(client, f"/runs/{number}/stop")
    assert len(rows(submit(client, run, "Run again"))) == 4
    found = page(client, link(page(client, link(run, title)), "Correct"))
    found = page(client, link(submit(client, found, "Download the page"), "Title"))
    found = submit(client, page(client, link(found, "Bay 14")), "Correct the title")
    assert notice(found).startswith("Corrected title, which changed 4 records")
    assert notice(submit(client, found, "Undo")).startswith("Undid the correction of title")
    settled(client, send(client, "/correct/refresh"))


def collect_a_list(client, serve):
    url = f"{serve(Board()).url}/jobs"
    found = submit(client, page(client, "/start/collect"), "Show the first rows", shops=url)
    run = submit(client, found, "Collect the whole list")
    form = page(client, link(run, "Watch this list"))
    assert len(rows(submit(client, form, "Start watching", name="jobs"))) == len(rows(run)) > 0


def try_the_demo(client, folder):
    for name in ("demo-ports.txt", "demo-rival-ports.txt", "demo-third-ports.txt"):
        (folder / ".wrapsmith" / name).write_text(str(free_port()))
    found = settled(client, send(client, "/start/demo"))
    assert client.get(found.css(".cheapest a").attrib["href"]).status_code in (200, 302)


def test_a_crawl_from_another_folder_is_seen_to_die_and_is_continued(
    phone,
    wrapsmith,
    serve,
    store_flags,  # noqa: F811
):
    shop, reached, released = Shop(), threading.Event(), threading.Event()

    def held(asked):
        if asked.path.startswith("/book/"):
            reached.set()
            released.wait(120)
        return shop(asked)

    job = {"isbns": isbns(range(4)), "site": serve(held).url}
    call = wrapsmith.crawl_arguments("bookstore", *store_flags, "-s", "STATE_DIR=other", **job)
    with served(wrapsmith.folder, *store_flags) as address:
        with wrapsmith.start(*call) as crawl:
            assert reached.wait(120)
            phone.goto(f"{address}/runs/1")
            assert phone.locator("h1 .badge").inner_text() == "Running"
            crawl.send_signal(signal.SIGKILL)
        released.set()
        expect(phone.locator("h1 .badge")).to_have_text("Interrupted")
        press(phone, "Continue")
        expect(phone.locator("h1")).to_have_text("Run 1 · Look-up Finished")
        assert phone.get_by_role("link", name="4 found").is_visible()
