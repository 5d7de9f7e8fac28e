import pytest

from crawler.store.changes import all_changes
from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings, history
from crawler.store.pruning import prune
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.queries.alerts import all_alerts
from crawler.watches.queries.judge import watch_observer
from crawler.watches.queries.offers import all_offers, listings_named
from tests.shops import isbn

KEY = isbn(0)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        edit_watch(store, "rivals", WatchEdit(items=KEY, sites=["a.test"]))
        yield store


@pytest.fixture
def records(store):
    return Listings(store, "a.test", "products", observer=watch_observer(store, "a.test"))


def save(records, at, price, **fields):
    record = {"url": "http://a.test/0", "title": "Tides", "price": price, "currency": "GBP"}
    records.save(record | fields, FetchInfo(at, 1), asked=KEY)


def stored(records):
    return records.with_keys([KEY])[KEY]


def prices(store):
    return [(str(row["price"]), int(row["seen_at"][-3:-1])) for row in history(store, [KEY])]


def events(store):
    return [(one["event"], str(one["old"]), str(one["new"])) for one in all_alerts(store)]


def test_an_observation_is_stored_only_when_it_differs(store, records):
    for at, price in enumerate([9.5, 9.5, 8.0, 8.0, 9.5]):
        save(records, at, price)
    assert prices(store) == [("9.50", 0), ("8.00", 2), ("9.50", 4)]
    assert [(one["old"], one["new"]) for one in all_changes(store)] == [(9.5, 8), (8, 9.5)]


def test_what_is_gone_keeps_the_time_it_was_seen_and_can_return(store, records):
    save(records, 1, 9.5)
    for at in (2, 3):
        records.mark_gone(stored(records).id, at)
    assert [(row.fetched_at, row.gone) for row in listings_named(store, [KEY])] == [(1, True)]
    assert list(all_offers(store)) == []
    save(records, 4, 9.5)
    assert prices(store) == [("9.50", 1), ("None", 2), ("9.50", 4)]
    assert [one["new"] for one in all_changes(store)] == ["gone", "present"]
    assert [(one["condition"], one["price"]) for one in all_offers(store)] == [("new", 9.5)]


def test_pruning_keeps_each_offers_last_observation(store, records):
    for at, price in enumerate([9.5, 9.0, 8.5]):
        save(records, at, price)
    prune(store, before=10)
    assert (prices(store), events(store)) == ([("8.50", 2)], [])


def test_a_shorter_list_leaves_the_stored_columns(records):
    save(records, 1, 9.5, input_shelf="top", input_mine="9")
    save(records, 2, 9.5, input_mine="8")
    assert [stored(records).data[name] for name in ("input_shelf", "input_mine")] == ["top", "8"]


def test_a_correction_is_no_change_and_no_alert_then_or_later(store, records):
    save(records, 1, 12.0)
    records.correct(stored(records).id, {"price": 9.5})
    records.correct("unknown", {"price": 1.0})
    save(records, 2, 9.5)
    assert (prices(store), list(all_changes(store)), events(store)) == ([("9.50", 1)], [], [])
    save(records, 3, 9.0)
    assert events(store) == [("drop", "9.50", "9.00")]


def test_a_jump_waits_for_a_second_reading(store, records):
    for at, price in enumerate([10.0, 1.0, 10.0, 1.0]):
        save(records, at, price)
    assert events(store) == []
    save(records, 5, 1.0)
    assert events(store) == [("drop", "10.00", "1.00")]


def test_an_unconfirmed_removal_waits_for_its_confirmation(store, records):
    save(records, 1, 10.0)
    records.mark_gone(stored(records).id, 2, is_confirmed=False)
    assert events(store) == []
    records.mark_gone(stored(records).id, 3)
    assert events(store) == [("delisted", "10.00", "None")]
