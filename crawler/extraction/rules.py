"""A rule: where a value is on a page, and how to cut it out of the text there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Any

from lxml import etree

from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Element, Page
from crawler.documents.visible import clean, node_text
from crawler.errors import InputError
from crawler.extraction.json_paths import selected, value_text, values_at, values_under
from crawler.extraction.kinds import Kind, Numeral, StrictType, ValueType
from crawler.text.numbers import amounts, write_amount

# What is left of a label or a separator, as in "<b>Publisher</b>: Zebra".
STRAY = " :：|•·;,"
_NAME_SUFFIX = r"(?!(?:Jr|Sr|II|III|IV|Inc|Ltd|Ph\.?D|M\.?D)\b)"
_PLAIN_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?", re.ASCII)
_ATTRIBUTE = re.compile(r"/@|^(?:[\w-]*\()*@")
# libxml2 runs `/descendant::a[…]` several times as fast as `//a[…]`. They mean the same
# unless the predicate is a position, so only predicates that cannot be one are rewritten.
_FIRST_STEP = re.compile(
    r"//(?![^\]]*(?:position|last)\()"
    r"(?=\w+\[(?:@|normalize-space\(\)=|contains\(|starts-with\()[^\[\]]*\](?!\[))"
)
# The first step of an XPath that goes on from there, such as `//td[normalize-space()='ISBN']`.
_START = re.compile(r"""(\(?)(//[\w*-]+\[(?:[^]['"]|'[^']*'|"[^"]*")*\])(?=[/)])""")
# Handing elements to an XPath takes quadratic time.
_MOST_STARTS = 200


class RuleScope(StrEnum):
    """The part that a rule starts from. In a wrapper without rows, the page is the one row."""

    ROW = "row"
    GROUP = "group"
    PAGE = "page"


class PagePart:
    """A page or, with `outer`, an element or a JSON value inside another part.

    It owns what has been parsed and read from it, so that its rows and fields share that work.
    """

    def __init__(self, page: Page, node: Any = None, outer: PagePart | None = None) -> None:
        self.page = page
        self.node = node
        self.outer = outer
        self.readings: dict[object, tuple[list[str], str]] = {}
        self._parsed: dict[str, Any] = {}

    def at(self, scope: RuleScope) -> PagePart:
        if scope is RuleScope.ROW or self.outer is None:
            return self
        return self.outer if scope is RuleScope.GROUP else self.outer.at(scope)

    def data(self) -> Any:
        """Return the part as JSON. Raises UnreadableJsonError for a page that is none."""
        return self.node if self.outer else self.parsed(self.page.html, embedded=False)

    def parsed(self, text: str, *, embedded: bool = True) -> Any:
        """Return the JSON in a text of this part. Raises UnreadableJsonError."""
        if text not in self._parsed:
            try:
                self._parsed[text] = parse_json(text, embedded=embedded)
            except UnreadableJsonError as error:
                self._parsed[text] = error
        if isinstance(value := self._parsed[text], UnreadableJsonError):
            raise value
        return value


@dataclass(frozen=True)
class Trim:
    """Turns a text into values: cuts at marks, then translates or scales what is left.

    Each mark is plain text. A mark that is missing cuts nothing, unless `after` has a word.
    """

    after: str = ""
    after_last: str = ""
    before: tuple[str, ...] = ()
    before_last: str = ""
    split: tuple[str, ...] = ()
    # Which of the split parts, from 1, in a text that has just so many.
    part: int = 0
    of: int = 0
    # Which of the numbers or dates in the text: 0 is the first, -1 the last.
    index: int = 0
    day_first: bool = False
    # Keeps the colon of ": Zebra", which is otherwise dropped.
    verbatim: bool = False
    # Pairs of a text and what it stands for. With any, a text that is not listed has no value.
    map: tuple[tuple[str, str], ...] = ()
    # A factor, such as 0.01 for pence. With one, only a plain number has a value.
    scale: float = 0

    def values(self, text: str, value_type: ValueType) -> list[str]:
        found = []
        for piece in self.pieces(text):
            if self.map:
                piece = next((value for known, value in self.map if known == piece), "")
            if self.scale:
                values = self._scaled(piece, value_type)
            else:
                values = value_type.find(piece, day_first=self.day_first)
            if -len(values) <= self.index < len(values) and values[self.index]:
                found.append(values[self.index])
        return found

    def _scaled(self, text: str, value_type: ValueType) -> list[str]:
        if not _PLAIN_NUMBER.fullmatch(text):
            return []
        number = Decimal(text) * Decimal(repr(self.scale))
        if isinstance(value_type, StrictType):
            return [Numeral(f"{number:f}")]
        found = amounts(f"{number:f}", dot_groups=False)
        return [write_amount(one, value_type.form) for one in found]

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
        parts = [piece.strip(stray) for piece in re.split(f"(?:{marks}){_NAME_SUFFIX}", text)]
        if not self.part:
            return parts
        return parts[self.part - 1 : self.part] if self.of in (0, len(parts)) else []


class Language(StrEnum):
    """The notation of a source's path. Each value is a key in a wrapper's file."""

    XPATH = "xpath"
    JMESPATH = "jmespath"
    JSON_LD = "json_ld"
    SCRIPT_KEY = "script_key"


@dataclass(frozen=True, order=True)
class Source:
    """Selects texts, or rows, from a page."""

    path: str
    language: Language = Language.XPATH
    scope: RuleScope = RuleScope.ROW
    # For JMESPath: the XPath of the script or attribute that holds the JSON, and whether the
    # strings that it selects are HTML.
    inside: str = ""
    is_html: bool = False

    def __str__(self) -> str:
        path = self.path if self.language is Language.XPATH else f"{self.language} {self.path}"
        return f"{path} in {self.inside}" if self.inside else path

    def texts(self, page: Page | PagePart, kind: Kind) -> Iterator[str]:
        """Yield the texts that are not empty, in document order. Links come out absolute."""
        part = page if isinstance(page, PagePart) else PagePart(page)
        found: Iterable[str] = ()
        if self.language is Language.XPATH:
            found = (_xpath_text(one, kind, part.page) for one in _xpath_results(self.path, part))
        elif self.language is Language.JMESPATH:
            with suppress(UnreadableJsonError):  # The field's next rule may do without.
                found = [value_text(one, kind, is_html=self.is_html) for one in self._data(part)]
        elif self.language is Language.JSON_LD:
            found = values_at(part.page, self.path)
        else:
            found = values_under(part.page, self.path)
        is_link = kind is Kind.URL and (
            self.language is not Language.XPATH or _ATTRIBUTE.search(self.path)
        )
        for text in filter(None, found):
            yield (part.page.absolute(text) or text) if is_link else text

    def parts(self, outer: PagePart) -> list[PagePart]:
        """Return the rows or groups that this selects. Raises UnreadableJsonError."""
        if self.language is Language.JMESPATH:
            nodes = self._data(outer)
        else:
            nodes = _xpath_results(self.path, outer)
            if not all(isinstance(node, Element) and isinstance(node.tag, str) for node in nodes):
                raise InputError(f"{self.path!r} must select elements, not texts or attributes")
        return [PagePart(outer.page, node, outer) for node in nodes]

    def elements(self, page: Page) -> list[Element]:
        """Return the elements that an XPath selects, or that hold what it selects."""
        found = page.root.xpath(self.path) if self.language is Language.XPATH else []
        nodes = found if isinstance(found, list) else []
        return [node if isinstance(node, Element) else node.getparent() for node in nodes]

    def _data(self, part: PagePart) -> list[Any]:
        """The JSON values that the path selects. Of several scripts, one must be readable."""
        if not self.inside:
            return selected(self.path, part.data())
        documents, failure = [], None
        for node in _xpath_results(self.inside, part):
            try:
                if text := (node.text if isinstance(node, Element) else str(node)):
                    documents.append(part.parsed(text))
            except UnreadableJsonError as error:
                failure = failure or error
        if failure and not documents:
            raise failure
        return [value for document in documents for value in selected(self.path, document)]


def _xpath_results(xpath: str, part: PagePart) -> list[Any]:
    try:
        found = compiled(xpath)(part.node) if part.outer else found_on(part.page, xpath)
    except etree.XPathError:
        # Wrong arguments to a function show only on a page that reaches the call.
        raise InputError(f"{xpath!r} is not valid XPath 1.0") from None
    return found if isinstance(found, list) else [found]


def found_on(page: Page, xpath: str) -> Any:
    """Return what the XPath gives. The page keeps that, and the elements that it starts from.

    Finding those takes a pass over the whole page, and many XPaths start alike.
    """
    if xpath not in page.results:
        start = _START.match(xpath)
        if start and len(nodes := found_on(page, start[2])) <= _MOST_STARTS:
            rest = f"{start[1]}$start{xpath[start.end() :]}"
            page.results[xpath] = compiled(rest)(page.root, start=nodes)
        else:
            page.results[xpath] = compiled(xpath)(page.root)
    return page.results[xpath]


def _xpath_text(node: Any, kind: Kind, page: Page) -> str:
    if isinstance(node, Element):
        is_price = kind in (Kind.PRICE, Kind.CURRENCY)
        if (node, is_price) not in page.results:  # Many of the rules on trial select one element.
            page.results[node, is_price] = node_text(node, price=is_price)
        return str(page.results[node, is_price])
    if isinstance(node, float):
        return "" if node != node else f"{node:.15g}"
    return clean(str(node))


@dataclass(frozen=True)
class Rule:
    """One way to read a field: a source of texts, and the trim that makes values of them."""

    source: Source
    trim: Trim = Trim()

    def read(self, part: PagePart, value_type: ValueType, many: bool) -> tuple[list[str], str]:
        """Return the valid values, and the first text that the source gave."""
        start = part.at(self.source.scope)
        if start is part:
            return self._read(part, value_type, many)
        if (key := (self, value_type, many)) not in start.readings:
            start.readings[key] = self._read(start, value_type, many)
        values, raw = start.readings[key]
        return list(values), raw

    def _read(self, part: PagePart, value_type: ValueType, many: bool) -> tuple[list[str], str]:
        texts = self.source.texts(part, value_type.kind)
        raw = next(texts, "")
        return (cut(chain([raw], texts), self.trim, value_type, many) if raw else []), raw

    def __str__(self) -> str:
        cuts = [
            f"{name} {' '.join(map(repr, mark if isinstance(mark, tuple) else [mark]))}"
            for name, mark in vars(self.trim).items()
            if mark
        ]
        return ", ".join([str(self.source), *cuts])


def cut(texts: Iterable[str], trim: Trim, value_type: ValueType, many: bool) -> list[str]:
    """Return the value in the first text or, with `many`, the different values in all of them."""
    if not many:
        return trim.values(next(iter(texts), ""), value_type)[:1]
    return list(dict.fromkeys(value for text in texts for value in trim.values(text, value_type)))


@lru_cache(maxsize=4096)
def compiled(xpath: str) -> etree.XPath:
    if _FIRST_STEP.match(xpath):
        xpath = "/descendant::" + xpath[2:]
    return etree.XPath(xpath, smart_strings=False, regexp=False)
