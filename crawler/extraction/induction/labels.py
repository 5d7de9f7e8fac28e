"""The words that label a value on a page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawler.documents.node_text import UNSEEN
from crawler.documents.page import Element, Page
from crawler.extraction.induction.hits import Node
from crawler.extraction.rules import compiled

_MAX_LENGTH = 40
_MAX_CLIMB = 5
_LABEL_TAGS = frozenset({"th", "dt", "label", "b", "strong"})
_LABEL_CLASS = re.compile(r"(?i)label|\bkey|[_-]key|\bterm")
_PLURALS = ("", "s", "(s)", "es", "en", "(en)", "n")
# Labels that sites commonly put in the plural, which a few samples may never show.
COUNTED = re.compile(
    r"(?i)author|auteur|director|writer|editor|artist|illustrator|translator|narrator|creator"
    r"|contributor|genre|cuisine|subject|language|location|actor|star|producer|keyword|topic"
)
_SPACE = re.compile(r"[ \t\r\n]+")


class Label(NamedTuple):
    text: str
    holder: Element
    # Whether the text is all of its element, and not a bare text between other nodes.
    is_whole: bool

    @property
    def is_marked(self) -> bool:
        holder = self.holder
        is_first_cell = (
            holder.tag == "td" and next(holder.itersiblings("*", preceding=True), None) is None
        )
        return (
            self.text.rstrip().endswith((":", "："))
            or holder.tag in _LABEL_TAGS
            or (
                self.is_whole
                and (is_first_cell or bool(_LABEL_CLASS.search(holder.get("class", ""))))
            )
        )

    @property
    def is_plausible(self) -> bool:
        return (
            len(self.text) <= _MAX_LENGTH
            and any(map(str.isalpha, self.text))
            and (self.is_marked or not re.search(r"(?<![\w-])\d", self.text))
            and not re.search("[\x00-\x1f\ufffe\uffff]", self.text)
        )


class Vocabulary:
    """The short texts of some pages. A true label repeats across them, and a value does not."""

    def __init__(self, pages: Sequence[Page], values: Collection[str]) -> None:
        self._pages = pages
        self._values = values
        self._pages_with: Counter[str] = Counter()
        for page in pages:
            texts = {text.strip(" \t\r\n") for text in set(page.root.itertext())}
            self._pages_with.update(_normalized(text) for text in texts if len(text) < 200)

    def repeats(self, label: Label) -> bool:
        """A label that is marked as one counts even on one page: it may be a rare layout's."""
        if label.text in self._values:
            return False
        if len(self._pages) == 1:
            # Nothing can repeat, but at least the item's own name is no label.
            return label.text not in (
                self._pages[0].heading,
                self._pages[0].title[: len(label.text)],
            )
        seen = sum(self._pages_with[one] for one in self.spellings(label.text))
        return label.is_marked or seen >= max(2, 0.4 * len(self._pages))

    def spellings(self, label: str) -> list[str]:
        """`Author:` and `Authors:`, and any other number of it that the pages use."""
        match = re.fullmatch(r"([^\W\d]{4,}?)(?:\(s\)|\(en\)|en|s)?(\W*)", label)
        if match is None:
            return [label]
        forms = [f"{match[1]}{plural}{match[2]}" for plural in _PLURALS]
        expected = forms[:2] if COUNTED.fullmatch(match[1]) else []
        return sorted({label, *expected, *filter(self._pages_with.__contains__, forms)})


def texts_before(node: Node, element: Element) -> Iterator[Label]:
    """The texts with a word or number that come before the node, the nearest first."""
    if node.previous is not None:
        element = node.previous
        yield from _backwards(element)
    for level in islice([element, *element.iterancestors()], _MAX_CLIMB):
        if (parent := level.getparent()) is None:
            return
        for sibling in level.itersiblings(preceding=True):
            yield from _worded(sibling.tail, parent)
            yield from _backwards(sibling)
        yield from _worded(parent.text, parent)


def _backwards(element: Element, depth: int = 0) -> Iterator[Label]:
    if isinstance(element.tag, str) and element.tag not in UNSEEN and depth < 20:
        for child in reversed(element):
            yield from _worded(child.tail, element)
            yield from _backwards(child, depth + 1)
        yield from _worded(element.text, element)


def _worded(text: str | None, holder: Element) -> Iterator[Label]:
    if text and any(map(str.isalnum, text)):
        text = _normalized(text)
        yield Label(text, holder, not len(holder) or compiled("normalize-space()")(holder) == text)


def _normalized(text: str) -> str:
    """As XPath's normalize-space(), which leaves non-breaking spaces alone."""
    return _SPACE.sub(" ", text).strip(" ")
