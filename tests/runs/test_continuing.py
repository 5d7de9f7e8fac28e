"""A continued run keeps its settings and feeds, and each item is in a file once."""

import csv
import json
import shlex
import time

import pytest

from crawler.engine.job_settings import load_job_settings, save_job_settings
from tests.shops import Shop, isbn, isbns
from tests.web.conftest import visiting
from tests.web.reading import page, send, texts

SIZE = 40
ALL = [isbn(number) for number in range(SIZE)]
ONE_AT_A_TIME = ("-s", "CONCURRENT_REQUESTS_PER_DOMAIN=1")


def wait_until_ended(client, location):
    """Wait for the process that the page has started."""
    launcher, deadline = client.application.extensions["launcher"], time.monotonic() + 120
    while launcher.failure(location.rpartition("/")[2]) is None:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_each_item_is_appended_once_however_often_a_limit_stops_the_run(wrapsmith, serve):
    (wrapsmith.folder / "mine.py").write_text(
        "import time\n"
        "class Stamp:\n"
        "    def process_item(self, item):\n"
        "        return {'isbn13': item['isbn13'], 'at': time.time()}\n"
    )
    (wrapsmith.folder / "all.csv").write_text("isbn13\nearlier\n")
    feeds = ("-o", "all.csv", "-o", "all.json", "-o", "moved.jsonl")
    job = {"isbns": isbns(range(SIZE)), "site": serve(Shop(size=SIZE)).url}
    pipelines = ("-s", 'ITEM_PIPELINES={"mine.Stamp": 300}')
    call = wrapsmith.crawl_arguments("bookstore", *feeds, *pipelines, *ONE_AT_A_TIME, **job)

    def in_csv():
        with (wrapsmith.folder / "all.csv").open(encoding="utf-8-sig") as table:
            return sorted(row["isbn13"] for row in csv.DictReader(table))

    counts = []
    for _ in range(2):
        wrapsmith(*call, "-s", "CLOSESPIDER_ITEMCOUNT=2", status=1)
        counts.append(len(in_csv()))
    assert 1 < counts[0] < counts[1] <= SIZE
    (wrapsmith.folder / "moved.jsonl").unlink()
    wrapsmith(*call)
    assert in_csv() == [*ALL, "earlier"]
    whole = json.loads((wrapsmith.folder / "all.json").read_text())
    assert sorted(item["isbn13"] for item in whole) == ALL
    assert sorted(item["isbn13"] for item in wrapsmith.read("moved.jsonl")) == ALL

    (wrapsmith.folder / "all.json").unlink()
    wrapsmith(*call)  # A new run appends all of its own.
    assert in_csv() == [*sorted(ALL * 2), "earlier"]


def test_each_item_is_in_one_batch(wrapsmith, serve):
    job = {"isbns": isbns(range(SIZE)), "site": serve(Shop(size=SIZE)).url}
    batches = ("-o", "%(batch_id)d.jsonl", "-s", "FEED_EXPORT_BATCH_ITEM_COUNT=3")
    call = wrapsmith.crawl_arguments("bookstore", *batches, *ONE_AT_A_TIME, **job)
    wrapsmith(*call, "-s", "CLOSESPIDER_ITEMCOUNT=7", status=1)
    wrapsmith(*call)
    items = [item for path in wrapsmith.folder.glob("*.jsonl") for item in wrapsmith.read(path)]
    assert sorted(item["isbn13"] for item in items) == ALL


def test_the_web_page_continues_a_run_with_its_settings_feed_and_folder(wrapsmith, serve):
    site = serve(Shop(size=SIZE))
    (wrapsmith.folder / "list.txt").write_text("\n".join(ALL))
    options = ("-o", "all.jsonl", "-s", "USER_AGENT=ours", "-s", "CLOSESPIDER_ITEMCOUNT=27")
    call = wrapsmith.crawl_arguments(
        "bookstore", *options, *ONE_AT_A_TIME, isbns="list.txt", site=site.url
    )
    wrapsmith(*call, status=1)
    with visiting(wrapsmith.folder) as client:
        shown = shlex.split(texts(page(client, "/runs/1"), "details .command")[0])
        assert sorted(shown[1:]) == sorted(call)
        wait_until_ended(client, send(client, "/runs/1/continue"))
        assert texts(page(client, "/runs"), ".badge") == ["Finished"]
    assert sorted(item["isbn13"] for item in wrapsmith.read("all.jsonl")) == ALL
    assert {asked.headers["User-Agent"] for asked in site.asked} == {"ours"}


def test_a_secret_is_not_saved_and_the_web_page_does_not_go_on_without_it(wrapsmith, serve):
    secret = ("-s", "AWS_SECRET_ACCESS_KEY=hunter2")
    wrapsmith.crawl("bookstore", *secret, isbns=isbn(1), site=serve(Shop()).url)
    state = wrapsmith.folder / ".wrapsmith"
    assert not any(b"hunter2" in path.read_bytes() for path in state.rglob("*") if path.is_file())
    assert {path.stat().st_mode & 0o777 for path in (state / "jobs").iterdir()} == {0o600}
    with visiting(wrapsmith.folder) as client:
        refusal = send(client, "/runs/1/continue", status=400)
    assert "started with AWS_SECRET_ACCESS_KEY" in texts(refusal, "main")[0]


@pytest.mark.parametrize(
    ("name", "value", "is_saved"),
    [
        ("FEED_EXPORT_FIELDS", ["author", "key"], True),
        ("COOKIES_FILE", "cookies.txt", True),
        ("PRIORITY_KEYWORDS", "tokens", True),
        ("FEEDS", {"keys/secret santa.csv": {"format": "csv"}}, True),
        ("DEFAULT_REQUEST_HEADERS", '{"Accept-Language": "de"}', True),
        ("DEFAULT_REQUEST_HEADERS", '{"Authorization": "Basic eA=="}', False),
        ("DEFAULT_REQUEST_HEADERS", {"Cookie": "session=1"}, False),
        ("DEFAULT_REQUEST_HEADERS", {"X-Api-Key": "1"}, False),
        ("FEEDS", {"ftp://me:hunter2@files.example/a.csv": {"format": "csv"}}, False),
        ("REDIS_URL", "redis://:hunter2@cache.example", False),
        ("MY_DATABASE", "host=db password=hunter2", False),
        ("HTTPAUTH_PASS", "hunter2", False),
        ("ITEM_PIPELINES", {Shop: 300}, False),
    ],
)
def test_which_settings_are_saved(tmp_path, name, value, is_saved):
    save_job_settings(tmp_path, "job", {name: value, "STORE_URL": "postgresql://me:hunter2@db"})
    saved = load_job_settings(tmp_path, "job")
    assert (saved.settings, saved.left_out) == (({name: value}, []) if is_saved else ({}, [name]))


def test_check_now_visits_every_page_after_a_check_that_was_stopped(wrapsmith, serve):
    site = serve(shop := Shop(size=SIZE))
    (wrapsmith.folder / "list.txt").write_text("\n".join(ALL))
    wrapsmith("watch", "mine", "--list", "list.txt", "--site", site.url)
    check = {"watch": "mine", "all": "yes"}
    wrapsmith.crawl("refresh", **check)
    wrapsmith.crawl("refresh", "-s", "CLOSESPIDER_PAGECOUNT=20", *ONE_AT_A_TIME, **check, status=1)
    site.asked.clear()
    with visiting(wrapsmith.folder) as client:
        wait_until_ended(client, send(client, "/watches", name="mine", do="check"))
    assert set(site.paths) >= set(map(shop.path_of, shop.books))
