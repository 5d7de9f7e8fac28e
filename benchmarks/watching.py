"""A watch of made shops over simulated days: are the alerts the true events, and at what cost?"""

import random
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import ENVIRONMENT, crawl_command
from crawler.store.database import Store
from crawler.watches.events import Event
from crawler.watches.queries.alerts import all_alerts
from tests.serving import Asked, Reply, serving
from tests.shops import Shop, book, card_design, isbn, table_design
from tests.watches.market import Receiver, with_stock

# The chance of each, for one offer on one day.
MOVE, JUMP, SLIP, SELL_OUT, RESTOCK, DELIST, LIST = 0.03, 0.002, 0.002, 0.01, 0.2, 0.002, 0.01
Book = dict[str, Any]


class MovingShop(Shop):
    """A shop with ETags whose offers move from day to day. It owns the truth about them."""

    def open(self, keys: int, chance: random.Random) -> None:
        self.chance, self.outage, self.slips = chance, None, set()
        self.stock = {isbn(number): book(number) for number in range(keys)}
        self.by_path = {self.path_of(one): one for one in self.stock.values()}
        for one in self.stock.values():
            one["listed"] = chance.random() < 0.9
            one["price"] = round(one["price"] * chance.uniform(0.9, 1.2), 2)

    def next_day(self) -> None:
        chance = self.chance
        for one in self.stock.values():
            if chance.random() < (DELIST if one["listed"] else LIST):
                one["listed"], one["sold_out"] = not one["listed"], False
            elif chance.random() < (RESTOCK if one.get("sold_out") else SELL_OUT):
                one["sold_out"] = not one.get("sold_out")
            elif not one.get("sold_out") and (draw := chance.random()) < MOVE:
                factor = chance.choice((0.4, 2.5)) if draw < JUMP else chance.uniform(0.8, 1.25)
                one["price"] = max(round(one["price"] * factor, 2), 0.5)
        self.slips = {key for key in self.stock if chance.random() < SLIP}

    def matching(self, query: str) -> list[Book]:
        return [one for one in [self.stock.get(query)] if one and one["listed"]]

    def __call__(self, asked: Asked) -> object:
        if self.outage:
            return self.outage
        if not (one := self.by_path.get(asked.path)):
            return None if asked.path.startswith("/book/") else super().__call__(asked)
        if not one["listed"]:
            return None
        if one["isbn13"] in self.slips:  # For one request, the decimal point is misplaced.
            self.slips.remove(one["isbn13"])
            one = one | {"price": one["price"] / 10}
        page = self.framed(one["title"], self.design(one))
        etag = f'"{zlib.crc32(page.encode())}"'
        is_same = asked.headers["If-None-Match"] == etag
        return Reply(status=304) if is_same else Reply(page, headers={"ETag": etag})


def true_events(old: Book | None, new: Book, mine: float) -> list[str]:
    """The events between two days on which the shop could be asked."""

    def is_below(one: Book | None) -> bool:
        return bool(one and one["listed"] and not one.get("sold_out") and one["price"] < mine)

    events = ["below-mine"] * (is_below(new) and not is_below(old))
    if old and old["listed"] != new["listed"]:
        return [*events, "listed" if new["listed"] else "delisted"]
    if old and new["listed"]:
        if bool(old.get("sold_out")) != bool(new.get("sold_out")):
            events.append("sold-out" if new["sold_out"] else "restock")
        if old["price"] != new["price"] and not new.get("sold_out"):
            events.append("drop" if new["price"] < old["price"] else "rise")
    return events


def run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(done.stderr)


def simulate(folder: Path, shops: dict[str, MovingShop], days: int, logs: list[list[Asked]]) -> Any:
    """The true and the raised alerts by day, and the requests and offers of the ordinary days."""
    true, raised, cost = Counter(), Counter(), Counter()
    seen: dict[tuple[str, str], Book] = {}
    made, ever_listed = list(shops.values()), set()
    outages = [Reply(status=503), Reply(status=404), "<h1>Down for maintenance</h1>"]
    for day in range(days + 1):
        for shop in made if day else ():
            shop.next_day()
            shop.outage = None
        if day % 5 == 3:
            made[day // 5 % len(made)].outage = outages[day // 5 % len(outages)]
        if day == days // 2:
            made[-1].design = with_stock(card_design)
        flags = ("-s", "BACKOFF_START=0", "-s", "RETRY_ENABLED=0")
        run(folder, *crawl_command("refresh", *flags, all="yes"))
        with Store(folder / ".wrapsmith") as store:
            for one in list(all_alerts(store))[raised.total() :]:
                raised[day, one["site"], one["key"], one["event"]] += 1
        for site, shop in shops.items():
            for key, one in () if shop.outage else shop.stock.items():
                old = seen.get((site, key))
                true.update((day, site, key, e) for e in true_events(old, one, own_price(key)))
                keeps_price = old and old["listed"] and one.get("sold_out")
                seen[site, key] = one | ({"price": old["price"]} if keeps_price else {})
        ever_listed |= {place for place, one in seen.items() if one["listed"]}
        if day and not any(shop.outage for shop in made):
            paths = [asked.path for log in logs for asked in log]
            cost["searches"] += paths.count("/search")
            cost["others"] += len(paths) - paths.count("/search")
            cost["offers"] += len(ever_listed)
            cost["lacked"] += sum(not one["listed"] for shop in made for one in shop.stock.values())
        for log in logs:
            log.clear()
        wrong = (true - raised).total(), (raised - true).total()
        print(
            f"Day {day}: {true.total()} events, {wrong[0]} missed, {wrong[1]} false",
            file=sys.stderr,
        )
    return true, raised, cost


def own_price(key: str) -> float:
    return book(int(key[5:-1]))["price"]


def main() -> None:
    parser = argument_parser(__doc__)
    for name, default in {"shops": 5, "keys": 1000, "days": 30, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    chance, receiver = random.Random(options.seed), Receiver()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        folder, shops, logs = Path(scratch), {}, []
        for number in range(options.shops):
            shop = MovingShop(size=3, design=with_stock(table_design), isbn_in_url=number % 2 == 0)
            shop.open(options.keys, chance)
            site = servers.enter_context(serving(shop))
            shops[site.name] = shop
            logs.append(site.asked)
        lines = (f"{key},{own_price(key)}\n" for key in map(isbn, range(options.keys)))
        (folder / "stock.csv").write_text("isbn,mine\n" + "".join(lines))
        hook = f"json://{servers.enter_context(serving(receiver)).name}"
        watch = ("watch", "rivals", "--list", "stock.csv", "--mine", "mine", "--notify", hook)
        run(folder, sys.executable, "-m", "crawler", *watch, "--site", ",".join(shops))
        true, raised, cost = simulate(folder, shops, options.days, logs)
    columns = (true, true & raised, true - raised, raised - true)
    print_table(
        ["Event", "True", "Alerted that day", "Missed", "False or repeated"],
        [
            [e, *(sum(n for one, n in part.items() if one[3] == e) for part in columns)]
            for e in Event
        ],
    )
    delivered = sum(one["message"].count("\n- ") for one in receiver.messages)
    print_table(
        ["Digests", "Alerts in them", "Requests a known offer", "Searches a lacked key"],
        [
            [
                len(receiver.messages),
                delivered,
                cost["others"] / cost["offers"],
                cost["searches"] / cost["lacked"],
            ]
        ],
    )


if __name__ == "__main__":
    main()
