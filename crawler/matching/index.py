"""Find the few descriptions, among many, that share the rarest words with another."""

from __future__ import annotations

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from crawler.matching.description import Description
from crawler.matching.names import PIECE
from crawler.matching.vocabulary import Role, meanings, phrase_starts, plain, singular
from crawler.text.codes import code_key

_WITH_DIGIT = re.compile(r"(?<![^\s(,])(?=[^\s(),]*[\d-])[^\s(),]{4,}")
# No more descriptions than this are scored for one search, so its time hardly grows with the index.
_MOST_SCORED = 400
# Rarity is counted as if this many more descriptions had none of the words.
_UNSEEN = 30


class DescriptionIndex:
    """Descriptions by their words and codes. They are indexed at the first search that needs it."""

    def __init__(self, descriptions: Iterable[Description] = ()) -> None:
        self.descriptions = list(descriptions)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._by_code: dict[str, list[int]] = defaultdict(list)
        self._lengths: list[float] = []
        self._with_codes_indexed = 0

    def count(self, word: str) -> int:
        """Return how many descriptions have the word."""
        self.index_words()
        return len(self._by_word.get(word, ()))

    def with_code_of(self, wanted: Description) -> list[int]:
        """Return the positions of those that share a code of any kind with the description."""
        if not (codes := codes_of(wanted)):
            return []
        for position in range(self._with_codes_indexed, len(self.descriptions)):
            for code in codes_of(self.descriptions[position]):
                self._by_code[code].append(position)
        self._with_codes_indexed = len(self.descriptions)
        found = (self._by_code.get(code, [])[:_MOST_SCORED] for code in codes)
        return list(dict.fromkeys(position for positions in found for position in positions))

    def most_like(self, wanted: Description, limit: int) -> list[tuple[int, float]]:
        """Return the positions and scores of the most similar descriptions, the best first."""
        self.index_words()
        known = sorted(word for word in words_of(wanted) if word in self._by_word)
        holders = sorted((self._by_word[word] for word in known), key=len)
        scores = dict.fromkeys(_worth_scoring(holders), 0.0)
        scored = set(scores)
        for positions in holders:
            weight = math.log((len(self._lengths) + _UNSEEN) / len(positions))
            for position in scored & positions:
                scores[position] += weight
        ranked = ((score / self._lengths[at], -at) for at, score in scores.items())
        return [(-at, score) for score, at in heapq.nlargest(limit, ranked)]

    def index_words(self) -> None:
        while (position := len(self._lengths)) < len(self.descriptions):
            words = words_of(self.descriptions[position])
            self._lengths.append((len(words) + 2) ** 0.35)
            for word in words:
                self._by_word[word].add(position)


def rarity(indexes: Sequence[DescriptionIndex], word: str) -> float:
    """Return 1 for a word that only one pair has, and nearly 0 for one that all have."""
    total = sum(len(index.descriptions) for index in indexes) + _UNSEEN
    count = max(sum(index.count(word) for index in indexes), 2)
    return math.log(total / count) / math.log(total / 2)


def codes_of(description: Description) -> list[str]:
    codes = (description.gtin, code_key(description.mpn), code_key(description.sku))
    return list(dict.fromkeys(filter(None, codes)))


def words_of(description: Description) -> set[str]:
    """Return the runs of letters or digits, and each model number whole."""
    text = plain(" ".join((description.brand, description.name, description.mpn)))
    known, words = meanings(), set()
    pieces = PIECE.findall(text)
    phrases = [f"{one} {other}" for one, other in pairwise(pieces) if one in phrase_starts()]
    for piece in pieces + [phrase for phrase in phrases if phrase in known]:
        role, key = known.get(piece) or (Role.WORD, singular(piece))
        if role is not Role.FILLER:
            words.add(key)
    words.update("".join(PIECE.findall(code)) for code in _WITH_DIGIT.findall(text))
    return words


def _worth_scoring(holders: list[set[int]]) -> set[int]:
    """Return the holders of the rarest words. Those of a common word must have other words too."""
    chosen: set[int] = set()
    for place, positions in enumerate(holders):
        if len(chosen) + len(positions) > _MOST_SCORED:
            for others in holders[place + 1 :]:
                if len(positions) > _MOST_SCORED // 4:
                    positions = (positions & others) or positions
            return chosen.union(heapq.nsmallest(_MOST_SCORED, positions))
        chosen |= positions
    return chosen
