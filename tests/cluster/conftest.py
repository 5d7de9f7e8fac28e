import glob
import signal
import subprocess
import tempfile
import time
import uuid

import psycopg
import pytest
import redis

from tests.conftest import PROJECT, require_program
from tests.serving import free_port


class Server:
    def __init__(self, name, folder, ping):
        self.name, self.folder, self.ping = name, folder, ping
        self.port = free_port()

    def start(self):
        command = [PROJECT / "deploy/servers.sh", self.name, self.folder, str(self.port)]
        self.process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while self.process.poll() is None:
            try:
                return self.ping(self.port)
            except (psycopg.OperationalError, redis.ConnectionError):
                time.sleep(0.1)
        return pytest.fail(f"{self.name} did not start")

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)


def connect(port):
    return psycopg.connect(f"postgresql://wrapsmith@127.0.0.1:{port}/postgres", autocommit=True)


def do_without_fsync(port):
    """It guards only against a loss of power, and makes each stop write out every database."""
    with connect(port) as connection:
        connection.execute("ALTER SYSTEM SET fsync = off")
        connection.execute("SELECT pg_reload_conf()")


def running(name, ping):
    # Not under pytest's own folder, which PostgreSQL's user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        server = Server(name, folder, ping)
        server.start()
        yield server
        server.stop()


@pytest.fixture(scope="session")
def postgresql():
    require_program("initdb", "postgresql", ":".join(glob.glob("/usr/lib/postgresql/*/bin")))  # noqa: PTH207
    yield from running("postgresql", do_without_fsync)


@pytest.fixture(scope="session")
def redis_server():
    require_program("redis-server", "redis-server")
    yield from running("redis", lambda port: redis.Redis("127.0.0.1", port).ping())


@pytest.fixture
def store_flags(postgresql):
    database = f"test_{uuid.uuid4().hex}"
    with connect(postgresql.port) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    return ("-s", f"STORE_URL=postgresql://wrapsmith@127.0.0.1:{postgresql.port}/{database}")


@pytest.fixture
def cluster_flags(store_flags, redis_server):
    redis_url = f"REDIS_URL=redis://127.0.0.1:{redis_server.port}"
    return (*store_flags, "-s", redis_url, "-s", "WORKER_TIMEOUT=3")
