"""The places on a page where a sample's value stands."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from crawler.documents.page import Element, Page
from crawler.documents.visible import UNSEEN, clean, node_text, text_from_children
from crawler.extraction.json_paths import all_paths
from crawler.extraction.kinds import RELATED, SELF_DELIMITING, Kind, ValueType
from crawler.text.keys import fold

_MAX_HITS = 24
_TEXT_ATTRIBUTES = frozenset({"content", "value", "title", "alt", "datetime", "aria-label"})
_LINK_ATTRIBUTES = frozenset({"href", "src", "poster"})
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z\d_-]*")


class Node(NamedTuple):
    """An element, one of its attributes (`@alt`) or its own texts (`text()`), or JSON-LD."""

    text: str
    element: Element | None
    step: str = ""
    # For a text, the child element that it follows.
    previous: Element | None = None

    @property
    def place(self) -> object:
        """The same for an element and the text that it starts with."""
        return self.element, self.previous, self.step.removesuffix("text()")


class PageIndex:
    """Every node of a page that could hold a value of up to `longest` characters."""

    def __init__(self, page: Page, longest: int) -> None:
        self.page = page
        if (key := (PageIndex, longest)) not in page.results:  # Fields may be learned in turn.
            stated = [Node(text, None, path) for path, text in all_paths(page)]
            page.results[key] = stated + list(_markup_nodes(page.root, longest))[::-1]
        self.nodes: list[Node] = page.results[key]

    def hits(self, value: str, value_type: ValueType) -> list[Node]:
        """Return the nodes that hold the value or one like it, the tightest first."""
        if value_type.kind is Kind.URL:
            return self._links(value, value_type)[:_MAX_HITS]
        if value_type.kind in SELF_DELIMITING:
            found = self._typed(value, value_type)
        else:
            found = self._worded(value, value_type)
        found = [node for node in found if _may_hold(node, value_type.kind)]
        # Ordinary labels and units leave a node as tight as the bare value.
        found.sort(key=lambda node: abs(len(node.text) - len(value)) // 25)
        return found[:_MAX_HITS]

    @cached_property
    def _folded(self) -> list[str]:
        return [fold(node.text) for node in self.nodes]

    @cached_property
    def _numeric(self) -> list[tuple[str, Node]]:
        short = (node for node in self.nodes if len(node.text) <= 200)
        return [(digits, node) for node in short if (digits := re.sub(r"\D+", "", node.text))]

    def _worded(self, value: str, value_type: ValueType) -> list[Node]:
        key = value_type.key(value)
        if value_type.kind in (Kind.IDENTIFIER, Kind.PHONE):
            pairs = zip(self.nodes, self._folded, strict=True)
            return [node for node, text in pairs if key in text.replace(" ", "")]
        # Scripts that put no spaces between words have no word boundaries to respect.
        needle = f" {key} " if key.isascii() else key
        holding = {at for at, text in enumerate(self._folded) if needle in f" {text} "}
        if not holding or key not in self._folded:
            alike = process.extract(
                key, self._folded, scorer=fuzz.token_set_ratio, score_cutoff=70, limit=40
            )
            holding |= {at for text, _, at in alike if value_type.similarity(key, text) >= RELATED}
        return [self.nodes[at] for at in sorted(holding)]

    def _typed(self, value: str, value_type: ValueType) -> list[Node]:
        key, kind = value_type.key(value), value_type.kind
        telling = {Kind.DATE: key[2:4], Kind.ISBN: key[3:12]}.get(kind, key.partition(".")[0])
        found = []
        for digits, node in self._numeric:
            if telling.lstrip("-0") not in digits:
                continue
            if kind is Kind.PRICE and node.element is not None and not node.step:
                node = node._replace(text=node_text(node.element, price=True))
            values = value_type.find(node.text)
            if kind is Kind.DATE:
                values += value_type.find(node.text, day_first=True)
            if key in map(value_type.key, values):
                found.append(node)
        return found

    def _links(self, value: str, value_type: ValueType) -> list[Node]:
        key = value_type.key(value)
        return [
            node
            for node in self.nodes
            if key[-3:] in node.text
            for url in value_type.find(self.page.absolute(node.text) or node.text)
            if value_type.key(url) == key
        ]


def _markup_nodes(root: Element, longest: int) -> Iterator[Node]:
    """Yield the last node first, so that an element's text is built from those of its children."""
    unseen = {inner for outer in root.iter(*UNSEEN) for inner in outer.iter("*")}
    # The size of what an element holds: its text, and a little for each element inside.
    sizes: defaultdict[Element | None, int] = defaultdict(int)
    texts: dict[Element, str] = {}
    for element in reversed([one for one in root.iter("*") if one not in unseen]):
        for name, value in element.items():
            if _is_telling(name) and 0 < len(value) <= longest:
                yield Node(clean(value), element, f"@{name}")
        if len(element):
            yield from _own_texts(element, longest)
        text = ""
        if sizes[element] <= longest:
            texts[element] = text_from_children(element, texts)
            text = clean(texts[element])
        sizes[element.getparent()] += max(len(text), sizes[element]) + 3
        if 0 < len(text) <= longest and not _only_wraps(element):
            yield Node(text, element)


def _own_texts(element: Element, longest: int) -> Iterator[Node]:
    """Yield the texts between the element's children, the last first."""
    owners = [(None, element.text), *((child, child.tail) for child in element)]
    for previous, own in reversed(owners):
        if own and not own.isspace() and len(text := clean(own)) <= longest:
            yield Node(text, element, "text()", previous)


@lru_cache(maxsize=1024)
def is_plain_name(name: object) -> bool:
    """Return whether XPath can spell the name. `og:title` would need a namespace."""
    return isinstance(name, str) and _PLAIN_NAME.fullmatch(name) is not None


def _only_wraps(element: Element) -> bool:
    """Whether it is one of many layers around the same content, which the inner ones stand for."""
    for _ in range(3):
        if len(element) != 1 or (element.text or "").strip() or (element[0].tail or "").strip():
            return False
        element = element[0]
    return True


@lru_cache(maxsize=1024)
def _is_telling(attribute: str) -> bool:
    return (
        attribute in _TEXT_ATTRIBUTES
        or attribute in _LINK_ATTRIBUTES
        or (attribute.startswith("data-") and is_plain_name(attribute))
    )


def _may_hold(node: Node, kind: Kind) -> bool:
    """Addresses are full of stray words and numbers. Only an identifier in one means something."""
    is_address = node.step[1:] in _LINK_ATTRIBUTES or node.text.startswith(("http", "/", "{"))
    shown = node.element is not None and not node.step.startswith("@")
    return shown or not is_address or kind in (Kind.IDENTIFIER, Kind.ISBN)
