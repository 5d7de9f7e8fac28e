"""A profile, and the words that are related to it in the crawled text."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from crawler.search.index import Index
from crawler.search.terms import query_words
from crawler.text.words import stem

_PAGES_READ = 60
_WORDS_KEPT = 100
_WORDS_SHOWN = 8
# One result says less about a person than a word that they chose.
_RESULT_WEIGHT = 0.6
# Dislikes count less, and do not add up: an astronomer who dislikes astrology still likes planets.
_DISLIKE_WEIGHT = 0.5

Weights = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Profile:
    """A user's likes and dislikes, each some words or a URL. A disliked result is hidden."""

    name: str
    profession: str = ""
    likes: tuple[str, ...] = ()
    dislikes: tuple[str, ...] = ()

    @property
    def interests(self) -> list[tuple[str, str]]:
        """All that the profile holds, each with its kind."""
        kinds = {"profession": [self.profession], "like": self.likes, "dislike": self.dislikes}
        return [(kind, text) for kind, texts in kinds.items() for text in texts if text]

    @property
    def words(self) -> list[tuple[str, str]]:
        """The interests that are words, and not addresses of results."""
        return [(kind, text) for kind, text in self.interests if not is_url(text)]


def is_url(interest: str) -> bool:
    return interest.lower().startswith(("http://", "https://"))


def preferences(index: Index, profile: Profile) -> Weights:
    """Return a weight by stem: above 0 for what the profile likes, below for its dislikes."""
    liked: dict[str, float] = defaultdict(float)
    disliked: dict[str, float] = defaultdict(float)
    for kind, interest in profile.interests:
        strength = _RESULT_WEIGHT if is_url(interest) else 1
        for word, weight in _associations(index, interest).items():
            if kind == "dislike":
                disliked[stem(word)] = max(disliked[stem(word)], strength * weight)
            else:
                liked[stem(word)] += strength * weight
    return {term: liked[term] - _DISLIKE_WEIGHT * disliked[term] for term in liked | disliked}


def leads_to(index: Index, interest: str) -> list[str]:
    """Return the words that are most related to the interest, to show to the user."""
    return list(_associations(index, interest))[:_WORDS_SHOWN]


def _associations(index: Index, interest: str) -> Weights:
    """Return the words that set the interest's pages apart from all others, strongest first."""
    if is_url(interest):
        entry = index.entry_at(interest)
        words, pages = [], [entry.top_words] if entry else []
    else:
        words = query_words(interest)
        pages = index.top_words_of(index.matching(words), _PAGES_READ)
    forms = {stem(word): word for word in words}
    shared: Counter[str] = Counter()
    for top_words in pages:
        for word, weight in word_weights(top_words).items():
            shared[forms.setdefault(stem(word), word)] += weight  # type: ignore[assignment]
    weights = {
        word: weight * index.rarity(word) for word, weight in shared.most_common(3 * _WORDS_KEPT)
    }
    # The interest's own words count as much as any that it leads to.
    asked = [word for word in words if pages and index.rarity(word) > math.log(2)]
    weights |= dict.fromkeys(asked, max(weights.values(), default=1))
    return _unit(dict(sorted(weights.items(), key=lambda entry: -entry[1])[:_WORDS_KEPT]))


def word_weights(top_words: Mapping[str, int]) -> Weights:
    """Turn a page's word counts into weights of length 1."""
    return _unit({word: 1 + math.log(count) for word, count in top_words.items()})


def _unit(weights: Weights) -> Weights:
    length = math.hypot(*weights.values()) or 1
    return {word: weight / length for word, weight in weights.items()}
