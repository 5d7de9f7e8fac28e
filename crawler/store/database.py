"""The connection to the store, and its batched writes."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from crawler.errors import InputError, WrapsmithError, missing_extra
from crawler.store.job_locks import (
    is_file_locked,
    is_session_locked,
    lock_file,
    lock_session,
    unlock_session,
)
from crawler.store.migrations import bring_up_to_date

T = TypeVar("T")
Values = Mapping[str, Any]
AnyRow = Row[*tuple[Any, ...]]
Step = Callable[[Connection, list[Any]], None]
Batch = dict[Executable | Step, list[Any]]

# A kill loses at most this many finished pages, which are then fetched again.
PAGES_PER_COMMIT = 8
OUTAGE_SECONDS = 60
_FILE_NAME = "store.sqlite"
_OLDEST_SQLITE = (3, 35)  # for RETURNING


class StoreError(WrapsmithError):
    """The store cannot be read or written. What it had committed is intact."""


def state_folder(settings: Mapping[Any, Any]) -> Path:
    return Path(settings["STATE_DIR"]).expanduser()


class Store:
    """Writes wait in a batch that commits as one transaction. Reads see them: they commit it."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder = folder
        self._batch: Batch = {}
        self._unit: Batch | None = None
        self._pages_in_batch = 0
        self._turn: Executable | None = None
        self._failure: StoreError | None = None
        self._file_lock: FileLock | None = None
        self._session_lock: Callable[[Connection], bool] | None = None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._engine = _engine(
                url or URL.create("sqlite", database=str(folder.resolve() / _FILE_NAME))
            )
            self._name = self._engine.url.render_as_string() if url else f"in {folder}"
            with FileLock(folder / "store.lock"):
                self._connection = self._engine.connect()
                bring_up_to_date(self._connection, folder)
        except OSError as error:
            raise StoreError(f"Cannot use the state folder {folder}: {error.strerror}.") from error
        except DBAPIError as error:
            raise self._explain(error) from error

    @classmethod
    def from_settings(cls, settings: Mapping[Any, Any]) -> Store:
        return cls(state_folder(settings), settings["STORE_URL"] or None)

    @staticmethod
    def exists(settings: Mapping[Any, Any]) -> bool:
        return bool(settings["STORE_URL"]) or (state_folder(settings) / _FILE_NAME).exists()

    @classmethod
    def existing(cls, settings: Mapping[Any, Any]) -> Store:
        """Open the store, but never create one. This is for commands that follow a crawl."""
        if not cls.exists(settings):
            folder = state_folder(settings)
            raise InputError(f"There is no store in {folder}: crawl first, or set STATE_DIR.")
        return cls.from_settings(settings)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def is_sqlite(self) -> bool:
        return self._engine.dialect.name == "sqlite"

    def insert(self, table: Table) -> Insert:
        """Return an INSERT with `on_conflict_do_update`, which both databases have."""
        if self.is_sqlite:
            return Insert(table)
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)  # type: ignore[return-value]

    def upsert(self, table: Table) -> Insert:
        """Return an INSERT that replaces the row with the same primary key."""
        insert = self.insert(table)
        changes = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
        return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)

    def write(self, statement: Executable, *rows: Values) -> None:
        """Add rows to the batch. Build the statement once: its rows are then sent together.

        Statements run in the order of their first use in the batch. Where a later statement
        must see an earlier one, `flush` between them.
        """
        if rows:
            batch = self._batch if self._unit is None else self._unit
            batch.setdefault(statement, []).extend(rows)

    def defer(self, step: Step, entry: Any) -> None:
        """Add a write that depends on what is stored. `step` gets all of the batch's entries.

        It runs in the batch's transaction, after the statements, and again if that is retried.
        """
        batch = self._batch if self._unit is None else self._unit
        batch.setdefault(step, []).append(entry)

    def lock_job(self, job: str, *, shared: bool = False) -> bool:
        """Take the job's lock until the store is closed. False if another process has it.

        Workers that Redis keeps in step take it `shared`, and so exclude only a lone process.
        """
        if self.is_sqlite:
            self._file_lock = lock_file(self._lock_folder, job)
            return self._file_lock is not None
        lock = partial(lock_session, job=job, shared=shared)
        self._session_lock = lock if self.transact(lock) else None
        return self._session_lock is not None

    def is_job_locked(self, job: str) -> bool:
        if self.is_sqlite:
            return is_file_locked(self._lock_folder, job)
        return self.transact(partial(is_session_locked, job=job))

    def take_turns_writing(self, run: int) -> None:
        """On PostgreSQL, let only one of a run's workers write at a time."""
        self._turn = select(func.pg_advisory_xact_lock(1, run))

    @contextmanager
    def unit_of_work(self) -> Iterator[None]:
        """Make the block's writes, such as a page's record, outcome and done mark, all or none.

        They join the batch when the block ends, so a read inside it does not see them.
        """
        if self._unit is not None:
            yield
            return
        unit = self._unit = {}
        try:
            yield
        finally:
            self._unit = None
        for statement, rows in unit.items():
            self._batch.setdefault(statement, []).extend(rows)
        self._pages_in_batch += 1
        if self._pages_in_batch >= PAGES_PER_COMMIT:
            self.flush()

    def flush(self) -> None:
        if self._batch:
            self.transact(lambda connection: None)

    def read(self, statement: Executable, values: Values | None = None) -> Sequence[AnyRow]:
        return self.transact(lambda connection: connection.execute(statement, values).all())

    def read_committed(self, statement: Executable, values: Values) -> Sequence[AnyRow]:
        """Read without committing the batch, whose writes are therefore not seen."""
        with suppress(DBAPIError):  # `read` waits out an outage, or explains the error.
            if not self._connection.invalidated:
                with self._connection.begin():
                    return self._connection.execute(statement, values).all()
        return self.read(statement, values)

    def scalar(self, statement: Executable, values: Values | None = None) -> Any:
        return self.transact(lambda connection: connection.scalar(statement, values))

    def execute(self, statement: Executable, values: Values | None = None) -> int:
        """Commit a change now, with the batch, and return the number of rows that it touched."""
        return self.transact(lambda connection: connection.execute(statement, values).rowcount)

    def stream(self, statement: Executable) -> Iterator[AnyRow]:
        """Yield any number of rows, read in portions from one snapshot."""
        self.flush()
        try:
            with self._engine.connect() as connection:
                yield from connection.execution_options(yield_per=500).execute(statement)
        except DBAPIError as error:
            raise self._explain(error) from error

    def transact(self, work: Callable[[Connection], T]) -> T:
        """Commit the batch and `work` together, waiting out a short outage of the server."""
        if self._failure:
            raise self._failure
        give_up_at = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                was_cut_off = self._connection.invalidated
                with self._connection.begin():
                    if was_cut_off:
                        self._lock_again()
                    if self._turn is not None:
                        self._connection.execute(self._turn)
                    self._send_batch()
                    result = work(self._connection)
            except DBAPIError as error:
                passing = isinstance(error, OperationalError) and not self.is_sqlite
                if passing and time.monotonic() < give_up_at:
                    time.sleep(0.5)
                    continue
                # Nothing may commit after a lost batch: it could mark unwritten work as done.
                self._failure = self._explain(error)
                raise self._failure from error
            self._batch.clear()
            self._pages_in_batch = 0
            return result

    def close(self) -> None:
        try:
            if not self._failure:
                self.flush()
        finally:
            self._unlock()
            self._connection.close()
            self._engine.dispose()

    def _send_batch(self) -> None:
        for statement, rows in self._batch.items():
            if isinstance(statement, Executable):
                self._connection.execute(statement, rows)
        # By now SQLite has given us the write lock, so what a step reads cannot go stale.
        for step, entries in self._batch.items():
            if not isinstance(step, Executable):
                step(self._connection, entries)

    @property
    def _lock_folder(self) -> Path:
        file = self._engine.url.database
        return Path(file).parent if file else self.folder

    def _lock_again(self) -> None:
        if self._session_lock and not self._session_lock(self._connection):
            self._failure = StoreError("Another process has taken this job over during an outage.")
            raise self._failure

    def _unlock(self) -> None:
        if self._file_lock:
            self._file_lock.release()
        if self._session_lock and not self._failure:
            self._session_lock = None
            with suppress(DBAPIError):
                unlock_session(self._connection)

    def _explain(self, error: DBAPIError) -> StoreError:
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        return StoreError(f"Cannot use the store {self._name}: {cause}.")


def _engine(address: str | URL) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError("STORE_URL must start with sqlite:/// or postgresql://.")
    # A pipeline of the user's may have added a value that JSON lacks, such as a date.
    as_json = partial(json.dumps, separators=(",", ":"), default=str)
    if url.get_backend_name() == "sqlite":
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            found = ".".join(map(str, sqlite3.sqlite_version_info))
            raise StoreError(
                f"The store needs SQLite 3.35 or later, and this Python has {found}: "
                "use a newer Python, or a PostgreSQL STORE_URL."
            )
        if url.database and url.database != ":memory:" and "uri" not in url.query:
            _keep_private(Path(url.database))
        # Another crawl may be writing to the same file; wait for it.
        engine = create_engine(url, json_serializer=as_json, connect_args={"timeout": 120})
        event.listen(engine, "connect", _tune_sqlite)
        return engine
    try:
        return create_engine(url, json_serializer=as_json, connect_args={"connect_timeout": 10})
    except ImportError as error:
        raise missing_extra("PostgreSQL", "cluster") from error


def _keep_private(file: Path) -> None:
    """Let only the owner read the store, since it holds the passwords of receivers."""
    with suppress(OSError):
        file.touch(0o600, exist_ok=False)
    # SQLite gives a new WAL or SHM file the mode of the main file.
    for suffix in ("", "-wal", "-shm"):
        path = Path(f"{file.resolve()}{suffix}")
        with suppress(OSError):  # It is absent, or another user's.
            if path.is_file() and (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def _tune_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # In WAL mode readers and the writer do not block each other, and NORMAL is safe from a crash.
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=NORMAL")
    # Each checkpoint waits for the disk, so they are few: one for 20 MB.
    connection.execute("PRAGMA wal_autocheckpoint=5000")
    connection.execute("PRAGMA cache_size=-10000")
