import os
import re
import subprocess
import sys
import zipfile
from urllib.request import ProxyHandler, build_opener

import pytest
from parsel import Selector

from crawler.store.database import Store
from crawler.store.rule_files import RuleFile
from tests.conftest import PROJECT, Wrapsmith
from tests.search.library import save_page, save_record
from tests.serving import Reply
from tests.shops import Shop, book, isbn
from tests.web.conftest import visiting
from tests.web.reading import page, rows, texts


@pytest.mark.parametrize(
    "path", ["/", "/?q=x", "/search", "/records", "/runs", "/sites", "/bookmarks", "/profiles"]
)
def test_with_no_store_a_page_shows_what_to_run_and_leaves_nothing(tmp_path, path):
    with visiting(tmp_path) as client:
        assert texts(page(client, path), ".empty .command")[0].startswith("scrapy ")
    assert list(tmp_path.iterdir()) == []


def test_the_command_that_the_empty_page_shows_fills_it(wrapsmith):
    with visiting(wrapsmith.folder) as client:
        command = texts(page(client, "/records"), ".command")[0]
        wrapsmith(*command.split()[1:], "-s", "AUTOTHROTTLE_ENABLED=0")
        assert len(rows(page(client, "/records"))) == 2


@pytest.mark.parametrize(
    ("run", "harvest"),
    [(1, "11 of 12 look-ups"), (2, "1 of 11 pages had changed"), (5, "3 of 12 pages scored")],
)
def test_a_run_has_a_harvest_curve(client, run, harvest):
    found = page(client, f"/runs/{run}")
    assert harvest in texts(found, "main")[0]
    assert found.css("svg polyline")


def test_a_deep_web_run_has_a_curve_until_the_next_crawl(wrapsmith, serve):
    wrapsmith.crawl("deepweb", keywords="books", urls=serve(Shop()).url)
    with visiting(wrapsmith.folder) as client:
        assert re.search(r"1 of \d+ pages gave a search form", client.get("/runs/1").text)


def test_a_bookmark_shows_why_it_has_no_page(wrapsmith, serve):
    answers = {"/brief": "<p>Here today.</p>", "/shut": Reply(status=403)}
    site = serve(lambda asked: answers.get(asked.path))
    wrapsmith("bookmark", f"{site.url}/brief", f"{site.url}/shut")
    wrapsmith.crawl("refresh", status=1)
    del answers["/brief"]
    wrapsmith.crawl("refresh", status=1)
    wrapsmith("bookmark", f"{site.url}/later")
    with visiting(wrapsmith.folder) as client:
        assert texts(page(client, "/bookmarks"), "td .sub") == [
            "Not stored yet. The next refresh downloads it.",
            "Blocked HTTP 403",
            "Gone",
        ]


def test_records_that_a_focused_crawl_read_are_pointed_to(wrapsmith):
    with Store(wrapsmith.folder / ".wrapsmith") as store:
        save_page(store, "Kettle", "It boils.", record={"price": "20"})
    with visiting(wrapsmith.folder) as client:
        assert texts(page(client, "/records"), ".command") == ["scrapy export pages -O pages.csv"]
    assert "`wrapsmith export pages`" in wrapsmith("export", "records").stderr


def test_a_run_says_what_a_later_crawl_has_cleared(client):
    assert "cleared this run's harvest curve" in client.get("/runs/4").text
    assert not any("cleared" in client.get(f"/runs/{run}").text for run in (1, 2, 3, 5))


@pytest.mark.parametrize(("kind", "run"), [("runs", 99), ("records", 10**30)])
def test_export_refuses_an_unknown_run(crawled, kind, run):
    refused = Wrapsmith(crawled.folder)("export", kind, "--run", run, status=2)
    assert f"no run {run}" in refused.stderr


def test_suggested_commands_name_the_program_and_the_folder_that_serve_was_given(wrapsmith):
    with wrapsmith.start("serve", "--port", 0, "-s", "STATE_DIR=my state") as server:
        try:
            url = server.stdout.readline().split()[1]
            with build_opener(ProxyHandler({})).open(f"{url}bookmarks") as response:
                found = Selector(response.read().decode())
        finally:
            server.terminate()
    assert texts(found, ".lead code") == ["wrapsmith crawl refresh -s 'STATE_DIR=my state'"]


def test_a_site_shows_its_rules_confidence_and_examples(client, crawled):
    fields = {
        row[0].split()[0]: row for row in rows(page(client, f"/site?name={crawled.shops[0]}"))
    }
    _, confidence, example, rule = fields["publisher"]
    assert re.match(r"\d+% \d of \d samples", confidence)
    assert example in {book(number)["publisher"] for number in range(6)}
    assert "//th[normalize-space()='Publisher']" in rule


def test_rules_that_were_written_by_hand_are_shown(tmp_path):
    wrapper = {"fields": {"items": "//h1", "size": {"xpath": "//b", "after": "Size:"}}}
    rule = {"ignore_parameter": "ref", "example": ["http://a.test/?ref=1", "http://a.test/"]}
    with Store(tmp_path / ".wrapsmith") as store:
        RuleFile(store, "a.test", "books-wrapper", dict).save(wrapper)
        RuleFile(store, "a.test", "url-rules", dict).save({"rules": [rule]})
    with visiting(tmp_path) as client:
        assert rows(page(client, "/sites"))[0][:4] == ["a.test", "items, size", "", "0"]
        assert rows(page(client, "/site?name=a.test")) == [
            ["items text", "Written by you, not measured", "", "//h1"],
            ["size text", "Written by you, not measured", "", "//b after Size:"],
            ["ignore parameter ref", "a.test/?ref=1 a.test"],
        ]


@pytest.mark.parametrize(
    ("path", "export"),
    [
        ("/download/records.csv", ["records"]),
        ("/download/records.json", ["records"]),
        ("/runs/1/outcomes.csv", ["outcomes", "--run", 1]),
        ("/runs/5/pages.json", ["pages", "--run", 5]),
    ],
)
def test_a_download_is_what_export_writes(client, crawled, path, export):
    file = crawled.folder / path.rpartition("/")[2]
    Wrapsmith(crawled.folder)("export", *export, "-O", file)
    with client.get(path) as response:
        assert response.data == file.read_bytes()
        assert response.headers["Content-Disposition"].startswith("attachment")


def test_long_lists_come_in_pages_that_miss_nothing(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        for number in range(120):
            save_record(store, "a.test", isbn(number), title=f"Book {number}")
        for number in range(25):
            save_page(store, f"Loaf {number}", f"Yeast {number}")
    with visiting(tmp_path) as client:
        for path, css, count in (("/records", "tbody a", 120), ("/?q=yeast", ".results h2", 25)):
            seen = []
            while path:
                found = page(client, path)
                seen += texts(found, css)
                path = found.css("a[rel=next]::attr(href)").get()
            assert len(seen) == len(set(seen)) == count
        sizes = [len(rows(page(client, f"/records?page={n}"))) for n in ("x", -1, 10**30)]
        assert sizes == [50, 50, 20]
        assert len(page(client, "/?q=yeast&page=9").css(".results h2")) == 5


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/runs/99", 404, "no such page"),
        (f"/runs/{10**30}", 404, "no such page"),
        ("/record?key=%00", 404, "no such page"),
        ("/watch?name=nothing", 404, "no such page"),
        ("/runs/5/comparison", 404, "no such page"),
        ("/start/lookup?list=../..", 400, "Upload it again"),
        ("/site?name=nowhere", 404, "no such page"),
        ("/runs/5/records.csv", 400, "has no records"),
    ],
)
def test_a_wrong_address_is_explained(client, path, status, message):
    assert message in texts(page(client, path, status), ".empty p")[0]


def test_templates_and_assets_load_from_a_zipped_egg(tmp_path):
    with zipfile.ZipFile(tmp_path / "project.egg", "w") as egg:
        for file in (PROJECT / "crawler").rglob("*.*"):
            egg.write(file, file.relative_to(PROJECT))
    script = """
from crawler.web import app
with app.web_app({"STATE_DIR": "state", "STORE_URL": None}) as made:
    get = made.test_client().get
    print(".egg" in app.__file__, get("/").status, get("/style.css").status)
"""
    environment = os.environ | {"PYTHONPATH": egg.filename}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert printed.decode().strip() == "True 200 OK 200 OK"
