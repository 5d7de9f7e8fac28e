"""Accuracy of the fields that `collect` finds, with no samples and with three, on saved pages."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from statistics import mean

from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.extraction_peers import LEARNERS
from benchmarks.extraction_sites import LAST_PAGE, Labelled, Task, is_accepted, read_site
from crawler.catalogue.listed_products import ListedItemsOrProducts
from crawler.documents.page import Page
from crawler.extraction.teacher import Example
from crawler.io.inputs.pages import SavedPage
from crawler.text.dates import dates, is_date
from crawler.text.numbers import amounts, is_number

# No rule was made or tuned on these.
SET_ASIDE = ("auto-msn", "camera-beachaudio", "job-monster", "restaurant-fodors")
PEERS = ("paper", "autoscraper")
SAMPLES, LEARNING_PAGES = 3, 25
Record = Mapping[str, object]
Truth = Mapping[str, Sequence[str]]


def field_scores(
    records: Sequence[Record], truths: Sequence[Truth], *, by_name: bool = False
) -> dict[str, float]:
    """Return each labelled field's F1, by its best column or else by the column of its name.

    `records` and `truths` have an entry for each page; a page with no record has `{}`.
    """
    columns = list(dict.fromkeys(name for record in records for name in record))
    scores = {}
    for field in truths[0]:
        accepted = [truth[field] for truth in truths]
        if any(accepted):
            answers = (
                [one.get(name) for one in records] for name in ([field] if by_name else columns)
            )
            scores[field] = max((_f1(column, accepted) for column in answers), default=0.0)
    return scores


def is_right(answer: object, accepted: Sequence[str]) -> bool:
    """Compare amounts and dates as values. A list is right if each of its members is accepted."""
    if isinstance(answer, list):
        return all(is_right(member, accepted) for member in answer)
    return is_accepted(answer, accepted) or any(_is_same(answer, label) for label in accepted)


def _is_same(answer: object, label: str) -> bool:
    text = str(answer)
    if isinstance(answer, int | float | Decimal):
        return is_number(label) and amounts(label, dot_groups=False)[0].value == Decimal(text)
    if re.fullmatch(r"\d{4}-\d\d(-\d\d)?", text):
        # The labels have only the year of a book's date.
        return label == text[:4] or (is_date(label) and str(dates(label)[0].day) == text)
    return label.startswith("http") and label.rstrip("/") == text.rstrip("/")


def _f1(answers: Sequence[object], accepted: Sequence[Sequence[str]]) -> float:
    pairs = zip(answers, accepted, strict=True)
    given = [(answer, values) for answer, values in pairs if answer not in (None, "", [])]
    right = sum(is_right(answer, values) for answer, values in given)
    return 2 * right / (len(given) + sum(map(bool, accepted)))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sites", nargs="+", help="only these folders")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    options = parser.parse_args()
    with unpacked(options.data, "extraction") as folder:
        names = options.sites or sorted(path.parent.name for path in folder.glob("*/truth.jsonl"))
        results = {name: _measured(folder / name, options.peers) for name in names}
    header = ["F1", "No samples", "Three samples", *options.peers]
    rows = ([name, *map(mean, scores), *costs] for name, (scores, costs) in results.items())
    print_table([*header, "Columns", "Learning, s"], rows)
    groups: dict[str, Callable[[str], bool]] = {
        "Set aside": lambda name: name in SET_ASIDE,
        "Tuned on, without Zyte's": lambda name: name not in SET_ASIDE and "zyte" not in name,
        "Zyte's": lambda name: "zyte" in name,
        "All": lambda name: True,
    }
    totals = []
    for group, has in groups.items():
        columns = zip(*(scores for name, (scores, _) in results.items() if has(name)), strict=True)
        totals.append(
            [group, *(mean(one for site in column for one in site) for column in columns)]
        )
    print_table(header, (row for row in totals if row[1:]))


def _measured(folder: Path, peers: Sequence[str]) -> tuple[list[list[float]], tuple[int, float]]:
    """Return the fields' scores for each method, then the columns found and their CPU time."""
    site = read_site(folder)[:LAST_PAGE]
    pages = list(map(_load, site))
    found, seconds = _records(ListedItemsOrProducts(), [Example(page) for page in pages], pages)
    scores = [list(field_scores(found, [page.truth for page in site]).values())]
    task = Task.split(site, SAMPLES)
    examples = [
        Example(page, None, one.sample) for page, one in zip(pages, site[:SAMPLES], strict=False)
    ]
    examples += map(Example, pages[SAMPLES:])
    answers = [_records(ListedItemsOrProducts(task.fields), examples, pages[SAMPLES:])[0]]
    for read in (LEARNERS[peer](task) for peer in peers):
        answers.append([read(page.path.read_bytes()) for page in task.tests])
    truths = [{name: page.truth[name] for name in task.fields} for page in task.tests]
    scores += (list(field_scores(one, truths, by_name=True).values()) for one in answers)
    return scores, (len(found[0]), seconds)


def _load(labelled: Labelled) -> Page:
    return SavedPage(labelled.path.name, labelled.path.read_bytes()).load()


def _records(
    subject: ListedItemsOrProducts, examples: Sequence[Example], pages: Sequence[Page]
) -> tuple[list[Record], float]:
    start = time.process_time()
    wrapper = subject.learn(examples[:LEARNING_PAGES]).wrapper
    seconds = time.process_time() - start
    return [subject.record(page, wrapper.read(page), None)[0] for page in pages], seconds


if __name__ == "__main__":
    main()
