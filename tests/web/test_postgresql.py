"""The page over PostgreSQL, in real Chromium."""

import signal
import threading

from playwright.sync_api import expect

from tests.cluster.conftest import postgresql, store_flags  # noqa: F401
from tests.shops import Shop, isbns
from tests.web.conftest import press, served, visiting
from tests.web.crawls import crawl_everything
from tests.web.reading import page, send, texts


def test_every_page_works_on_postgresql(wrapsmith, store_flags):  # noqa: F811
    crawled = crawl_everything(wrapsmith, *store_flags)
    with visiting(crawled.folder, store_flags[1].removeprefix("STORE_URL=")) as client:
        send(client, "/profiles", name="vera", like="comets\0")
        send(client, "/bookmarks", add="http://a.test/")
        assert [path for path in crawled.paths if client.get(path).status_code != 200] == []
        assert texts(page(client, "/?q=mercury&as=vera"), ".results h2 a")[0] == "Mercury (planet)"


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
        assert phone.get_by_role("link", name="found 4").is_visible()
