"""`wrapsmith.lookup` and its kin. Each call starts a Python of its own, so they are few."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import time
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import wrapsmith
from crawler.api.arguments import in_pythons_words, spider_arguments
from crawler.demo.catalogue import books
from crawler.demo.server import serving
from crawler.store.database import Store
from crawler.store.runs import find_run
from tests.collect.board import Board, job, values
from tests.runs.test_crashes import Tripwire
from tests.serving import Reply
from tests.shops import Shop, by_isbn, isbn


@pytest.fixture
def settings(tmp_path):
    return {"STATE_DIR": tmp_path / "state", "AUTOTHROTTLE_ENABLED": False}


def test_a_table_is_looked_up_inside_a_running_loop_and_the_caller_is_left_alone(
    serve, settings, capfd
):
    site, refusing = serve(shop := Shop(size=4)), serve(lambda asked: Reply(status=403))
    table = pd.DataFrame({"isbn": [int(isbn(0)), int(isbn(9)), None], "shelf": ["A", "B", "C"]})

    def state():
        return logging.root.level, [*logging.root.handlers], signal.getsignal(signal.SIGTERM)

    async def cell():
        return wrapsmith.lookup(table, [site.url, refusing.url], settings=settings, progress=False)

    before = state()
    result = asyncio.run(cell())
    assert state() == before
    assert capfd.readouterr() == ("", "")
    records, outcomes = pd.DataFrame(result.records), pd.DataFrame(result.outcomes)
    assert records[["title", "input_shelf"]].to_numpy().tolist() == [[shop.books[0]["title"], "A"]]
    assert records["price"].dtype == float
    assert outcomes.groupby("site")["outcome"].agg(list).to_dict() == {
        site.name: ["found", "not_found", "invalid"],
        refusing.name: ["blocked", "blocked", "invalid"],
    }


def test_an_address_needs_no_site(serve, settings):
    site = serve(shop := Shop(size=2))
    address = site.url + shop.path_of(shop.books[1])
    (record,) = wrapsmith.lookup([address], settings=settings).records
    assert (record["url"], record["price"]) == (address, shop.books[1]["price"])


OWN_PIPELINE = """
import fractions, pathlib
class Own:
    @classmethod
    def from_crawler(cls, crawler):
        cls.token = crawler.settings["OWN_TOKEN"]
        return cls()
    def process_item(self, item):
        print("a pipeline prints")
        command_line = pathlib.Path("/proc/self/cmdline").read_text()
        return {"third": fractions.Fraction(1, 3), "token": self.token, "call": command_line}
"""


def test_a_notebook_gets_a_counter_and_what_its_own_pipeline_returns(
    serve, settings, tmp_path, monkeypatch, capsys
):
    (tmp_path / "own_pipeline.py").write_text(OWN_PIPELINE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    pipelines = {import_module("own_pipeline").Own: 300}
    shop, shown = Shop(size=2), []

    def held_until_counted(asked):
        deadline = time.monotonic() + 60
        while "of 2 done" not in "".join(shown) and time.monotonic() < deadline:
            time.sleep(0.05)
        return shop(asked)

    monkeypatch.setattr(sys.stderr, "write", shown.append)
    own = {"ITEM_PIPELINES": pipelines, "OWN_TOKEN": "hunter2", "ROBOTSTXT_TIMEOUT": 60}
    site = serve(held_until_counted)
    result = wrapsmith.lookup([isbn(0), isbn(1)], site.url, settings=settings | own)
    assert [(one["third"], one["token"]) for one in result.records] == [
        (Fraction(1, 3), "hunter2")
    ] * 2
    assert "hunter2" not in result.records[0]["call"]
    assert {"\r0 of 2 done", "a pipeline prints"} <= set(shown)


def test_a_catalogue_has_an_outcome_for_each_shop(serve, settings):
    refusing = serve(lambda asked: Reply("User-agent: *\nDisallow: /"))
    with serving() as shop:
        result = asyncio.run(wrapsmith.acatalogue([shop, refusing.url], settings=settings))
    assert {one["title"] for one in result.records} == {one.title for one in books()}
    outcomes = [(one["outcome"], one["records"]) for one in result.outcomes]
    assert outcomes == [("complete", len(books())), ("failed", 0)]
    assert "robots.txt" in result.outcomes[1]["detail"]


def test_a_list_is_collected_by_samples_and_with_new_names(serve, settings):
    url = f"{serve(board := Board()).url}/jobs"
    samples = [job(0), job(6)]
    result = wrapsmith.collect(url, samples, fields={"pay": "salary"}, settings=settings)
    assert values(result.records, ["pay"]) == board.truth(["salary"])
    assert [(one["outcome"], one["records"]) for one in result.outcomes] == [("complete", 8)]
    with pytest.raises(wrapsmith.InputError, match="fields has 'pay'"):
        asyncio.run(wrapsmith.acollect(url, samples, fields=["pay"], settings=settings))


def test_a_cancelled_call_stops_and_is_continued_and_a_second_at_once_is_refused(
    serve, settings, capsys
):
    site = serve(tripwire := Tripwire(shop := Shop(size=40)))
    tripwire.countdown = 20
    job = {"keys": [one["isbn13"] for one in shop.books], "sites": site.url, "settings": settings}

    async def main():
        first = asyncio.create_task(wrapsmith.alookup(**job))
        assert await asyncio.to_thread(tripwire.reached.wait, 60)
        with pytest.raises(wrapsmith.AlreadyRunningError):
            await wrapsmith.alookup(**job)
        first.cancel()
        with pytest.raises(asyncio.CancelledError):
            await first
        tripwire.released.set()
        return await wrapsmith.alookup(**job)

    assert by_isbn(asyncio.run(main()).records) == shop.books
    assert "Continuing run 1. To start over, add fresh=True." in capsys.readouterr().err


def test_ctrl_c_raises_in_the_caller_once_the_run_has_ended_cleanly(serve, tmp_path):
    site = serve(tripwire := Tripwire(Shop(size=300)))
    tripwire.countdown = 3
    script = (
        "import sys, wrapsmith\n"
        "try:\n"
        "    wrapsmith.lookup(sys.argv[2:], sys.argv[1], settings={'DOWNLOAD_DELAY': 0.1})\n"
        "except KeyboardInterrupt:\n"
        "    print('interrupted', 'scrapy' in sys.modules)\n"
    )
    call = [sys.executable, "-c", script, site.url, *map(isbn, range(300))]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(call, cwd=tmp_path, **pipes) as process:
        assert tripwire.reached.wait(60)
        process.send_signal(signal.SIGINT)
        tripwire.released.set()
        printed, said = process.communicate(timeout=60)
    assert printed == "interrupted False\n"
    assert said.endswith("Run 1 is unfinished. Make the same call again to continue it.\n")


def test_a_killed_caller_leaves_no_crawl_running(serve, tmp_path):
    site = serve(tripwire := Tripwire(Shop(size=300)))
    tripwire.countdown = 3
    script = "import sys, wrapsmith; wrapsmith.lookup(sys.argv[2:], sys.argv[1])"
    call = [sys.executable, "-c", script, site.url, *map(isbn, range(300))]
    with subprocess.Popen(call, cwd=tmp_path, env=os.environ | {"TMPDIR": tmp_path}) as process:
        assert tripwire.reached.wait(60)
        process.kill()
    tripwire.released.set()
    deadline = time.monotonic() + 60
    with Store(tmp_path / ".wrapsmith") as store:
        while not (run := find_run(store, 1)).ended_at and time.monotonic() < deadline:
            time.sleep(0.05)
    assert (run.state, run.exit_status) == ("unfinished", 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"keys": ["AB-1"]}, "^sites is missing"),
        ({"keys": [isbn(1)], "settings": {"RETRY_TIMES": "few"}}, "must be a whole number"),
        ({"keys": [isbn(1)], "settings": {"FEEDS": lambda: 1}}, "cannot import what FEEDS holds"),
        ({"keys": [{"colour": "red", "size": "L"}], "sites": "localhost"}, "^keys has "),
        ({"keys": []}, "^keys is empty"),
        ({"keys": {"isbn": 1}}, "^keys must be a list"),
        ({"keys": [isbn(1)], "settings": "mine.settings"}, "^settings must be a dict"),
    ],
)
def test_a_wrong_call_is_an_input_error(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(wrapsmith.InputError, match=message) as raised:
        wrapsmith.lookup(**call)
    if message.startswith("^"):
        assert raised.value.argument == message[1:].split()[0]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (pd.Series([9780306406157, None, 12]), "9780306406157\n12\n"),
        (pd.Series(["A-1", None], dtype="string"), "A-1\n"),
        ((code for code in "ab"), "a\nb\n"),
        (9780306406157, "9780306406157"),
        (Path("codes"), str(Path.cwd() / "codes")),
    ],
)
def test_values_become_the_text_of_an_argument(value, text, tmp_path):
    assert spider_arguments({"codes": value, "site": None}, tmp_path) == {"codes": text}


def test_messages_name_parameters():
    said = in_pythons_words("-a retry=yes and -a site=https://x, but not-a word")
    assert said == "retry=True and sites=https://x, but not-a word"
