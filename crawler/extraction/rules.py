"""A rule: where a value stands on a page, and how to cut it out of the text there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from lxml import etree

from crawler.extraction.kinds import Kind, ValueType
from crawler.extraction.structured import values_at
from crawler.extraction.text import clean, node_text
from crawler.page import Page

# What is left of a label or a separator, as in "<b>Publisher</b>: Zebra".
_STRAY = " :：|•·;,"
_NAME_SUFFIX = r"(?!(?:Jr|Sr|II|III|IV|Inc|Ltd|Ph\.?D|M\.?D)\b)"
# libxml2 runs `/descendant::a[…]` several times as fast as `//a[…]`. They mean the same
# unless the predicate is a position, so only predicates that cannot be one are rewritten.
_FIRST_STEP = re.compile(
    r"//(?=\w+\[(?:@|normalize-space\(\)=|contains\(|starts-with\()[^\[\]]*\](?!\[))"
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
        text = text if self.verbatim else text.lstrip(_STRAY)
        for mark in self.before:
            text = text.partition(mark)[0]
        if not self.split:
            return [text.strip()]
        marks = "|".join(map(re.escape, self.split))
        return [piece.strip(_STRAY) for piece in re.split(f"(?:{marks}){_NAME_SUFFIX}", text)]


@dataclass(frozen=True, order=True)
class Source:
    """An XPath 1.0 expression, or a path into the page's JSON-LD."""

    path: str
    json_ld: bool = False

    def __str__(self) -> str:
        return f"JSON-LD {self.path}" if self.json_ld else self.path

    def texts(self, page: Page, kind: Kind) -> Iterator[str]:
        """The texts that are not empty, in document order. Links come out absolute."""
        found = values_at(page, self.path) if self.json_ld else self._selected(page, kind)
        for text in filter(None, found):
            is_link = kind is Kind.URL and (self.json_ld or "/@" in self.path)
            yield (page.absolute(text) or text) if is_link else text

    def _selected(self, page: Page, kind: Kind) -> Iterator[str]:
        found = compiled(self.path)(page.root)
        for node in found if isinstance(found, list) else [found]:
            if isinstance(node, etree._Element):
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
        cuts = [f"{name} {mark!r}" for name, mark in vars(self.trim).items() if mark]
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
