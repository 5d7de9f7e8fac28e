"""Fits the reader's weights for the price, and scores them on sites that the fit has not seen.

To add a piece of evidence, give it 1 or -1 in weights.toml, as reason says, and run with --write.
"""

import math
import pickle
import re
import tomllib
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from benchmarks.choice_model import TESTS, Answer, Choice, Model, Option, Table
from benchmarks.common import PROJECT, argument_parser, print_table
from benchmarks.priced_pages import (
    WITH_PRICES,
    WITHOUT_PRICES,
    Labelled,
    labelled_pages,
    other_convention,
    without_markup,
    without_price,
)
from crawler.documents.page import Page
from crawler.products.reader.evidence import LEAST_CONFIDENCE
from crawler.products.reader.reader import ProductReader
from tests.products import pages, test_fragments, test_prices

WEIGHTS = PROJECT / "crawler/products/reader/weights.toml"
FOLDS = 10
# Pages that are made from a real one count for less than it does.
MADE_UP = {"visible text alone": 0.5, "markup alone": 0.5, "price taken out": 0.25}
APART = "apart: "


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--cache", type=Path, help="a file that keeps the candidates between runs")
    parser.add_argument("--errors", action="store_true", help="list each wrong or missing value")
    parser.add_argument("--ablate", action="store_true", help="leave out each piece of evidence")
    parser.add_argument("--write", action="store_true", help="put the weights into weights.toml")
    options = parser.parse_args()
    choices = _weighted([*_real(options.data, options.cache), *_cases()])
    table = _table()
    answers = cross_validated(choices, table)
    _print_scores(answers)
    _print_calibration(answers)
    model = Model(choices, table)
    weights = model.fit([_is_fitted_to(one) for one in choices])
    failed = [one for one in model.answers(weights) if one.choice.group == TESTS]
    _print_errors([*failed, *answers] if options.errors else failed)
    if options.ablate:
        _print_ablation(choices, table)
    if options.write:
        _write(dict(zip(table.weights, weights, strict=True)))


def cross_validated(choices: Sequence[Choice], table: Table) -> list[Answer]:
    """Answer for each real page with weights that were fitted without its site."""
    model, answers = Model(choices, table), []
    folds = [
        -1 if one.group == TESTS else zlib.adler32(one.site.encode()) % FOLDS for one in choices
    ]
    for fold in range(FOLDS):
        is_used = [
            at != fold and _is_fitted_to(one) for at, one in zip(folds, choices, strict=True)
        ]
        found = model.answers(model.fit(is_used))
        answers += [one for at, one in zip(folds, found, strict=True) if at == fold]
    return answers


def _is_fitted_to(choice: Choice) -> bool:
    return not (choice.is_set_aside or choice.group.startswith(APART))


def _real(data: Path, cache: Path | None) -> list[Choice]:
    if cache and cache.exists():
        return pickle.loads(cache.read_bytes())
    found = [
        choice
        for collection in (*WITH_PRICES, *WITHOUT_PRICES)
        for labelled in labelled_pages(data, collection)
        for choice in _choices_on(labelled)
    ]
    if cache:
        cache.write_bytes(pickle.dumps(found))
    return found


def _choices_on(labelled: Labelled) -> Iterator[Choice]:
    """Yield the choice on a real page, and on each page that is made from it."""
    prices, whole = labelled.prices, _read(labelled.page)
    convention = other_convention(prices, whole)
    group = APART + convention if convention else labelled.collection
    options = _options(whole, prices)
    real = Choice(labelled.name, group, labelled.site, bool(prices), options, labelled.is_set_aside)
    yield real
    if convention or not prices:
        return
    visible = _read(without_markup(labelled.page))
    if any(amount.value in prices for amount in visible.offered.amounts):
        yield real._replace(group="visible text alone", options=_options(visible, prices))
        options = _options(_read(without_price(visible, prices)), prices)
        if not any(option.is_right for option in options):
            yield real._replace(group="price taken out", options=options, has_value=False)
    # A label that was taken from the markup cannot tell how often markup is right.
    is_stated = any(one.source != "text" for one in whole.candidates("price"))
    if is_stated and labelled.row.get("label") != "markup":
        options = _options(_read(without_price(whole, prices)), prices)
        yield real._replace(group="markup alone", options=options)


def _cases() -> Iterator[Choice]:
    for price, body, code in _price_cases():
        options = _options(_read(pages.page(body), code), [Decimal(str(price or 0))])
        yield Choice(body, TESTS, body, bool(price), options)


def _price_cases() -> Iterator[tuple[object, str, str | None]]:
    """Yield the price, the markup and the code that is asked for, of each case in the tests."""
    for price, body in test_fragments.FRAGMENTS["price"]["cases"]:
        yield price, body, None
    for code, price, body in test_fragments.VARIANTS:
        yield price, body, code
    for body, price, _ in (*test_prices.PRICES, *test_prices.CURRENCIES):
        yield price, body, None
    for other in test_prices.OTHER_AMOUNTS:
        yield None, f'<p class="price">{other}</p>', None
        yield 11.49, f'<p class="price">{other}</p><p class="price">£11.49</p>', None
    for body in (*pages.ENGINES.values(), *pages.WITH_VARIANTS.values()):
        yield 24, body, None
    for body in pages.WITH_VARIANTS.values():
        yield 32, body, "HK-L"


def _read(page: Page, code: str | None = None) -> ProductReader:
    reader = ProductReader(page, code)
    reader.product()
    return reader


def _options(reader: ProductReader, prices: Collection[Decimal]) -> list[Option]:
    groups: defaultdict[Decimal, set[tuple[str, ...]]] = defaultdict(set)
    for one in reader.candidates("price"):
        if "ruled out" not in one.evidence:
            groups[one.value].add((one.source, *sorted(one.evidence)))
    return [Option(str(price), price in prices, sorted(held)) for price, held in groups.items()]


def _weighted(choices: Sequence[Choice]) -> list[Choice]:
    """A site's pages are much alike, so sixteen of them count as four."""
    counts = Counter((one.site, one.group) for one in choices)
    return [
        one._replace(weight=MADE_UP.get(one.group, 1) / math.sqrt(counts[one.site, one.group]))
        for one in choices
    ]


def _is_given(answer: Answer, least: float = LEAST_CONFIDENCE) -> bool:
    return answer.chance >= least


def _is_right(answer: Answer) -> bool:
    return answer.best is not None and answer.best.is_right


def _is_error(answer: Answer) -> bool:
    return not _is_right(answer) if _is_given(answer) else answer.choice.has_value


def _scores(answers: Sequence[Answer], least: float = LEAST_CONFIDENCE) -> list[object]:
    given = [one for one in answers if _is_given(one, least)]
    right, wanted = sum(map(_is_right, given)), sum(one.choice.has_value for one in answers)
    f1 = 2 * right / (len(given) + wanted) if wanted else ""
    return [len(answers), len(given), len(given) - right, f1]


def _print_scores(answers: Sequence[Answer]) -> None:
    groups: defaultdict[str, list[Answer]] = defaultdict(list)
    for one in answers:
        groups[one.choice.group].append(one)
        if one.choice.is_set_aside:
            groups[f"{one.choice.group}, the sites set aside"].append(one)
    header = ["Sites left out", "Pages", "Given", "Wrong", "F1"]
    print_table(header, ([name, *_scores(group)] for name, group in sorted(groups.items())))


def _print_calibration(answers: Sequence[Answer]) -> None:
    counted = [one for one in answers if not one.choice.group.startswith(APART)]
    real = [one for one in counted if one.choice.group not in MADE_UP]
    rows = []
    for low, high in pairwise((0.2, 0.4, 0.6, 0.8, 0.95, 1)):
        row: list[object] = [f"{low} to {high}"]
        for group in (real, counted):
            within = [one for one in group if low <= one.chance < high]
            size = len(within) or 1
            said, right = sum(one.chance for one in within), sum(map(_is_right, within))
            row += [len(within), said / size, right / size]
        rows.append(row)
    print_table(
        ["Confidence", "Real pages", "Mean", "Right", "With made-up", "Mean", "Right"], rows
    )
    limits = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
    header = ["Blank below", "Real pages", "Given", "Wrong", "F1"]
    print_table(header, ([str(least), *_scores(real, least)] for least in limits))


def _print_errors(answers: Iterable[Answer]) -> None:
    for one in answers:
        if _is_error(one) and _is_fitted_to(one.choice):
            print(f"{one.choice.page} ({one.choice.group}): {one.chance:.2f} for {one.best}")


def _print_ablation(choices: Sequence[Choice], table: Table) -> None:
    rows = []
    for left_out in ("", *table.weights):
        kept = table.without(left_out)
        answers = [one for one in cross_validated(choices, kept) if _is_fitted_to(one.choice)]
        model = Model(choices, kept)
        fitted = model.answers(model.fit(list(map(_is_fitted_to, choices))))
        failed = sum(_is_error(one) for one in fitted if one.choice.group == TESTS)
        loss = sum(one.choice.weight * one.loss for one in answers)
        rows.append([left_out or "Nothing", sum(map(_is_error, answers)), loss, failed])
    print_table(["Left out", "Errors", "Log loss", "Tests that fail"], rows)


def _parts() -> tuple[str, str, str]:
    """Return the text of weights.toml before the price's table, the table, and the rest."""
    before, head, rest = WEIGHTS.read_text("utf-8").partition("\n[price]\n")
    table, next_head, after = rest.partition("\n[")
    return before + head, table, next_head + after


def _table() -> Table:
    text = _parts()[1]
    fixed = "\n".join(line for line in text.splitlines() if line.endswith("# by judgement"))
    return Table(tomllib.loads(text), tomllib.loads(fixed))


def _write(weights: Mapping[str, float]) -> None:
    before, table, after = _parts()
    table = re.sub(
        r'(?m)^("?([^#\n]+?)"?) = \S+', lambda line: f"{line[1]} = {weights[line[2]]}", table
    )
    WEIGHTS.write_text(before + table + after, "utf-8")


if __name__ == "__main__":
    main()
