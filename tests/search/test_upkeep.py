import shutil

import pytest

from crawler.errors import WrapsmithError
from crawler.search.entries import Entry
from crawler.search.index import IndexState, consult
from crawler.store.tables.pages import pages
from tests.search.library import save_page, save_record, titles, url_of


class Shelf:
    """A source that notes which entries it was asked for."""

    def __init__(self, *numbers):
        self.numbers = set(numbers)
        self.read = []

    def state(self):
        return IndexState(len(self.numbers), sum(self.numbers))

    def versions(self):
        return self.numbers

    def entries(self, versions):
        self.read += sorted(versions)
        return [
            (n, Entry(url=f"http://a.test/{n}", title="page", text="", result=n)) for n in versions
        ]


def test_only_what_is_new_is_read(tmp_path):
    shelf = Shelf(1, 2, 3)

    def count():
        return consult(
            tmp_path / "index", shelf, lambda index: index.matching(["page"]).count, print
        )

    assert [count(), count()] == [3, 3]
    shelf.numbers = {1, -9}
    assert count() == 2
    assert shelf.read == [1, 2, 3, -9]


def test_the_index_follows_the_store(store):
    assert titles(store, "yeast") == ["Baking"]
    save_page(store, "Baking", "Soda bread needs no waiting.")
    save_record(store, "a.test", "k", subject="by-name", name="Yeast")
    assert (titles(store, "yeast"), titles(store, "soda")) == (["Yeast"], ["Baking"])
    store.execute(pages.update().where(pages.c.key == url_of("Baking")).values(gone=True))
    assert titles(store, "soda") == []
    store.execute(pages.delete())
    assert titles(store, "mercury") == []


def test_records_that_share_a_key_are_indexed_once_each(store):
    save_record(store, "a.test", "k", subject="by-name", name="Yeast")
    titles(store, "yeast")
    save_record(store, "b.test", "k", subject="by-name", name="Yeast")
    assert sorted(titles(store, "yeast")) == ["Baking", "Yeast", "Yeast"]


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "garbled": lambda file: file.write_bytes(b"\xff" * file.stat().st_size),
    "zeroed inside": lambda file: file.write_bytes(
        file.read_bytes()[4:].rjust(file.stat().st_size, b"\0")
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_built_anew(store, damage):
    expected = titles(store, "acid")
    for pattern in (
        "meta.json",
        ".managed.json",
        "state",
        "*.idx",
        "*.term",
        "*.store",
        "*.fieldnorm",
    ):
        [file] = (store.folder / "index").glob(f"*/{pattern}")
        DAMAGE[damage](file)
        assert titles(store, "acid") == expected, pattern
        shutil.rmtree(store.folder / "index")
        assert titles(store, "acid") == expected


def test_an_index_that_cannot_be_written_is_explained(store):
    (store.folder / "index").write_text("in the way")
    with pytest.raises(WrapsmithError, match="Cannot write the search index"):
        titles(store, "yeast")


def test_processes_may_search_at_once(store, wrapsmith):
    for number in range(500):
        save_page(store, f"Loaf {number}", f"Yeast, in loaf {number}.")
    store.flush()
    calls = [("search", "yeast", "--limit", 999, "-O", f"{name}.jsonl") for name in "abc"]
    processes = [wrapsmith.start(*call) for call in calls]
    assert [process.communicate(timeout=120)[1] for process in processes] == [""] * 3
    assert [len(wrapsmith.read(f"{name}.jsonl")) for name in "abc"] == [501] * 3
