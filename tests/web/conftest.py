import shutil
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import pytest
from jinja2 import FileSystemBytecodeCache
from playwright.sync_api import expect, sync_playwright

from crawler.web.app import web_app
from crawler.web.launcher import Launcher
from tests.conftest import Wrapsmith, require_program
from tests.web.browsing import PATIENCE, PHONE
from tests.web.crawls import crawl_everything

# Every test makes an application, and compiling its templates would take longer than the test.
SCRATCH = TemporaryDirectory()
COMPILED_TEMPLATES = FileSystemBytecodeCache(SCRATCH.name)


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    return crawl_everything(Wrapsmith(tmp_path_factory.mktemp("crawled")))


@contextmanager
def visiting(folder, store_url=None, access=None, **settings):
    """A client of the application, for tests that need no browser."""
    settings |= {"STATE_DIR": folder / ".wrapsmith", "STORE_URL": store_url}
    with web_app(settings, access=access) as app:
        app.testing = True
        app.jinja_env.bytecode_cache = COMPILED_TEMPLATES
        yield app.test_client()


@pytest.fixture
def client(crawled):
    with visiting(crawled.folder) as client:
        yield client


@pytest.fixture
def started(monkeypatch):
    """The crawls that the page asks for, in place of their processes."""
    crawls = []

    def crawl(_launcher, spider, arguments):
        crawls.append((spider, arguments))
        return f"web-{len(crawls):016}"

    monkeypatch.setattr(Launcher, "crawl", crawl)
    return crawls


@contextmanager
def served(folder, *options):
    """The address of `scrapy serve`, started in the folder."""
    call = ("serve", "--port", 0, "-s", "AUTOTHROTTLE_ENABLED=0", *options)
    with Wrapsmith(folder).start(*call) as server:
        try:
            yield server.stdout.readline().split()[1].rstrip("/")
        finally:
            server.terminate()
        assert (server.wait(30), server.stderr.read()) == (0, "")


@pytest.fixture(scope="module")
def address(crawled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")  # A copy, since tests make changes.
    shutil.copytree(crawled.folder, folder, dirs_exist_ok=True)
    with served(folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium", "chromium")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture
def tab(browser, tmp_path):
    """A browser's tab on the page of the test's own folder."""
    with served(tmp_path) as address, browser.new_context(base_url=address) as context:
        yield context.new_page()


def press(page, name, within=None):
    """By the keyboard, as quick clicks on one spot would be a double click."""
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).first.press("Enter")


@pytest.fixture
def phone(browser):
    """A phone's browser, at no address yet."""
    with browser.new_context(viewport=PHONE) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


@pytest.fixture
def page(browser, address):
    with browser.new_context(base_url=address, viewport=PHONE) as context:
        yield context.new_page()
