"""How many on-topic search forms `deepweb` finds on a made-up web, beside breadth-first crawls."""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from benchmarks.deepweb_server import Web, served_web
from benchmarks.deepweb_web import THEMES
from crawler.deepweb.forms import own_forms
from crawler.documents.page import Page
from crawler.documents.sites import site_of

Found = list[tuple[str, str]]  # the URL of each form's page, and its field


def run_spider(keywords: str, start: str, budget: int, *arguments: str) -> Found:
    given = (f"keywords={keywords}", f"urls={start}", f"max_pages={budget}", *arguments)
    call = [sys.executable, "-m", "crawler", "crawl", "deepweb", "-O", "forms.json"]
    with tempfile.TemporaryDirectory() as folder:
        named = [part for argument in given for part in ("-a", argument)]
        subprocess.run([*call, *named], cwd=folder, check=True, capture_output=True)
        items = json.loads((Path(folder) / "forms.json").read_text())
    return [(item["url"], item["field"]) for item in items]


def breadth_first(web: Web, start: str, budget: int, per_site: int | None = None) -> Found:
    """With the spider's own form classifier. It reads the pages without HTTP, one at a time."""
    queue, seen, fetched = deque([start]), {start}, Counter[str]()
    found: dict[tuple[str, str], tuple[str, str]] = {}
    while queue and fetched.total() < budget:
        url = queue.popleft()
        if fetched[site := site_of(url)] == per_site:
            continue
        fetched[site] += 1
        page = Page(url, web.html(url) or "")
        for form in own_forms(page):
            found.setdefault((site, form.field), (url, form.field))
        for link in page.links:
            if link.url not in seen:
                seen.add(link.url)
                queue.append(link.url)
    return list(found.values())


def right_sites(web: Web, theme: str, found: Iterable[tuple[str, str]]) -> set[str]:
    """A site has at most one search form, so a second report of it counts as wrong."""
    return {
        site_of(url)
        for url, field in found
        if (pages := web.pages[f"http://{site_of(url)}"]).site.theme == theme
        and pages.form_path
        and f'name="{field}"' in pages.search
    }


def start_for(web: Web, theme: str, seed: int) -> str:
    """In turn, a portal of all themes and a list of the theme's sites."""
    kind = ("portal", None) if seed % 2 else ("list", theme)
    starts = [s for s in web.sites if (s.kind, s.theme) == kind and not s.is_island]
    return random.Random(seed).choice(starts).origin + "/"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 110))
    parser.add_argument("--budget", type=int, default=200, help="pages for each crawl")
    options = parser.parse_args()
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    runs = []
    for seed in options.seeds:
        theme = list(THEMES)[seed % 5]
        with served_web(seed) as web:
            start = start_for(web, theme, seed)
            job = (THEMES[theme].keywords, start, options.budget)
            crawls = {
                "Breadth-first": breadth_first(web, *job[1:]),
                "Breadth-first, 5 pages a site": breadth_first(web, *job[1:], 5),
                "`deepweb`": run_spider(*job),
                "`deepweb` with `reverse_search`": run_spider(*job, f"reverse_search={web.engine}"),
            }
        counts = {name: len(right_sites(web, theme, found)) for name, found in crawls.items()}
        for name, found in crawls.items():
            totals[name].update(right=counts[name], reported=len(found))
        there = sum(site.theme == theme and site.form_depth is not None for site in web.sites)
        runs.append((seed, theme, there, *counts.values()))
    print_table(("Seed", "Topic", "Forms there are", *totals), runs)
    base = totals["Breadth-first"]["right"]
    print_table(
        ("Crawl", "On-topic forms", "Times breadth-first", "Precision"),
        (
            (name, n["right"], n["right"] / max(base, 1), n["right"] / max(n["reported"], 1))
            for name, n in totals.items()
        ),
    )


if __name__ == "__main__":
    main()
