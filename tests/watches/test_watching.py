"""A watch from its first visit to its receiver, through the real commands."""

import json
import signal

import pytest

from tests.lookup import test_products
from tests.runs.test_crashes import Tripwire
from tests.serving import Reply
from tests.shops import Shop, book, card_design, isbn, table_design
from tests.watches.market import Receiver, stocked_shop, with_stock

BOOKS = 12
SECRET = "hunter2"


class Watched:
    """One shop under a watch of its first books, whose last one the shop lacks."""

    def __init__(self, wrapsmith, serve, size=BOOKS):
        self.wrapsmith, self.shop, self.receiver = wrapsmith, stocked_shop(size), Receiver()
        self.answer = self.shop
        self.site = serve(lambda asked: self.answer(asked))
        self.hook = f"json://me:{SECRET}@{serve(self.receiver).name}/{SECRET}"
        mine = "".join(f"{isbn(n)},{'£6.00' if n == 0 else ''}\n" for n in range(size + 1))
        (wrapsmith.folder / "stock.csv").write_text(f"isbn,My price\n{mine}")
        options = ("--list", "stock.csv", "--mine", "my price", "--notify", self.hook)
        wrapsmith("watch", "rivals", "--site", f"Tern={self.site.url}", *options)
        self._seen = 0
        assert self.refresh() == [("below-mine", 0)]

    def refresh(self, *flags, status=0, **arguments):
        """The new alerts, each as its event and its book's number, or -1 for the shop."""
        arguments = {"all": "yes"} | arguments
        flags = ("-s", "RETRY_ENABLED=0", *flags)
        self.result = self.wrapsmith.crawl("refresh", *flags, status=status, **arguments)
        return self.new_alerts()

    def new_alerts(self):
        self.alerts = self.wrapsmith.rows("export", "alerts")[self._seen :]
        self._seen += len(self.alerts)
        return sorted((one["event"], int(one["key"][5:-1] or -1)) for one in self.alerts)

    def cells(self):
        return [row["Tern"] for row in self.wrapsmith.rows("compare", "rivals")]


@pytest.fixture
def watched(wrapsmith, serve):
    return Watched(wrapsmith, serve)


def test_each_event_is_alerted_once_in_one_digest(watched):
    books, site = watched.shop.books, watched.site
    assert watched.result.items == []  # The feed is of changes, not of records.
    outcomes = watched.wrapsmith.rows("export", "outcomes", "--run", 1)
    assert [one["outcome"] for one in outcomes] == ["found"] * BOOKS + ["not_found"]
    site.asked.clear()
    assert (watched.refresh(all="no"), site.asked) == ([], [])

    books[1]["price"], books[2]["price"], books[3]["sold_out"] = 7.3, 12.0, True
    books[4:5] = [book(BOOKS)]
    events = [("delisted", 4), ("drop", 1), ("listed", BOOKS), ("rise", 2), ("sold-out", 3)]
    assert watched.refresh() == events
    (drop,) = (one for one in watched.alerts if one["event"] == "drop")
    assert drop | {"seen_at": ""} == {
        "watch": "rivals",
        "event": "drop",
        "key": isbn(1),
        "title": book(1)["title"],
        "variant": None,
        "site": site.name,
        "url": site.url + watched.shop.path_of(books[1]),
        "old": 8.49,
        "new": 7.3,
        "mine": None,
        "seen_at": "",
    }
    assert watched.cells()[:5] == [5.49, 7.3, 12.0, "sold out", "no longer listed"]
    assert watched.refresh() == []
    _, digest = watched.receiver.messages
    assert digest["title"] == "rivals: 5 alerts: 1 drop, 1 rise, 1 sold-out, 1 listed, 1 delisted"
    assert f"{book(1)['title']} ({isbn(1)}) at Tern: 8.49 to 7.30 GBP (-14.0%)" in digest["message"]

    books[3]["sold_out"] = False
    books.append(book(4))
    assert watched.refresh() == [("listed", 4), ("restock", 3)]


def test_outages_redesigns_and_moved_pages_are_no_events_of_an_item(watched):
    shop = watched.shop
    watched.answer = lambda asked: Reply(status=503)
    assert watched.refresh("-s", "BACKOFF_START=0", status=1) == [("shop-failing", -1)]
    assert {cell[:18] for cell in watched.cells()} == {"could not be asked"}
    watched.answer = lambda asked: None
    assert watched.refresh(status=1) == []
    watched.answer = shop
    shop.design = with_stock(card_design)
    assert watched.refresh() == [("shop-recovered", -1)]
    shop.isbn_in_url = True
    assert watched.refresh() == []
    assert watched.cells() == [*(one["price"] for one in shop.books), "lacks it"]


def test_a_jump_counts_only_if_it_is_read_twice(watched):
    shop, slips = watched.shop, [0.99]

    def slipping(asked):
        if asked.path == shop.path_of(book(5)):
            shop.books[5]["price"] = slips.pop() if slips else book(5)["price"]
        return shop(asked)

    watched.answer, shop.books[6]["price"] = slipping, 1.5
    assert watched.refresh() == [("drop", 6)]
    assert not slips


def test_a_look_up_adds_to_the_same_history(watched, wrapsmith):
    books = watched.shop.books
    books[1]["price"], books[2]["price"] = 8.0, 0.5
    del books[3]
    wrapsmith.crawl("bookstore", isbns="stock.csv", site=watched.site.url)
    assert watched.new_alerts() == [("drop", 1)]
    changes = wrapsmith.rows("export", "changes", "--run", 2)
    assert sorted((one["key"], one["title"], one["new"]) for one in changes) == [
        (isbn(number), book(number)["title"], new) for number, new in enumerate([8, 0.5, "gone"], 1)
    ]
    assert watched.refresh(all="no") == [("delisted", 3), ("drop", 2)]
    assert "3 alerts" in watched.receiver.messages[-1]["title"]


def test_alerts_wait_for_a_receiver_whose_secrets_stay_unseen(watched, wrapsmith, serve):
    receiver, other = watched.receiver, Receiver()
    hooks = ("--notify", watched.hook, "--notify", f"json://{serve(other).name}")
    said = [wrapsmith("watch", "rivals", *hooks)]
    receiver.is_down, watched.shop.books[1]["price"] = True, 8.0
    watched.refresh("-L", "DEBUG", status=1)
    assert "The next refresh will send it 1 alert." in watched.result.stderr
    said += [watched.result, wrapsmith("watch", "rivals", "--test", status=1), wrapsmith("watch")]
    said += [wrapsmith("watch", "rivals", "--notify", f"nope://{SECRET}", status=2)]
    said += [wrapsmith("export", kind) for kind in ("runs", "alerts")]
    assert not [one for one in said if SECRET in one.stdout + one.stderr]

    receiver.is_down = False
    for _ in range(2):
        assert watched.refresh(all="no") == []
    assert [one["title"][8:] for one in receiver.messages[1:]] == ["1 alert: 1 drop"]
    assert [one["title"][8:] for one in other.messages] == ["1 alert: 1 drop", "a test"]


def test_ctrl_c_does_not_wait_for_a_receiver(watched, wrapsmith, serve):
    hanging = Tripwire(Receiver())
    hanging.countdown = 1
    wrapsmith("watch", "rivals", "--notify", f"json://{serve(hanging).name}?rto=600")
    watched.shop.books[1]["price"] = 8.0
    with wrapsmith.start(*wrapsmith.crawl_arguments("refresh", all="yes")) as process:
        try:
            assert hanging.reached.wait(120)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=40)[1]
        finally:
            hanging.released.set()
            process.kill()


def test_a_killed_refresh_loses_no_alert_and_repeats_none(wrapsmith, serve):
    watched = Watched(wrapsmith, serve, size=50)
    for one in watched.shop.books:
        one["price"] += 1
    watched.answer = tripwire = Tripwire(watched.shop)
    call = wrapsmith.crawl_arguments("refresh", all="yes")
    tripwire.stop(wrapsmith, call, after=40, signal_number=signal.SIGKILL)
    committed = watched.new_alerts()
    assert len(committed) == len(wrapsmith.rows("export", "changes")) > 0
    assert sorted(committed + watched.refresh()) == [("rise", number) for number in range(50)]
    assert [one["title"] for one in watched.receiver.messages[1:]] == ["rivals: 50 alerts: 50 rise"]


def test_a_watch_is_changed_paused_and_removed(watched, wrapsmith):
    (wrapsmith.folder / "stock.csv").write_text(f"isbn,My price\n{isbn(0)},6\n{isbn(1)},9\n")
    wrapsmith("watch", "rivals", "--list", "stock.csv", "--when", "below-mine,drop:10%")
    assert watched.refresh(all="no", watch="rivals") == [("below-mine", 1)]

    wrapsmith("watch", "rivals", "--pause")
    watched.shop.books[0]["price"], watched.shop.books[1]["price"] = 5.4, 7.0
    assert watched.refresh() == []
    wrapsmith("watch", "rivals", "--resume", "--every", "0.001m")
    assert watched.refresh(all="no") == [("drop", 1)]

    wrapsmith("watch", "rivals", "--remove")
    assert wrapsmith.rows("watch") == []
    assert len(wrapsmith.rows("export", "history")) == BOOKS + 2


def test_codes_addresses_and_titles_are_watched_too(wrapsmith, serve):
    thing, books, edits = test_products.thing, stocked_shop(5), {}

    def hardware(asked):
        page = test_products.hardware_shop(asked)
        for old, new in edits.items() if isinstance(page, str) else ():
            page = page.replace(old, new)
        return None if edits and asked.path == "/item/4" else page

    searched, linked, bookshop = serve(hardware), serve(hardware), serve(books)
    codes = [thing(0)["gtin"], "hw-101", f"{linked.url}/item/0", f"{linked.url}/item/4"]
    (wrapsmith.folder / "things.txt").write_text("\n".join(codes))
    (wrapsmith.folder / "books.csv").write_text("title,author\n{title},{author}".format(**book(2)))
    wrapsmith("watch", "things", "--list", "things.txt", "--site", f"Bolt={searched.url}")
    wrapsmith("watch", "books", "--list", "books.csv", "--site", bookshop.url)
    wrapsmith.crawl("refresh")
    edits |= {"$4.25": "$4.00", "$7.25": "$7.50"}
    books.books[2]["price"] = 11.0
    wrapsmith.crawl("refresh", all="yes")
    alerts = sorted((one["event"], one["title"]) for one in wrapsmith.rows("export", "alerts"))
    assert alerts == [
        ("delisted", thing(4)["title"]),
        *[("drop", thing(0)["title"])] * 2,
        ("drop", book(2)["title"]),
        ("rise", thing(1)["title"]),
    ]
    cells = [(row["Bolt"], row[linked.name]) for row in wrapsmith.rows("compare", "things")]
    assert cells == [(4, None), (7.5, None), (None, 4), (None, "no longer listed")]
    assert "/find" not in linked.paths


def test_a_list_that_was_looked_up_is_compared_and_its_used_copies_exported(wrapsmith, serve):
    def design(one):
        offer = {"@type": "Offer", "priceCurrency": "GBP", "availability": "InStock"}
        used = {"price": 2.1, "itemCondition": "UsedCondition", "seller": {"name": "Attic"}}
        offers = [offer | {"price": one["price"]}, offer | used]
        stated = {"@type": "Book", "name": one["title"], "isbn": one["isbn13"], "offers": offers}
        return (
            f'{table_design(one)}<script type="application/ld+json">{json.dumps(stated)}</script>'
        )

    site = serve(Shop(size=4, design=design))
    lines = f"isbn,title,author\n{isbn(0)},,\n,{book(1)['title']},{book(1)['author']}\n{isbn(9)},,"
    (wrapsmith.folder / "list.csv").write_text(lines)
    wrapsmith.crawl("bookstore", isbns="list.csv", site=site.url)
    cells = [row[site.name] for row in wrapsmith.rows("compare", "list.csv")]
    assert cells == [5.49, 8.49, "lacks it"]
    offers = [list(row.values())[3:6] for row in wrapsmith.rows("export", "offers")]
    used = ["used", "Attic", 2.1]
    assert offers == [["new", None, 5.49], used, ["new", None, 8.49], used]
