"""The add-on, in a project that `scrapy startproject` made."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader

import wrapsmith
from crawler.addon import merge_components
from tests.forking import ForkedProcess
from tests.serving import redirect
from tests.shops import Shop, isbn, isbns

ADDON = 'ADDONS = {"wrapsmith.Addon": 500}\nDOWNLOAD_DELAY = 0\n'
QUIET = ("-s", "AUTOTHROTTLE_ENABLED=0")
PARTS = """
class Sign:
    def process_request(self, request):
        request.headers["X-Signed"] = "yes"

class Shout:
    def process_item(self, item):
        return {**item, "title": item["title"].upper()}

class Watch:
    def process_spider_input(self, response):
        pass
"""
OWN_SPIDER = """
import sys
import scrapy

class Products(scrapy.Spider):
    name = "products"

    async def start(self):
        loaded = [name for name in sys.modules if name.split(".")[0] == "crawler"]
        settings = {name: repr(value) for name, value in self.settings.copy_to_dict().items()}
        yield {"title": "own", "settings": settings, "loaded": loaded}
"""


class Project:
    def __init__(self, folder):
        self.folder = folder

    def add(self, path, text):
        with (self.folder / path).open("a") as file:
            file.write(text)

    def __call__(self, *arguments, program="scrapy", status=0, **environment):
        """The installed script, which does not have the project's folder first on its path."""
        done = subprocess.run(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=self.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    def own_crawl(self, **environment):
        closed = ("-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0")
        done = self("crawl", "products", "-O", "-:jsonl", *closed, **environment)
        return json.loads(done.stdout)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    with ForkedProcess("scrapy", "startproject", "shop", cwd=folder) as process:
        assert process.wait(60) == 0
    return folder / "shop"


@pytest.fixture
def project(template, tmp_path):
    project = Project(shutil.copytree(template, tmp_path / "shop"))
    project.add("shop/spiders/products.py", OWN_SPIDER)
    project.add("shop/settings.py", ADDON)
    return project


def test_its_parts_apply_to_our_spiders_and_our_commands_find_its_store(project, serve):
    proxy = serve(Shop())
    project.add("shop/parts.py", PARTS)
    project.add(
        "shop/settings.py",
        'ITEM_PIPELINES = {"shop.parts.Shout": 300}\n'
        'DOWNLOADER_MIDDLEWARES = {"shop.parts.Sign": 543}\n'
        'SPIDER_MIDDLEWARES = {"shop.parts.Watch": 543}\n'
        'FEEDS = {"out.jsonl": {"format": "jsonlines"}}\n'
        'STATE_DIR = "state"\nPUBLIC_SITE_DELAY = 0\n',
    )
    job = ("-a", f"codes={isbns([0, 999])}", "-a", "site=http://shop.test", *QUIET)
    said = project("crawl", "wrapsmith.products", *job, http_proxy=proxy.url, no_proxy="").stderr
    assert json.loads((project.folder / "out.jsonl").read_text())["title"] == "THE QUIET HARBOUR"
    assert {asked.headers["X-Signed"] for asked in proxy.asked} == {"yes"}
    assert proxy.paths[0] == "/robots.txt"
    assert "shop.parts.Watch will not see its" in said
    assert "`wrapsmith export outcomes`" in said
    assert "INFO" not in said
    assert "not_found" in project("export", "outcomes", program="wrapsmith").stdout


def test_a_command_fetches_with_its_middlewares_and_leaves_its_feed_alone(project, serve):
    site = serve(shop := Shop())
    project.add("shop/parts.py", PARTS)
    project.add(
        "shop/settings.py",
        'DOWNLOADER_MIDDLEWARES = {"shop.parts.Sign": 543}\n'
        'FEEDS = {"out.jsonl": {"format": "jsonlines"}}\n',
    )
    url = site.url + shop.path_of(shop.books[0])
    said = project("read", url, "-O", "-:jsonl", *QUIET, program="wrapsmith").stdout
    assert json.loads(said)["title"] == shop.books[0]["title"]
    assert {asked.headers["X-Signed"] for asked in site.asked} == {"yes"}
    assert not (project.folder / "out.jsonl").exists()


def test_our_spiders_keep_the_address_guard_and_their_exit_status(project, serve):
    private = serve(Shop())
    proxy = serve(lambda asked: redirect(private.url) if asked.path == "/" else None)
    project.add("shop/settings.py", "DOWNLOADER_MIDDLEWARES = {}\nPUBLIC_SITE_DELAY = 0\n")
    job = ("crawl", "bookstore", "-a", "site=http://shop.test", "-O", "out.xlsx")
    by_proxy = {"http_proxy": proxy.url, "no_proxy": "127.0.0.1"}
    said = project(*job, "-a", f"isbns={isbn(1)}", status=1, **by_proxy).stderr
    assert ("1 blocked" in said, "that you did not name" in said, private.asked) == (True, True, [])
    assert project(*job, status=2).stderr.startswith("Error: -a isbns is missing")


def test_its_own_spider_keeps_its_name_and_every_setting(project):
    assert {"products", "wrapsmith.products", "bookstore"} <= set(project("list").stdout.split())
    with_addon = project.own_crawl()
    project.add("shop/settings.py", "ADDONS = {}\n")
    assert project("list").stdout == "products\n"
    before, after = project.own_crawl()["settings"], with_addon["settings"]
    changed = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    assert changed == {"ADDONS", "SPIDER_LOADER_CLASS", "WRAPSMITH_PROJECT_LOADER"}
    assert with_addon["loaded"] == []


def test_a_module_named_crawler_is_told_of_and_stops_only_our_spiders(project):
    project.add("crawler.py", "")
    first = {"PYTHONPATH": str(project.folder)}
    (line,) = project("crawl", "bookstore", status=1, **first).stderr.splitlines()
    assert "crawler.py hides wrapsmith's package `crawler`: rename yours" in line
    assert project.own_crawl(**first)["title"] == "own"


def settings_of_our_spider(**project):
    settings = Settings(project)
    wrapsmith.Addon.update_pre_crawler_settings(settings)
    untouched = settings.copy_to_dict()
    ours = Crawler(get_spider_loader(settings).load("bookstore"), settings).settings
    merge_components(ours)
    assert settings.copy_to_dict() == untouched
    return ours


def test_our_spiders_have_the_safe_defaults_in_a_project_that_names_none():
    ours = settings_of_our_spider(DOWNLOADER_MIDDLEWARES={"os.getcwd": 1})
    assert (ours["ROBOTSTXT_OBEY"], ours["DOWNLOAD_VERIFY_CERTIFICATES"]) == (True, True)
    assert (ours["TELNETCONSOLE_ENABLED"], ours["REMOTE_CONTROL_ENABLED"]) == (False, False)
    assert (ours["PUBLIC_SITE_DELAY"], ours["DOWNLOAD_HANDLERS"]["file"]) == (0.5, None)
    assert ours["DOWNLOADER_MIDDLEWARES"]["crawler.network.guard.AddressGuard"]


def test_what_the_project_sets_holds_but_its_scheduler_does_not():
    chosen = {"ROBOTSTXT_OBEY": False, "USER_AGENT": "ours", "TELNETCONSOLE_ENABLED": True}
    ours = settings_of_our_spider(**chosen, SCHEDULER="their.Own", REDIS_URL="redis://their")
    assert {name: ours[name] for name in chosen} == chosen
    assert "scrapy.extensions.telnet.TelnetConsole" in ours["EXTENSIONS_BASE"]
    assert (ours["SCHEDULER"], ours["REDIS_URL"]) == ("scrapy.core.scheduler.Scheduler", None)
