"""Fetches that learned URL rules save in a real crawl, where each page has five aliases."""

import tempfile
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from tests.conftest import Wrapsmith
from tests.duplicates.pages import aliased_site
from tests.serving import serving


def crawl(size: int, *flags: str) -> tuple[int, int]:
    """The number of fetches, and of different pages in the feed."""
    with tempfile.TemporaryDirectory() as folder, serving(aliased_site(size)) as site:
        result = Wrapsmith(Path(folder)).crawl(
            "focused", *flags, keywords="lantern", urls=f"{site.url}/notes/0", max_pages=10 * size
        )
        fetches = sum(path.startswith("/notes/") for path in site.paths)
    return fetches, len({item["title"] for item in result.items})


def measure(size: int) -> list[object]:
    without, _ = crawl(size, "-s", "URL_RULES_ENABLED=0")
    fetches, found = crawl(size)
    return [size, without, fetches, f"{(without - fetches) / (without - size):.0%}", size - found]


def main() -> None:
    argument_parser(__doc__).parse_args()
    header = ["Pages", "Fetches without rules", "With rules", "Redundant fetches saved", "Missed"]
    print_table(header, map(measure, (30, 100, 300)))


if __name__ == "__main__":
    main()
