import pytest

from crawler.store.database import Store
from tests.search.library import save_pages


@pytest.fixture
def store(tmp_path):
    """In the folder where the `wrapsmith` fixture looks for it."""
    with Store(tmp_path / ".wrapsmith") as store:
        save_pages(store)
        store.flush()
        yield store
