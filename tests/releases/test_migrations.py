"""What the migrations must do that no state folder of a release shows by itself."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, select

from crawler.exports import exported
from crawler.store.database import Store
from crawler.store.migrations import migrate
from tests.cluster.conftest import postgresql, store_flags  # noqa: F401
from tests.releases.jobs import BOOKS

KINDS = ("records", "history", "alerts", "changes", "offers", "outcomes")


@pytest.fixture
def release():
    return Path(__file__).parent / "d2edde2"


def copy_to_postgresql(file, url):
    source, target = create_engine(f"sqlite:///{file}"), create_engine(url)
    with source.connect() as old, target.begin() as new:
        migrate(new, "0007")
        theirs, ours = MetaData(), MetaData()
        theirs.reflect(old)
        ours.reflect(new)
        for name in ours.tables.keys() - {"alembic_version"}:
            if rows := old.execute(select(theirs.tables[name])).mappings().all():
                new.execute(ours.tables[name].insert(), rows)
                if "id" in ours.tables[name].c:
                    new.exec_driver_sql(f"SELECT setval('{name}_id_seq', MAX(id)) FROM {name}")
    source.dispose()
    target.dispose()


def exports(store):
    return {kind: sorted(map(repr, exported(store, kind))) for kind in KINDS}


@pytest.mark.parametrize("job", ["watched", "pinned-books", "catalogue-killed", "refresh-killed"])
def test_postgresql_is_migrated_as_sqlite_is(wrapsmith, restore, store_flags, job):  # noqa: F811
    restore(job)
    folder, url = wrapsmith.folder / ".wrapsmith", store_flags[1].removeprefix("STORE_URL=")
    copy_to_postgresql(folder / "store.sqlite", url)
    with Store(folder, url) as server, Store(folder) as file:
        assert exports(server) == exports(file)
        assert exports(server)["history"]


def test_a_shop_that_was_named_in_a_market_keeps_its_records_and_rules(wrapsmith, restore):
    restore("finished")
    with closing(sqlite3.connect(wrapsmith.folder / ".wrapsmith/store.sqlite")) as old, old:
        for table, column in (("records", "url"), ("records", "data"), ("runs", "arguments")):
            moved = f"replace({column}, '://shop.test', '://shop.test/en-ca')"
            old.execute(f"UPDATE {table} SET {column} = {moved}")
    for kind in ("records", "history"):
        assert [row["site"] for row in wrapsmith.rows("export", kind)] == [
            "shop.test/en-ca"
        ] * BOOKS
    assert (wrapsmith.folder / ".wrapsmith/sites/shop.test_en-ca/books-wrapper.json").exists()
    assert "shop.test/en-ca has no corrections" in wrapsmith("correct", "shop.test").stderr
