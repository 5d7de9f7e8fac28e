"""Locks that keep a job's runs apart. They lie with the store, and end with their process."""

import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import BigInteger, Connection, cast, func, select, text

_IS_HELD = text(
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1"
    " AND (classid::bigint << 32 | objid::bigint) = :key"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
# A probe holds a file's lock for a moment, which a crawl and other probes wait out.
_SECONDS_FOR_A_PROBE = 0.3
_probing = threading.Lock()


def lock_file(folder: Path, job: str) -> FileLock | None:
    """Take the job's lock beside an SQLite file. Return None if another process has it."""
    lock = FileLock(folder / "locks" / job)
    with suppress(Timeout):
        lock.acquire(timeout=_SECONDS_FOR_A_PROBE)
    return lock if lock.is_locked else None


def is_file_locked(folder: Path, job: str) -> bool:
    with _probing, suppress(Timeout), FileLock(folder / "locks" / job).acquire(blocking=False):
        return False
    return True


def lock_session(connection: Connection, job: str, *, shared: bool) -> bool:
    """Take the job's lock on PostgreSQL, for as long as the connection lasts."""
    # By default the server would take two hours to notice that a machine has died.
    connection.execute(text("SET tcp_keepalives_idle = 30"))
    connection.execute(text("SET tcp_keepalives_interval = 10"))
    attempt = func.pg_try_advisory_lock_shared if shared else func.pg_try_advisory_lock
    return bool(connection.scalar(select(attempt(cast(_key(job), BigInteger)))))


def is_session_locked(connection: Connection, job: str) -> bool:
    return bool(connection.scalar(_IS_HELD, {"key": _key(job)}))


def unlock_session(connection: Connection) -> None:
    """Free the lock now. The server frees that of a closed connection a moment later."""
    connection.execute(select(func.pg_advisory_unlock_all()))


def _key(job: str) -> int:
    return int.from_bytes(sha256(job.encode()).digest()[:8], signed=True)
