"""Reading the tantivy index. Queries are built from terms, so no text is ever read as syntax."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

from tantivy import DocAddress, Document, Occur, Query, SchemaBuilder, Searcher

from crawler.documents.urls import address_key
from crawler.search.entries import Entry
from crawler.search.terms import analyse, gist, language_in, terms_of
from crawler.text.language import stop_words

# Raise it when the schema, the terms or an entry change: older indexes are then built anew.
FORMAT = 2
SCHEMA = (
    SchemaBuilder()
    .add_integer_field("version", indexed=True, fast=True)
    .add_integer_field("result", indexed=True, fast=True)
    .add_text_field("url", tokenizer_name="raw", index_option="basic")
    .add_text_field("title", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("all", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("entry", stored=True)
    .add_bytes_field("text", stored=True)
    .build()
)
_TITLE_WEIGHT = 0.5
_FIRST_HITS = 300  # Most callers stop before these run out.
# Of more matches, the number of results is an estimate, which is far quicker.
_COUNTED_EXACTLY = 20_000
# What a person adds to a title or leaves out of it, or writes for its `&`.
_SMALL_WORDS = frozenset(
    "the a an and der die das und le la les l et el los las y il lo e de het en och og i и".split()  # noqa: SIM905
)


def document(version: int, entry: Entry) -> Document:
    whole = analyse(f"{entry.title}\n{entry.text}")
    language = language_in(whole.words)
    entry = replace(entry, language=language, gist=gist(whole.words, language))
    stored = {field.name: getattr(entry, field.name) for field in fields(entry)}
    made = Document(title=analyse(entry.title).terms, all=whole.terms)
    made.add_integer("version", version)
    made.add_integer("result", entry.result)
    made.add_text("url", address_key(entry.url))
    made.add_bytes("text", stored.pop("text").encode(errors="replace"))
    made.add_bytes("entry", json.dumps(stored).encode())
    return made


@dataclass(frozen=True, slots=True)
class Matches:
    """The query that finds the entries with some words, and their number."""

    query: Query
    count: int
    is_partial: bool  # nothing had all of the words


class ResultCount(NamedTuple):
    """How many results some entries are, once copies are folded."""

    number: int
    is_exact: bool = True


class Index:
    """The index as it was at one moment, whatever other processes write meanwhile."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    def matching(self, words: Sequence[str]) -> Matches:
        """The entries with all of the words or, if there are none, with any that means much."""
        every = _joined(Occur.Must, words)
        if 0 < len(telling := [word for word in words if word not in _SMALL_WORDS]) < len(words):
            as_title = _joined(Occur.Must, telling, title=Occur.Must)
            every = Query.disjunction_max_query([every, as_title])
        if (count := self._count(every)) or len(words) < 2:
            return Matches(every, count, False)
        some = _joined(Occur.Should, [word for word in words if word not in stop_words("en")])
        return Matches(some, self._count(some), True)

    def narrowed(self, matches: Matches, words: Sequence[str]) -> Matches:
        """Return those of the matches that have all of these words too."""
        return self._with(matches, Occur.Must, _joined(Occur.Must, words)) if words else matches

    def among(self, matches: Matches, results: Collection[int]) -> Matches:
        return self._with(matches, Occur.Must, Query.const_score_query(_of_results(results), 0))

    def without(self, matches: Matches, results: Collection[int]) -> Matches:
        return self._with(matches, Occur.MustNot, _of_results(results)) if results else matches

    def result_count(self, matches: Matches) -> ResultCount:
        if matches.count > _COUNTED_EXACTLY:
            question = {"results": {"cardinality": {"field": "result"}}}
            estimate = self._searcher.aggregate(matches.query, question)["results"]["value"]
            return ResultCount(int(round(min(estimate, matches.count), -2)), is_exact=False)
        addresses = [address for _, address in self._hits(matches.query, matches.count or 1)]
        return ResultCount(len(set(self._searcher.fast_field_values("result", addresses))))

    def addresses(self, results: Collection[int], limit: int) -> dict[int, list[str]]:
        """Return the addresses of each result, whether or not they match a query."""
        found: dict[int, set[str]] = {result: set() for result in results}
        for _, address in self._hits(_of_results(results), limit):
            entry = json.loads(self._searcher.doc(address)["entry"][0])
            found[entry["result"]].add(entry["url"])
        return {result: sorted(urls) for result, urls in found.items()}

    def best(self, matches: Matches, limit: int) -> Iterator[tuple[float, Entry]]:
        """The best entries by BM25, each read only when it is asked for."""
        done = 0
        for end in (min(limit, _FIRST_HITS), limit):
            for score, address in self._hits(matches.query, end)[done:]:
                yield score, self._entry(address)
            done = end

    def gists(self, matches: Matches, limit: int) -> list[Mapping[str, int]]:
        documents = (self._searcher.doc(address) for _, address in self._hits(matches.query, limit))
        return [json.loads(one["entry"][0])["gist"] for one in documents]

    def entry_at(self, url: str) -> Entry | None:
        hits = self._hits(_term("url", address_key(url)), 1)
        return self._entry(hits[0][1]) if hits else None

    def rarity(self, word: str) -> float:
        """The inverse document frequency: near 0 for a word that every entry has."""
        having = min(self._searcher.doc_freq("all", term) for term in terms_of(word))
        return math.log(
            (self._searcher.num_docs + 1) / (min(having, self._searcher.num_docs) + 0.5)
        )

    def _with(self, matches: Matches, occur: Occur, condition: Query) -> Matches:
        query = Query.boolean_query([(Occur.Must, matches.query), (occur, condition)])
        return Matches(query, self._count(query), matches.is_partial)

    def _hits(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return self._searcher.search(query, limit, count=False).hits

    def _count(self, query: Query) -> int:
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def _entry(self, address: DocAddress) -> Entry:
        stored = self._searcher.doc(address)
        return Entry(text=stored["text"][0].decode(), **json.loads(stored["entry"][0]))


def _of_results(results: Collection[int]) -> Query:
    return Query.term_set_query(SCHEMA, "result", list(results))


def _joined(occur: Occur, words: Sequence[str], title: Occur = Occur.Should) -> Query:
    terms = [term for word in words for term in terms_of(word)]
    anywhere = Query.boolean_query([(occur, _term("all", term)) for term in terms])
    in_title = Query.boolean_query([(Occur.Should, _term("title", term)) for term in terms])
    return Query.boolean_query(
        [(Occur.Must, anywhere), (title, Query.boost_query(in_title, _TITLE_WEIGHT))]
    )


def _term(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, "basic" if field == "url" else "freq")
