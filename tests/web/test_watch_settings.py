"""Making and changing a watch on the page, and what its next check then does."""

import csv
import threading
import time
from decimal import Decimal
from io import BytesIO

import pytest

from crawler.errors import InputError
from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings
from crawler.store.runs import begin_run, end_run, note_progress
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.queries.alerts import newest_alerts
from crawler.watches.queries.judge import watch_observer
from crawler.watches.queries.watches import all_watches
from tests.serving import Reply, free_port
from tests.shops import Shop, book, isbn
from tests.watches.market import Receiver
from tests.web.conftest import visiting
from tests.web.filling import send_form
from tests.web.reading import page, rows, send, texts
from tests.web.test_watches import WATCH, watch_in

SETTINGS = "/watch/settings?name=rivals"
SECRET = "json://user:hunter2@127.0.0.1:9/"
LIST = f"isbn,Mine\n{isbn(0)},8\n"


def make_watch(folder, text=LIST, name="rivals", **settings):
    (folder / "list.csv").write_text(text)
    given = {"items": str(folder / "list.csv"), "sites": ["Zen=a.test"], "mine": "Mine"}
    with Store(folder / ".wrapsmith") as store:
        edit_watch(store, name, WatchEdit(**given | settings))


def note_check(folder, *, finished=True, done=198):
    with Store(folder / ".wrapsmith") as store:
        check = {"spider": "refresh", "arguments": {"watch": "rivals"}}
        run, _ = begin_run(store, "check", fresh=True, scrapyd_job=None, **check)
        note_progress(store, run.id, done, 198)
        end_run(store, run.id, finished=finished, exit_status=int(not finished), summary="")


def test_a_receiver_outlasts_refusals_and_its_secret_is_never_sent_back(tmp_path, started):
    with visiting(tmp_path) as client:
        for found in (
            page(client, send(client, "/start/watch", text=isbn(0))),
            page(client, "/start/shop-watch"),
        ):
            first = send_form(client, found, 400, name="rivals", shops="no shop", notify=SECRET)
            second = send_form(client, first, 400, shops="still none")
            assert "hunter2" not in first.get() + second.get()
            assert "Send by JSON, to the address that you typed" in texts(second, ".choice")
            send_form(client, second, shops="a.test")
            assert watch_in(tmp_path).receivers == [SECRET]
            send(client, "/watches", name="rivals", do="remove")


def test_refused_settings_keep_which_receiver_is_to_go_and_to_come(tmp_path):
    make_watch(tmp_path, receivers=["json://127.0.0.1:9/old"])
    with visiting(tmp_path) as client:
        found = page(client, SETTINGS)
        old = found.css("[name=drop]::attr(value)").get()
        both_bad = send_form(client, found, 400, shops="no shop", notify="nonsense")
        assert "cannot be sent to that address" in texts(both_bad, "#problem")[0]
        refused = send_form(client, found, 400, rates="many", drop=old, notify=SECRET)
        lost = send_form(client, refused, 400, rates="", held="of an earlier server")
        assert "Type the address for alerts again" in texts(lost, "#problem")[0]
        send_form(client, refused, rates="")
    assert watch_in(tmp_path).receivers == [SECRET]


def test_a_named_shops_address_is_shown_mended_and_removed(tmp_path):
    make_watch(tmp_path, sites=[("Zen, A/B", "https://a.test/"), "b.test"])
    with visiting(tmp_path) as client:
        found = page(client, SETTINGS)
        shown = found.css("[name^=shop_]::attr(value)").getall()
        assert shown == ["Zen, A/B", "https://a.test/", "", "https://b.test/"]
        send_form(client, found, shop_url=["c.test", ""])
    assert [shop[:3] for shop in watch_in(tmp_path).shops] == [
        ("c.test", "https://c.test/", "Zen, A/B")
    ]


def test_a_shop_that_is_added_leaves_the_lists_own_shops_their_names(tmp_path):
    text = "Title,Mine,Crag,Tor\nStove,39,http://a.test/p/1,http://b.test/p/1\n"
    make_watch(tmp_path, text, sites=None)
    with visiting(tmp_path) as client:
        send_form(client, page(client, SETTINGS), shops="Fell = c.test")
        assert [shop.name for shop in watch_in(tmp_path).shops] == ["Fell", "Crag", "Tor"]
        send_form(client, page(client, SETTINGS), shop_url="")
        assert [shop.name for shop in watch_in(tmp_path).shops] == ["Crag", "Tor"]


@pytest.mark.parametrize(
    ("change", "is_due"),
    [
        ({"shops": "b.test"}, True),
        ({"shop_url": "b.test"}, True),
        ({"render": "always"}, True),
        ({"shop_name": "Other", "every": "12h"}, False),
    ],
)
def test_what_is_new_in_the_settings_is_checked_at_once(tmp_path, started, change, is_due):
    make_watch(tmp_path)
    with visiting(tmp_path) as client:
        tick = client.application.extensions["schedule"].tick
        tick(time.time())
        note_check(tmp_path)
        send_form(client, page(client, SETTINGS), **change)
        lead = texts(page(client, WATCH), ".lead")[0]
        assert ("Changed since the last check" if is_due else "Checked just now") in lead
        for _ in range(2):
            tick(time.time())
    assert len(started) == 1 + is_due


def test_a_list_that_is_replaced_during_a_check_is_looked_up_after_it(wrapsmith, serve, started):
    shop, was_asked, may_answer = Shop(size=6), threading.Event(), threading.Event()

    def held(asked):
        was_asked.set()
        may_answer.wait(60)
        return shop(asked)

    make_watch(wrapsmith.folder, sites=[serve(held).url])
    check = wrapsmith.crawl_arguments("refresh", watch="rivals", all="yes")
    with visiting(wrapsmith.folder) as client, wrapsmith.start(*check) as process:
        assert was_asked.wait(60)
        text = f"Shelf,ISBN,Selling price\n1,{isbn(0)},2\n2,{isbn(1)},20"
        found = page(client, send(client, "/start/watch?replace=rivals", text=text))
        assert "your changes are checked next" in client.get(send_form(client, found)).text
        may_answer.set()
        process.communicate(timeout=120)
        client.application.extensions["schedule"].tick(time.time())
        [(spider, arguments)] = started
        wrapsmith.crawl(spider, **arguments)
        found = page(client, WATCH)
    assert [row[1:3] for row in rows(found)] == [["2.00", "5.49"], ["20.00", "8.49"]]
    assert "Checked just now" in texts(found, ".lead")[0]


def test_a_running_crawl_takes_my_price_from_the_list_as_it_is_now(tmp_path):
    make_watch(tmp_path, currency="GBP")
    with Store(tmp_path / ".wrapsmith") as store:
        listings = Listings(store, "a.test", "products", observer=watch_observer(store, "a.test"))
        make_watch(tmp_path, f"isbn,Stock,Mine\n{isbn(0)},99,6\n")
        record = {"url": "https://a.test/1", "gtin": isbn(0), "currency": "GBP"}
        for price in (7, 5):
            listings.save(record | {"price": Decimal(price)}, FetchInfo(time.time(), 1))
            store.flush()
        raised = [(one.event, one.new, one.mine) for one in newest_alerts(store)]
    assert raised == [("drop", 5, 6), ("below-mine", 5, 6)]


@pytest.mark.parametrize(
    ("header", "mine"), [("Selling price", "Selling price"), ("Mine", "Mine"), ("Whatever", "")]
)
def test_a_new_list_has_its_price_column_found_or_a_warning(tmp_path, started, header, mine):
    make_watch(tmp_path)
    with visiting(tmp_path) as client:
        step = send(client, "/start/watch?replace=rivals", text=f"isbn,{header}\n{isbn(1)},9")
        warnings = texts(found := page(client, step), ".problem")
        send_form(client, found)
    assert watch_in(tmp_path).mine == mine
    assert ["Your price was in the column “Mine”" in one for one in warnings] == [True][
        bool(mine) :
    ]


def test_a_stopped_check_is_not_called_a_check(tmp_path):
    make_watch(tmp_path)
    note_check(tmp_path, finished=False, done=66)
    with visiting(tmp_path) as client:
        for path in (WATCH, "/watches", "/"):
            [text] = texts(page(client, path), "main")
            assert "Check stopped just now, at 66 of 198" in text
            assert "Checked" not in text
            assert "problems" not in text


def test_a_receiver_that_is_down_and_a_dead_address_are_each_named(wrapsmith, serve):
    site, receiver = serve(shop := Shop(size=6)), Receiver()
    receiver.is_down = True
    make_watch(wrapsmith.folder, sites=[site.url], receivers=[f"json://{serve(receiver).name}"])
    wrapsmith.crawl("refresh", watch="rivals", status=1)
    with visiting(wrapsmith.folder) as client:
        assert texts(page(client, WATCH), ".problem") == [
            "1 alert could not be sent by JSON. The next check tries again. Send a test"
        ]
        receiver.is_down = False
        send_form(client, page(client, SETTINGS), shops=f"Zen = http://127.0.0.1:{free_port()}")
        wrapsmith.crawl("refresh", watch="rivals", status=1)
        [problem] = texts(page(client, WATCH), ".problem")
        assert problem.startswith("Zen has been failing since")
        assert "refused" in problem
        send_form(client, page(client, SETTINGS), shop_url=[site.url, serve(shop).url])
        assert texts(page(client, WATCH), ".problem") == []
        wrapsmith.crawl("refresh", watch="rivals")
        assert rows(page(client, WATCH))[0][2:4] == ["5.49", "5.49"]


def test_a_page_that_fails_among_others_has_its_cause_on_the_watchs_page(wrapsmith, serve):
    shop = Shop(size=6)
    broken = shop.path_of(book(1))
    site = serve(lambda asked: Reply(status=500) if asked.path == broken else shop(asked))
    urls = [site.url.rstrip("/") + shop.path_of(one) for one in shop.books]
    make_watch(wrapsmith.folder, "\n".join(urls), sites=None, mine=None)
    wrapsmith.crawl("refresh", "-s", "RETRY_TIMES=0", watch="rivals", status=1)
    with visiting(wrapsmith.folder) as client:
        [problem] = texts(page(client, WATCH), ".problem")
    assert problem.startswith(f"{site.name} could not be read for 1 item in the last check: ")
    assert "500" in problem


def test_a_name_with_an_apostrophe_works_everywhere(wrapsmith, serve):
    name, receiver = "Anne's list & more, 50%", Receiver()
    shops, hook = serve(Shop(size=6)).url, f"json://{serve(receiver).name}"
    (wrapsmith.folder / "list.csv").write_text(f"isbn,price\n{isbn(0)},8")
    given = ("--list", "list.csv", "--mine", "price", "--site", shops, "--notify", hook)
    wrapsmith("watch", name, *given)
    wrapsmith.crawl("refresh", watch=name)
    assert receiver.messages[0]["title"].startswith(f"{name}: 1 alert")
    assert wrapsmith.rows("compare", name)[0]["cheapest_price"] == 5.49
    assert wrapsmith.rows("match", name)[0]["status"] == "matched"
    with visiting(wrapsmith.folder) as client:
        found = page(client, page(client, "/watches").css("tbody a::attr(href)").get())
        assert texts(found, "h1") == [name]
        assert "Checked just now" in texts(found, ".lead")[0]
        for link in found.css("main a[href^='/']::attr(href)").getall():
            with client.get(link) as response:
                assert response.status_code == 200, link
        with client.get(found.xpath("//a[.='CSV']/@href").get()) as file:
            assert f"{name}.csv" in file.headers["Content-Disposition"]
            assert len(list(csv.reader(file.text.splitlines()))) == 2


def test_a_files_name_is_offered_for_its_watch(tmp_path, started):
    with visiting(tmp_path) as client:
        step = send(client, "/start/watch", file=(BytesIO(isbn(0).encode()), "Anne's list.txt"))
        send_form(client, page(client, step), shops="a.test")
    assert watch_in(tmp_path).name == started[0][1]["watch"] == "Anne's list"


@pytest.mark.parametrize("name", ["", "a/b", "-x", "stock.csv", "a\nb", "x" * 61, "..", "a "])
def test_a_name_that_would_be_taken_for_something_else_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot be the name of a watch"):
        make_watch(tmp_path, name=name)


def test_every_form_that_starts_a_crawl_offers_the_choice_of_a_browser(tmp_path, started):
    with visiting(tmp_path) as client:
        lookup, watch = (send(client, f"/start/{job}", text=isbn(0)) for job in ("lookup", "watch"))
        for path in (lookup, "/start/catalogue", "/start/collect", watch, "/start/shop-watch"):
            found = page(client, path)
            assert found.css("#render option::attr(value)").getall() == ["auto", "always", "never"]
            refused = send_form(client, found, 400, shops="no shop", render="never")
            send_form(client, refused, shops="a.test")
    assert [arguments["render"] for _, arguments in started[:3]] == ["never"] * 3
    with Store(tmp_path / ".wrapsmith") as store:
        assert [one.render for one in all_watches(store)] == ["never"] * 2


def test_a_check_that_was_stopped_before_it_knew_its_size_does_not_sound_finished(tmp_path):
    make_watch(tmp_path)
    note_check(tmp_path, finished=False, done=198)
    with visiting(tmp_path) as client:
        assert "198 of 198" not in texts(page(client, "/watches"), "main")[0]


@pytest.mark.parametrize(
    "shop", [("Zen, A/B", "https://z.test/"), ("E=mc2", "https://z.test/"), "https://z.test/en-gb/"]
)
def test_a_known_shop_can_be_ticked_whatever_its_name(tmp_path, shop):
    make_watch(tmp_path, name="other", sites=[shop])
    make_watch(tmp_path)
    with visiting(tmp_path) as client:
        found = page(client, SETTINGS)
        ticked = found.css("[name=shop]::attr(value)").getall()
        refused = send_form(client, found, 400, shop=ticked, rates="none")
        send_form(client, refused, rates="")
    with Store(tmp_path / ".wrapsmith") as store:
        other, rivals = all_watches(store)
    assert rivals.shops[1:] == other.shops
