"""How well the main list is read on real category and result pages."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.navigation import Truth, is_held_out, labelled_pages
from crawler.documents.page import Page
from crawler.documents.sites import site_of
from crawler.navigation.results.main_list import result_list

Labelled = list[tuple[Page, Truth]]


def lists_in(folder: Path) -> Labelled:
    return [(page, truth) for page, truth in labelled_pages(folder) if "links" in truth]


def links_f1(pages: Iterable[tuple[Page, Truth]]) -> float:
    """Return the F1 of each page's links, averaged by site."""
    by_site = defaultdict(list)
    for page, truth in pages:
        found = result_list(page, truth.get("query"))
        given = {link.url for link in found.links} if found else set()
        wanted = set(map(page.absolute, truth["links"]))
        size = len(given) + len(wanted)
        by_site[site_of(page.url)].append(2 * len(given & wanted) / size if size else 1.0)
    return mean(map(mean, by_site.values()))


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    with unpacked(data, "listings") as shops, unpacked(data, "bookpages") as searches:
        categories, results = lists_in(shops), lists_in(searches)
    tasks = [
        ("Category pages: links", links_f1, categories),
        ("Result pages: links", links_f1, results),
    ]
    print_table(
        ["Task", "Pages", "F1", "F1, held out"],
        [
            [name, len(pages), score(pages), score(one for one in pages if is_held_out(one[0]))]
            for name, score, pages in tasks
        ],
    )


if __name__ == "__main__":
    main()
