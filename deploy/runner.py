"""scrapyd's runner, with a feed file for each job and the job's verdict at the end of its log.

scrapyd lists every job that has ended as "finished", and drops its exit status.
"""

import sys
import traceback
from collections import deque
from contextlib import redirect_stderr
from io import TextIOBase
from itertools import pairwise
from pathlib import Path

from scrapyd import runner


class Remembering(TextIOBase):
    """Standard error, with a memory for the reason why a job did not start."""

    def __init__(self) -> None:
        self._stream = sys.stderr
        self.last: deque[str] = deque(maxlen=20)

    def write(self, text: str) -> int:
        self.last.append(text)
        return self._stream.write(text)


def main() -> int:
    if sys.argv[1] != "crawl":
        return _run()
    settings, arguments = (
        dict(value.split("=", 1) for before, value in pairwise(sys.argv) if before == flag)
        for flag in ("-s", "-a")
    )
    if "FEEDS" not in settings:
        suffix = settings.get("FEED_SUFFIX", "json").removeprefix(".")
        sys.argv += ["-O", f"feeds/%(name)s/%(_job)s.{suffix}"]
    with redirect_stderr(Remembering()) as stderr:
        status = _run()
    if log_file := settings.get("LOG_FILE"):
        with Path(log_file).open("a+", encoding="utf-8", errors="replace") as log:
            log.seek(0)
            # What a run says is in the log already, and what kept it from starting is not.
            unlogged = dict.fromkeys("".join(stderr.last).splitlines())
            for logged in log:
                unlogged = {line: None for line in unlogged if not logged.endswith(f"{line}\n")}
            verdict = f"failed with exit status {status}" if status else "succeeded"
            log.writelines(
                f"{line}\n" for line in [*unlogged, f"Job {arguments['_job']} {verdict}."]
            )
    return status


def _run() -> int:
    try:
        runner.main()
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
