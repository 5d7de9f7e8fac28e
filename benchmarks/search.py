"""Search: precision at 5 with and without a profile, and the time of a query."""

import gzip
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import argument_parser, print_table
from crawler.search.profiles import Profile
from crawler.search.queries.index_source import ask_index
from crawler.search.ranking import SearchAnswer, search
from crawler.store.database import Store
from crawler.store.pages import Pages, StoredPage

# A result is relevant to a profession when one of its categories holds one of these.
# The search never sees this table or the categories.
CATEGORIES = {
    "actor": ("Films", "Actors_models", "Television", "Theatre"),
    "astronomer": ("Space_Astronomy", "The_Planets", "Space_transport", "Astronomers"),
    "athlete": ("Sports",),
    "botanist": ("Biology.Plants",),
    "chemist": ("Chemistry", "Chemists"),
    "doctor": ("Health_and_medicine",),
    "economist": ("Business_Studies",),
    "engineer": ("Design_and_Technology", "Engineers"),
    "geologist": ("Geology", "Mineralogy"),
    "linguist": ("Languages", "Linguistics"),
    "mathematician": ("Mathematic",),
    "meteorologist": ("Storms", "Climate"),
    "musician": ("subject.Music", "Performers_and_composers"),
    "physicist": ("General_Physics", "Electricity", "physicists"),
    "programmer": ("subject.IT", "Computing_People"),
    "soldier": ("Military", "World_War"),
    "theologian": ("subject.Religion", "Religious"),
    "zoologist": ("Birds", "Mammals", "Insects", "Dinosaurs", "Organisms"),
}
# Both sets were model-chosen before any result was seen. Only the first was used for tuning.
TUNING = {
    "mercury": ("astronomer", "chemist"),
    "bank": ("economist", "doctor"),
    "virus": ("doctor", "programmer"),
    "ring": ("astronomer", "mathematician"),
    "rock": ("geologist", "musician"),
    "bat": ("zoologist", "athlete"),
    "wave": ("physicist", "meteorologist"),
    "shell": ("soldier", "zoologist"),
}
HELD_OUT = {
    "bridge": ("engineer", "musician"),
    "cell": ("doctor", "physicist"),
    "depression": ("economist", "meteorologist"),
    "eye": ("doctor", "meteorologist"),
    "jupiter": ("astronomer", "theologian"),
    "metal": ("chemist", "musician"),
    "mouse": ("zoologist", "programmer"),
    "python": ("programmer", "zoologist"),
    "root": ("mathematician", "botanist"),
    "star": ("astronomer", "actor"),
    "stress": ("linguist", "geologist"),
    "string": ("musician", "physicist"),
}
COMMON_QUERIES = ["the", "history of the world", "united states war", "river city population"]
PASSAGE = 5000

Article = dict[str, Any]


def url_of(name: str) -> str:
    return f"http://wiki.test/wiki/{name}"


def fill(store: Store, articles: Iterable[Article]) -> None:
    pages = Pages(store)
    for article in articles:
        url, text = url_of(article["id"]), article["text"]
        about = {"site": "wiki.test", "run": 1, "score": 0.0, "keywords": [], "depth": 0}
        fetch = {"digest": url, "size": len(text), "fetched_at": time.time()}
        with store.unit_of_work():
            pages.save(
                StoredPage(key=url, url=url, title=article["title"], text=text, **about, **fetch)
            )


def passages(articles: list[Article], numbers: range) -> Iterator[Article]:
    """Pages of half a passage from one article and half from another, so that no two are alike."""
    for number in numbers:
        choice = random.Random(number)
        pair = choice.sample(articles, 2)
        starts = [choice.randrange(max(1, len(one["text"]) - PASSAGE // 2)) for one in pair]
        halves = [one["text"][at : at + PASSAGE // 2] for one, at in zip(pair, starts, strict=True)]
        yield {"id": str(number), "title": pair[0]["title"], "text": " ".join(halves)}


def ask(store: Store, query: str, profile: Profile | None) -> SearchAnswer:
    return ask_index(store, lambda index: search(index, query, profile, limit=20))


def precision(store: Store, articles: list[Article], queries: dict[str, tuple[str, str]]) -> None:
    categories = {url_of(one["id"]): " ".join(one["categories"]) for one in articles}

    def at_five(query: str, profession: str, profile: Profile | None) -> float:
        found = [categories[one.entry.url] for one in ask(store, query, profile).results[:5]]
        return sum(any(part in each for part in CATEGORIES[profession]) for each in found) / 5

    rows: list[tuple[Any, ...]] = []
    for query, pair in queries.items():
        for own, other in (pair, pair[::-1]):
            profiles = (None, Profile("", own), Profile("", own, dislikes=(other,)))
            rows.append((query, own, *(at_five(query, own, profile) for profile in profiles)))
    means = [statistics.mean(row[column] for row in rows) for column in (2, 3, 4)]
    header = ["Query", "Profession", "No profile", "Profession", "And dislikes the other"]
    print_table(header, [*rows, ("Mean", "", *means)])


def timed(store: Store, query: str, profile: Profile | None) -> tuple[float, float]:
    """Milliseconds of CPU and of the clock, with the check for changes and opening the index."""
    cpu, clock = time.process_time(), time.perf_counter()
    ask(store, query, profile)
    return (time.process_time() - cpu) * 1000, (time.perf_counter() - clock) * 1000


def speed(store: Store) -> None:
    cases = [(query, own) for query, pair in (TUNING | HELD_OUT).items() for own in pair]
    cases += [(query, "historian") for query in COMMON_QUERIES]
    rows = []
    for name, has_profile in (("No profile", False), ("Profile", True)):
        times = [
            timed(store, query, Profile("", own) if has_profile else None) for query, own in cases
        ]
        cpu, clock = (sorted(column) for column in zip(*times, strict=True))
        figures = (
            statistics.median(cpu),
            cpu[len(cpu) * 95 // 100],
            cpu[-1],
            statistics.median(clock),
        )
        rows.append((name, *map(round, figures)))
    print_table(["ms a query", "CPU, median", "CPU, 95%", "CPU, worst", "Clock, median"], rows)


def index_new_pages(store: Store, what: str) -> None:
    seconds = timed(store, "mercury", None)[0] / 1000
    size = sum(file.stat().st_size for file in (store.folder / "index").glob("*/*"))
    print(f"Indexing {what}: {seconds:.1f} s of CPU. The index has {size / 1e6:.0f} MB.\n")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="0 skips the large store")
    options = parser.parse_args()
    with gzip.open(options.data / "data/wiki-pages.jsonl.gz", "rt", encoding="utf-8") as lines:
        articles = [json.loads(line) for line in lines]
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        fill(store, articles)
        index_new_pages(store, f"{len(articles):,} articles")
        for profile in (None, Profile("", "astronomer"), Profile("", "chemist")):
            titles = [result.entry.title for result in ask(store, "mercury", profile).results[:5]]
            print(f"mercury, for {profile.profession if profile else 'anyone'}: {titles}\n")
        precision(store, articles, TUNING)
        precision(store, articles, HELD_OUT)
        speed(store)
    if options.pages:
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
            fill(store, passages(articles, range(options.pages)))
            index_new_pages(store, f"{options.pages:,} pages")
            speed(store)
            fill(store, passages(articles, range(options.pages, options.pages + 100)))
            index_new_pages(store, "100 more")


if __name__ == "__main__":
    main()
