"""Fit the matcher's weights on all the labelled data, and write crawler/matching/weights.json."""

import json
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.common import PROJECT, argument_parser, unpacked
from benchmarks.matching_sets import Labelled, from_offers, made_goods, offers_by_product, read_set
from crawler.matching.description import Description
from crawler.matching.matcher import Matcher, WeighedPair
from crawler.matching.weights import Weights

SHORT_LIST = 30
LEARNED_FROM = 5  # products a line


def sets_to_fit_on(
    offers: list[list[Description]], real: Sequence[Labelled], seed: int, draws: int
) -> list[Labelled]:
    """Return whole lists and short ones, against products' pages and against cards."""
    chance = random.Random(seed)
    sets = []
    for view in range(4):
        drawn = [made_goods(chance), *(from_offers(offers, chance) for _ in range(draws))]
        if view < 3:
            drawn += [one.swapped() if view == 2 else one for one in real]
        for one in drawn:
            one = one.as_cards() if view in (1, 3) and chance.random() < 0.7 else one
            sets += one.in_short_lists(SHORT_LIST) if view in (1, 2) else [one]
    return sets


def fit(offers: list[list[Description]], real: Sequence[Labelled] = ()) -> Weights:
    """Fit the trees, and then the rivals' weights on lists that are drawn anew."""
    trees = _fit_trees(sets_to_fit_on(offers, real, seed=1, draws=2))
    return Weights(trees, _fit_among_rivals(sets_to_fit_on(offers, real, seed=2, draws=1), trees))


def _weighed(
    sets: Sequence[Labelled], weights: Weights
) -> Iterator[tuple[Matcher, list[WeighedPair], set[int]]]:
    for one in sets:
        matcher = Matcher(one.lines, weights)
        # With a short list, the shop is searched, and so only a few of its products are seen.
        is_searched = len(one.lines) <= SHORT_LIST
        whole = Matcher((), weights) if is_searched else matcher
        whole.add(one.products)
        for line, partners in zip(one.lines, one.partners, strict=True):
            weighed = whole.weigh_likely(line)
            if is_searched:
                seen = [pair.position for pair in weighed[:LEARNED_FROM]]
                weighed = matcher.weigh_likely(line, [one.products[at] for at in seen])
                partners = {place for place, at in enumerate(seen) if at in partners}
            yield matcher, weighed, partners


def _fit_trees(sets: Sequence[Labelled]) -> list[Any]:
    rows, labels = [], []
    for matcher, weighed, partners in _weighed(sets, Weights([], {})):
        for one in weighed:
            if not one.ruling:
                rows.append(matcher.evidence(one.pair, one.conflicts))
                labels.append(one.position in partners)
    names = list(rows[0])
    # More evidence may never lower a score. That is what carries over to other goods.
    model = HistGradientBoostingClassifier(
        max_iter=100,
        learning_rate=0.1,
        max_depth=4,
        max_leaf_nodes=8,
        min_samples_leaf=60,
        l2_regularization=10,
        max_features=0.3,
        monotonic_cst=[1] * len(names),
        early_stopping=False,
        random_state=0,
    ).fit(np.array([list(row.values()) for row in rows], dtype=float), labels)
    trees = [_tree(predictor.nodes, 0, names) for (predictor,) in model._predictors]
    return [round(model._baseline_prediction.item(), 3), *trees]


def _tree(nodes: np.ndarray, at: int, names: list[str]) -> Any:
    node = nodes[at]
    if node["is_leaf"]:
        return round(float(node["value"]), 3)
    branches = (_tree(nodes, node[side], names) for side in ("left", "right"))
    return [names[node["feature_idx"]], round(float(node["num_threshold"]), 3), *branches]


def _fit_among_rivals(sets: Sequence[Labelled], trees: list[Any]) -> dict[str, float]:
    rows, labels = [], []
    for matcher, weighed, partners in _weighed(sets, Weights(trees, {})):
        for one in weighed[:2]:
            if not (one.ruling or one.is_ruled_out):
                rows.append(matcher.rivalry(one, weighed))
                labels.append(one.position in partners)
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    model.fit([list(row.values()) for row in rows], labels)
    return {name: round(float(one), 3) for name, one in zip(rows[0], model.coef_[0], strict=True)}


def main() -> None:
    with unpacked(argument_parser(__doc__).parse_args().data, "matching") as folder:
        weights = fit(offers_by_product(folder / "pairs.jsonl"), [read_set(folder / "abt-buy")])
    trees = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in weights.trees)
    text = f'{{"among_rivals": {json.dumps(weights.among_rivals)},\n"trees": [\n{trees}\n]}}\n'
    (PROJECT / "crawler/matching/weights.json").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
