import io
import os
import subprocess
import sys

import pytest

from crawler.io.outputs.terminal import print_table
from crawler.store.database import Store
from crawler.store.tables.runs import runs
from tests.shops import Shop, isbn


def run(wrapsmith, *arguments, stdout, **environment):
    return subprocess.run(
        [sys.executable, "-m", "crawler", *arguments],
        cwd=wrapsmith.folder,
        env=os.environ | environment,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def keywords(wrapsmith):
    (wrapsmith.folder / "a.html").write_text("<meta charset=utf-8><p>Zürich", encoding="utf-8")
    return "keywords", "a.html"


@pytest.mark.parametrize("flags", [(), ("-O", "-:jsonl")])
def test_a_full_disk_is_one_sentence(wrapsmith, keywords, flags):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = run(wrapsmith, *keywords, *flags, stdout=full)
    assert done.stderr == "Error: Cannot write the output: No space left on device.\n"
    assert done.returncode == 1


def test_an_ascii_terminal_gets_the_rest_of_the_text(wrapsmith, keywords):
    done = run(wrapsmith, *keywords, stdout=subprocess.PIPE, PYTHONIOENCODING="ascii")
    assert "z?rich" in done.stdout


def test_an_argument_that_is_not_text_is_refused(wrapsmith):
    refused = wrapsmith("crawl", "focused", "-a", os.fsdecode(b"keywords=Am\xe9lie"), status=2)
    assert "-a keywords is not text" in refused.stderr


def test_a_closed_pipe_does_not_fail_a_crawl(wrapsmith, serve):
    reader, writer = os.pipe()
    os.close(reader)
    call = wrapsmith.crawl_arguments("bookstore", isbns=isbn(1), site=serve(Shop()).url)
    done = run(wrapsmith, *call, stdout=writer)
    os.close(writer)
    assert (done.returncode, "1 found." in done.stderr, "Error" in done.stderr) == (0, True, False)


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("REFRESH_SCORE_CHANGE=10%", "a number, such as 0.1"),
        ("ROBOTSTXT_OBEY=no", "True or False"),
        ("LEARNING_PAGES=2.5", "a whole number, such as 25"),
        ("DOWNLOAD_DELAY=nan", "a number, such as 0"),
    ],
)
def test_a_setting_of_the_wrong_kind_starts_no_run(wrapsmith, setting, advice):
    assert advice in wrapsmith("crawl", "refresh", "-s", setting, status=2).stderr
    assert not (wrapsmith.folder / ".wrapsmith").exists()


def test_a_time_may_have_a_fraction(wrapsmith, serve):
    times = ("DOWNLOAD_DELAY=0.01", "DOWNLOAD_TIMEOUT=20.5", "BACKOFF_MAX=1.5", "LONGEST_WAIT=9.5")
    flags = [part for setting in times for part in ("-s", setting)]
    assert wrapsmith.crawl("bookstore", *flags, isbns=isbn(1), site=serve(Shop()).url).items


@pytest.mark.parametrize("command", ["crawl", "export"])
def test_a_mistake_is_answered_in_the_name_that_was_typed(wrapsmith, command):
    assert "scrapy" not in wrapsmith(command, "--no-such-flag", "-s", "x", status=2).stderr


def test_a_long_table_is_printed_as_its_rows_come():
    screen = io.StringIO()

    def rows():
        for number in range(1200):
            assert number < 600 or "本" in screen.getvalue()
            yield {"title": "本" if number == 1 else "book", "number": number}

    assert print_table(rows(), screen) == 1200
    lines = screen.getvalue().splitlines()
    assert lines[:4] == ["title   number", "─" * 14, "book    0", "本      1"]
    assert lines[-1] == "book    1199"


def test_a_closed_pipe_ends_an_export_quietly(wrapsmith):
    with Store(wrapsmith.folder / ".wrapsmith") as store:
        row = {"job": "j", "spider": "s", "state": "finished", "started_at": 0, "arguments": {}}
        store.write(runs.insert(), *[row] * 2000)
    reader, writer = os.pipe()
    os.close(reader)
    done = run(wrapsmith, "export", "runs", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
