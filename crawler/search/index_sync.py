"""Keeping the index equal to its source. It is only a copy, so a damaged one is built anew."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import tantivy
from filelock import FileLock

from crawler.errors import WrapsmithError
from crawler.search.entries import Entry
from crawler.search.index import FORMAT, SCHEMA, Index, document

T = TypeVar("T")

_WRITER_BYTES = 96_000_000
# An interrupted build goes on from its last commit.
_ENTRIES_PER_COMMIT = 20_000
_WORTH_A_NOTICE = 2_000


class IndexState(NamedTuple):
    entries: int
    checksum: int


class EntrySource(Protocol):
    """The entries to index, each under a version: a number that changes with the entry."""

    def state(self) -> IndexState:
        """A summary that is quick to get, and differs whenever the versions do."""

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
