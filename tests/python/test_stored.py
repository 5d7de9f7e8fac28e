"""`wrapsmith.compare` and `wrapsmith.history`, and `/health`, on a watch at two rivals."""

import time
from contextlib import ExitStack
from types import SimpleNamespace

import pandas as pd
import pytest

import wrapsmith
from crawler.web.guards import Access
from tests.conftest import Wrapsmith
from tests.listings.rival import Good, Rival
from tests.listings.user import User
from tests.serving import Reply, serving
from tests.web.conftest import visiting

HEADER = "SKU,Barcode,Title,Size,Price"
LINES = [
    "1002,5064123003701,MSR PocketRocket 2 Stove,,39.95",
    "1001-1,,Osprey Talon 22 Backpack,L/XL,100",
    "1009,,Nalgene Wide Mouth Bottle,1 L,ask",
    "1008,,Garmin inReach Mini 2 Satellite Messenger,,",
]
DAY = 24 * 3600


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Two checks, between which the stove gets cheaper at Crag, and Tor goes down."""
    folder, crag, tor = tmp_path_factory.mktemp("watched"), Rival(), [Rival()]
    crag.goods[50] = Good("Tent Peg", "1.00", facts={"SKU": "1008"})
    with ExitStack() as stack:

        def serve(answer):
            return stack.enter_context(serving(answer))

        user, sites = User(Wrapsmith(folder), serve), [serve(crag), serve(lambda one: tor[0](one))]
        shops = ("--site", f"Crag={sites[0].url},Tor={sites[1].url}")
        user.watch(LINES, *shops, "--mine", "Price", header=HEADER)
        health = [health_of(folder)]
        user.check()
        user.crawl("products", urls=f"{sites[0].url}/p/50")
        health.append(health_of(folder))
        crag.goods[1].price, tor[0] = "35.00", lambda asked: Reply(status=503)
        user.check(status=1)
    settings = {"STATE_DIR": folder / ".wrapsmith"}
    return SimpleNamespace(folder=folder, settings=settings, sites=sites, health=health)


def health_of(folder):
    with visiting(folder) as client:
        return client.get("/health").json


def test_a_comparison_has_one_type_in_each_column(watched):
    with pytest.warns(UserWarning, match="Tor|Line 4") as caveats:
        rows = wrapsmith.compare("Rivals", watched.settings)
    assert any("Tor has been failing" in str(one.message) for one in caveats)
    for name in rows[0]:
        assert len({type(row[name]) for row in rows} - {type(None)}) <= 1, name
    table = pd.DataFrame(rows).set_index("SKU")
    assert {table[name].dtype for name in ("Price", "Crag", "difference")} == {pd.Series(1.0).dtype}
    assert list(table["Crag status"]) == ["for sale", "for sale", "to review", "no match found"]
    stove = table.loc["1002", ["Crag", "cheapest_site", "difference", "currency"]]
    assert list(stove) == [
        35,
        "Crag",
        4.95,
        "GBP",
    ]
    assert (rows[0]["Tor"], rows[0]["Tor status"]) == (None, "could not be asked")
    assert "Price was not used" in table.loc["1009", "note"]


@pytest.mark.parametrize(
    "key", ["5064123003701", 5064123003701, " 5064123-003701", "1002", "MSR PocketRocket 2 Stove"]
)
def test_an_items_history_is_found_by_any_of_its_names(watched, key):
    table = pd.DataFrame(wrapsmith.history(key, watched.settings))
    prices = table.groupby("site")["price"].agg(list).to_dict()
    assert prices == {watched.sites[0].name: [36.0, 35.0], watched.sites[1].name: [36.0]}
    assert pd.to_datetime(table["seen_at"]).is_monotonic_increasing


def test_history_by_address_and_of_all_but_never_by_another_shops_sku(watched):
    def prices(key=None):
        return [row["price"] for row in wrapsmith.history(key, watched.settings)]

    assert prices(f"{watched.sites[0].url}/p/1") == [36, 35]
    assert 1 in prices()
    assert prices("1008") == prices("1009") == prices("unknown") == []


def test_wrong_calls_name_their_cause(watched, tmp_path):
    with pytest.raises(wrapsmith.InputError, match="rivals"):
        wrapsmith.compare("rival", watched.settings)
    with pytest.raises(wrapsmith.InputError, match="key must be one"):
        wrapsmith.history(["1002"], watched.settings)
    with pytest.raises(wrapsmith.InputError, match="no store"):
        wrapsmith.history(settings={"STATE_DIR": tmp_path / "none"})
    assert not (tmp_path / "none").exists()


def test_health_has_the_last_good_check_and_the_failing_shops(watched):
    (new,), (good,) = (one["watches"] for one in watched.health)
    assert (new["status"], new["last_good_check"]) == ("unchecked", None)
    assert (watched.health[1]["status"], good["failing_shops"]) == ("ok", [])
    now = health_of(watched.folder)
    (watch,) = now["watches"]
    assert (now["status"], now["store"]["ok"], watch["status"]) == ("degraded", True, "failing")
    assert watch["last_good_check"] == good["last_good_check"] is not None
    (shop,) = watch["failing_shops"]
    assert (shop["name"], "503" in shop["cause"]) == ("Tor", True)


def test_health_says_when_checks_have_stopped(wrapsmith, serve, monkeypatch):
    user = User(wrapsmith, serve)
    user.watch(LINES[:1], "--site", serve(Rival()).url, header=HEADER)
    user.check()
    later = time.time() + 4 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert health_of(wrapsmith.folder)["watches"][0]["status"] == "overdue"


def test_health_needs_the_password_and_reports_a_broken_store(tmp_path):
    with visiting(tmp_path, access=Access(password="p")) as client:
        assert client.get("/health").status_code == 401
        assert client.get("/health", auth=("monitor", "p")).json["status"] == "ok"
    (tmp_path / "broken.db").write_text("no database" * 100)
    with visiting(tmp_path, f"sqlite:///{tmp_path}/broken.db") as client:
        answer = client.get("/health")
    assert (answer.status_code, answer.json["status"]) == (503, "down")
    assert answer.json["store"]["error"]
