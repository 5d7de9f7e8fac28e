"""How well search forms, next links, walls and kinds of page are recognised on real pages."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from zlib import crc32

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from crawler.documents.page import Link, Page
from crawler.documents.urls import site_of
from crawler.navigation.consent import asks_only_for_consent
from crawler.navigation.forms.search_forms import search_forms
from crawler.navigation.page_types.blocking_pages import needs_browser, wall_of
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.navigation.pagination import labelled_next_link, next_link

Truth = dict[str, Any]
# Whether there is an answer to find, whether one was given, and whether it is right.
Verdict = tuple[bool, bool, bool]

DETAIL_PAGES_PER_SITE = 20
FLOORS = {
    "Search form and its box": 0.97,
    "Next link, labelled": 0.94,
    "Next link, also inferred": 0.88,
}
WALLS, REAL_PAGES = "Walls", "Other pages"
WALL_SETS = ("page-kinds", "products", "more-products", "listings")
WALL_FLOORS = {WALLS: 1.0, REAL_PAGES: 1.0}


def labelled_pages(folder: Path, limit: int | None = None) -> Iterator[tuple[Page, Truth]]:
    for truth in read_json_lines(folder / "truth.jsonl")[:limit]:
        body = (folder / "pages" / truth["page"]).read_bytes()
        site = truth.get("site", "shop.example")
        url = truth.get("url") or f"https://www.{site}{truth.get('address', '/')}"
        yield Page.from_bytes(url, body, "text/html; charset=utf-8"), truth


def is_held_out(page: Page) -> bool:
    """Return whether the page's site is of the third that was set aside to write the rules."""
    return crc32(site_of(page.url).encode()) % 3 == 0


def judge_form(page: Page, truth: Truth) -> Verdict:
    best = search_forms(page)[:1]
    right = any(
        form.index == known["index"] and form.field in known["fields"]
        for form in best
        for known in truth["search_forms"]
    )
    return bool(truth["search_forms"]), bool(best), right


def judge_next(find: Callable[[Page], Link | None], page: Page, truth: Truth) -> Verdict:
    link = find(page)
    return bool(truth["next"]), link is not None, link is not None and link.href in truth["next"]


def f1_of(verdicts: Sequence[Verdict]) -> float:
    wanted, given, right = map(sum, zip(*verdicts, strict=True))
    return 2 * right / (wanted + given)


def scores(folder: Path, judge: Callable[[Page, Truth], Verdict]) -> Sequence[object]:
    verdicts, held_out, seconds = [], [], []
    for page, truth in labelled_pages(folder):
        _ = page.root
        start = time.process_time()
        verdicts.append(judge(page, truth))
        seconds.append(time.process_time() - start)
        held_out += verdicts[-1:] * is_held_out(page)
    wanted, given, right = map(sum, zip(*verdicts, strict=True))
    both = f1_of(verdicts), f1_of(held_out)
    return len(verdicts), right / given, right / wanted, *both, f"{1000 * median(seconds):.1f}"


def kinds_of_detail_pages(folder: Path) -> Sequence[object]:
    counts: Counter[str] = Counter()
    for site in sorted(folder.iterdir()):
        for page, _ in labelled_pages(site, DETAIL_PAGES_PER_SITE):
            counts.update(["pages", kind_of(page)])
            counts["browser"] += needs_browser(page)
    return [counts[name] for name in ("pages", *PageKind, "browser")]


def wall_counts(data: Path) -> dict[str, Counter[bool]]:
    """Count the walls and the other pages by whether they are taken for what they are."""
    counts: dict[str, Counter[bool]] = {WALLS: Counter(), REAL_PAGES: Counter()}
    for name in WALL_SETS:
        with unpacked(data, name) as folder:
            for page, truth in labelled_pages(folder):
                is_wall = truth.get("kind") == "wall"
                is_blocked = bool(wall_of(page)) or asks_only_for_consent(page)
                counts[WALLS if is_wall else REAL_PAGES][is_blocked == is_wall] += 1
    return counts


def check_floors(figures: Mapping[str, Any], floors: Mapping[str, float]) -> None:
    if low := [name for name, floor in floors.items() if figures[name] < floor]:
        raise SystemExit(f"Below its floor: {'; '.join(low)}.")


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    with unpacked(data, "forms") as forms, unpacked(data, "pagination") as pagination:
        figures = {
            "Search form and its box": scores(forms, judge_form),
            "Next link, labelled": scores(pagination, partial(judge_next, labelled_next_link)),
            "Next link, also inferred": scores(pagination, partial(judge_next, next_link)),
        }
    print_table(
        ["Task", "Pages", "Precision", "Recall", "F1", "F1, held out", "Median CPU ms"],
        ([task, *row] for task, row in figures.items()),
    )
    with unpacked(data, "extraction") as sites:
        print_table(["Detail pages", *PageKind, "Needs a browser"], [kinds_of_detail_pages(sites)])
    walls = wall_counts(data)
    print_table(
        ["Wall or not", "Pages", "Told rightly"],
        ([name, count.total(), count[True]] for name, count in walls.items()),
    )
    shares = {name: count[True] / count.total() for name, count in walls.items()}
    check_floors({task: row[3] for task, row in figures.items()} | shares, FLOORS | WALL_FLOORS)


if __name__ == "__main__":
    main()
