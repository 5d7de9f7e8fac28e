"""A real scrapyd, with the project deployed as an egg."""

import csv
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

from tests.collect.board import Board, values
from tests.conftest import PROJECT, Wrapsmith
from tests.runs.test_crashes import Tripwire
from tests.serving import free_port
from tests.shops import Shop, book, by_isbn, isbn, isbns, write_samples


class Deployment:
    def __init__(self, source, port):
        self.script = source / "deploy/jobs.py"
        self.folder = source / ".scrapyd"
        self.port = port

    def command(self, *arguments):
        return [sys.executable, self.script, "--port", str(self.port), *arguments]

    def __call__(self, *arguments, status=0):
        result = subprocess.run(
            self.command(*arguments), capture_output=True, text=True, timeout=300
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stdout + result.stderr
        return result.stdout

    def crawl(self, spider, *flags, status=0, **arguments):
        return self(*Wrapsmith.crawl_arguments(spider, *flags, **arguments), status=status)

    def post(self, service, **fields):
        with requests.Session() as session:
            session.trust_env = False
            address = f"http://127.0.0.1:{self.port}/{service}.json"
            return session.post(address, {"project": "wrapsmith", **fields}).json()


def feed_of(output):
    with Path(re.search(r"Its feed is (.*)", output)[1]).open(encoding="utf-8-sig") as feed:
        return list(csv.DictReader(feed)) if feed.name.endswith(".csv") else json.load(feed)


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    source = tmp_path_factory.mktemp("scrapyd") / "source"
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "tests")
    shutil.copytree(PROJECT, source, ignore=litter)
    # Only the egg has this setting, so a job that runs an installed copy is found out.
    with (source / "settings/__init__.py").open("a") as settings:
        settings.write('USER_AGENT = "from-the-egg"\n')
    deployment = Deployment(source, free_port())
    try:
        deployment("start")
        yield deployment
    finally:
        deployment("stop")


def test_every_spider_runs_from_the_egg_with_lasting_state_and_its_own_feed(
    scrapyd, serve, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    site = serve(shop := Shop(size=6))
    (seeds := tmp_path / "seeds.txt").write_text(isbns(range(6)).replace(",", "\n"))
    output = scrapyd.crawl("bookstore", isbns=seeds.name, site=site.url)
    assert by_isbn(feed_of(output)) == shop.books
    assert {asked.headers["User-Agent"] for asked in site.asked} == {"from-the-egg"}

    shop.books[2]["price"] = 77.5
    output = scrapyd.crawl("refresh", "-s", "FEED_SUFFIX=csv", all="yes")
    assert [(one["field"], one["new"]) for one in feed_of(output)] == [("price", "77.50")]

    rows = [{"code": isbn(number), "name": book(number)["title"]} for number in range(3)]
    samples = tmp_path / write_samples(tmp_path, rows)
    output = scrapyd.crawl("lookup", queries=isbn(4), samples=samples, site=site.url)
    assert [one["name"] for one in feed_of(output)] == [book(4)["title"]]

    output = scrapyd.crawl("collect", site=f"{serve(board := Board()).url}/jobs")
    assert values(feed_of(output)) == board.truth()

    start = {"keywords": "books", "urls": site.url, "max_pages": 5}
    assert feed_of(scrapyd.crawl("focused", **start))[0]["url"] == f"{site.url}/"
    assert feed_of(scrapyd.crawl("deepweb", **start))[0]["field"] == "q"


def test_a_job_that_cannot_start_says_why_in_its_log(scrapyd):
    output = scrapyd.crawl("bookstore", isbns="missing.txt", status=2)
    assert re.search(r"Error: .*missing.txt.*\nJob \w+ failed with exit status 2\.\n$", output)


def test_an_overlapping_job_leaves_and_a_cancelled_one_is_continued(scrapyd, serve):
    shop = Shop(size=30)
    site = serve(tripwire := Tripwire(shop))
    job = {"isbns": isbns(range(30)), "site": site.url}
    tripwire.countdown = 2
    scrapyd.post("schedule", spider="bookstore", jobid="first", **job)
    assert tripwire.reached.wait(120)
    assert "still going" in scrapyd.crawl("bookstore", status=3, **job)

    assert scrapyd.post("cancel", job="first")["prevstate"] == "running"
    tripwire.released.set()
    log = scrapyd.folder / "logs/wrapsmith/bookstore/first.log"
    deadline = time.monotonic() + 120
    while "Job first" not in log.read_text() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert log.read_text().endswith("Job first failed with exit status 1.\n")
    assert not (scrapyd.folder / "feeds/bookstore/first.json").exists()

    output = scrapyd.crawl("bookstore", **job)
    assert "Continuing run" in output
    assert by_isbn(feed_of(output)) == shop.books


@pytest.mark.parametrize("call", [("nothing",), ("refresh", "-s", "FEED_SUFFIX")])
def test_a_wrong_call_ends_as_it_would_without_scrapyd(scrapyd, call):
    assert scrapyd("crawl", *call, status=2) == ""


def test_ctrl_c_cancels_the_job(scrapyd, serve):
    site = serve(tripwire := Tripwire(Shop(size=200)))
    tripwire.countdown = 2
    job = Wrapsmith.crawl_arguments("bookstore", isbns=isbns(range(200)), site=site.url)
    with subprocess.Popen(scrapyd.command(*job), stdout=subprocess.PIPE, text=True) as waiting:
        assert tripwire.reached.wait(120)
        waiting.send_signal(signal.SIGINT)
        tripwire.released.set()
        output, _ = waiting.communicate(timeout=120)
    assert waiting.returncode == 1
    assert "is unfinished" in output


def test_a_stale_pid_file_does_not_make_another_server_ours(serve, tmp_path):
    port = serve(lambda asked: "Hello").name.partition(":")[2]
    other = Deployment(PROJECT, port)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / f"scrapyd-{port}.pid").write_text(str(bystander.pid))
        assert "No scrapyd" in other("--folder", tmp_path, "stop")
        other("--folder", tmp_path, "start", status=1)
        bystander.communicate(b"\n")
    assert bystander.returncode == 0
