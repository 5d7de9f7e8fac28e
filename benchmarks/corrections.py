"""What one correction puts right on a site's other pages, and what keeping the pages costs."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.extraction_sites import Labelled, is_accepted, read_site
from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction.correction.learning import Pointer, StoredItem, learn_field
from crawler.extraction.induction.learner import METHODS, induce
from crawler.extraction.sampled import SampledItems
from crawler.extraction.target import Sample
from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings

PAGES_A_SITE = 40
RECORDS_SAVED = 2000


def pages_of(site: Sequence[Labelled]) -> list[Page]:
    return [
        Page.from_bytes(f"http://a.test/{one.path.name}", one.path.read_bytes()) for one in site
    ]


def verdict(value: object, accepted: Sequence[str]) -> str:
    first = value[0] if isinstance(value, list) else value
    if not first:
        return "blank" if accepted else "right"
    return "right" if is_accepted(first, accepted) else "wrong"


def corrected(site: Sequence[Labelled], method: str) -> Iterator[list[tuple[str, str]]]:
    """For each field that errs, the other pages' verdicts before and after one correction."""
    pages = pages_of(site)
    wrapper = induce([Sample(pages[0], site[0].sample)], method=method).wrapper
    items = [StoredItem(page, wrapper.extract(page)) for page in pages]
    for name in site[0].truth:
        truth = [one.truth[name] for one in site]
        before = [verdict(item.record.get(name), truth[at]) for at, item in enumerate(items)]
        if (at := next((n for n, one in enumerate(before) if one != "right" and truth[n]), -1)) < 0:
            continue
        pointer, rest = Pointer(items[at], truth[at][0]), [*range(at), *range(at + 1, len(items))]
        try:
            others = [items[n] for n in rest[::3][:12]]
            field = learn_field(SampledItems(""), wrapper, name, pointer, others).field
            yield [(before[n], verdict(field.read(pages[n]).value, truth[n])) for n in rest]
        except InputError:
            yield [(before[n], before[n]) for n in rest]


def accuracy(sites: Sequence[Sequence[Labelled]], method: str) -> list[object]:
    fields = [pairs for site in sites for pairs in corrected(site, method)]
    pairs = [pair for field in fields for pair in field]
    tallies = (Counter(side) for side in zip(*pairs, strict=True))
    cells = ["{right} / {blank} / {wrong}".format_map(tally) for tally in tallies]
    return [method, len(fields), *cells, sum(old == "right" != new for old, new in pairs)]


def saving(pages: Sequence[Page], room: int) -> tuple[float, float]:
    """Milliseconds of CPU and kilobytes of disk for each record."""
    with tempfile.TemporaryDirectory() as folder:
        with Store(Path(folder)) as store:
            records, started = Listings(store, "a.test", "products", room=room), time.process_time()
            for number in range(RECORDS_SAVED):
                page = pages[number % len(pages)]
                with store.unit_of_work():
                    records.save({"url": f"{page.url}?{number}"}, FetchInfo(0, 1), page=page)
        spent, size = time.process_time() - started, Path(folder, "store.sqlite").stat().st_size
    return 1000 * spent / RECORDS_SAVED, size / 1000 / RECORDS_SAVED


def cost(name: str, pages: Sequence[Page]) -> list[object]:
    without, kept = saving(pages, 0), saving(pages, 10**12)
    size = sum(len(page.html.encode()) for page in pages) / len(pages) / 1000
    return [name, round(size), round(kept[1] - without[1], 1), round(kept[0] - without[0], 2)]


def main() -> None:
    with unpacked(argument_parser(__doc__).parse_args().data, "extraction") as folder:
        sites = {one.name: read_site(one)[:PAGES_A_SITE] for one in sorted(folder.iterdir())}
        header = ["First wrapper", "Fields", "Right / blank / wrong", "Afterwards", "Spoiled"]
        print_table(header, (accuracy(list(sites.values()), method) for method in METHODS))
        names = ("book-toscrape", "book-booksamillion", "camera-amazon")
        costs = (cost(name, pages_of(sites[name])) for name in names)
        print_table(["Site", "Page, kB", "On disk, kB", "CPU, ms"], costs)


if __name__ == "__main__":
    main()
