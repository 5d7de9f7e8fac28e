"""CPU time to check and index one page, as the store fills."""

import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from crawler.documents.page import Page
from crawler.duplicates.methods import OwnContent
from crawler.duplicates.queries import Originals
from crawler.store.database import Store

SIZES = (10_000, 100_000)
METHOD = OwnContent()
TIMED = 2_000
WORDS = [f"w{number:x}" for number in range(20_000)]


def page(number: int) -> Page:
    """A tenth are copies of earlier pages, and a tenth differ from each other only in a code."""
    if number % 10 == 9:
        number = random.Random(number).randrange(number // 10 + 1) * 10
    is_variant = number % 10 == 5
    text = " ".join(random.Random(0.5 if is_variant else number).choices(WORDS, k=150))
    name = "Variant" if is_variant else f"Page {number}"
    code = f"<p>SKU: {number}</p>" if is_variant else ""
    return Page("http://a.test/", f"<title>{name}</title><h1>{name}</h1><p>{text}</p>{code}")


def fill(store: Store, size: int) -> int:
    """Store this many originals, and return the number of the next page."""
    index = Originals(store, 1, METHOD)
    numbers = (number for number in count() if number % 10 != 9)
    for number in islice(numbers, size):
        index.add(str(number), "", METHOD.probe(page(number)))
        if number % 1000 == 0:
            store.flush()
    store.flush()
    return next(numbers)


def timed_rounds(store: Store, first: int) -> Iterator[tuple[float, int]]:
    """The CPU seconds and the copies found, for each hundred further pages."""
    index = Originals(store, 1, METHOD)
    for start in range(first, first + TIMED, 100):
        pages = {str(number): page(number) for number in range(start, start + 100)}
        started = time.process_time()
        found = sum(bool(index.match_or_add(key, "", METHOD.probe(pages[key]))) for key in pages)
        yield time.process_time() - started, found


def main() -> None:
    argument_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        stores = {size: stack.enter_context(Store(Path(folder, str(size)))) for size in SIZES}
        timers = [timed_rounds(store, fill(store, size)) for size, store in stores.items()]
        # The stores take turns, so that a busy spell of the machine falls on both.
        rounds = list(zip(*timers, strict=True))
    rows = []
    for size, results in zip(SIZES, zip(*rounds, strict=True), strict=True):
        seconds, found = map(sum, zip(*results, strict=True))
        rows.append((f"{size:,}", seconds / TIMED * 1000, f"{found} of {TIMED // 10}"))
    print_table(["Stored pages", "CPU ms per page", "Copies found"], rows)


if __name__ == "__main__":
    main()
