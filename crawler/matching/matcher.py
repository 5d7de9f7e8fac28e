"""Choose the product that is a line's item, or say that it is doubtful or missing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz

from crawler.matching.description import Description
from crawler.matching.verdict import Candidate, MatchStatus, Verdict
from crawler.text.keys import fold
from crawler.text.titles import author_match, main_title, title_match


class Matcher:
    """Matches one list at one shop."""

    def __init__(self, items: Iterable[Description]) -> None:
        self._items = list(items)
        self._products: list[Description] = []

    def add(self, products: Iterable[Description]) -> None:
        """Note more of the shop's products. Each takes the next position, from 0."""
        self._products.extend(products)

    def judge(self, item: Description, among: Sequence[Description] | None = None) -> Verdict:
        """Return the best for the item among these products, or among all that were added."""
        products = enumerate(self._products if among is None else among)
        weighed = (_candidate(item, position, product) for position, product in products)
        best = sorted(weighed, key=lambda one: -one.confidence)[:3]
        if not best or best[0].confidence < 0.6:
            return Verdict(MatchStatus.NONE, 0, "no product is like it", tuple(best))
        first = best[0]
        is_tied = any(
            one.confidence == first.confidence and one.description != first.description
            for one in best
        )
        if first.confidence < 0.95 or is_tied:
            return Verdict(MatchStatus.REVIEW, first.confidence, "the titles differ", tuple(best))
        return Verdict(MatchStatus.MATCHED, first.confidence, "they agree", tuple(best))

    def queries(self, item: Description) -> list[str]:
        """Return what to search a shop for, the likeliest to find the item first."""
        words = fold(item.title).split()
        searches = (main_title(item.title), " ".join(words[:3]), " ".join(words[:2]), item.mpn)
        return list(dict.fromkeys(filter(None, searches)))


def _candidate(item: Description, position: int, product: Description) -> Candidate:
    if item.gtin and product.gtin:
        is_same = item.gtin == product.gtin
        return Candidate(position, product, float(is_same), not is_same)
    if item.authors and product.authors:
        score = title_match(item.title, product.title)
        score *= max(author_match(item.authors[0], author) for author in product.authors)
    else:
        score = fuzz.token_sort_ratio(fold(item.name), fold(product.name)) / 100
    return Candidate(position, product, round(score, 2), False)
