"""Memory, and the CPU cost of a push and a pop, as the frontier grows to a million URLs."""

import argparse
import math
import random
import resource
import tempfile
import time
from pathlib import Path

from benchmarks.common import print_table
from crawler.documents.urls import canonical_url
from crawler.focused.queries import Queue, State
from crawler.focused.ranker import LinkRanking, Origin, ParentPage, Ranker
from crawler.store.database import Store
from crawler.text.topic import Topic

SITES = [f"site{number}.example" for number in range(20)]
LINKS_PER_PAGE = 50
TIMED_PAGES = 200
LANES = 4


class Crawl:
    """The frontier's share of a crawl: links are ranked and queued, then claimed and finished."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.queue = Queue(store, 1)
        self.ranker = Ranker(LinkRanking(Topic("planet, orbit")))
        self.random = random.Random(1)
        self.size = 0

    def push(self, pages: int) -> None:
        for _ in range(pages):
            site = self.random.choice(SITES)
            urls = [
                f"https://{site}/articles/{self.random.getrandbits(48)}/on-some-subject"
                for _ in range(LINKS_PER_PAGE)
            ]
            links = [self.ranker.score(canonical_url(url), url) for url in urls]
            ranked = self.ranker.rank_scored(links, ParentPage(Origin(), self.random.random()))
            with self.store.unit_of_work():
                self.queue.offer(ranked.links, 1)
        self.store.flush()
        self.size += pages * LINKS_PER_PAGE

    def pop(self, claims: int) -> None:
        for _ in range(claims):
            for row in self.queue.claim(self.random.choice(SITES), LANES, -math.inf):
                self.queue.finish(row.key, State.DONE)
                self.size -= 1
        self.store.flush()

    def measure_at(self, size: int) -> list[object]:
        self.push(math.ceil((size - self.size) / LINKS_PER_PAGE))
        started = time.process_time()
        self.push(TIMED_PAGES)
        pushed = time.process_time()
        self.pop(TIMED_PAGES)
        push = (pushed - started) / (TIMED_PAGES * LINKS_PER_PAGE)
        pop = (time.process_time() - pushed) / (TIMED_PAGES * LANES)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return [f"{size:,}", round(push * 1e6), round(pop * 1e6), round(peak)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args().sizes
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        header = ["Queued URLs", "Push, µs", "Pop, µs", "Peak, MB"]
        print_table(header, map(Crawl(store).measure_at, sizes))


if __name__ == "__main__":
    main()
