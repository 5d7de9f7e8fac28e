"""Accuracy and cost of reading real pages with no samples. Fails if a figure is below its floor."""

import re
import sys
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.priced_pages import WITH_PRICES, Labelled, labelled_pages, other_convention
from crawler.documents.page import Page
from crawler.extraction.teacher import Example
from crawler.products.read import read_record
from crawler.products.reader.reader import ProductReader
from crawler.products.subject import Books

FLOORS = {
    "2021: availability": 0.89,
    "2021: price": 0.89,
    "2021: sku": 0.92,
    "2026: availability": 0.92,
    "2026: brand": 0.88,
    "2026: price": 0.95,
    "2026: title": 0.98,
    "Price: products": 0.97,
    "Price: more-products": 0.98,
    "Price: more-products, the sites set aside": 0.97,
    "Book pages": 0.98,
    "One shop, self-taught": 0.99,
}
MOST_WRONG = {
    "Prices": 0.015,
    "Prices at a confidence of 0.95 or more": 0.005,
    "Prices on pages of no product": 0,
    "Books' values": 0.02,
}
SHOP = "book-booksamillion"
LEARNING_PAGES = 25
SAME_STOCK = {
    "limitedavailability": "instock",
    "soldout": "outofstock",
    "discontinued": "outofstock",
}


class Answer(NamedTuple):
    figure: str
    page: str
    field: str
    given: Any
    accepted: Sequence[str]
    confidence: float = 0

    @property
    def is_right(self) -> bool:
        return self.given is not None and _normal(self.given) in map(_normal, self.accepted)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--errors", action="store_true", help="list each wrong or missing value")
    options = parser.parse_args()
    costs: list[tuple[float, float]] = []
    answers: list[Answer] = []
    rows = []
    for collection in (*WITH_PRICES, "page-kinds", "bookpages"):
        for labelled in labelled_pages(options.data, collection):
            answers += _read(labelled, costs)
            rows.append(labelled.row)
    with unpacked(options.data, "extraction") as sites:
        answers += _taught_by_pages(sites / SHOP)
    if options.errors:
        _print_errors(answers)
    misses = [*_print_scores(answers, list(_peers(rows))), *_print_wrong(answers)]
    # The first reading loads the word lists.
    parsing, reading = (1000 * mean(column) for column in zip(*costs[1:], strict=True))
    print_table(
        ["CPU for a product page", "ms"],
        [["Parsing", f"{parsing:.1f}"], ["Reading", f"{reading:.1f}"]],
    )
    if misses:
        sys.exit(f"Past its limit: {', '.join(misses)}.")


def _read(labelled: Labelled, costs: list[tuple[float, float]]) -> Iterator[Answer]:
    collection, row, page = labelled
    start = time.process_time()
    assert page.root is not None
    parsed = time.process_time()
    record = read_record(page, "book" if collection == "bookpages" else "product")
    if collection in WITH_PRICES:
        costs.append((parsed - start, time.process_time() - parsed))
    # The errors of a site that is set aside are counted, and never listed.
    name = "" if labelled.is_set_aside else labelled.name
    for field, accepted in row.get("values", {"price": []}).items():
        for figure in _figures(labelled, field, record[field]):
            yield Answer(figure, name, field, record[field], accepted, record["confidence"][field])


def _figures(labelled: Labelled, field: str, given: Any) -> Iterator[str]:
    """Yield the rows of the report that a value counts in."""
    if labelled.collection == "bookpages":
        yield "Book pages"
        return
    if labelled.collection == "products":
        yield f"{labelled.row['year']}: {field}"
    if field != "price":
        return
    is_missed = labelled.prices and given not in labelled.prices
    if is_missed and (
        convention := other_convention(labelled.prices, ProductReader(labelled.page))
    ):
        yield f"Apart: {convention}"
        return
    yield f"Price: {labelled.collection}"
    if labelled.is_set_aside:
        yield f"Price: {labelled.collection}, the sites set aside"


def _taught_by_pages(folder: Path) -> Iterator[Answer]:
    """As a look-up does with bare ISBNs: the first pages teach a wrapper, which reads the rest."""
    rows, books = read_json_lines(folder / "truth.jsonl")[:150], Books()
    pages = [
        Page.from_bytes(row["url"], (folder / "pages" / row["page"]).read_bytes()) for row in rows
    ]
    examples = [
        Example(page, row["values"]["isbn13"][0]) for page, row in zip(pages, rows, strict=True)
    ]
    wrapper = books.learn(examples[:LEARNING_PAGES]).wrapper
    for page, row in list(zip(pages, rows, strict=True))[LEARNING_PAGES:]:
        record = books.columns(books.record(page, wrapper.read(page), None)[0])
        for name, accepted in row["values"].items():
            yield Answer("One shop, self-taught", row["page"], name, record[name], accepted)


def _peers(rows: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Answer]]:
    for row in rows:
        for peer, values in row.get("peers", {}).items():
            for name, accepted in row["values"].items():
                yield (
                    peer,
                    Answer(f"{row['year']}: {name}", row["page"], name, values[name], accepted),
                )


def _print_errors(answers: Sequence[Answer]) -> None:
    errors = (
        f"{one.page}: {one.field} is {one.given!r}, not {one.accepted}"
        for one in answers
        if one.page and not one.is_right and (one.given is not None or one.accepted)
    )
    print("\n".join(dict.fromkeys(errors)))


def _print_scores(answers: Sequence[Answer], peers: Sequence[tuple[str, Answer]]) -> list[str]:
    groups: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        groups[answer.figure].append(answer)
    names = list(dict.fromkeys(peer for peer, _ in peers))
    rows = (
        [
            figure,
            len(group),
            _f1(group),
            *(
                _f1([one for peer, one in peers if (peer, one.figure) == (name, figure)])
                for name in names
            ),
        ]
        for figure, group in sorted(groups.items())
    )
    print_table(["F1", "Values", "wrapsmith", *names], rows)
    return [figure for figure, floor in FLOORS.items() if float(_f1(groups[figure]) or 0) < floor]


def _given(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    given = [one for one in answers if one.given is not None]
    prices = [one for one in given if one.figure.removeprefix("Price: ") in WITH_PRICES]
    return {
        "Prices": prices,
        "Prices at a confidence of 0.95 or more": [one for one in prices if one.confidence >= 0.95],
        "Prices on pages of no product": [one for one in given if "page-kinds" in one.figure],
        "Books' values": [one for one in given if one.figure == "Book pages"],
    }


def _print_wrong(answers: Sequence[Answer]) -> list[str]:
    groups = _given(answers)
    wrong = {name: sum(not one.is_right for one in group) for name, group in groups.items()}
    shares = {name: wrong[name] / max(len(group), 1) for name, group in groups.items()}
    print_table(
        ["Given", "Count", "Wrong", "Share"],
        ([name, len(group), wrong[name], shares[name]] for name, group in groups.items()),
    )
    return [name for name, share in shares.items() if share > MOST_WRONG[name]]


def _f1(answers: Sequence[Answer]) -> float | str:
    total = sum((one.given is not None) + bool(one.accepted) for one in answers)
    return 2 * sum(one.is_right for one in answers) / total if total else ""


def _normal(value: object) -> str | float:
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return float(text) if re.fullmatch(r"\d{1,11}(\.\d+)?", text) else SAME_STOCK.get(text, text)


if __name__ == "__main__":
    main()
