"""The negative control: what a site answers to a search for a key that cannot exist.

Pages are compared by their lines of text, without links, numbers and the query, so no language
needs to be known.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple
from zlib import crc32

from lxml import etree

from crawler.documents.page import Link, Page
from crawler.extraction.subject import TITLE, Task
from crawler.text.codes import check_digit
from crawler.text.keys import words

_OWN_TEXTS = etree.XPath(
    "//body//text()[not(ancestor::a or parent::script or parent::style or parent::option)]",
    smart_strings=False,
)
_HAS_DIGIT = re.compile(r"\d")
# No agency has been given ISBNs that start so.
_UNASSIGNED_ISBNS = "97867"
# Such as "Did you mean", which only some misses have.
_MOST_EXTRA_LINES = 2


class Answer(NamedTuple):
    """A search's answer, in brief."""

    lines: Sequence[int]  # hashed
    results: int  # a hash of the addresses that were taken for its results

    @classmethod
    def of(cls, page: Page, query: str, results: Sequence[Link] = ()) -> Answer:
        lines = {_line_hash(text, query) for text in _OWN_TEXTS(page.root)} - {0}
        addresses = " ".join(sorted(link.url.partition("?")[0] for link in results))
        return cls(sorted(lines), crc32(addresses.encode()))


class MissPage(NamedTuple):
    """What a miss looks like on one site."""

    lines: Sequence[int]  # those that every such answer had
    results: int
    noise: int = 0  # how many more lines one of them had
    # The lines that repeat the query, if that alone made the answer pass for the item's page.
    echoes: Sequence[int] | None = None
    # Where every search is redirected, if the site keeps the query in the session and repeats it.
    shared_url: str | None = None

    @classmethod
    def of(
        cls, answer: Answer, page: Page, query: str, *, passes_for_item: bool, redirected: bool
    ) -> MissPage:
        echoes = sorted(_lines_naming(page, query))
        is_shared = redirected and echoes and query not in page.url
        return cls(
            answer.lines,
            answer.results,
            echoes=echoes if passes_for_item else None,
            shared_url=page.url if is_shared else None,
        )

    def is_another_querys(self, page: Page, query: str) -> bool:
        """Return whether a search at the same time has replaced this one in the session."""
        return page.url == self.shared_url and not _lines_naming(page, query)

    def merged(self, other: MissPage) -> MissPage:
        """Return what two controls have in common, or the later one if the site has changed."""
        common = set(self.lines) & set(other.lines)
        if self.results != other.results or 2 * len(common) <= len(other.lines):
            return other
        noise = max(len(one.lines) + one.noise for one in (self, other)) - len(common)
        return other._replace(lines=sorted(common), noise=noise)

    def resembles(self, answer: Answer, *, slack: int = _MOST_EXTRA_LINES) -> bool:
        has_little_more = len(answer.lines) <= len(self.lines) + self.noise + slack
        return (
            answer.results == self.results and has_little_more and {*self.lines} <= {*answer.lines}
        )

    def rules_out(self, answer: Answer, page: Page, query: str) -> bool:
        """Return whether the answer is a "no results" page, even if it repeats the query."""
        if self.resembles(answer, slack=0):
            return True
        return self.echoes is not None and _lines_naming(page, query) <= set(self.echoes)


def impossible_task(like: Task, seed: str) -> Task:
    """Return a task for an item that no site has, with a key of the same look as another's."""
    digest = sha256(seed.encode()).digest()
    word = "".join("bcdfghjkqvwxz"[byte % 13] for byte in digest[:9])
    stem = _UNASSIGNED_ISBNS + "".join(str(byte % 9 + 1) for byte in digest[:7])
    key = stem + check_digit(stem) if like.key.isdigit() else word
    return Task(key, key, {TITLE: word}, asked=False)


def _line_hash(text: str, query: str) -> int:
    own = words(text.casefold().replace(query.casefold(), " ")) if query else words(text)
    return crc32(" ".join(word for word in own if not _HAS_DIGIT.search(word)).encode())


def _lines_naming(page: Page, query: str) -> set[int]:
    key = "".join(words(query))
    texts: list[str] = _OWN_TEXTS(page.root)
    return {_line_hash(text, query) for text in texts if key in "".join(words(text))}
