"""Precision and recall of the matcher on goods that its weights were not fitted on, beside peers.

abt-buy is judged with weights from the other data alone. wdc is judged in two halves, each with
weights from the offers of the other products. So this fits three times, and takes minutes.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process, utils
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.matching_fit import SHORT_LIST, fit
from benchmarks.matching_sets import Labelled, offers_by_product, read_set
from crawler.matching.description import Description
from crawler.matching.matcher import Matcher
from crawler.matching.verdict import Verdict
from crawler.matching.weights import Weights

RESULTS_A_PAGE = 24
BANDS = ((0, 0.1), (0.1, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1.01))


class Answer(NamedTuple):
    confidence: float
    offered: list[int]
    partners: set[int]
    status: str = ""

    @property
    def is_right(self) -> bool:
        return bool(self.offered) and self.offered[0] in self.partners


def _answer(verdict: Verdict, partners: set[int], positions: Sequence[int]) -> Answer:
    offered = [positions[one.position] for one in verdict.candidates]
    # As in the command's rows, a line with no match has only the two alternatives.
    shown = offered[:2] if verdict.status == "none" else offered
    return Answer(verdict.confidence, shown, partners, verdict.status)


def whole_tables(data: Labelled, weights: Weights, lines: Sequence[int]) -> Iterator[Answer]:
    matcher = Matcher(data.lines, weights)
    matcher.add(data.products)
    for at in lines:
        yield _answer(matcher.judge(data.lines[at]), data.partners[at], range(len(data.products)))


def by_search(data: Labelled, weights: Weights) -> Iterator[Answer]:
    """Judge short lists on the cards of their searches alone, at a shop that wants every word."""
    words = [_words(f"{one.brand} {one.title} {one.mpn}") for one in data.products]
    for part in data.as_cards().in_short_lists(SHORT_LIST):
        matcher = Matcher(part.lines, weights)
        for line, partners in zip(part.lines, part.partners, strict=True):
            seen, verdict = [], matcher.judge(line, [])
            for wanted in map(_words, matcher.queries(line)):
                hits = [at for at, shown in enumerate(words) if wanted <= shown][:RESULTS_A_PAGE]
                seen = list(dict.fromkeys(seen + hits))
                verdict = matcher.judge(line, [part.products[at] for at in seen])
                if verdict.status == "matched":
                    break
            yield _answer(verdict, partners, seen)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _tf_idf(left: list[str], right: list[str]) -> np.ndarray:
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True)
    vectors.fit(left + right)
    return (vectors.transform(left) @ vectors.transform(right).T).toarray()


def peers(data: Labelled) -> Iterator[tuple[str, list[Answer]]]:
    titles = [[one.title for one in side] for side in (data.lines, data.products)]
    ratios = process.cdist(*titles, scorer=fuzz.token_set_ratio, processor=utils.default_process)
    for name, scores in (("token_set_ratio", ratios), ("TF-IDF, 3- and 4-grams", _tf_idf(*titles))):
        rows = zip(scores, data.partners, strict=True)
        yield name, [Answer(row.max(), list(np.argsort(-row)[:3]), truth) for row, truth in rows]


def offers_without(
    offers: list[list[Description]], wdc: Labelled, lines: Sequence[int]
) -> list[list[Description]]:
    """Leave out the products of these lines, which wdc does not name.

    Each line is paired with one product by similarity. That one is left out, and the most similar.
    """
    asked = [
        " ".join(one.title for one in (line, *(wdc.products[at] for at in partners)))
        for line, partners in zip(wdc.lines, wdc.partners, strict=True)
    ]
    scores = _tf_idf(asked, [" ".join(one.title for one in product) for product in offers])
    _, paired = linear_sum_assignment(scores, maximize=True)
    left_out = {product for at in lines for product in (paired[at], scores[at].argmax())}
    return [product for at, product in enumerate(offers) if at not in left_out]


def figures(answers: Sequence[Answer]) -> list[object]:
    with_partner = sum(bool(one.partners) for one in answers)
    ranked = sorted(answers, key=lambda one: -one.confidence)
    right = np.cumsum([one.is_right for one in ranked])
    # A threshold cannot part answers that have the same confidence.
    is_cut = np.append(np.diff([one.confidence for one in ranked]) != 0, True)
    precision = (right / np.arange(1, len(ranked) + 1))[is_cut]
    recall = right[is_cut] / with_partner
    row = [float(np.max(2 * precision * recall / (precision + recall + 1e-9)))]
    row += [float(np.max(recall[precision >= least], initial=0)) for least in (0.97, 0.95)]
    row.append(sum(bool(one.partners & set(one.offered)) for one in answers) / with_partner)
    if not (matched := [one.is_right for one in answers if one.status == "matched"]):
        return [*row, "", "", ""]
    reviewed = sum(one.status == "review" for one in answers) / len(answers)
    return [*row, sum(matched) / len(matched), sum(matched) / with_partner, reviewed]


def calibration(answers: Sequence[Answer]) -> Iterator[str]:
    for low, high in BANDS:
        band = [one.is_right for one in answers if low <= one.confidence < high]
        yield f"{sum(band)} of {len(band)}"


def main() -> None:
    with unpacked(argument_parser(__doc__).parse_args().data, "matching") as folder:
        abt, wdc = read_set(folder / "abt-buy"), read_set(folder / "wdc")
        offers = offers_by_product(folder / "pairs.jsonl")
    weights = fit(offers)
    ours = {
        "abt-buy": list(whole_tables(abt, weights, range(len(abt.lines)))),
        "abt-buy, cards by search": list(by_search(abt, weights)),
        "wdc": [],
    }
    for half in (range(start, len(wdc.lines), 2) for start in (0, 1)):
        ours["wdc"] += whole_tables(wdc, fit(offers_without(offers, wdc, half)), half)
    rows = [[name, "wrapsmith", *figures(answers)] for name, answers in ours.items()]
    for name, data in (("abt-buy", abt), ("wdc", wdc)):
        rows += [[name, peer, *figures(answers)] for peer, answers in peers(data)]
    header = ["Set", "Method", "Best F1", "Recall at .97", "Recall at .95", "In the first three"]
    print_table([*header, "Matched: precision", "recall", "To review"], rows)
    bands = [f"{low} to {min(high, 1)}" for low, high in BANDS]
    print_table(["Right, by confidence", *bands], ([k, *calibration(v)] for k, v in ours.items()))


if __name__ == "__main__":
    main()
