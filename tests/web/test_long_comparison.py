"""A long list's comparison, which shows its rows before it has compared every line."""

import time

import pytest
from playwright.sync_api import expect

from crawler.extraction.subject import Seed
from crawler.store.database import Store
from crawler.store.ledger import Ledger
from crawler.store.runs import begin_run
from crawler.watches.queries import offers
from tests.shops import isbn
from tests.web.conftest import visiting
from tests.web.reading import page, rows, texts
from tests.web.test_prices import sell, watch_at

KEYS = [isbn(number) for number in range(600)]
PATHS = ("/watch?name=long", "/runs/1/comparison?mine=price")


def fill(folder, other_currency="GBP"):
    """Make a watch and a look-up of one list. The second shop has only its later lines."""
    with Store(folder / ".wrapsmith") as store:
        for number in range(60):
            sell(store, "a.test", number, 8)
        for number in range(500, 600):
            sell(store, "b.test", number, 6, other_currency)
        lines = "".join(f"{key},7\n" for key in KEYS)
        watch_at(store, "long", f"isbn,price\n12345,7\n{lines}", sites=["a.test,b.test"])
        lookup = {"spider": "bookstore", "arguments": {"isbns": "list.csv"}}
        run, _ = begin_run(store, "job", fresh=False, scrapyd_job=None, **lookup)
        seeds = [Seed(line, key, key, columns={"price": "7"}) for line, key in enumerate(KEYS)]
        Ledger(store, run.id).fill(seeds, ["a.test", "b.test"])


@pytest.mark.parametrize("other_currency", ["GBP", "EUR"])
@pytest.mark.parametrize("number", [1, 11])
def test_the_first_view_has_the_rows_of_the_whole_comparison(tmp_path, other_currency, number):
    """Most offers are in the other currency, though none of those on the first page is."""
    fill(tmp_path, other_currency)
    with visiting(tmp_path) as client:
        for path in PATHS:
            first = page(client, f"{path}&page={number}")
            whole = page(client, f"{path}&page={number}&counts=yes")
            assert texts(first, "#rows") == texts(whole, "#rows")
            assert len(rows(first)) == 50
            assert "a shop is cheaper 100" in texts(whole, ".chip")


def test_the_first_view_reads_only_its_own_lines_and_a_download_all(tmp_path, monkeypatch):
    fill(tmp_path)
    read, answer_in = [], offers.answer_in
    monkeypatch.setattr(
        offers, "answer_in", lambda *given, **more: read.append(1) or answer_in(*given, **more)
    )
    for path in PATHS:
        with visiting(tmp_path) as client:
            read.clear()
            found = page(client, path)
            assert 0 < len(read) <= 50
            assert len(found.css(".chip:not([data-completes])")) == 1
            with client.get(found.xpath("//a[.='JSON']/@href").get()) as file:
                assert len(file.json) >= len(KEYS)
            assert not page(client, path).css("[data-completes]")


def test_the_counts_follow_by_themselves(tmp_path, tab):
    fill(tmp_path)
    tab.goto(PATHS[1])
    expect(tab.get_by_role("link", name="a shop is cheaper 100")).to_be_visible()
    assert "counts" not in tab.url


def test_the_server_prepares_a_long_watch_however_many_short_ones_there_are(tmp_path, started):
    fill(tmp_path)
    names = [f"a{number}" for number in range(16)]
    with Store(tmp_path / ".wrapsmith") as store:
        for name in names:
            watch_at(store, name, f"isbn,price\n{KEYS[0]},7\n", sites=["a.test"])
    with visiting(tmp_path) as client:
        for name in names:
            page(client, f"/watch?name={name}")
        for _ in ("starts the checks", "prepares"):
            client.application.extensions["schedule"].tick(time.time())
        assert not page(client, PATHS[0]).css("[data-completes]")
