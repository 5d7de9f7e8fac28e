"""How quickly commands answer, beside a bare Scrapy project."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import measured

ROUNDS = 15


def main() -> None:
    argument_parser(__doc__).parse_args()
    scrapy = [sys.executable, "-m", "scrapy"]
    with tempfile.TemporaryDirectory() as scratch:
        ours, bare = Path(scratch, "ours"), Path(scratch, "bare")
        measured([*scrapy, "startproject", "bare"], Path(scratch))
        ours.mkdir()
        (ours / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings\n")
        rows = []
        for command in ("list", "--help"):
            rounds = [
                [measured([*scrapy, command], folder).cpu_seconds for folder in (bare, ours)]
                for _ in range(ROUNDS)
            ]
            theirs, mine = map(median, zip(*rounds, strict=True))
            rows.append(
                [f"`scrapy {command}`", f"{theirs:.2f}", f"{mine:.2f}", f"{mine / theirs:.2f}"]
            )
    print_table(["Command", "Bare project, s", "wrapsmith, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
