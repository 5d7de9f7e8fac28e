import json
import os
import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from crawler.errors import InputError
from crawler.store.database import Store, StoreError
from crawler.store.migrations import HEAD, migrate
from crawler.store.rule_files import RuleFile
from crawler.store.runs import RunItems
from crawler.store.tables import all_tables
from crawler.store.tables.runs import runs


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def test_the_migrations_build_the_tables_that_a_new_store_gets():
    with create_engine("sqlite://").begin() as connection:
        migrate(connection)
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == HEAD
        assert compare_metadata(context, all_tables()) == []


def test_a_newer_store_is_refused(store, tmp_path):
    with sqlite3.connect(tmp_path / "store.sqlite") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer wrapsmith"):
        Store(tmp_path)


def test_a_file_that_is_no_store_is_refused_and_kept(tmp_path):
    (tmp_path / "store.sqlite").write_text("my notes " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path)
    assert (tmp_path / "store.sqlite").read_text() == "my notes " * 100


def test_a_batch_commits_whole_or_not_at_all(store, tmp_path):
    RunItems(store, 1).add("key", {"a": 1})
    store.write(runs.insert(), {"job": None})
    for _ in range(2):
        with pytest.raises(StoreError):
            store.flush()
    with Store(tmp_path) as reopened:
        assert list(RunItems(reopened, 1)) == []


def test_documents_mirror_to_a_file_whose_edits_win(store):
    document = RuleFile(store, "shop.example:8080", "wrapper", dict)
    document.save({"version": 1})
    document.save({"version": 2})
    document.path.unlink()
    assert (document.load().value, document.load().edited) == ({"version": 2}, False)
    document.path.write_text('{"version": 1}')
    os.utime(document.path, (0, 0))  # a mirror that fell behind another machine's
    assert document.load().value == json.loads(document.path.read_text()) == {"version": 2}
    document.path.write_text('{"version": 3}')
    assert (document.load().value, document.load().edited) == ({"version": 3}, True)


def test_a_sites_name_cannot_leave_the_state_folder(store):
    assert RuleFile(store, "..", "../x", dict).path.resolve().is_relative_to(store.folder / "sites")


@pytest.mark.parametrize("name", ["what?", "100%", "a%20b", "#1 & co"])
def test_any_folder_name_holds_its_own_store(tmp_path, name):
    with Store(tmp_path / name):
        assert [path.name for path in tmp_path.iterdir()] == [name]
        assert (tmp_path / name / "store.sqlite").exists()


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.35 or later.* has 3\.31\.1"):
        Store(tmp_path)


def test_a_job_is_locked_in_the_store_whatever_the_state_folder(tmp_path):
    url = f"sqlite:///{tmp_path}/shared.sqlite"
    with Store(tmp_path / "second", url) as second:
        with Store(tmp_path / "first", url) as first:
            assert first.lock_job("job")
            assert not second.lock_job("job")
            assert second.lock_job("another")
        assert second.lock_job("job")
