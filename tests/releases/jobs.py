"""The jobs whose state folders stand here as each release wrote them.

To add a release, run `python -m tests.releases.jobs PYTHON FOLDER`, where PYTHON has that release
installed. A site's name is part of what is stored, so every site is `shop.test`, reached through
a proxy on loopback.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from tests.duplicates.pages import aliased_site
from tests.focused.web import tree
from tests.serving import serving
from tests.shops import Shop, book, isbn, isbns, write_samples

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


def through(proxy):
    return os.environ | {"http_proxy": proxy.url, "no_proxy": ""}


def write_inputs(folder):
    books = [book(number) for number in range(BOOKS)]
    (folder / "titles.txt").write_text("\n".join(one["title"] for one in books))
    write_samples(folder, [{name: one[name] for name in ("title", "author")} for one in books[:5]])


def _run(python, job, folder):
    def answer(asked):
        if job.killed_at and len(proxy.asked) >= job.killed_at:
            threading.Event().wait(1)  # The batch commits meanwhile.
            process.kill()
        return job.site(asked)

    write_inputs(folder)
    with serving(answer) as proxy:
        call = [python, "-m", "crawler", "crawl", *job.arguments, *FLAGS]
        process = subprocess.Popen(call, cwd=folder, env=through(proxy))
        assert bool(process.wait()) == bool(job.killed_at)
        for move in job.moves:
            time.sleep(1)  # Times are stored to the second.
            move(job.site)
            call = [python, "-m", "crawler", "crawl", "refresh", "-a", "all=yes", *FLAGS]
            subprocess.run(call, cwd=folder, env=through(proxy), check=True)


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    python, target = sys.argv[1], Path(sys.argv[2])
    for name, job in JOBS.items():
        with tempfile.TemporaryDirectory() as scratch:
            _run(python, job, Path(scratch))
            state = Path(scratch, ".wrapsmith")
            with tarfile.open(target / f"{name}.tar.xz", "w:xz") as archive:
                archive.add(state, state.name, filter=_anonymous)
            for rules in () if job.killed_at else state.glob("sites/*/*.json"):
                if ".previous" not in rules.name:
                    shutil.copy(rules, target)
