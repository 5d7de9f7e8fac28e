"""The tantivy index: reading it, and keeping it equal to its source.

Queries are built from terms, so no text is ever read as syntax. The index is only a copy, so a
damaged one is built anew.
"""

from __future__ import annotations

import json
import math
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import tantivy
from filelock import FileLock
from tantivy import DocAddress, Document, Occur, Query, SchemaBuilder, Searcher

from crawler.documents.urls import address_key
from crawler.errors import WrapsmithError
from crawler.search.entries import Entry, mark_keys
from crawler.search.terms import analyse, language_in, terms_of, top_words
from crawler.text.language import stop_words

# Raise it when the schema, the terms or an entry change: older indexes are then built anew.
FORMAT = 5
SCHEMA = (
    SchemaBuilder()
    .add_integer_field("version", indexed=True, fast=True)
    .add_integer_field("result", indexed=True, fast=True)
    .add_text_field("url", tokenizer_name="raw", index_option="basic")
    .add_text_field("former", tokenizer_name="raw", index_option="basic")
    .add_text_field("title", tokenizer_name="whitespace", index_option="freq")
    .add_text_field("all", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("entry", stored=True)
    .add_bytes_field("text", stored=True)
    .build()
)
_TITLE_WEIGHT = 0.5
_MOST_VARIANTS = 500  # on one page
_FIRST_HITS = 300  # Most callers stop before these run out.
# Of more matches, the number of results is an estimate, which is far quicker.
_COUNTED_EXACTLY = 20_000
# Articles and "and". People often add them to a title, or leave them out.
_SMALL_WORDS = frozenset(
    "the a an and der die das und le la les l et el los las y il lo e de het en och og i и".split()  # noqa: SIM905
)

T = TypeVar("T")

_WRITER_BYTES = 96_000_000
# An interrupted build goes on from its last commit.
_ENTRIES_PER_COMMIT = 20_000
_WORTH_A_NOTICE = 2_000


def document(version: int, entry: Entry) -> Document:
    whole = analyse(f"{entry.title}\n{entry.text}")
    language = language_in(whole.words)
    entry = replace(entry, language=language, top_words=top_words(whole.words, language))
    stored = {field.name: getattr(entry, field.name) for field in fields(entry)}
    made = Document(title=analyse(entry.title).terms, all=whole.terms)
    made.add_integer("version", version)
    made.add_integer("result", entry.result)
    made.add_text("url", address_key(entry.url))
    for key in entry.former:
        made.add_text("former", key)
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
        """Find the entries with all of the words or, failing that, with any non-stop word."""
        every = _joined(Occur.Must, words)
        meaningful = [word for word in words if word not in _SMALL_WORDS]
        if 0 < len(meaningful) < len(words):
            as_title = _joined(Occur.Must, meaningful, title=Occur.Must)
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
        """Yield the best entries by BM25, each read only when it is asked for."""
        done = 0
        for end in (min(limit, _FIRST_HITS), limit):
            for score, address in self._hits(matches.query, end)[done:]:
                yield score, self._entry(address)
            done = end

    def top_words_of(self, matches: Matches, limit: int) -> list[Mapping[str, int]]:
        documents = (self._searcher.doc(address) for _, address in self._hits(matches.query, limit))
        return [json.loads(one["entry"][0])["top_words"] for one in documents]

    def entries_at(self, url: str, limit: int = _MOST_VARIANTS) -> list[Entry]:
        """Return the entries at this address, or else those of the item that used to be there."""
        formerly = (_term("former", key) for key in mark_keys(url))
        for query in (_term("url", address_key(url)), *formerly):
            if hits := self._hits(query, limit):
                return [self._entry(address) for _, address in hits]
        return []

    def entry_at(self, url: str) -> Entry | None:
        return next(iter(self.entries_at(url, 1)), None)

    def rarity(self, word: str) -> float:
        """Return the inverse document frequency: near 0 for a word that every entry has."""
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
    return Query.term_query(SCHEMA, field, term, "basic" if field in ("url", "former") else "freq")


class IndexState(NamedTuple):
    """A summary of the entries, by which a change is noticed."""

    entries: int
    checksum: int


class EntrySource(Protocol):
    """The entries to index, each under a version: a number that changes with the entry."""

    def state(self) -> IndexState:
        """Return a summary that is quick to get, and differs whenever the versions do."""

    def versions(self) -> Collection[int]: ...

    def entries(self, versions: Collection[int]) -> Iterable[tuple[int, Entry]]: ...


def consult(
    folder: Path, source: EntrySource, question: Callable[[Index], T], tell: Callable[[str], None]
) -> T:
    """Bring the index in `folder` up to date, and ask it the question."""
    try:
        return question(_current(folder, source, tell, anew=False))
    except BaseException as error:
        # tantivy reports a damaged file as a ValueError or, from deep inside, as a Rust panic.
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
    try:
        index = _current(folder, source, tell, anew=True)
    except (ValueError, OSError) as error:
        raise WrapsmithError(f"Cannot write the search index in {folder}: {error}.") from error
    return question(index)


def _current(
    folder: Path, source: EntrySource, tell: Callable[[str], None], *, anew: bool
) -> Index:
    files = folder / f"format-{FORMAT}"
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists() and (anew or not files.exists()):
            shutil.rmtree(folder)
        files.mkdir(parents=True, exist_ok=True)
        index = tantivy.Index(SCHEMA, str(files))
        index.config_reader("manual")
        # Taken first: what a crawl writes during the update then makes the next one look again.
        state, noted = source.state(), files / "state"
        is_noted = noted.exists() and noted.read_text() == repr(state)
        if not is_noted or index.searcher().num_docs != state.entries:
            noted.unlink(missing_ok=True)
            _update(index, source, tell)
            noted.write_text(repr(state))
        return Index(index.searcher())


def _update(index: tantivy.Index, source: EntrySource, tell: Callable[[str], None]) -> None:
    held, wanted = _versions_in(index.searcher()), set(source.versions())
    if len(missing := wanted - held) >= _WORTH_A_NOTICE:
        tell(f"Indexing {len(missing):,} pages and records. Later searches add only what is new.")
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    try:
        for version in held - wanted:
            writer.delete_documents_by_term("version", version)
        for count, (version, entry) in enumerate(source.entries(missing), 1):
            writer.add_document(document(version, entry))
            if count % _ENTRIES_PER_COMMIT == 0:
                writer.commit()
        writer.commit()
    finally:
        writer.wait_merging_threads()  # This also gives up tantivy's own lock.
    index.reload()


def _versions_in(searcher: tantivy.Searcher) -> set[int]:
    hits = searcher.search(tantivy.Query.all_query(), searcher.num_docs + 1, count=False).hits
    versions = searcher.fast_field_values("version", [address for _, address in hits])
    return {version for version in versions if isinstance(version, int)}
