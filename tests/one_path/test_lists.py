"""Every crawl of a list of other records than products, against every obstacle.

A crawl reads the board. Then the obstacle appears and one salary rises, and the crawl runs again.
"""

import shutil
from contextlib import ExitStack

import pytest

from tests.collect.board import JOB_FIELDS, Board, job, values, write_samples
from tests.conftest import require_program
from tests.listings.user import DAYS_BETWEEN_CHECKS, HEALTH_EVENTS
from tests.one_path.test_matrix import OUTCOMES, SWITCHES
from tests.serving import serving

CRAWLS = ("collect", "samples", "rows", "refresh", "refresh-rows", "watch")
every_crawl = pytest.mark.parametrize("kind", CRAWLS)


class Crawl:
    """One kind of crawl over one board, which has read the board once."""

    def __init__(self, kind, user, serve):
        self.kind, self.user, self.board = kind, user, Board()
        self.site = serve(lambda asked: self.board(asked))
        arguments = {"site": f"{self.site.url}/jobs"}
        if kind.endswith("rows"):
            arguments = {"site": f"{self.site.url}/table", "details": "no"}
        if kind == "samples":
            arguments["samples"] = write_samples(user.wrapsmith.folder, list(map(job, range(3))))
        self.job = "collect", arguments
        if kind == "watch":
            user.watch([], "--site", arguments["site"])
            self.job = "refresh", {}
        self.again()
        assert values(user.rows("export", "records")) == self.board.truth()
        if kind.startswith("refresh"):
            self.job = "refresh", {"all": "yes"}

    def again(self, status=0):
        self.user.days += DAYS_BETWEEN_CHECKS
        return self.user.crawl(self.job[0], status=status, **self.job[1]).items

    def finds_the_rise(self, truth=None):
        """Raise a salary. The crawl gives every record right, and reports that change alone."""
        old = self.board.jobs[3]["salary"]
        self.board.jobs[3]["salary"] += 1000
        items, truth = self.again(), (truth or self.board.truth)()
        assert values(self.user.rows("export", "records")) == truth
        changes = items if self.job[0] == "refresh" else self.user.rows("export", "changes")
        assert [(one["field"], one["old"], one["new"]) for one in changes] == [
            ("salary", old, old + 1000)
        ]
        if self.job[0] == "collect":
            assert values(items) == truth
        if self.kind == "watch":
            events = [event for event in self.user.new_events() if event not in HEALTH_EVENTS]
            assert events == ["changed"]


@pytest.fixture(scope="module")
def first_runs():
    """By kind: a crawl of the plain board, and its state. The servers last for the module."""
    with ExitStack() as servers:
        yield {}, lambda answer: servers.enter_context(serving(answer))


@pytest.fixture
def crawl(kind, user, first_runs, tmp_path_factory):
    done, serve = first_runs
    folder = user.wrapsmith.folder
    if kind not in done:
        user.hook = f"json://{serve(user.receiver).name}"
        first = Crawl(kind, user, serve)
        done[kind] = first, shutil.copytree(folder, tmp_path_factory.mktemp(kind) / "saved")
    crawl, saved = done[kind]
    shutil.copytree(saved, folder, dirs_exist_ok=True)
    crawl.user, crawl.board, user.days = user, Board(), DAYS_BETWEEN_CHECKS
    return crawl


@every_crawl
@pytest.mark.parametrize("obstacle", SWITCHES)
def test_an_obstacle_that_appears_is_passed(crawl, kind, obstacle):
    if obstacle == "scripts":
        require_program("chromium", "chromium")
    setattr(crawl.board, SWITCHES[obstacle], True)
    crawl.finds_the_rise()


@every_crawl
@pytest.mark.parametrize("wall", OUTCOMES)
def test_a_wall_erases_nothing_and_is_named(user, crawl, kind, wall):
    crawl.board.wall = wall
    assert crawl.again(status=1) == []
    assert "complete." not in user.result.stderr
    assert ("captcha" if wall == "captcha" else "503") in user.result.stderr.lower()
    assert values(user.rows("export", "records")) == crawl.board.truth()
    crawl.board.wall = None
    crawl.finds_the_rise()


@pytest.mark.parametrize("kind", ["collect", "rows"])
@pytest.mark.parametrize("wall", ["all-404", "maintenance", "home-page", "country-choice"])
def test_a_stand_in_for_the_list_gives_no_records_and_takes_none(user, crawl, kind, wall):
    crawl.board.wall = wall
    assert crawl.again(status=1) == []
    assert values(user.rows("export", "records")) == crawl.board.truth()


@every_crawl
def test_a_correction_holds(user, crawl):
    [url] = [
        one["url"] for one in user.rows("export", "records") if one["title"] == job(1)["title"]
    ]
    user.run("correct", crawl.site.url, "employer", "--on", url, "--to", job(1)["location"])
    names = [name.replace("employer", "location") for name in JOB_FIELDS]
    crawl.finds_the_rise(lambda: crawl.board.truth(names))
