"""Reading the tantivy index. Queries are built from terms, so no text is ever read as syntax."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

from tantivy import DocAddress, Document, Occur, Query, SchemaBuilder, Searcher

from crawler.documents.urls import canonical_url
from crawler.search.entries import Entry
from crawler.search.terms import analyse, gist, language_in, terms_of
from crawler.text.language import stop_words

# Raise it when the schema, the terms or an entry change: older indexes are then built anew.
FORMAT = 1
SCHEMA = (
    SchemaBuilder()
    .add_integer_field("version", indexed=True, fast=True)
    .add_text_field("url", tokenizer_name="raw", index_option="basic")
    .add_text_field("title", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("all", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("entry", stored=True)
    .add_bytes_field("text", stored=True)
    .build()
)
_TITLE_WEIGHT = 0.5
_FIRST_HITS = 300  # Most callers stop before these run out.


def document(version: int, entry: Entry) -> Document:
    whole = analyse(f"{entry.title}\n{entry.text}")
    language = language_in(whole.words)
    entry = replace(entry, language=language, gist=gist(whole.words, language))
    stored = {field.name: getattr(entry, field.name) for field in fields(entry)}
    made = Document(title=analyse(entry.title).terms, all=whole.terms)
    made.add_integer("version", version)
    made.add_text("url", canonical_url(entry.url))
    made.add_bytes("text", stored.pop("text").encode(errors="replace"))
    made.add_bytes("entry", json.dumps(stored).encode())
    return made


@dataclass(frozen=True, slots=True)
class Matches:
    """The query that finds the entries with some words, and their number."""

    query: Query
    count: int
    is_partial: bool  # nothing had all of the words


class Index:
    """The index as it was at one moment, whatever other processes write meanwhile."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    def matching(self, words: Sequence[str]) -> Matches:
        """The entries with all of the words or, if there are none, with any that means much."""
        every = _joined(Occur.Must, words)
        if (count := self._count(every)) or len(words) < 2:
            return Matches(every, count, False)
        some = _joined(Occur.Should, [word for word in words if word not in stop_words("en")])
        return Matches(some, self._count(some), True)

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
        hits = self._hits(_term("url", canonical_url(url)), 1)
        return self._entry(hits[0][1]) if hits else None

    def rarity(self, word: str) -> float:
        """The inverse document frequency: near 0 for a word that every entry has."""
        having = min(self._searcher.doc_freq("all", term) for term in terms_of(word))
        return math.log(
            (self._searcher.num_docs + 1) / (min(having, self._searcher.num_docs) + 0.5)
        )

    def _hits(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return self._searcher.search(query, limit, count=False).hits

    def _count(self, query: Query) -> int:
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def _entry(self, address: DocAddress) -> Entry:
        stored = self._searcher.doc(address)
        return Entry(text=stored["text"][0].decode(), **json.loads(stored["entry"][0]))


def _joined(occur: Occur, words: Sequence[str]) -> Query:
    terms = [term for word in words for term in terms_of(word)]
    anywhere = Query.boolean_query([(occur, _term("all", term)) for term in terms])
    in_title = Query.boolean_query([(Occur.Should, _term("title", term)) for term in terms])
    return Query.boolean_query(
        [(Occur.Must, anywhere), (Occur.Should, Query.boost_query(in_title, _TITLE_WEIGHT))]
    )


def _term(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, "basic" if field == "url" else "freq")
