"""What is kept of a page to compare it with later ones.

Most pages never meet a candidate, so all that only a comparison needs is worked out late.
"""

from __future__ import annotations

import json
import re
import zlib
from dataclasses import dataclass, fields
from functools import cached_property

from crawler.documents.outline import OutlineLine, own_lines
from crawler.documents.own_content import steady
from crawler.documents.page import Element, Page
from crawler.documents.urls import site_of
from crawler.duplicates.core import core_of
from crawler.duplicates.identifiers import (
    declared_identifiers,
    is_declared_an_article,
    prices_in,
    written_identifiers,
)
from crawler.duplicates.shingles import shingles_of, words_of

# Each line is kept behind a letter for its kind, which is a capital in the core.
_LINK, _CELL, _TEXT = "l", "c", "t"
_HEADINGS = frozenset(("h1", "h2", "h3"))
_LONGEST_FACT = 60
_WORDS_IN_AN_ARTICLE = 80
_LABELLED = re.compile(r"(?!(?i:posted|published|updated|last|tags?|filed)\b)[^:]{1,25}: ?\S")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Fingerprint:
    site: str  # empty for a file that does not say where it came from
    record: str  # what a wrapper read from the page, or empty
    title: str
    headings: list[str]
    layout: str  # the same for pages of one template
    declared: list[str]  # identifiers
    is_article: bool  # by its own word
    packed_lines: bytes

    @classmethod
    def of(cls, page: Page, record: str = "") -> Fingerprint:
        lines = own_lines(page)
        body, in_core = core_of(lines)
        kinds = (_kind(*pair) for pair in zip(lines, in_core, strict=True))
        tagged = [kind + line.text for kind, line in zip(kinds, lines, strict=True)]
        fingerprint = cls(
            site=site_of(page.url),
            record=record,
            title=steady(page.title).lower(),
            headings=_headings(lines),
            layout=_layout(body),
            declared=sorted(declared_identifiers(page)),
            is_article=is_declared_an_article(page),
            packed_lines=_pack(tagged),
        )
        vars(fingerprint)["_lines"] = tagged
        return fingerprint

    @classmethod
    def of_whole(cls, page: Page, record: str = "") -> Fingerprint:
        """A fingerprint with all the page's text as its core, and nothing else to tell it by."""
        packed_lines = _pack([_TEXT.upper() + page.text])
        return cls(site_of(page.url), record, "", [], "", [], False, packed_lines)

    def to_bytes(self) -> bytes:
        head = {field.name: getattr(self, field.name) for field in fields(self)[:-1]}
        return json.dumps(head).encode() + b"\n" + self.packed_lines

    @classmethod
    def from_bytes(cls, data: bytes) -> Fingerprint:
        head, _, packed_lines = data.partition(b"\n")
        return cls(**json.loads(head), packed_lines=packed_lines)

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return Fingerprint.from_bytes, (self.to_bytes(),)

    @cached_property
    def core_words(self) -> list[bytes]:
        return words_of(" ".join([line[1:] for line in self._lines if line[0].isupper()]))

    @cached_property
    def core_shingles(self) -> set[bytes]:
        return self._steady_shingles([line for line in self._lines if line[0].isupper()])

    @cached_property
    def own_shingles(self) -> set[bytes]:
        return self._steady_shingles(self._lines)

    @cached_property
    def identifiers(self) -> set[str]:
        prices = set() if self.is_article else prices_in(self._of_kind(_CELL, _TEXT))
        return self.codes | prices

    @cached_property
    def codes(self) -> set[str]:
        return written_identifiers("\n".join(line[1:] for line in self._lines)) | set(self.declared)

    @property
    def is_record(self) -> bool:
        return bool(self.record or self.identifiers)

    @property
    def is_long(self) -> bool:
        """Whether it has enough running text to be known by that alone."""
        return bool(self.layout) and len(self.core_words) >= _WORDS_IN_AN_ARTICLE

    @cached_property
    def facts(self) -> set[str]:
        return {steady(line) for line in self._of_kind(_CELL, _TEXT) if len(line) <= _LONGEST_FACT}

    @cached_property
    def details(self) -> set[str]:
        """The facts that are a table's cells, have a label or are prices."""
        cells = set(map(steady, self._of_kind(_CELL)))
        labelled = {fact for fact in self.facts if fact in cells or _LABELLED.match(fact)}
        return labelled | prices_in(self.facts)

    @cached_property
    def links(self) -> set[str]:
        return set(self._of_kind(_LINK))

    @cached_property
    def _lines(self) -> list[str]:
        text = zlib.decompress(self.packed_lines).decode()
        return text.split("\n") if text else []

    def _of_kind(self, *kinds: str) -> list[str]:
        return [line[1:] for line in self._lines if line[0].lower() in kinds]

    @staticmethod
    def _steady_shingles(lines: list[str]) -> set[bytes]:
        return set(shingles_of(words_of(" ".join([steady(line[1:]) for line in lines]))))


def _pack(lines: list[str]) -> bytes:
    return zlib.compress("\n".join(lines).encode(errors="replace"), level=1)


def _kind(line: OutlineLine, in_core: bool) -> str:
    kind = _LINK if line.is_link else _CELL if line.holder.tag in ("td", "dd") else _TEXT
    return kind.upper() if in_core else kind


def _headings(lines: list[OutlineLine]) -> list[str]:
    """Every `h1`, and the first lesser heading: some sites keep `h1` for their own name."""
    found = [(line.holder.tag, line.text) for line in lines if line.holder.tag in _HEADINGS]
    lesser = [text for tag, text in found if tag != "h1"]
    return [
        steady(text).lower() for text in [text for tag, text in found if tag == "h1"] + lesser[:1]
    ]


def _layout(body: Element | None) -> str:
    if body is None:
        return ""
    path = [body, *body.iterancestors()]
    # The classes of `body` and `html` tend to name the page.
    names = [
        f"{step.tag!s}.{step.get('class', '').strip().partition(' ')[0]}" for step in path[:-2]
    ]
    return _NUMBER.sub("", " ".join(names)) or "body"
