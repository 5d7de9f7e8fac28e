"""The jobs whose state folders stand here as each release wrote them.

To add a release, run `python -m tests.releases.jobs PYTHON FOLDER [JOB...]`, where PYTHON has
that release installed. A site's name is part of what is stored, so every site is under `.test`,
reached through a proxy on loopback.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.catalogue.shops import ShopifyShop, SitemapShop
from tests.correction.trade_shop import trade_design, trade_price
from tests.duplicates.pages import aliased_site
from tests.focused.web import tree
from tests.serving import serving
from tests.shops import Shop, book, isbn, isbns, write_samples
from tests.watches.market import Receiver, stocked_shop, with_stock

SITE = "http://shop.test"
BOOKS = 40
FLAGS = ("-s", "PUBLIC_SITE_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0")
BOOKSTORE = ("bookstore", "-a", f"isbns={isbns(range(BOOKS))},{isbn(900)},12", "-a", f"site={SITE}")
BY_TITLE = (
    *("lookup", "-a", "queries=titles.txt", "-a", "samples=samples.csv"),
    *("-a", f"search_url={SITE}/search?q={{query}}"),
)
FOCUSED = ("focused", "-a", "keywords=planet", "-a", f"urls={SITE}/n/0")
ALIASED = ("focused", "-a", "keywords=lantern", "-a", f"urls={SITE}/notes/0")


@dataclass(frozen=True)
class Job:
    arguments: tuple
    site: object
    killed_at: int | None = None  # the request that gets no answer
    moves: tuple = ()  # Each changes the site, and a refresh follows it.


def _first_move(shop):
    shop.books[0]["price"], shop.books[1]["price"] = 4.5, 9.0
    del shop.books[-2:]


def _second_move(shop):
    shop.books[0]["price"] = 3.2
    shop.books.append(book(BOOKS - 2))


JOBS = {
    "finished": Job(BOOKSTORE, Shop(size=BOOKS)),
    "refreshed": Job(BOOKSTORE, Shop(size=BOOKS), moves=(_first_move, _second_move)),
    "lookup-learning": Job(BOOKSTORE, Shop(size=BOOKS), killed_at=40),
    "lookup-extracting": Job(BY_TITLE, Shop(size=BOOKS), killed_at=60),
    "focused": Job(FOCUSED, tree(70), killed_at=35),
    "url-rules": Job(ALIASED, aliased_site(20)),
}


WATCHED = 12
CATALOGUE = ("catalogue", "-a", f"site={SITE}")
REFRESH = ("refresh", "-a", "all=yes")
BY_ISBN = ("bookstore", "-a", f"isbns={isbns(range(WATCHED))}", "-a", f"site={SITE}")
BY_CODE = ("products", "-a", f"codes={isbns(range(WATCHED))}", "-a", f"site={SITE}")
HIDDEN, LIKED, BOOKMARKED = 5, 6, 7


def page_of(number, site=SITE):
    return site + Shop(size=1).path_of(book(number))


def staff_note(one):
    return f"Staff pick number {one['pages']}"


def noted_design(one):
    """A page with a trade price and a note, which only a user's own rules would read."""
    return with_stock(trade_design)(one) + f'<div class="staff">{staff_note(one)}</div>'


class Town:
    """Three bookshops and a receiver, told apart by their host names."""

    def __init__(self, size=WATCHED):
        self.shop = Shop(size=size, design=noted_design)
        self.rival, self.third, self.hook = stocked_shop(size), stocked_shop(size), Receiver()

    def __call__(self, asked):
        return getattr(self, asked.headers["Host"].removesuffix(".test"))(asked)

    def first_move(self):
        self.rival.books[1]["price"], self.rival.books[2]["sold_out"] = 7.25, True

    def second_move(self):
        self.rival.books[3]["price"] = 13.0
        del self.rival.books[4]

    def raise_prices(self):
        for one in self.rival.books:
            one["price"] = round(one["price"] + 1, 2)


def through(proxy):
    return {"http_proxy": proxy.url, "no_proxy": ""}


def write_inputs(folder):
    books = [book(number) for number in range(BOOKS)]
    (folder / "titles.txt").write_text("\n".join(one["title"] for one in books))
    write_samples(folder, [{name: one[name] for name in ("title", "author")} for one in books[:5]])


def edit_rule(path, field, xpath):
    wrapper = json.loads(path.read_text())
    wrapper["fields"][field] = {"xpath": xpath}
    path.write_text(json.dumps(wrapper, indent=2))


class Release:
    """Runs a release's command line in a folder."""

    def __init__(self, python, folder):
        self.python, self.folder = python, folder

    def __call__(self, *arguments, site=None, status=0, killed_at=None):
        def answer(asked):
            if killed_at and len(proxy.asked) >= killed_at:
                threading.Event().wait(1)  # The batch commits meanwhile.
                process.kill()
            return site(asked)

        time.sleep(1)  # Times are stored to the second.
        with serving(answer) as proxy:
            call = [self.python, "-m", "crawler", *map(str, arguments)]
            process = subprocess.Popen(call, cwd=self.folder, env=os.environ | through(proxy))
            assert process.wait() == (-9 if killed_at else status)

    def crawl(self, site, *arguments, **options):
        self("crawl", *arguments, *FLAGS, site=site, **options)

    def watch(self, size, *hosts):
        """The user sells the first book for 5.00, and has no price for the others."""
        lines = [f"{isbn(0)},5.00", *(f"{isbn(number)}," for number in range(1, size))]
        (self.folder / "stock.csv").write_text("\n".join(["isbn,mine", *lines]))
        sites = ",".join(f"{host.title()}=http://{host}.test" for host in hosts)
        options = ("--list", "stock.csv", "--mine", "mine", "--notify", "json://hook.test")
        self("watch", "rivals", "--site", sites, *options)

    def pin_trade_price(self):
        self("correct", SITE, "price", "--on", isbn(1), "--to", trade_price(book(1)))

    def edit_description(self, name):
        path = self.folder / ".wrapsmith/sites/shop.test" / name
        edit_rule(path, "description", "//div[@class='staff']")


def _run(job, release):
    write_inputs(release.folder)
    release.crawl(job.site, *job.arguments, killed_at=job.killed_at)
    for move in job.moves:
        move(job.site)
        release.crawl(job.site, *REFRESH)


def _watched(release):
    """A watch with history, a correction, two alerts that wait for the receiver, and marks."""
    town = Town()
    release.watch(WATCHED, "shop", "rival", "third")
    release.crawl(town, *REFRESH)
    release.pin_trade_price()
    town.first_move()
    release.crawl(town, *REFRESH)
    town.second_move()
    town.hook.is_down = True
    release.crawl(town, *REFRESH, status=1)
    release("profile", "vera", "--dislike", page_of(HIDDEN), "--like", page_of(LIKED))
    release("bookmark", page_of(BOOKMARKED))


def _pinned_books(release):
    """The books' wrapper has a pin, and the products' an edit that a run has read."""
    town = Town()
    release.crawl(town, *BY_ISBN)
    release.pin_trade_price()
    release.crawl(town, *BY_CODE)
    release.edit_description("products-wrapper.json")
    release.crawl(town, *BY_CODE)


def _pinned_products(release):
    """The products' wrapper has a pin, and the books' an edit that no run has read yet."""
    town = Town()
    release.crawl(town, *BY_CODE)
    release.pin_trade_price()
    release.crawl(town, *BY_ISBN)
    release.edit_description("books-wrapper.json")


def _catalogue_from_json(release):
    release.crawl(ShopifyShop(size=WATCHED), *CATALOGUE)


def _catalogue_killed(release):
    release.crawl(SitemapShop(size=60), *CATALOGUE, killed_at=55)


def _refresh_killed(release):
    town = Town(BOOKS)
    release.watch(BOOKS, "rival")
    release.crawl(town, *REFRESH)
    town.raise_prices()
    release.crawl(town, *REFRESH, killed_at=30)


STORIES = {name: partial(_run, job) for name, job in JOBS.items()} | {
    "watched": _watched,
    "pinned-books": _pinned_books,
    "pinned-products": _pinned_products,
    "catalogue-json": _catalogue_from_json,
    "catalogue-killed": _catalogue_killed,
    "refresh-killed": _refresh_killed,
}


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _save(python, name, target):
    with tempfile.TemporaryDirectory() as scratch:
        STORIES[name](Release(python, Path(scratch)))
        state = Path(scratch, ".wrapsmith")
        with tarfile.open(target / f"{name}.tar.xz", "w:xz") as archive:
            archive.add(state, state.name, filter=_anonymous)
        if name in ("finished", "url-rules"):
            for rules in state.glob("sites/*/*.json"):
                if ".previous" not in rules.name:
                    shutil.copy(rules, target)


if __name__ == "__main__":
    for story in sys.argv[3:] or STORIES:
        _save(sys.argv[1], story, Path(sys.argv[2]))
