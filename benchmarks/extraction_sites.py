"""The labelled sites, the sample tables made from them, and how answers are scored."""

import csv
import re
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import read_json_lines

LAST_PAGE = 150


@dataclass(frozen=True)
class Labelled:
    path: Path
    # Each field's accepted values. None accepted means that the page does not have the field.
    truth: Mapping[str, Sequence[str]]

    @property
    def sample(self) -> dict[str, str]:
        return {name: accepted[0] for name, accepted in self.truth.items() if accepted}


@dataclass(frozen=True)
class Task:
    samples: Sequence[tuple[Path, Mapping[str, str]]]
    tests: Sequence[Labelled]

    @classmethod
    def split(cls, pages: Sequence[Labelled], count: int) -> "Task":
        return cls([(page.path, page.sample) for page in pages[:count]], pages[count:LAST_PAGE])

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(name for _, values in self.samples for name in values))

    @contextmanager
    def table(self) -> Iterator[Path]:
        """The samples as the CSV file that `scrapy learn` reads."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "samples.csv")
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, ["page", *self.fields])
                writer.writeheader()
                writer.writerows({"page": page, **values} for page, values in self.samples)
            yield path

    def scores(self, records: Sequence[Mapping[str, object]]) -> list[float]:
        """F1 for each field that a sample and a test page have."""
        return [
            _f1([record.get(name) for record in records], accepted)
            for name in self.fields
            if any(accepted := [page.truth[name] for page in self.tests])
        ]


def read_site(folder: Path) -> list[Labelled]:
    rows = read_json_lines(folder / "truth.jsonl")
    return [Labelled(folder / "pages" / row["page"], row["values"]) for row in rows]


def from_other_shops(folder: Path, count: int) -> Task:
    """Samples that describe the site's books in other shops' words."""
    pages = read_site(folder)
    by_isbn = {isbn: page.path for page in pages for isbn in page.truth["isbn13"]}
    with (folder / "other-shops.csv").open(encoding="utf-8", newline="") as file:
        rows = [{"isbn13": row.pop("isbn"), **row} for row in csv.DictReader(file)]
    samples = {
        by_isbn[row["isbn13"]]: {name: value for name, value in row.items() if value}
        for row in rows[:count]
    }
    tests = [page for page in pages[:LAST_PAGE] if page.path not in samples]
    return Task(list(samples.items()), tests)


def is_accepted(answer: object, accepted: Sequence[str]) -> bool:
    return _normal(str(answer)) in map(_normal, accepted)


def _f1(answers: Sequence[object], accepted: Sequence[Sequence[str]]) -> float:
    right = sum(
        bool(answer) and is_accepted(answer, values)
        for answer, values in zip(answers, accepted, strict=True)
    )
    return 2 * right / (sum(map(bool, answers)) + sum(map(bool, accepted)))


def _normal(value: str) -> str | float:
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    return float(text.replace(",", "")) if re.fullmatch(r"\d[\d,]*(\.\d+)?", text) else text
