"""The time of `compare`, and of one item's history, in a large store."""

import random
import statistics
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from sqlalchemy import select

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import made_up_isbn, measured
from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings, history
from crawler.store.tables.listings import listings, observations
from crawler.watches.editing import WatchEdit, edit_watch
from tests.shops import book


def fill(store: Store, keys: list[str], sites: list[str], past_prices: int) -> None:
    chance, observe = random.Random(1), observations.insert()
    for site in sites:
        urls = {key: f"https://{site}/books/a-title-of-the-usual-length/{key}" for key in keys}
        records = Listings(store, site, "products")
        for number, (key, url) in enumerate(urls.items()):
            offer = {"price": Decimal(chance.randrange(300, 4000)) / 100, "currency": "GBP"}
            page = {"url": url, "availability": "InStock", "description": "A few words. " * 40}
            codes = {"isbn13": key, "gtin": key}
            records.save(book(number) | codes | offer | page, FetchInfo(time.time(), 1), asked=key)
        stored = store.read(select(*listings.c["id", "url"]).filter_by(site=site))
        for day in range(past_prices):
            seen = {"price": f"{day + 1}.50", "currency": "GBP", "seen_at": day * 86400}
            seen["availability"] = "InStock"
            store.write(observe, *(seen | {"listing": row.id, "url": row.url} for row in stored))
            store.flush()


def main() -> None:
    parser = argument_parser(__doc__)
    for name, default in {"lines": 10_000, "shops": 10, "observations": 1_000_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    keys = [made_up_isbn(number) for number in range(options.lines)]
    sites = [f"shop{number}.test" for number in range(options.shops)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lines = "".join(f"{key},£12.50,7.25\n" for key in keys)
        (folder / "stock.csv").write_text(f"isbn,mine,cost\n{lines}", encoding="utf-8")
        with Store(folder / ".wrapsmith") as store:
            fill(store, keys, sites, options.observations // len(keys) // len(sites) - 1)
            edit = WatchEdit(items=str(folder / "stock.csv"), sites=sites, mine="mine", cost="cost")
            edit_watch(store, "rivals", edit)
        with Store(folder / ".wrapsmith") as store:
            times = []
            for key in random.Random(1).sample(keys, 100):
                started = time.perf_counter()
                count = len(list(history(store, [key])))
                times.append((time.perf_counter() - started) * 1000)
        header = ["Observations of an item", "Median, ms", "Slowest of 100, ms"]
        print_table(header, [[count, statistics.median(times), max(times)]])
        compare = [sys.executable, "-m", "crawler", "compare", "rivals", "-O"]
        costs = {kind: measured([*compare, f"sheet.{kind}"], folder) for kind in ("xlsx", "csv")}
        rows = [[kind, one.cpu_seconds, one.wall_seconds] for kind, one in costs.items()]
        print_table(["`compare`", "CPU, s", "Wall, s"], rows)


if __name__ == "__main__":
    main()
