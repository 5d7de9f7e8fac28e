import json
import os

import pytest
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import Settings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from crawler.addon import merge_components
from crawler.components.feeds import RunFeedExporter
from crawler.components.progress import Preview
from crawler.network.guard import AddressGuard
from tests.serving import redirect
from tests.shops import Shop, isbn


class Mine:
    """A user's component."""


MINE = f"{__name__}.Mine"


def installed(table, **given):
    settings = Settings()
    settings.setmodule("settings")
    settings.setdict({name: json.dumps(value) for name, value in given.items()}, "cmdline")
    merge_components(settings)
    paths = build_component_list(settings.get_component_priority_dict_with_base(table))
    return list(map(load_object, paths))


def test_a_users_pipelines_join_ours():
    ours = installed("ITEM_PIPELINES")
    assert ours
    assert installed("ITEM_PIPELINES", ITEM_PIPELINES={MINE: 300}) == [*ours, Mine]


def test_a_users_downloader_middlewares_join_ours():
    middlewares = installed("DOWNLOADER_MIDDLEWARES", DOWNLOADER_MIDDLEWARES={MINE: 543})
    assert {Mine, AddressGuard} <= set(middlewares)
    assert RetryMiddleware not in middlewares


@pytest.mark.parametrize("table", ["DOWNLOADER_MIDDLEWARES", "DOWNLOAD_HANDLERS"])
def test_a_command_that_fetches_keeps_our_tables_too(wrapsmith, serve, table):
    (secret := wrapsmith.folder / "secret.html").write_text("<p>private")
    pages = {"/robots.txt": "User-agent: *\nDisallow: /no", "/file": redirect(secret.as_uri())}
    site = serve(lambda asked: pages.get(asked.path, "<p>private"))
    urls = (f"{site.url}/no", f"{site.url}/file")
    result = wrapsmith("keywords", *urls, "-s", f"{table}={{}}", status=2)
    assert "robots.txt forbids this address" in result.stderr
    assert "private" not in result.stdout


def test_our_feed_exporter_stands_in_for_scrapys():
    extensions = installed("EXTENSIONS", EXTENSIONS={MINE: 1})
    assert {Mine, Preview, RunFeedExporter} <= set(extensions)
    assert FeedExporter not in extensions


def test_a_component_that_the_user_switched_off_stays_off():
    off = {"crawler.components.progress.Preview": None}
    assert Preview not in installed("EXTENSIONS", EXTENSIONS=off)


def test_the_user_may_say_what_is_required():
    required = {"ITEM_PIPELINES": {MINE: 1}}
    assert installed("ITEM_PIPELINES", ITEM_PIPELINES={}, REQUIRED_COMPONENTS=required) == [Mine]


def test_a_users_add_on_and_settings_module_work_beside_ours(wrapsmith, serve):
    (wrapsmith.folder / "mine.py").write_text(
        "from crawler.settings import *\n"
        "ITEM_PIPELINES = {}\n"
        "class Shout:\n"
        "    def update_settings(self, settings):\n"
        "        settings['ITEM_PIPELINES'][Shout] = 300\n"
        "    def process_item(self, item):\n"
        "        return {'title': item['title'].upper()}\n"
    )
    environment = os.environ | {
        "SCRAPY_SETTINGS_MODULE": "mine",
        "PYTHONPATH": str(wrapsmith.folder),
    }
    flags = ("-s", 'ADDONS={"mine.Shout": 1}', "-O", "-:jsonl")
    call = wrapsmith.crawl_arguments("bookstore", *flags, isbns=isbn(0), site=serve(Shop()).url)
    assert json.loads(wrapsmith(*call, env=environment).stdout) == {"title": "THE QUIET HARBOUR"}
