"""How quickly a look-up sends its first request and commands answer, beside bare Scrapy."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import ENVIRONMENT, crawl_command, made_up_isbn, measured

ROUNDS = 7


def seconds_to_first_request(command: Callable[[str], Sequence[str]]) -> float:
    with socket.create_server(("127.0.0.1", 0)) as site, tempfile.TemporaryDirectory() as folder:
        Path(folder, "isbns.txt").write_text(made_up_isbn(1))
        call = command(f"http://127.0.0.1:{site.getsockname()[1]}")
        started = time.monotonic()
        with subprocess.Popen(call, cwd=folder, env=ENVIRONMENT) as process:
            site.settimeout(60)
            with site.accept()[0]:
                taken = time.monotonic() - started
                process.kill()
    return taken


def first_requests() -> list[float]:
    rival = [sys.executable, "-m", "benchmarks.rivals.with_scrapy"]
    return [
        seconds_to_first_request(lambda site: [*rival, "oscar", site, "feed.jsonl", "isbns.txt"]),
        seconds_to_first_request(
            lambda site: crawl_command(
                "bookstore", "-O", "feed.jsonl", isbns="isbns.txt", site=site
            )
        ),
    ]


def main() -> None:
    argument_parser(__doc__).parse_args()
    scrapy = [sys.executable, "-m", "scrapy"]
    times = {"To the first request": [first_requests() for _ in range(ROUNDS)]}
    with tempfile.TemporaryDirectory() as scratch:
        ours, bare = Path(scratch, "ours"), Path(scratch, "bare")
        measured([*scrapy, "startproject", "bare"], Path(scratch))
        ours.mkdir()
        (ours / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings\n")
        times["`scrapy list`"] = [
            [measured([*scrapy, "list"], folder).wall_seconds for folder in (bare, ours)]
            for _ in range(ROUNDS)
        ]
    rows = (
        [name, *(f"{median(column):.2f}" for column in zip(*rounds, strict=True))]
        for name, rounds in times.items()
    )
    print_table(["Time", "Bare Scrapy, s", "wrapsmith, s"], rows)


if __name__ == "__main__":
    main()
