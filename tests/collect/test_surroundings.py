"""`collect` has what every crawl has: typed feeds, the progress bar, the add-on and a browser."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from datetime import date

import pyarrow.parquet as pq

from tests.collect.board import Board, job, values
from tests.conftest import require_program
from tests.python.test_project import QUIET, project, template  # noqa: F401


def test_parquet_has_a_type_for_each_column(wrapsmith, serve):
    url = f"{serve(Board()).url}/jobs"
    wrapsmith(*wrapsmith.crawl_arguments("collect", "-O", "jobs.parquet", site=url))
    rows = pq.read_table(wrapsmith.folder / "jobs.parquet", use_threads=False).to_pylist()
    [row] = [one for one in rows if one["url"].endswith("/job/3")]
    assert len(rows) == 8
    assert (row["salary"], row["closes"]) == (
        job(3)["salary"],
        date.fromisoformat(job(3)["closes"]),
    )


def test_a_terminal_shows_how_many_of_the_items_are_done(wrapsmith, serve):
    call = wrapsmith.crawl_arguments("collect", site=f"{serve(Board(size=12)).url}/jobs")
    screen, terminal = pty.openpty()
    shown = b""
    command = [sys.executable, "-m", "crawler", *call, "-s", "DOWNLOAD_DELAY=0.1"]
    options = {"cwd": wrapsmith.folder, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=terminal, **options
    ) as process:
        os.close(terminal)
        with suppress(OSError):  # Linux ends the output so.
            while part := os.read(screen, 4096):
                shown += part
        assert process.wait(60) == 0
    os.close(screen)
    counts = re.findall(rb"(\d+)/(\d+|\?)\x1b", shown)
    assert {total for _, total in counts} == {b"?"}  # More items may still be listed.
    assert 0 < max(int(done) for done, _ in counts) <= 12
    assert b"12 records" in shown


def test_it_runs_in_the_users_project_with_their_pipeline(project, serve):  # noqa: F811
    project.add(
        "shop/parts.py",
        "class Tag:\n    def process_item(self, item):\n        return {**item, 'tag': 1}\n",
    )
    project.add("shop/settings.py", 'ITEM_PIPELINES = {"shop.parts.Tag": 300}\n')
    site = serve(board := Board())
    feed = project(
        "crawl", "collect", "-a", f"site={site.url}/jobs", "-O", "-:jsonl", *QUIET
    ).stdout
    records = list(map(json.loads, feed.splitlines()))
    assert values(records) == board.truth()
    assert {one["tag"] for one in records} == {1}


def test_a_list_that_a_script_draws_is_read_on_the_first_run(user, serve):
    require_program("chromium", "chromium")
    site = serve(board := Board(size=6, draws_by_script=True))
    result = user.crawl("collect", site=f"{site.url}/jobs")
    assert values(result.items) == board.truth()
    assert "The list is complete." in result.stderr
