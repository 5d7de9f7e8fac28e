"""Fails when a private part of Scrapy or scrapy-playwright that compat.py uses has changed."""

import inspect
import json
import logging
import os
import subprocess
import sys

import pytest
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers import http11
from scrapy.core.scraper import Scraper
from scrapy.downloadermiddlewares import httpcompression
from scrapy.extensions.feedexport import FeedExporter
from scrapy_playwright import handler as playwright

from crawler.components.compat import demote_warnings
from tests.conftest import PROJECT
from tests.network.crawling import crawl, step

PlaywrightHandler = playwright.ScrapyPlaywrightDownloadHandler


def test_the_engine_the_downloader_and_the_feeds_behave_as_compat_expects(serve, tmp_path):
    site = serve(lambda asked: "fine")
    inherited = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    done = subprocess.run(
        [sys.executable, "-m", "tests.network.compat_probe", site.url, tmp_path],
        cwd=PROJECT,
        env=inherited | {"http_proxy": site.url},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stderr == ""
    seen = json.loads(done.stdout)
    assert [claim for claim, holds in seen.items() if not holds] == []
    assert len(seen) == 12
    assert [path.name for path in tmp_path.glob("*.jsonl")] == ["stored.jsonl"]


def test_a_post_gets_a_connection_that_is_not_kept(serve):
    site = serve(lambda asked: "fine")
    crawl([step("get", f"{site.url}/get"), step("post", f"{site.url}/post", method="POST")])
    connections = {asked.path: asked.headers["Connection"] for asked in site.asked}
    assert (connections["/get"], connections["/post"]) == (None, "close")


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        (Downloader._enqueue_request, ["request"]),
        (Downloader._download, ["slot", "request"]),
        (Downloader._process_queue, ["slot"]),
        (Scraper.start_itemproc_async, ["item", "response"]),
        (Scraper._check_if_closing, []),
        (FeedExporter._close_slot, ["slot", "spider"]),
        (PlaywrightHandler._launch, []),
        (PlaywrightHandler._maybe_launch_browser, []),
    ],
)
def test_private_methods_keep_their_parameters(method, parameters):
    assert list(inspect.signature(method).parameters) == ["self", *parameters]


@pytest.mark.parametrize(
    ("method", "attribute"),
    [
        (PlaywrightHandler._launch, "browser_provider_cls"),
        (PlaywrightHandler._make_request_handler, "process_request_headers"),
        (PlaywrightHandler._download_request, "config.target_closed_max_retries"),
        (PlaywrightHandler._create_browser_context, "context_wrappers[name]"),
    ],
)
def test_scrapy_playwright_still_uses_the_attributes(method, attribute):
    assert f"self.{attribute}" in inspect.getsource(method)


def test_scrapy_still_counts_items_and_does_not_close_after_one():
    source = inspect.getsource(Scraper.start_itemproc_async)
    assert "self.slot.itemproc_size" in source
    assert "_check_if_closing" not in source


def test_the_loggers_keep_their_names():
    names = [module.logger.name for module in (http11, httpcompression, playwright)]
    assert names == [http11.__name__, httpcompression.__name__, "scrapy-playwright"]


def test_only_warnings_are_demoted(caplog):
    caplog.set_level(logging.INFO, __name__)
    demote_warnings(__name__)
    logging.getLogger(__name__).warning("too large")
    logging.getLogger(__name__).error("a fault")
    assert [record.levelname for record in caplog.records] == ["INFO", "ERROR"]
