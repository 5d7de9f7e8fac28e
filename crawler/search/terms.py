"""The terms under which a text is indexed, and those that a query asks for."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from crawler.text.codes import compact, find_isbns, to_isbn13
from crawler.text.language import is_candidate, language_of, stop_words
from crawler.text.words import chunk_tokens, chunks, stem, tokens

QUERY_WORDS = 50
_TOP_WORDS = 50
_LONGEST_WORD = 64
_LANGUAGE_SAMPLE = 200

# Thai, Lao, Korean, Japanese and Chinese, where spaces do not show where each word ends.
_UNSPACED = re.compile(
    "[\u0e01-\u0eff\u1100-\u11ff々\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff66-\uff9f]+"
)
_PART_OF_ISBN = re.compile(r"\d*x?|e?isbn\d*|ean")
# What was meant as an ISBN, also with a digit too many or too few. A telephone number is none.
_DASH = r"[-\u2010-\u2015]"
_ISBN_SHAPE = re.compile(
    rf"""(?<![\w-]) (?:
        97[89] (?:{_DASH}?\d){{9,11}} | 97[89] (?:\ ?\d){{10}} | \d{{9}}[\dX]
      | \d (?:{_DASH}?\d){{7,9}} {_DASH}[\dX]
    ) (?![\w-])""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Analysis:
    """A text's index terms, and how often it has each word."""

    terms: str  # separated by spaces, each as often as the text has it
    words: Counter[str]


def analyse(text: str) -> Analysis:
    words: Counter[str] = Counter()
    for chunk, count in Counter(chunks(_spaced(text))).items():
        for word in chunk_tokens(chunk):
            words[word] = words.get(word, 0) + count
    terms = [
        f"{stem(word)} " * count
        for word, count in words.items()
        if len(word) <= _LONGEST_WORD and not is_unspaced(word)
    ]
    # With every character and every pair indexed, a word is found however the query is cut up.
    for run in _UNSPACED.findall(text):
        characters = unicodedata.normalize("NFKC", run)
        terms += [*characters, *_pairs(characters)]
    return Analysis(" ".join(terms + find_isbns(text)), words)


def index_words(text: str) -> list[str]:
    return tokens(_spaced(text))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and _UNSPACED.match(word) is not None


def terms_of(word: str) -> list[str]:
    """Return the terms that a text has when it has the word."""
    return (_pairs(word) or [word]) if is_unspaced(word) else [stem(word)]


def query_words(query: str) -> list[str]:
    """Return the query's first words, each once. An ISBN in any spelling becomes its ISBN-13."""
    if isbn := to_isbn13(query):
        return [isbn]
    words = index_words(query)
    if isbns := find_isbns(query) or mistyped_isbns(query):
        words = isbns + [word for word in words if not _PART_OF_ISBN.fullmatch(word)]
    return list(dict.fromkeys(word[: _LONGEST_WORD + 1] for word in words))[:QUERY_WORDS]


def mistyped_isbns(query: str) -> list[str]:
    """Return the digits of each part of the query that has an ISBN's shape, and is none."""
    return [compact(text).lower() for text in _ISBN_SHAPE.findall(query) if not to_isbn13(text)]


def top_words(words: Counter[str], language: str) -> dict[str, int]:
    """Return the commonest words that carry meaning. Each stem counts under its commonest form."""
    stop = stop_words(language)
    meaningful = (entry for entry in words.most_common() if is_meaningful(entry[0], stop))
    forms: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word, count in islice(meaningful, 3 * _TOP_WORDS):
        counts[forms.setdefault(stem(word), word)] += count
    return dict(counts.most_common(_TOP_WORDS))


def is_meaningful(word: str, stop: frozenset[str]) -> bool:
    return len(word) <= _LONGEST_WORD and not word[0].isdigit() and is_candidate(word, stop)


def language_in(words: Counter[str]) -> str:
    return language_of(islice(words, _LANGUAGE_SAMPLE))


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
