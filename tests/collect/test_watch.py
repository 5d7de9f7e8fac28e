"""A watch with no list, of an address that lists no products."""

import pytest

from tests.collect.board import Board, job, write_samples
from tests.one_path.shop import SwitchShop


def told(user):
    return [(row["event"], row["title"], row["old"], row["new"]) for row in user.alerts]


@pytest.mark.parametrize("path", ["jobs", "table"])
def test_what_is_new_gone_and_changed_is_told_once(user, serve, path):
    site = serve(board := Board())
    user.watch([], "--site", f"{site.url}/{path}")
    assert user.check() == []
    del board.jobs[7]
    board.jobs[1] |= {"location": "Bath", "salary": 30_000}
    board.jobs[9] = job(9)
    user.check()
    before = {name: job(1)[name] for name in ("location", "salary")}
    assert told(user) == [
        ("changed", job(1)["title"], before, {"location": "Bath", "salary": 30_000}),
        ("delisted", job(7)["title"], None, None),
        ("listed", job(9)["title"], None, None),
    ]
    assert 'location from "Perth" to "Bath"' in user.result.stderr
    assert user.check() == []
    user.run("compare", "rivals")
    with user.browsing() as open_page:
        assert "Bath" in open_page("/alerts").get()
        for page in ("/", "/watches", "/watch?name=rivals", "/records"):
            open_page(page)


def test_only_the_samples_columns_are_watched(user, serve):
    site = serve(board := Board())
    rows = [{"role": job(at)["title"], "town": job(at)["location"]} for at in range(3)]
    user.watch(
        [], "--site", f"{site.url}/jobs", "--samples", write_samples(user.wrapsmith.folder, rows)
    )
    assert user.check() == []
    board.jobs[4]["salary"] += 1
    board.jobs[5]["location"] = "Bath"
    user.crawl("collect", site=f"{site.url}/jobs")  # Its records are not the watch's.
    user.check()
    assert told(user) == [("changed", job(5)["title"], {"town": "Leeds"}, {"town": "Bath"})]


def test_a_shop_and_its_jobs_are_watched_apart(user, serve):
    shop, board = SwitchShop(size=5), Board()
    site = serve(lambda asked: (board if asked.path.startswith("/job") else shop)(asked))
    user.watch([], "--site", f"{site.url}/all")
    user.run("watch", "jobs", "--site", f"{site.url}/jobs")
    assert user.check() == []
    shop[1].cents -= 100
    board.jobs[9] = job(9)
    user.crawl("catalogue", site=site.url)
    user.check()
    assert [(row["watch"], row["event"]) for row in user.alerts] == [
        ("rivals", "drop"),
        ("jobs", "listed"),
    ]


def test_a_list_may_become_empty(user, serve):
    site = serve(board := Board(size=4))
    user.watch([], "--site", f"{site.url}/jobs")
    user.check()
    board.jobs.clear()
    assert user.check() == ["delisted"] * 4
    board.jobs[9] = job(9)
    assert user.check() == ["listed"]


def test_what_changes_during_a_pause_is_told_once_as_the_net_change(user, serve):
    site = serve(board := Board())
    user.watch([], "--site", f"{site.url}/jobs")
    user.check()
    user.run("watch", "rivals", "--pause")
    for town, salary in (("Bath", 30_000), ("York", job(1)["salary"])):
        board.jobs[1] |= {"location": town, "salary": salary}
        user.crawl("collect", site=f"{site.url}/jobs")
    assert user.wrapsmith.rows("export", "alerts") == []
    user.run("watch", "rivals", "--resume")
    user.check()
    [alert] = user.wrapsmith.rows("export", "alerts")
    assert (alert["event"], alert["title"]) == ("changed", job(1)["title"])
    assert (alert["old"], alert["new"]) == ({"location": "Perth"}, {"location": "York"})
