"""A rule: where a value stands on a page, and how to cut it out of the text there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from lxml import etree

from crawler.documents.node_text import clean, node_text
from crawler.documents.page import Element, Page
from crawler.errors import InputError
from crawler.extraction.kinds import Kind, ValueType
from crawler.extraction.scripts import values_under
from crawler.extraction.structured import values_at

# What is left of a label or a separator, as in "<b>Publisher</b>: Zebra".
STRAY = " :：|•·;,"
_NAME_SUFFIX = r"(?!(?:Jr|Sr|II|III|IV|Inc|Ltd|Ph\.?D|M\.?D)\b)"
# libxml2 runs `/descendant::a[…]` several times as fast as `//a[…]`. They mean the same
# unless the predicate is a position, so only predicates that cannot be one are rewritten.
_FIRST_STEP = re.compile(
    r"//(?![^\]]*(?:position|last)\()"
    r"(?=\w+\[(?:@|normalize-space\(\)=|contains\(|starts-with\()[^\[\]]*\](?!\[))"
)


@dataclass(frozen=True)
class Trim:
    """Each mark is plain text. A mark that is missing cuts nothing, unless `after` has a word."""

    after: str = ""
    after_last: str = ""
    before: tuple[str, ...] = ()
    before_last: str = ""
    split: tuple[str, ...] = ()
    # Which of the numbers or dates in the text: 0 is the first, -1 the last.
    index: int = 0
    day_first: bool = False
    # Keeps the colon of ": Zebra", which is otherwise dropped.
    verbatim: bool = False

    def values(self, text: str, value_type: ValueType) -> list[str]:
        found = []
        for piece in self.pieces(text):
            values = value_type.find(piece, day_first=self.day_first)
            if -len(values) <= self.index < len(values):
                found.append(values[self.index])
        return found

    def pieces(self, text: str) -> list[str]:
        if self.after:
            _, mark, rest = text.partition(self.after)
            if mark or any(map(str.isalpha, self.after)):
                text = rest
        if self.after_last:
            text = text.rpartition(self.after_last)[2]
        if self.before_last:
            text = text.rpartition(self.before_last)[0] or text
        stray = " " if self.verbatim else STRAY
        text = text.lstrip(stray)
        for mark in self.before:
            text = text.partition(mark)[0]
        if not self.split:
            return [text.rstrip(stray)]
        marks = "|".join(map(re.escape, self.split))
        return [piece.strip(stray) for piece in re.split(f"(?:{marks}){_NAME_SUFFIX}", text)]


class Language(StrEnum):
    XPATH = "xpath"
    JSON_LD = "json_ld"
    SCRIPT_KEY = "script_key"


@dataclass(frozen=True, order=True)
class Source:
    path: str
    language: Language = Language.XPATH

    def __str__(self) -> str:
        return self.path if self.language is Language.XPATH else f"{self.language} {self.path}"

    def texts(self, page: Page, kind: Kind) -> Iterator[str]:
        """The texts that are not empty, in document order. Links come out absolute."""
        found: Iterable[str]
        if self.language is Language.XPATH:
            found = self._selected(page, kind)
        elif self.language is Language.JSON_LD:
            found = values_at(page, self.path)
        else:
            found = values_under(page, self.path)
        is_link = kind is Kind.URL and (self.language is not Language.XPATH or "/@" in self.path)
        for text in filter(None, found):
            yield (page.absolute(text) or text) if is_link else text

    def elements(self, page: Page) -> list[Element]:
        """The elements that an XPath selects, or that hold what it selects."""
        found = page.root.xpath(self.path) if self.language is Language.XPATH else []
        nodes = found if isinstance(found, list) else []
        return [node if isinstance(node, Element) else node.getparent() for node in nodes]

    def _selected(self, page: Page, kind: Kind) -> Iterator[str]:
        try:
            found = compiled(self.path)(page.root)
        except etree.XPathError:
            # Wrong arguments to a function show only on a page that reaches the call.
            raise InputError(f"{self.path!r} is not valid XPath 1.0") from None
        for node in found if isinstance(found, list) else [found]:
            if isinstance(node, Element):
                yield node_text(node, price=kind is Kind.PRICE)
            elif isinstance(node, float):
                yield "" if node != node else f"{node:.15g}"
            else:
                yield clean(str(node))


@dataclass(frozen=True)
class Rule:
    source: Source
    trim: Trim = Trim()

    def __str__(self) -> str:
        cuts = [
            f"{name} {' '.join(map(repr, mark if isinstance(mark, tuple) else [mark]))}"
            for name, mark in vars(self.trim).items()
            if mark
        ]
        return ", ".join([str(self.source), *cuts])


def cut(texts: Iterable[str], trim: Trim, value_type: ValueType, many: bool) -> list[str]:
    """The value in the first text or, with `many`, the different values in all of them."""
    if not many:
        return trim.values(next(iter(texts), ""), value_type)[:1]
    return list(dict.fromkeys(value for text in texts for value in trim.values(text, value_type)))


@lru_cache(maxsize=4096)
def compiled(xpath: str) -> etree.XPath:
    if _FIRST_STEP.match(xpath):
        xpath = "/descendant::" + xpath[2:]
    return etree.XPath(xpath, smart_strings=False, regexp=False)
