"""How many on-topic search forms `deepweb` finds on a made-up web, beside breadth-first crawls."""

import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from tests.deepweb.made_up.scoring import Found, breadth_first, right_sites, start_for
from tests.deepweb.made_up.server import served_web
from tests.deepweb.made_up.sites import THEMES


def run_spider(keywords: str, start: str, budget: int, *arguments: str) -> Found:
    given = (f"keywords={keywords}", f"urls={start}", f"max_pages={budget}", *arguments)
    call = [sys.executable, "-m", "crawler", "crawl", "deepweb", "-O", "forms.json"]
    with tempfile.TemporaryDirectory() as folder:
        named = [part for argument in given for part in ("-a", argument)]
        subprocess.run([*call, *named], cwd=folder, check=True, capture_output=True)
        items = json.loads((Path(folder) / "forms.json").read_text())
    return [(item["url"], item["field"]) for item in items]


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
                "`deepweb`": run_spider(*job, "meaning=no"),
                "`deepweb` with `reverse_search`": run_spider(
                    *job, "meaning=no", f"reverse_search={web.engine}"
                ),
                "`deepweb` with `meaning`": run_spider(*job, "meaning=yes"),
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
