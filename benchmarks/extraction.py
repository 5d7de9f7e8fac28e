"""Accuracy and cost of the learner, beside the paper's method, autoscraper and Scrapling."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.extraction_peers import LEARNERS
from benchmarks.extraction_sites import Labelled, Task, from_other_shops, read_site
from crawler.io.inputs.pages import SavedPage

BIG = 100
Site = Sequence[Labelled]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--only", choices=["accuracy", "draws", "cost"])
    options = parser.parse_args()
    with unpacked(options.data, "extraction") as main, unpacked(options.data, "redesigns") as later:
        sites = {folder.name: read_site(folder) for folder in _folders(main)}
        big = {name: site for name, site in sites.items() if len(site) >= BIG}
        zyte = {name: site for name, site in sites.items() if name.startswith("zyte-")}
        groups = {
            "Big, 5": (list(big.values()), 5),
            "Small, 3": ([site for name, site in sites.items() if name not in big | zyte], 3),
            "Zyte, 3": (list(zyte.values()), 3),
        }
        if options.only in (None, "accuracy"):
            tasks = {
                name: [Task.split(site, count) for site in group]
                for name, (group, count) in groups.items()
            }
            tasks["Redesigns, 1"] = [Task.split(read_site(site), 1) for site in _folders(later)]
            for count in (5, 25):
                tasks[f"Other shops, {count}"] = [
                    from_other_shops(main / "book-booksamillion", count)
                ]
            _print_accuracy(tasks, options.learners)
        if options.only in (None, "draws"):
            tasks = {name: list(_drawn(*group)) for name, group in groups.items()}
            tasks["Big, 5, one row wrong"] = list(map(_one_wrong, tasks["Big, 5"]))
            _print_accuracy(tasks, ["wrapsmith"])
        if options.only in (None, "cost"):
            header = ["Site", "Learning, s", "Parsing, ms", *(f"{n}, ms" for n in options.learners)]
            print_table(header, ([name, *_costs(big[name], options.learners)] for name in big))


def _folders(parent: Path) -> list[Path]:
    return sorted(path.parent for path in parent.glob("*/truth.jsonl"))


def _print_accuracy(tasks: dict[str, list[Task]], learners: Sequence[str]) -> None:
    rows = ([name, *(_f1(name, group) for group in tasks.values())] for name in learners)
    print_table(["F1 (sites, samples)", *tasks], rows)


def _f1(learner: str, tasks: Sequence[Task]) -> float:
    scores = []
    for task in tasks:
        read = LEARNERS[learner](task)
        scores += task.scores([read(page.path.read_bytes()) for page in task.tests])
    return mean(scores)


def _drawn(sites: Sequence[Site], count: int) -> Iterator[Task]:
    chance = random.Random(0)
    for site in sites:
        for _ in range(5):
            yield Task.split(chance.sample(site, len(site)), count)


def _one_wrong(task: Task) -> Task:
    (page, _), *rest = task.samples
    return Task([(page, task.tests[0].sample), *rest], task.tests)


def _costs(site: Site, learners: Sequence[str]) -> Iterator[float]:
    """CPU time to learn from 25 pages, then for one page from its bytes to its tree or record."""
    yield min(_cpu(partial(LEARNERS["wrapsmith"], Task.split(site, 25))) for _ in range(3))
    bodies = [page.path.read_bytes() for page in site[25:45]]
    readers = [LEARNERS[name](Task.split(site, 5)) for name in learners]
    steps = (lambda body: SavedPage("page.html", body).load(), *readers)
    # The steps take turns on each page, since a machine's speed drifts within seconds.
    times = [[_least(partial(step, body)) for step in steps] for body in bodies]
    yield from (1000 * mean(column) for column in zip(*times, strict=True))


def _least(work: Callable[[], object]) -> float:
    """Of quick work, the best of several runs: the one that other programs disturbed least."""
    first = _cpu(work)
    return first if first > 0.05 else min(_cpu(work) for _ in range(5 if first > 0.005 else 40))


def _cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    main()
