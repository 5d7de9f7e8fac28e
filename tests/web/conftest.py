from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from crawler.web.app import web_app
from tests.conftest import Wrapsmith, require_program
from tests.web.crawls import crawl_everything


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    return crawl_everything(Wrapsmith(tmp_path_factory.mktemp("crawled")))


@contextmanager
def visiting(folder, store_url=None):
    """A client of the application, for tests that need no browser."""
    with web_app({"STATE_DIR": folder / ".wrapsmith", "STORE_URL": store_url}) as app:
        app.testing = True
        yield app.test_client()


@pytest.fixture
def client(crawled):
    with visiting(crawled.folder) as client:
        yield client


@contextmanager
def served(folder):
    """The address of `scrapy serve`, started in the folder."""
    with Wrapsmith(folder).start("serve", "--port", 0) as server:
        try:
            yield server.stdout.readline().split()[1].rstrip("/")
        finally:
            server.terminate()
        assert (server.wait(30), server.stderr.read()) == (0, "")


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium", "chromium")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture
def tab(browser, tmp_path):
    """A browser's tab on the page of the test's own folder."""
    with served(tmp_path) as address, browser.new_context(base_url=address) as context:
        yield context.new_page()


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).first.click()
