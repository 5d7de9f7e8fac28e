"""CPU time to check and index one page, as the store fills."""

import random
import tempfile
import time
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from crawler.duplicates.methods import OwnContent
from crawler.page import Page
from crawler.store.database import Store
from crawler.store.duplicates import Originals

SIZES = (10_000, 100_000)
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


def main() -> None:
    argument_parser(__doc__).parse_args()
    method, rows = OwnContent(), []
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        index = Originals(store, 1, method)
        number = stored = 0
        for size in SIZES:
            while stored < size:  # Filling the store needs no look-ups, so copies are left out.
                if number % 10 != 9:
                    index.add(str(number), "", method.probe(page(number)))
                    stored += 1
                    if stored % 500 == 0:
                        store.flush()
                number += 1
            store.flush()
            pages = {str(one): page(one) for one in range(number, number + TIMED)}
            number += TIMED
            started = time.process_time()
            found = sum(
                bool(index.match_or_add(key, "", method.probe(pages[key]))) for key in pages
            )
            milliseconds = (time.process_time() - started) / TIMED * 1000
            stored += TIMED - found
            rows.append((f"{size:,}", milliseconds, f"{found} of {TIMED // 10}"))
    print_table(["Stored pages", "CPU ms per page", "Copies found"], rows)


if __name__ == "__main__":
    main()
