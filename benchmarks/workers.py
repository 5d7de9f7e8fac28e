"""The speed-up of a look-up from one worker to two, with all servers on this machine."""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.common import PROJECT, argument_parser, print_table, read_json_lines, unpacked
from benchmarks.sites import crawl_command, measured, served
from benchmarks.speed_crawls import enlarge

# The limit per site holds across workers, so at its default a second worker has nothing to do.
FLAGS = ("-s", "SKIP_SEARCHES=0", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=32", "-O", "feed.jsonl")


def seconds(site: str, isbns: list[str], workers: int, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(workers) as pool:
        folders = [Path(scratch, str(number)) for number in range(workers)]
        for folder in folders:
            folder.mkdir()
            (folder / "isbns.txt").write_text("\n".join(isbns))
        command = crawl_command("bookstore", *FLAGS, *flags, isbns="isbns.txt", site=site)
        started = time.monotonic()
        list(pool.map(measured, [command] * workers, folders))
        elapsed = time.monotonic() - started
        if len(read_json_lines(folders[0] / "feed.jsonl")) != len(isbns):
            sys.exit("The feed does not have each book once.")
    return elapsed


def empty_store(address: str) -> str:
    server = address.replace("http://", "postgresql://wrapsmith@")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute("DROP DATABASE IF EXISTS crawl")
        connection.execute("CREATE DATABASE crawl")
    return f"STORE_URL={server}/crawl"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--books", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        sites = stack.enter_context(unpacked(options.data, "extraction"))
        isbns = enlarge(sites / "book-booksamillion", options.books, sites / "enlarged")
        replay = (sys.executable, options.data / "sites/replay.py", sites / "enlarged")
        site = stack.enter_context(served(*replay))
        postgresql, redis = (
            stack.enter_context(served(PROJECT / "deploy/servers.sh", name, folder))
            for name in ("postgresql", "redis")
            for folder in [stack.enter_context(tempfile.TemporaryDirectory())]
        )
        time.sleep(1)  # PostgreSQL listens a moment before it lets anyone in.
        shared = ("-s", f"REDIS_URL={redis.replace('http', 'redis')}", "-s")
        rounds = [
            [
                seconds(site, isbns, 1),
                seconds(site, isbns, 1, *shared, empty_store(postgresql)),
                seconds(site, isbns, 2, *shared, empty_store(postgresql)),
            ]
            for _ in range(options.rounds)
        ]
    names = ["One process, SQLite", "One worker", "Two workers"]
    times = [median(column) for column in zip(*rounds, strict=True)]
    print_table(
        ["Set-up", "Seconds", "Speed-up over one worker"],
        (
            [name, f"{taken:.1f}", f"{times[1] / taken:.2f}"]
            for name, taken in zip(names, times, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
