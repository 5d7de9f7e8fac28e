from contextlib import contextmanager

import pytest

from crawler.web.app import web_app
from tests.conftest import Wrapsmith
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
