"""What every benchmark needs: its arguments, the data and a table to print."""

import argparse
import json
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).parent.parent


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data",
        type=lambda folder: Path(folder).resolve(),
        default=PROJECT.parent / "shared",
        help="the folder that holds data/ and sites/ (default: ../shared)",
    )
    return parser


@contextmanager
def unpacked(data: Path, name: str) -> Iterator[Path]:
    """The content of data/NAME.tar.xz, in a temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(data / "data" / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        yield Path(folder) / name


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
