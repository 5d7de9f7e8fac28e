"""A check that was stopped goes on, unless its plan has grown old."""

import signal
from collections import Counter

import pytest

from tests.runs.test_crashes import Tripwire
from tests.shops import by_isbn, isbn
from tests.watches.market import stocked_shop

BOOKS = 40


def pages(site):
    return Counter(path for path in site.paths if path.startswith("/book/"))


@pytest.mark.parametrize(
    ("stop", "job"),
    [(signal.SIGINT, {"watch": "rivals", "all": "yes"}), (signal.SIGKILL, {})],
    ids=["stopped", "killed"],
)
def test_a_watchs_first_check_goes_on(wrapsmith, user, serve, stop, job):
    tripwire = Tripwire(stocked_shop(BOOKS))
    sites = [serve(tripwire), serve(stocked_shop(BOOKS))]
    lines = [isbn(number) for number in range(BOOKS + 1)]
    user.watch(lines, "--site", ",".join(site.url for site in sites), header="isbn")
    call = wrapsmith.crawl_arguments("refresh", **job)
    tripwire.stop(wrapsmith, call, after=70, signal_number=stop)

    result = user.crawl("refresh", **job)
    assert "Continuing run 1" in result.stderr
    assert "unchanged" not in result.stderr
    outcomes = user.rows("export", "outcomes", "--run", 1)
    assert sorted((row["site"], row["query"], row["outcome"]) for row in outcomes) == sorted(
        (site.name, line, "not_found" if line == lines[-1] else "found")
        for site in sites
        for line in lines
    )
    in_flight = 12
    assert max(pages(site).total() for site in sites) <= BOOKS + in_flight
    assert user.new_events() == []


def test_a_killed_refresh_visits_what_is_due_a_week_later(wrapsmith, user, serve):
    shop = stocked_shop(BOOKS)
    site = serve(tripwire := Tripwire(shop))
    user.watch(map(isbn, range(BOOKS)), "--site", site.url, "--every", "0.001m", header="isbn")
    user.crawl("refresh")
    call = wrapsmith.crawl_arguments("refresh")
    tripwire.stop(wrapsmith, call, after=BOOKS - 5, signal_number=signal.SIGKILL)

    for one in shop.books:
        one["price"] = round(one["price"] + 1, 2)
    user.days = 6
    assert user.check() == ["rise"] * BOOKS
    assert len(user.result.items) == BOOKS
    assert by_isbn(user.rows("export", "records")) == shop.books
