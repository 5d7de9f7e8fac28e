"""Labels, and XPaths that reach a value from its label, so that a missing row shifts nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crawler.documents.page import Element, Page, once_per_page
from crawler.documents.visible import UNSEEN
from crawler.extraction.induction.hits import Node
from crawler.extraction.induction.xpaths import (
    Path,
    descents,
    ending,
    literal,
    named_ancestors,
    names,
    tag,
)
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
_NEXT_TEXT = "/following-sibling::text()[normalize-space()][1]"
_LEADING = re.compile(r"([^\W\d][^\d:：|;,.]{1,30}[:：])[^:：]{0,15}$|^([^\W\d][^\d:：]{1,20})$")
_MAX_PARTS = 4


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
        self._pages_with = Counter(text for page in pages for text in _short_texts(page))

    def repeats(self, label: Label) -> bool:
        """Return whether the text repeats across pages, or is marked up as a label."""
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
        """Return the label's singular and plural forms, such as `Author:` and `Authors:`."""
        match = re.fullmatch(r"([^\W\d]{4,}?)(?:\(s\)|\(en\)|en|s)?(\W*)", label)
        if match is None:
            return [label]
        forms = [f"{match[1]}{plural}{match[2]}" for plural in _PLURALS]
        expected = forms[:2] if COUNTED.fullmatch(match[1]) else []
        return sorted({label, *expected, *filter(self._pages_with.__contains__, forms)})


@once_per_page
def _short_texts(page: Page) -> list[str]:
    texts = {text.strip(" \t\r\n") for text in set(page.root.itertext())}
    return [_normalized(text) for text in texts if len(text) < 200]


def texts_before(node: Node, element: Element) -> Iterator[Label]:
    """Yield the texts with a word or number that come before the node, the nearest first."""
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


def label_paths(
    node: Node, element: Element, vocabulary: Vocabulary, *, many: bool
) -> Iterator[Path]:
    """Yield paths from the two texts just before the node."""
    for distance, label in enumerate(islice(texts_before(node, element), 2)):
        if not label.is_plausible or not vocabulary.repeats(label):
            continue
        spellings = vocabulary.spellings(label.text)
        test = " or ".join(f"normalize-space()={literal(one)}" for one in spellings)
        start = f"//{tag(label.holder)}{'' if label.is_whole else '/text()'}[{test}]"
        scope = next((path for _, path in named_ancestors(label.holder)), None)
        for route in _routes(label, node, element, many):
            # Words that only happen to stand before the value are mostly further from it.
            ups = route.xpath.count("/..")
            trust = (
                0.85 * 0.7 ** max(0, ups - 1) if label.is_marked else 0.6 * route.trust * 0.7**ups
            )
            trust *= route.trust * (0.55 if distance else 1.0)
            # A run of values belongs to one label, however often the page repeats that label.
            anchor = "({})[1]" if "preceding-sibling" in route.xpath else "{}"
            yield Path(anchor.format(start) + route.xpath, trust, route.counts or distance > 0)
            if scope and not distance:
                scoped = anchor.format(f"//{scope.xpath}{start}")
                yield Path(scoped + route.xpath, trust - 0.08, route.counts)
        if label.is_marked:
            return


def inner_label_paths(
    node: Node, element: Element, vocabulary: Vocabulary, before: str, unit: str
) -> Iterator[Path]:
    """Paths for a text that carries its own label or unit: `Publisher: Zebra`, `345 pages`."""
    is_container = next(islice(element.iterdescendants("*"), _MAX_PARTS, None), None) is not None
    if node.step.startswith("@") or (is_container and not node.step):
        return
    scope = next((f"//{path.xpath}" for _, path in named_ancestors(element)), "")
    step = next((path.xpath for path in names(element)), tag(element))
    for test, trust in _text_tests(node.text, before, unit, vocabulary):
        end = f"/text()[{test}]" if node.step else f"[{test}]"
        if step in ("div", "span", "td") and not node.step:
            end += f"[not(.//{step}[{test}])]"
        yield Path(f"//{step}{end}", trust - 0.04 if "contains" in test else trust)
        yield Path(f"{scope}//{step}{end}", trust - 0.02)


def _text_tests(
    text: str, before: str, unit: str, vocabulary: Vocabulary
) -> Iterator[tuple[str, float]]:
    """Yield XPath predicates that find the text by its label or unit, each with its trust."""
    if leading := _LEADING.search(before):
        label = (leading[1] or leading[2]).strip(" $£€(")
        trust = 0.75 if leading[1] else 0.5
        if text.startswith(label):
            spellings = map(literal, vocabulary.spellings(label))
            yield " or ".join(f"starts-with(normalize-space(), {one})" for one in spellings), trust
        else:
            yield f"contains(., {literal(label.split()[-1])})", trust - 0.1
    if word := re.match(r" ?([^\W\d]{2,15})\b", unit):
        yield f"contains(., {literal(word[1])})", 0.45


def _routes(label: Label, node: Node, element: Element, many: bool) -> Iterator[Path]:
    """Yield paths from the label: up to the level that holds the value, sideways, and down."""
    line = [element, *element.iterancestors()]
    if label.holder is element:
        if node.step == "text()":
            yield Path(_NEXT_TEXT, 0.8)
        return
    if label.holder in line:
        yield from _sideways(
            "", line[line.index(label.holder) - 1], 1, node, element, "" if many else None
        )
        return
    up, top = "" if label.is_whole else "/..", label.holder
    while (parent := top.getparent()) is not None and parent not in line:
        up, top = up + "/..", parent
    if parent is None or up.count("/..") > 3:
        return
    if parent is not element:
        branch = line[line.index(parent) - 1]
        siblings = list(islice(top.itersiblings(tag(branch)), 4))
        if branch in siblings:
            within = _until_next_label(label, top, branch) if many else None
            yield from _sideways(up, branch, siblings.index(branch) + 1, node, element, within)
    elif node.step == "text()":
        yield _text_after(up, is_next=node.previous is top)


def _text_after(up: str, *, is_next: bool) -> Path:
    if is_next:
        return Path(f"{up}/following-sibling::node()[1][self::text()]", 1.0)
    return Path(up + _NEXT_TEXT, 0.8)


def _sideways(
    up: str, branch: Element, position: int, node: Node, element: Element, within: str | None
) -> Iterator[Path]:
    """Yield paths to a later sibling. `within` limits several values; it is None for one."""
    side = f"{up}/following-sibling::{tag(branch)}"
    sides = [Path(f"{side}[{position}]", 0.98 ** up.count("/") * (1.0 if position == 1 else 0.8))]
    if within is not None and branch.tag in ("a", "span", "dd"):
        sides = [Path(side + within, 1.0), Path(sides[0].xpath, 0.8)]
    downs = list(descents(branch, element, many=within is not None))
    if branch is not element:
        downs += [Path(f"//{path.xpath}", 0.9) for path in names(element)[:1]]
    end = ending(node, element)
    for start in sides:
        for down in downs:
            # Below the label's own row, counting cannot stray into another field.
            trust = start.trust * (0.5 + 0.5 * down.trust) * end.trust
            yield Path(start.xpath + down.xpath + end.xpath, trust, position > 1)


def _until_next_label(label: Label, top: Element, branch: Element) -> str:
    """Return a predicate for the values between this label and the next."""
    if top.tag == branch.tag:
        return ""
    stem = literal(label.text.rstrip(":：s)( \xa0"))
    return f"[preceding-sibling::{tag(top)}[1][contains(normalize-space(), {stem})]]"
