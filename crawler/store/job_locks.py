"""Locks that keep a job's runs apart. They lie with the store, and end with their process."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import BigInteger, Connection, cast, func, select, text


def lock_file(folder: Path, job: str) -> FileLock | None:
    """The job's lock beside an SQLite file in `folder`, or None if another process has it."""
    lock = FileLock(folder / "locks" / job)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock if lock.is_locked else None


def lock_session(connection: Connection, job: str, *, shared: bool) -> bool:
    """Take the job's lock on PostgreSQL, for as long as the connection lasts."""
    # By default the server would take two hours to notice that a machine has died.
    connection.execute(text("SET tcp_keepalives_idle = 30"))
    connection.execute(text("SET tcp_keepalives_interval = 10"))
    key = int.from_bytes(sha256(job.encode()).digest()[:8], signed=True)
    attempt = func.pg_try_advisory_lock_shared if shared else func.pg_try_advisory_lock
    return bool(connection.scalar(select(attempt(cast(key, BigInteger)))))


def unlock_session(connection: Connection) -> None:
    """Free the lock now. The server frees that of a closed connection a moment later."""
    connection.execute(select(func.pg_advisory_unlock_all()))
