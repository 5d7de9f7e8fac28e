"""The test sites, served on loopback for as long as a benchmark needs them."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stdnum.ean import calc_check_digit

from benchmarks.common import PROJECT, read_json_lines
from tests.serving import free_port

ENVIRONMENT = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "PYTHONPATH": str(PROJECT)}
# Compiling is no part of a job.
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)
NO_DELAY = ("-s", "AUTOTHROTTLE_ENABLED=0")


def made_up_isbn(number: int) -> str:
    body = f"97819{number:07d}"
    return body + calc_check_digit(body)


@contextmanager
def served(*command: object) -> Iterator[str]:
    """Run a server that takes its port as the last argument, and yield its address."""
    port = free_port()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command), str(port)], start_new_session=True, **quiet) as site:
        try:
            while site.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            else:
                sys.exit(f"{command[0]} did not start.")
            yield f"http://127.0.0.1:{port}"
        finally:
            if site.poll() is None:
                os.killpg(site.pid, signal.SIGTERM)


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def measured(command: Sequence[object], folder: Path) -> Cost:
    """Run a command to its end. Its cost includes start-up."""
    started = time.monotonic()
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log
        )
    usage: resource.struct_rusage
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed:\n{(folder / 'log.txt').read_text()[-3000:]}")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(cpu, time.monotonic() - started, usage.ru_maxrss / 1024)


def crawl_command(spider: str, *flags: str, **arguments: object) -> list[str]:
    named = [part for name, value in arguments.items() for part in ("-a", f"{name}={value}")]
    return [sys.executable, "-m", "crawler", "crawl", spider, *NO_DELAY, *named, *flags]


def crawl(folder: Path, spider: str, *flags: str, **arguments: object) -> tuple[list[Any], int]:
    """A crawl's items, and how many requests it made."""
    log = ("-L", "INFO", "-O", "feed.jsonl")
    measured(crawl_command(spider, *log, *flags, **arguments), folder)
    stats = (folder / "log.txt").read_text().partition("'downloader/request_count': ")[2]
    return read_json_lines(folder / "feed.jsonl"), json.loads(stats.partition(",")[0])
