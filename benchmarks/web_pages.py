"""The time in which each page of `scrapy serve` answers, with 100,000 records."""

import random
import statistics
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.common import argument_parser, print_table
from benchmarks.sheet import fill
from benchmarks.sites import made_up_isbn
from crawler.extraction.changes import Change
from crawler.extraction.subject import KEYS, VISITS, Seed
from crawler.outcomes import Outcome
from crawler.refresh.queries.bookmarks import add_bookmark
from crawler.search.queries.profiles import change_profile
from crawler.store.changes import ChangeSubject, save_changes
from crawler.store.database import Store
from crawler.store.ledger import Ledger
from crawler.store.listings import all_records
from crawler.store.rule_files import RuleFile
from crawler.store.runs import RunItems, begin_run, end_run
from crawler.store.tables.watches import alerts
from crawler.store.work import WorkItem, WorkQueue
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.queries.watches import match_known_listings, review_watch
from crawler.web.app import web_app

VIEWS = 5


def finished_run(store: Store, spider: str, **arguments: str) -> int:
    description = {"spider": spider, "arguments": arguments}
    run, _ = begin_run(store, spider, fresh=False, scrapyd_job=None, **description)
    end_run(store, run.id, finished=True, exit_status=0, summary="")
    return int(run.id)


def make_store(folder: Path, keys: list[str], sites: list[str]) -> None:
    """Run 1 has looked every item up, and run 2 has revisited it and found a fifth changed."""
    stock, chance, now = folder / "stock.csv", random.Random(1), time.time()
    stock.write_text("isbn,mine,cost\n" + "".join(f"{key},12.50,7.25\n" for key in keys))
    with Store(folder / ".wrapsmith") as store:
        fill(store, keys, sites, past_prices=2)
        edit = WatchEdit(items=str(stock), sites=sites, mine="mine", cost="cost")
        watch, _ = edit_watch(store, "rivals", edit)
        match_known_listings(store, watch)
        review_watch(store, watch.name, asked_since=now)
        lookup = finished_run(store, "bookstore", isbns=str(stock))
        refresh = finished_run(store, "refresh", watch="rivals")
        ledger, items = Ledger(store, lookup), RunItems(store, lookup)
        ledger.fill([Seed(line, key, key) for line, key in enumerate(keys)], sites)
        alert, queue = alerts.insert(), cache(partial(WorkQueue, store))
        for record in all_records(store):
            site, key = record["url"].split("/")[2], record["url"].rpartition("/")[2]
            place = {"key": key, "site": site, "url": record["url"]}
            outcome = Outcome.FOUND if chance.random() < 0.99 else Outcome.NOT_FOUND
            queue(lookup, site, KEYS).settle(key, outcome)
            items.add(f"{key} {site}", record | place)
            has_changed = chance.random() < 0.2
            outcome = Outcome.CHANGED if has_changed else Outcome.UNCHANGED
            queue(refresh, site, VISITS).add([WorkItem(key, record["url"], "products")], outcome)
            if has_changed:
                move = place | {"title": record["title"], "currency": "GBP"}
                about = ChangeSubject(record["url"], site, key, record)
                save_changes(store, refresh, [Change("price", 9.5, 8.5)], about, 0, now)
                news = {"watch": "rivals", "event": "drop", "old": "9.50", "new": "8.50"}
                news |= {"mine": "12.50", "seen_at": now, "waiting": False, "delivered_to": ""}
                store.write(alert, move | news)
        for site in sites:
            RuleFile(store, site, "products-wrapper", dict).save({"fields": {"title": "//h1"}})
        for key in keys[:50]:
            add_bookmark(store, f"https://{sites[0]}/books/a-title-of-the-usual-length/{key}")
        change_profile(store, "vera", profession="sailor", like=["harbour"])


def paths(key: str, site: str) -> list[str]:
    watch, last = "/watch?name=rivals", "page=99999"
    return [
        *("/", "/?q=harbour", "/?q=winter+engine&as=vera", f"/?q={key}", "/start/watch"),
        *(
            "/watches",
            watch,
            f"{watch}&counts=yes",
            f"{watch}&show=undercut&sort=-difference",
            f"{watch}&q=salt",
        ),
        *("/watch/settings?name=rivals", "/alerts", f"/alerts?event=drop&{last}", "/changes"),
        *("/records", f"/records?{last}", f"/records?site={site}&{last}", f"/record?key={key}"),
        *("/runs", "/runs/1", f"/runs/1?{last}", "/runs/1?outcome=not_found"),
        *(f"/runs/1?tab=records&{last}", "/runs/1/comparison", "/runs/1/comparison?counts=yes"),
        *("/runs/2", f"/runs/2?tab=outcomes&{last}"),
        *("/sites", f"/site?name={site}", "/bookmarks", "/profiles"),
    ]


def milliseconds(client: Any, path: str) -> tuple[float, float]:
    """Of CPU and on the clock."""
    cpu, wall = time.process_time(), time.perf_counter()
    assert client.get(path).status_code == 200, path
    return (time.process_time() - cpu) * 1000, (time.perf_counter() - wall) * 1000


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--shops", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="a folder in which the store is made only once")
    options = parser.parse_args()
    keys = [made_up_isbn(number) for number in range(options.items)]
    sites = [f"shop{number}.test" for number in range(options.shops)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if not (folder / ".wrapsmith").exists():
            folder.mkdir(exist_ok=True)
            make_store(folder, keys, sites)
        with web_app({"STATE_DIR": folder / ".wrapsmith", "STORE_URL": None}) as app:
            client, rows = app.test_client(), []
            for path in paths(keys[len(keys) // 2], sites[0]):
                first, *later = (milliseconds(client, path) for _ in range(1 + VIEWS))
                medians = map(statistics.median, zip(*later, strict=True))
                rows.append([f"`{path}`", *(round(one) for one in (*medians, first[0]))])
        print_table(["Page", "CPU, ms", "Wall, ms", "CPU of the first view, ms"], rows)


if __name__ == "__main__":
    main()
