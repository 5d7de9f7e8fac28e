"""The sources that could give a field's value, and how far each is trusted before a trial."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from crawler.documents.lines import names_of
from crawler.documents.page import Element, Page
from crawler.documents.rows import LONGEST_LABEL
from crawler.documents.visible import STRUCK, is_struck
from crawler.extraction.induction.hits import Node, PageIndex
from crawler.extraction.induction.labels import (
    Vocabulary,
    inner_label_paths,
    label_paths,
    texts_before,
)
from crawler.extraction.induction.trimming import surroundings
from crawler.extraction.induction.xpaths import Path, markup_paths
from crawler.extraction.json_paths import SURROUNDINGS, keys_of
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import Language, Source, found_on
from crawler.extraction.target import Target, name_words
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_ASIDE_TAGS = frozenset({"aside", "footer", "nav", "select"})
# Parts of a page that speak of other things, and words for a price that nobody pays.
_ASIDE = name_words(
    """related recommended recommendations similar upsell carousel bestsellers comments footer
    sidebar sponsored recently breadcrumbs copyright reviews"""
)
_OTHER_PRICE = name_words("old was list rrp msrp retail compare strike original member club used")
_LIST_PRICE = Phrases("prices", "list", "former")
_LIST_PRICE_NAME = Phrases("price_names", "list", "former")
_ANCHOR = re.compile(r"""\(?(//[\w*-]+(?:/text\(\))?\[(?:[^]['"]|'[^']*'|"[^"]*")*\])""")
_DIGIT = re.compile(r"\d")
_MAX_ANCHORS = 200
_NAMED = 0.25
_VOCABULARY_PAGES = 12


class SourceCandidate(NamedTuple):
    """A source that holds a sample's value."""

    source: Source
    trust: float
    # Whether it counts siblings.
    counts: bool
    # How plainly the markup or the label says the field's name, from 0 to 1.
    named: float
    # Candidates from one node stand or fall together.
    node: Node


class Finder:
    """Finds candidates, and keeps what it has worked out about the pages for the next field."""

    def __init__(self, pages: Sequence[Page], values: Collection[str]) -> None:
        self._vocabulary = Vocabulary(pages[:_VOCABULARY_PAGES], values)
        self._longest = max(300, 2 * max(map(len, values), default=0))
        self._indexes: dict[Page, PageIndex] = {}

    def hits(self, target: Target, at: int) -> list[Node]:
        page = target.pages[at]
        if page not in self._indexes:
            self._indexes[page] = PageIndex(page, self._longest)
        return self._indexes[page].hits(target.wanted[at][0], target.value_type)

    def candidates(self, target: Target, at: int) -> Iterator[SourceCandidate]:
        for node in self.hits(target, at):
            yield from self.candidates_at(node, target, at)
        for key in keys_of(target.pages[at], target.wanted[at][0]):
            # A script's keys are many and their order means nothing, so only a telling one counts.
            if naming := target.naming(key):
                source = Source(key, Language.SCRIPT_KEY)
                yield SourceCandidate(
                    source, 0.15 + _NAMED * naming, False, naming, Node("", None, key)
                )

    def candidates_at(self, node: Node, target: Target, at: int) -> Iterator[SourceCandidate]:
        """Yield the sources that lead to a node of the target's page with this number."""
        if node.element is None:
            yield from _structured(node, target)
            return
        place = _place_trust(node, node.element, target)
        for path in self._paths(node, node.element, target, target.wanted[at][0]):
            if self._starts_everywhere(path.xpath, target.pages[at]):
                continue
            naming = target.naming(_names_in(path.xpath))
            trust = path.trust + place + _NAMED * naming - _misleading(path.xpath, target)
            yield SourceCandidate(Source(path.xpath), trust, path.counts, naming, node)

    def _starts_everywhere(self, xpath: str, page: Page) -> bool:
        """Return whether the XPath starts from hundreds of elements, which is slow and unsafe."""
        start = _ANCHOR.match(xpath)
        if start is None or start.end() == len(xpath):
            return False
        return len(found_on(page, start[1])) > _MAX_ANCHORS

    def _paths(self, node: Node, element: Element, target: Target, value: str) -> Iterator[Path]:
        has_lines = target.many and element.find("br") is not None
        for path in chain(
            markup_paths(node, element, many=target.many),
            label_paths(node, element, self._vocabulary, many=target.many),
        ):
            yield path
            if has_lines and path.xpath.endswith("/text()"):
                # The lines below may be more values, or other fields.
                yield Path(f"{path.xpath}[normalize-space()][1]", 0.95 * path.trust, path.counts)
        if around := surroundings(node.text, value, target.value_type):
            before, after = around
            unit = after if target.value_type.kind is Kind.NUMBER else ""
            yield from inner_label_paths(node, element, self._vocabulary, before, unit)


def _structured(node: Node, target: Target) -> Iterator[SourceCandidate]:
    thing, _, keys = node.step.partition(".")
    named = target.naming(keys)
    trust = 0.95 - 0.05 * keys.count(".") + _NAMED * named
    if thing in SURROUNDINGS or re.search(r"review|comment|video|related|itemList|isPartOf", keys):
        trust -= 0.5
    elif thing.endswith(("Article", "Posting")):
        trust -= 0.05
    yield SourceCandidate(Source(node.step, Language.JSON_LD), trust, False, named, node)


def _place_trust(node: Node, element: Element, target: Target) -> float:
    """Return what the node's place on the page says for or against it."""
    line = [element, *element.iterancestors()][:-2]
    marks = name_words(" ".join(f"{one.get('class', '')} {one.get('id', '')}" for one in line[:6]))
    trust = 0.0
    if (marks & _ASIDE) - target.words or any(one.tag in _ASIDE_TAGS for one in line):
        trust -= 0.25
    # The two prices may be equal on every sample, and then only this tells them apart.
    if target.value_type.kind is Kind.PRICE:
        wants_list_price = bool(_LIST_PRICE.search(words_in(target.name)))
        trust -= 0.4 if _is_list_price(node, element) != wants_list_price else 0
    if (
        node.step in ("@title", "@alt", "@aria-label", "@href")
        and target.value_type.kind != Kind.URL
    ):
        trust -= 0.15
    if node.step.startswith("@data-"):
        # What the reader sees is kept right. What scripts are told may be stale or mean more.
        trust -= 0.12
    if element.tag == "a" and not node.step:
        # Where a cell links each of its names, the link is one name and the cell may be several.
        trust += 0.05
    return trust


def _is_list_price(node: Node, element: Element) -> bool:
    """Return whether the node's first amount is struck out, or is called a list price."""
    # A price's text already leaves out what a tag such as <del> strikes out.
    unread = {one for struck in element.iterdescendants(*STRUCK) for one in struck.iter()}
    parts = (one for one in element.iter("*") if one not in unread and not node.step)
    inner = next((one for one in parts if _DIGIT.search(one.text or "")), element)
    if any(map(is_struck, (inner, *inner.iterancestors()))):
        return True
    label = _DIGIT.split(node.text, maxsplit=1)[0]
    if not any(map(str.isalpha, label)):
        label = next((one.text for one in texts_before(node, element)), "")
    is_label = len(label) <= LONGEST_LABEL and not _DIGIT.search(label)
    is_labelled = is_label and _LIST_PRICE.search(label)
    return bool(is_labelled or _LIST_PRICE_NAME.search(names_of(inner)))


@lru_cache(maxsize=1024)
def _names_in(xpath: str) -> str:
    return " ".join(re.findall(r"'[^']*'|@data-[\w-]+$|\bh1\b|\bimg\b", xpath))


def _misleading(xpath: str, target: Target) -> float:
    if target.value_type.kind is not Kind.PRICE:
        return 0.0
    return 0.3 if (name_words(_names_in(xpath)) & _OTHER_PRICE) - target.words else 0.0
