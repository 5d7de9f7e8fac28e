"""Choose the product that is a line's item, or say that it is doubtful or missing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from crawler.matching import books
from crawler.matching.by_codes import BY_BARCODE, Ruling, barcode_of, by_codes
from crawler.matching.conflicts.conflict import Conflict
from crawler.matching.conflicts.facts import conflicts_of
from crawler.matching.description import Description
from crawler.matching.evidence import evidence_of
from crawler.matching.index import DescriptionIndex, rarity
from crawler.matching.names import parsed
from crawler.matching.pair import NEARLY_ALL_WORDS, Pair
from crawler.matching.reasons import why_doubtful, why_matched, why_tied, with_condition
from crawler.matching.searches import searches_for
from crawler.matching.verdict import Candidate, MatchStatus, Verdict
from crawler.matching.weights import Weights, shipped_weights

LEAST_TO_MATCH = 0.8
LEAST_TO_REVIEW = 0.1
_OFFERED = _DOUBTS_SHOWN = 3
# Of the products with the most similar words, at least these are weighed, and at most those.
_FEWEST_WEIGHED, _MOST_WEIGHED = 5, 16
_RIVAL_LINES = 3
# Scores are log-odds. A pair below the first is no rival, and a lead below the second is a tie.
_NO_RIVAL, _TIE = -4.0, 0.7
_UNLIKELY = -2.5
_SAME_SKU = 1.5


class WeighedPair(NamedTuple):
    """A line and a product, with no regard to the rivals of either."""

    position: int
    pair: Pair
    conflicts: list[Conflict]
    ruling: Ruling | None  # If there is one, it decides, and not the score.
    score: float

    @property
    def product(self) -> Description:
        return self.pair.theirs.name.source

    @property
    def is_ruled_out(self) -> bool:
        if self.ruling:
            return not self.ruling.confidence
        return any(conflict.rules_out for conflict in self.conflicts)

    @property
    def is_doubtful(self) -> bool:
        return self.ruling.is_doubtful if self.ruling else bool(self.conflicts)


class Matcher:
    """Matches one list at one shop."""

    def __init__(self, items: Iterable[Description], weights: Weights | None = None) -> None:
        self._items = DescriptionIndex(items)
        self._items.index_words()
        self._products = DescriptionIndex()
        self._weights = weights or shipped_weights()
        self._rarity = lru_cache(maxsize=2**16)(partial(rarity, (self._items, self._products)))

    def add(self, products: Iterable[Description]) -> None:
        """Note more of the shop's products. Each takes the next position, from 0."""
        self._products.descriptions.extend(products)
        self._rarity.cache_clear()

    def queries(self, item: Description) -> list[str]:
        """Return what to search a shop for, the likeliest to find the item first."""
        return searches_for(item, self._rarity)

    def judge(self, item: Description, among: Sequence[Description] | None = None) -> Verdict:
        """Return the best for the item among these products, or among all that were added."""
        weighed = self.weigh_likely(item, among)
        rated = [(self._confidence(one, weighed), one) for one in _worth_rating(weighed)]
        rated.sort(key=lambda entry: -entry[0])
        candidates = tuple(
            Candidate(one.position, one.product, round(confidence, 3), one.is_ruled_out)
            for confidence, one in rated[:_OFFERED]
        )
        if not rated:
            return Verdict(MatchStatus.NONE, 0, "no product is like it")
        status, reason = _decide(rated[0][1], candidates[0].confidence, weighed)
        return Verdict(status, candidates[0].confidence, reason, candidates)

    def weigh_likely(
        self, item: Description, among: Sequence[Description] | None = None
    ) -> list[WeighedPair]:
        """Weigh the products that share a code or the most words with the item, the best first."""
        index = self._products if among is None else DescriptionIndex(among)
        found = {
            at: self._weigh(item, index.descriptions[at], at) for at in index.with_code_of(item)
        }
        if not any(one.ruling and one.ruling.confidence == BY_BARCODE for one in found.values()):
            similar = index.most_like(item, _MOST_WEIGHED) if item.name else []
            for count, (at, similarity) in enumerate(similar):
                is_enough = count >= _FEWEST_WEIGHED and similarity < 0.8 * similar[0][1]
                if is_enough and (count >= 2 * _FEWEST_WEIGHED or _has_likely(found.values())):
                    break
                found[at] = found.get(at) or self._weigh(item, index.descriptions[at], at)
        return sorted(found.values(), key=_rank)

    def evidence(self, pair: Pair, conflicts: list[Conflict]) -> dict[str, float]:
        return evidence_of(pair, conflicts, self._rarity)

    def rivalry(self, one: WeighedPair, weighed: Sequence[WeighedPair]) -> dict[str, float]:
        """Return the pair's score, and how it stands to the best rival of each side."""
        products = (other.score for other in weighed if _is_rival(other, one))
        best_product = max(_NO_RIVAL, next(products, _NO_RIVAL))
        is_likely = one.score > _UNLIKELY and not one.is_ruled_out
        best_line = self._best_other_line(one) if is_likely else _NO_RIVAL
        rivalry = {"base": 1, "score": one.score, "high_score": max(one.score, 0)}
        rivalry["same_words"] = one.pair.has_same_words and not one.conflicts
        rivalry["has_conflict"] = bool(one.conflicts)
        rivalry["same_code"] = bool(one.pair.shared_code)
        for name, rival in (("product", best_product), ("line", best_line)):
            lead = one.score - rival
            rivalry[f"rival_{name}"] = rival
            rivalry[f"behind_{name}"] = max(min(lead, 0), -3)
            rivalry[f"ahead_of_{name}"] = min(max(lead, 0), 2)
        return rivalry

    def _weigh(self, item: Description, product: Description, position: int) -> WeighedPair:
        pair = Pair(parsed(item), parsed(product))
        conflicts = conflicts_of(pair)
        ruling = by_codes(pair, conflicts)
        if not ruling and books.is_book(item):
            ruling = books.by_title_and_author(item, product)
        if ruling:  # As a rival, it counts like a pair of the same confidence.
            return WeighedPair(position, pair, conflicts, ruling, 16 * ruling.confidence - 8)
        if any(conflict.rules_out for conflict in conflicts):  # It only has to be ranked.
            shared = len(pair.mine.shared) + len(pair.theirs.shared)
            missing = len(pair.mine.missing) + len(pair.theirs.missing)
            score = _NO_RIVAL - 4 * missing / max(shared + missing, 1)
            return WeighedPair(position, pair, conflicts, None, score)
        score = self._weights.score(self.evidence(pair, conflicts))
        if pair.has_same_sku:
            score += _SAME_SKU
        return WeighedPair(position, pair, conflicts, None, score)

    def _confidence(self, one: WeighedPair, weighed: Sequence[WeighedPair]) -> float:
        if one.ruling:
            return one.ruling.confidence
        return 0 if one.is_ruled_out else self._weights.confidence(self.rivalry(one, weighed))

    def _best_other_line(self, one: WeighedPair) -> float:
        """Return the product's best score with another thing on the list."""
        item, best = one.pair.mine.name.source, _NO_RIVAL
        similar = self._items.most_like(one.product, _RIVAL_LINES + 1)
        for at, similarity in similar:
            line = self._items.descriptions[at]
            if line != item and similarity >= 0.6 * similar[0][1]:
                other = self._weigh(line, one.product, at)
                if other.score > best and not (other.is_ruled_out or is_same_thing(line, item)):
                    best = other.score
        return best


def is_same_thing(one: Description, other: Description) -> bool:
    """Return whether two of one side are one product listed twice, or copies of one edition."""
    if barcode_of(one) and barcode_of(other):
        return one.gtin == other.gtin
    if books.is_book(one):
        return books.by_title_and_author(one, other).confidence >= LEAST_TO_MATCH
    pair = Pair(parsed(one), parsed(other))
    if not pair.has_same_words:
        return False
    mine, theirs = (side.name for side in pair.sides)
    has_other_number = mine.mpn and theirs.mpn and mine.mpn != theirs.mpn
    return mine.sizes == theirs.sizes and not has_other_number and not conflicts_of(pair)


def _rank(one: WeighedPair) -> tuple[bool, float, int, int, bool, int]:
    item, product = one.pair.mine.name.source, one.product
    return (
        one.is_ruled_out,
        -one.score,
        -books.agreements(item, product) if item.authors else 0,
        len(one.conflicts),
        one.pair.mine.name.condition != one.pair.theirs.name.condition,
        one.position,
    )


def _worth_rating(weighed: Sequence[WeighedPair]) -> list[WeighedPair]:
    """Return the best pairs, and the nearest that are ruled out, which may explain a miss."""
    possible = [one for one in weighed if not one.is_ruled_out][: _OFFERED + 1]
    return possible + [one for one in weighed if one.is_ruled_out][:_OFFERED]


def _has_likely(weighed: Iterable[WeighedPair]) -> bool:
    return any(one.score > 0 and not one.is_doubtful for one in weighed)


def _is_rival(other: WeighedPair, one: WeighedPair) -> bool:
    if other is one or other.is_ruled_out:
        return False
    return other.score <= _NO_RIVAL or not is_same_thing(other.product, one.product)


def _is_tied(best: WeighedPair, other: WeighedPair) -> bool:
    if other.is_doubtful or not _is_rival(other, best):
        return False
    if best.ruling:
        return _rank(other)[:4] == _rank(best)[:4]
    if best.pair.has_same_words != other.pair.has_same_words:
        return other.pair.has_same_words
    return best.score - other.score < _TIE


def _decide(
    best: WeighedPair, confidence: float, weighed: Sequence[WeighedPair]
) -> tuple[MatchStatus, str]:
    is_unlikely = confidence < LEAST_TO_REVIEW and best.pair.overlap < NEARLY_ALL_WORDS
    if best.is_ruled_out or (is_unlikely and not best.ruling):
        return MatchStatus.NONE, _why_none(weighed)
    if best.is_doubtful:
        # Whoever is told only of a missing colour would confirm another model.
        doubts = "; ".join(dict.fromkeys(map(str, best.conflicts[:_DOUBTS_SHOWN])))
        return MatchStatus.REVIEW, best.ruling.reason if best.ruling else doubts
    if tied := next((other for other in weighed if _is_tied(best, other)), None):
        return MatchStatus.REVIEW, why_tied(best.product, tied.product)
    if not best.ruling and confidence < LEAST_TO_MATCH:
        return MatchStatus.REVIEW, why_doubtful(best.pair)
    reason = best.ruling.reason if best.ruling else why_matched(best.pair)
    return MatchStatus.MATCHED, with_condition(reason, best.pair)


def _why_none(weighed: Sequence[WeighedPair]) -> str:
    """Name the nearest product that a fact rules out, if there is one."""
    nearest = next((one for one in weighed if one.is_ruled_out), None)
    if nearest is None or nearest.pair.overlap < 0.5:
        return "no product is like it"
    cause = nearest.ruling.reason if nearest.ruling else nearest.conflicts[0]
    return f'the nearest product is "{nearest.product.name}", but {cause}'
