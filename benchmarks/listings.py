"""How well the main list is read on real category and result pages. Fails below a floor."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import mean
from unicodedata import normalize

from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.navigation import Truth, check_floors, f1_of, is_held_out, labelled_pages
from crawler.documents.page import Page, squeeze
from crawler.documents.urls import site_of
from crawler.navigation.results.main_list import result_list
from crawler.products.reader.listing import listed_items

Labelled = list[tuple[Page, Truth]]

FLOORS = {
    "Category pages: links": 0.98,
    "Category pages: titles": 0.96,
    "Category pages: prices": 0.98,
    "Result pages: links": 0.95,
}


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


def cards_f1(field: str, pages: Iterable[tuple[Page, Truth]]) -> float:
    """Return the F1 of the labelled cards' titles or prices, over all pages."""
    read = Decimal if field == "price" else _folded
    verdicts = []
    for page, truth in pages:
        items = {item.url: item for item in listed_items(page)}
        for card in (card for card in truth["cards"] if field in card):
            given = getattr(items.get(page.absolute(card["href"]) or ""), field, None)
            is_right = given is not None and read(given) in map(read, card[field])
            verdicts.append((bool(card[field]), given is not None, is_right))
    return f1_of(verdicts)


def _folded(text: str) -> str:
    return squeeze(normalize("NFKC", text)).casefold()


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    with unpacked(data, "listings") as shops, unpacked(data, "bookpages") as searches:
        categories, results = lists_in(shops), lists_in(searches)
    tasks = [
        ("Category pages: links", links_f1, categories),
        ("Category pages: titles", partial(cards_f1, "title"), categories),
        ("Category pages: prices", partial(cards_f1, "price"), categories),
        ("Result pages: links", links_f1, results),
    ]
    rows = [
        [name, len(pages), score(pages), score(one for one in pages if is_held_out(one[0]))]
        for name, score, pages in tasks
    ]
    print_table(["Task", "Pages", "F1", "F1, held out"], rows)
    check_floors({str(row[0]): row[2] for row in rows}, FLOORS)


if __name__ == "__main__":
    main()
