"""Near-duplicates found and different pages merged, beside the paper's rule; and URL keys."""

import json
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url
from crawler.duplicates.methods import METHODS, Method, Probe
from crawler.duplicates.queries import Originals
from crawler.io.inputs.pages import SavedPage
from crawler.store.database import Store


def load(path: Path) -> Page:
    return SavedPage(path.name, path.read_bytes()).load()


def merged(groups: Iterable[Iterable[Probe]], method: Method) -> int:
    """How many pages the index calls duplicates, with each group as a run of its own."""
    count = 0
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        for run, probes in enumerate(groups):
            index = Originals(store, run, method)
            count += sum(
                index.match_or_add(str(number), "", probe) is not None
                for number, probe in enumerate(probes)
            )
    return count


def measure(method: Method, reframed: Path, extraction: Path) -> list[str]:
    pairs = read_json_lines(reframed / "pairs.jsonl")
    probes = {path.name: method.probe(load(path)) for path in (reframed / "pages").iterdir()}
    cells = []
    for same in (True, False):
        chosen = [(probes[pair["a"]], probes[pair["b"]]) for pair in pairs if pair["same"] == same]
        cells.append(f"{merged(chosen, method)} of {len(chosen)}")
    sites = [
        [method.probe(load(path)) for path in sorted((site / "pages").iterdir())]
        for site in sorted(extraction.iterdir())
    ]
    return [*cells, f"{merged(sites, method)} of {sum(map(len, sites)):,}"]


def url_keys(path: Path) -> list[object]:
    cases = [
        case
        for case in json.loads(path.read_bytes())
        if isinstance(case, dict)
        and case.get("base") is None
        and case.get("protocol") in ("http:", "https:")
    ]
    started = time.process_time()
    right = sum(canonical_url(case["input"]) == canonical_url(case["href"]) for case in cases)
    microseconds = (time.process_time() - started) / (2 * len(cases)) * 1e6
    return [f"{right} of {len(cases)}", round(microseconds)]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    with unpacked(data, "reframed") as reframed, unpacked(data, "extraction") as extraction:
        print_table(
            ["Method", "Reframed pairs found", "Frame-only pairs merged", "Different items merged"],
            ([name, *measure(kind(), reframed, extraction)] for name, kind in METHODS.items()),
        )
    print_table(["URL cases right", "µs per URL"], [url_keys(data / "data" / "urltestdata.json")])


if __name__ == "__main__":
    main()
