"""Lists, watches, their comparison and their schedule, short of starting a crawl."""

import csv
import shutil
import time
from dataclasses import replace
from decimal import Decimal
from io import BytesIO

import openpyxl
import pytest

from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.queries.health import review_shops
from crawler.watches.queries.judge import watch_observer
from crawler.watches.queries.watches import all_watches, list_of, save_watch
from tests.shops import isbn
from tests.web.conftest import visiting
from tests.web.filling import send_form, values_of
from tests.web.reading import page, rows, send, texts

WATCH = "/watch?name=rivals"
STOCK = f"Our stock\n\nRegal;Titel;ISBN;Preis;EK\nA1;Ebbe;{isbn(0)};4,50;2\nA2;Flut;12345;5;3\n"


@pytest.fixture
def own(crawled, tmp_path):
    """A client that may change what was crawled."""
    shutil.copytree(crawled.folder, tmp_path, dirs_exist_ok=True)
    with visiting(tmp_path) as client:
        yield client


def watch_in(folder):
    with Store(folder / ".wrapsmith") as store:
        [watch] = all_watches(store)
    return watch


def keys(found):
    return [int(key[-3:-1]) for key in texts(found, "tbody .digits, tbody span.strong:only-child")]


def as_workbook(text):
    workbook, file = openpyxl.Workbook(), BytesIO()
    for line in text.splitlines():
        workbook.active.append(line.split(";"))
    workbook.save(file)
    return BytesIO(file.getvalue())


@pytest.mark.parametrize(
    "given",
    [
        lambda: {"text": STOCK.replace(";", "\t").replace("\n", "\r\n")},
        lambda: {"file": (BytesIO(STOCK.encode("utf-16")), "Bestand März.csv")},
        lambda: {"file": (as_workbook(STOCK), "stock.xlsx")},
    ],
)
def test_a_list_is_shown_as_it_was_understood(tmp_path, given):
    with visiting(tmp_path) as client:
        found = page(client, send(client, "/start/watch", **given()))
    roles = ["Kept as it is", "Title", "ISBN to look up", "My price", "My cost"]
    assert texts(found, "th .badge") == roles
    assert rows(found)[0] == ["A1", "Ebbe", isbn(0), "4,50", "2"]
    assert texts(found, ".notes li")[0].startswith("Invalid Line 5 (12345): ")
    assert texts(found, "option[selected]") == ["Once a day", "Preis", "EK"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": " \n"}, "Choose a file, or paste a list."),
        ({"file": (b"", "a.csv")}, "a.csv is empty."),
        ({"file": (b"\x89PNG\0\0\xff\0\1", "a.png")}, "a.png holds bytes that are not text"),
        ({"text": "colour,size\nred,large"}, "Your list has "),
    ],
)
def test_what_is_no_list_is_explained_in_the_users_terms(tmp_path, given, message):
    form = {k: (BytesIO(v[0]), v[1]) if k == "file" else v for k, v in given.items()}
    with visiting(tmp_path) as client:
        assert texts(send(client, "/start/lookup", 400, **form), ".problem")[0].startswith(message)
    assert list(tmp_path.glob(".wrapsmith/lists/*")) == []


def test_a_refused_form_keeps_what_was_typed_but_for_a_bad_receiver(tmp_path, started):
    typed = {"name": "Ours", "shops": "Quill = quill.test", "every": "6h", "least-drop": "10%"}
    with visiting(tmp_path) as client:
        step = send(client, "/start/watch", text=STOCK)
        found = send(client, step, 400, **typed, event="drop", notify="nonsense://hunter2")
        assert "cannot be sent to that address" in texts(found, ".problem")[0]
        assert "hunter2" not in found.get()
        assert texts(found, "#shops, #every [selected]") == [typed["shops"], "Every 6 hours"]
        assert found.css("[name=event][checked]::attr(value)").getall() == ["drop"]
        assert started == []
        send(client, step, **typed, event="drop")
        taken = send(client, step, 400, **typed | {"name": "OURS"}, event="drop")
        assert "called Ours already" in texts(taken, ".problem")[0]
    watch = watch_in(tmp_path)
    assert (watch.when, watch.every) == ("drop:10%", 6)
    assert watch.shops == [("quill.test", "https://quill.test/", "Quill", True, "")]
    assert started == [("refresh", {"watch": "Ours", "all": "yes", "fresh": "yes"})]


@pytest.mark.parametrize(
    ("text", "query", "spider", "argument", "kind"),
    [
        ("title,author\nEbb,Ann Lee\nFlood,Bo Ek", "", "bookstore", "isbns", "isbns"),
        ("5012345678900\nHW-1000", "", "products", "codes", "codes"),
        ("http://a.test/1\nhttp://a.test/2", "", "products", "codes", "urls"),
        ("sku,url\nHW-1,http://a.test/1", "", "products", "codes", "codes"),
        ("sku,url\nHW-1,http://a.test/1", "&read=urls", "products", "urls", "urls"),
    ],
)
def test_each_kind_of_list_starts_its_crawl(tmp_path, started, text, query, spider, argument, kind):
    with visiting(tmp_path) as client:
        step = send(client, "/start/lookup", text=text) + query
        assert bool(page(client, step).css("#shops")) == (kind != "urls")
        send(client, step, shops="a.test")
        send(client, step.replace("lookup", "watch"), name="w", shops="a.test", event="drop")
    assert (started[0][0], next(iter(started[0][1]))) == (spider, argument)
    assert watch_in(tmp_path).kind == kind


def test_a_form_that_is_sent_twice_acts_once(tmp_path, started):
    with visiting(tmp_path) as client:
        step = send(client, "/start/lookup", text=isbn(0))
        shops = "http://a.test/ http://b.test/?x=1\r\nc.test, Dee https://d.test"
        assert len({send(client, step, shops=shops, once="1") for _ in range(2)}) == 1
        assert len({send(client, "/profiles", name="ada", new="yes", once="2") for _ in "12"}) == 1
    [(spider, arguments)] = started
    assert spider == "bookstore"
    assert arguments["site"] == "http://a.test/,http://b.test/?x=1,https://c.test/,https://d.test/"


def test_bookmarks_are_refreshed_from_their_page(tmp_path, started):
    with visiting(tmp_path) as client:
        found = page(client, send(client, "/bookmarks", add="http://a.test/", back="/bookmarks"))
        send(client, found.xpath("//form[button='Refresh now']/@action").get())
    assert started == [("refresh", {"fresh": "yes"})]


def test_undo_brings_back_a_deleted_profile_whole(tmp_path):
    with visiting(tmp_path) as client:
        send(
            client, "/profiles", new="yes", name="ada", profession="potter", like="a,b", dislike="c"
        )
        before = texts(page(client, "/profiles"), ".profile")
        notice = page(client, send(client, "/profiles", name="ada", delete="yes", back="/profiles"))
        assert not notice.css(".profile")
        fields = notice.css(".notice input")
        names = {one.attrib["name"] for one in fields}
        form = {n: fields.css(f"[name={n}]::attr(value)").getall() for n in names}
        send(client, "/profiles", **form)
        assert texts(page(client, "/profiles"), ".profile") == before
        assert not page(client, "/profiles").css(".notice")


def test_the_comparison_names_the_cheapest_shop(client, crawled):
    dear, cheap = crawled.shops
    found = page(client, WATCH)
    assert texts(found, "th")[1:] == ["My price", dear, cheap, "Cheapest", "Difference", "Margin"]
    assert rows(found)[0][1:] == ["5.49", "5.49", "4.25", f"4.25 {cheap}", "+1.24", "1.25"]
    assert rows(found)[6][2:5] == ["lacks it", "lacks it", ""]
    assert rows(page(client, "/runs/1/comparison"))[0][-1] == f"4.25 {cheap}"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("sort=-cheapest_price", [5, 4, 3, 2, 1, 0, 6]),
        ("sort={}", [0, 1, 2, 3, 4, 5, 6]),
        ("sort=-{}", [4, 3, 2, 1, 0, 5, 6]),
        ("show=undercut&sort=-mine", [5, 3, 1, 0]),
        ("show=unsold", [6]),
        ("cheapest={}&q=SALT+orch", [1]),
        ("q=nothing", []),
        ("sort=nonsense&show=nonsense", list(range(7))),
    ],
)
def test_the_comparison_is_downloaded_as_it_is_shown(client, crawled, query, expected):
    found = page(client, f"{WATCH}&{query.format(crawled.shops[1])}")
    assert keys(found) == expected
    with client.get(found.xpath("//a[.='CSV']/@href").get()) as file:
        header, *lines = csv.reader(file.data.decode("utf-8-sig").splitlines())
    with client.get(found.xpath("//a[.='Excel']/@href").get()) as file:
        column = [cell.value for cell in openpyxl.load_workbook(BytesIO(file.data)).active["A"]]
    assert [header[0], *(line[0] for line in lines)] == column == ["ISBN", *map(isbn, expected)]


def test_a_kept_comparison_follows_the_shops_and_the_list(own, tmp_path, crawled):
    assert rows(page(own, WATCH))[1][1:3] == ["9.49", "8.49"]
    with Store(tmp_path / ".wrapsmith") as store:
        listings = Listings(store, crawled.shops[0], "products")
        record = listings.with_keys([isbn(1)])[isbn(1)].data
        listings.save(record | {"price": Decimal("7.50")}, FetchInfo(time.time(), 1))
    assert rows(page(own, WATCH))[1][1:3] == ["9.49", "7.50"]
    with Store(tmp_path / ".wrapsmith") as store:
        lines = list_of(store, watch := all_watches(store)[0]).lines
        save_watch(store, watch, [replace(line, cells=[line.key, "1.11", "3"]) for line in lines])
    assert rows(page(own, WATCH))[1][1:3] == ["1.11", "7.50"]


def test_a_watch_is_checked_when_its_period_is_over_unless_it_is_paused(own, started):
    tick, hour = own.application.extensions["schedule"].tick, 3600
    tick(time.time() + 23 * hour)
    send(own, "/watches", name="rivals", do="pause")
    tick(time.time() + 25 * hour)
    assert started == []
    send(own, "/watches", name="rivals", do="resume")
    for _ in range(2):
        tick(time.time() + 25 * hour)
    assert started == [("refresh", {"watch": "rivals", "all": "yes", "fresh": "yes"})]


def test_settings_that_are_saved_untouched_stay_as_they_were(own, tmp_path):
    changed = {"when": "below-mine:0.50;drop:10%", "every": 1.5, "rates": "EUR=0.85"}
    with Store(tmp_path / ".wrapsmith") as store:
        receivers = ["json://user:hunter2@127.0.0.1:9/"]
        save_watch(store, before := replace(all_watches(store)[0], **changed, receivers=receivers))
    assert not any("hunter2" in own.get(path).text for path in ("/alerts", WATCH, "/watches"))
    form = page(own, path := "/watch/settings?name=rivals").css("form")[0]
    assert "hunter2" not in form.get()
    fields = values_of(form)
    send(own, path, **fields)
    assert watch_in(tmp_path) == before
    send(own, path, **fields, drop=form.css("[name=drop]::attr(value)").get())
    assert watch_in(tmp_path).receivers == []


def test_a_watch_gets_a_new_list_and_is_removed(own, tmp_path, crawled, started):
    step = send(own, "/start/watch?replace=rivals", text=f"isbn\tMine\n{isbn(2)}\t20")
    send_form(own, page(own, step))
    assert watch_in(tmp_path).mine == "Mine"
    assert keys(page(own, WATCH)) == [2]
    assert tuple(shop.site for shop in watch_in(tmp_path).shops) == crawled.shops
    assert "No watches yet" in own.get(send(own, "/watches", name="rivals", do="remove")).text


def offer(store, site, number, price, **fields):
    """Save what a catalogue of the site would, and tell its watches."""
    url = f"https://{site}/item/{number}"
    record = {"url": url, "title": f"Book {number}", "gtin": isbn(number), "currency": "GBP"}
    listings = Listings(store, site, "products", observer=watch_observer(store, site))
    fetch = FetchInfo(time.time(), 1)
    listings.save(record | fields | {"price": Decimal(price)}, fetch, start=f"https://{site}/")
    store.flush()


def test_an_undercut_is_one_alert_that_names_its_variant(tmp_path):
    (tmp_path / "list.csv").write_text(f"isbn,mine\n{isbn(0)},8\n")
    given = {"items": str(tmp_path / "list.csv"), "sites": ["a.test"], "mine": "mine"}
    with Store(tmp_path / ".wrapsmith") as store:
        edit_watch(store, "rivals", WatchEdit(**given, currency="GBP"))
        for price in (9, 7):
            offer(store, "a.test", 0, price, variant="Large")
    with visiting(tmp_path) as client:
        [row] = rows(page(client, "/alerts"))
        assert row[:2] == ["Book 0 Large", "Below your price"]
        assert row[3:6] == ["9.00 GBP", "7.00 GBP", "8.00 GBP"]
        assert [row[1] for row in rows(page(client, "/alerts?event=drop"))] == ["Price drop"]
        assert texts(page(client, WATCH), ".variant") == ["Large"]


def test_a_failing_shop_is_shown_with_its_cause_until_it_recovers(own, tmp_path, crawled):
    def review(failures):
        with Store(tmp_path / ".wrapsmith") as store:
            review_shops(store, all_watches(store)[0], failures)
        return [" ".join(texts(page(own, path), "main")) for path in ("/", "/watches", WATCH)]

    shop = crawled.shops[0]
    for text in review({shop: "HTTP 503"}):
        assert "With problems" in text
        assert f"{shop} has been failing since" in text
        assert "HTTP 503." in text
    assert not any("HTTP 503" in text for text in review({}))
    assert [row[:2] for row in rows(page(own, "/alerts"))[:2]] == [
        [f"Prices at {shop} can be seen again The cause was: HTTP 503", "Shop recovered"],
        [f"Prices at {shop} cannot be seen Cause: HTTP 503", "Shop failing"],
    ]


def test_a_watch_with_no_list_is_made_compared_and_changed(tmp_path, started):
    with visiting(tmp_path) as client:
        events = page(client, "/start/shop-watch").css("[name=event]::attr(value)").getall()
        form = {"name": "rivals", "event": events}
        refused = send(client, "/start/shop-watch", 400, shops="a.test/1\na.test/2", **form)
        assert "are of one shop" in texts(refused, ".problem")[0]
        send(client, "/start/shop-watch", shops="a.test,b.test", **form)
        assert (watch_in(tmp_path).kind, len(started)) == ("catalogue", 1)
        assert "No products yet" in client.get(WATCH).text
        with Store(tmp_path / ".wrapsmith") as store:
            for one in (("a.test", 0, 9), ("b.test", 0, 7), ("a.test", 1, 5)):
                offer(store, *one)
        assert rows(page(client, WATCH)) == [
            ["Book 0", "9.00", "7.00", "7.00 b.test"],
            ["Book 1", "5.00", "", "5.00 a.test"],
        ]
        step = send(client, "/start/watch?replace=rivals", text=isbn(0))
        refused = send(client, step, 400, shops="a.test", event="drop")
        assert "takes no list" in texts(refused, ".problem")[0]
        settings = "/watch/settings?name=rivals"
        assert not page(client, settings).css("#mine")
        # What the shop's old address listed is no longer watched.
        send(client, settings, shops="a.test/mugs\nb.test", event="drop")
        assert rows(page(client, WATCH)) == [["Book 0", "", "7.00", "7.00 b.test"]]
