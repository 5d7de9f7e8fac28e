"""What a reader sees of an element: its text, and whether it is hidden or struck out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from crawler.documents.page import Element, Page, squeeze
from crawler.text.money import SEAM, with_decimal_points

UNSEEN = frozenset({"script", "style", "noscript", "template", "svg"})
STRUCK = frozenset({"del", "s", "strike"})
_INLINE = frozenset(
    "a abbr b bdi cite code em font i ins mark small span strong sub sup time u wbr".split()  # noqa: SIM905
)
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\ufffe\uffff]"
)

# Text for screen readers is no less the page's word, so it does not count as hidden.
_HIDING_CLASS = re.compile(
    r"(?<!\S)(?:(?!visually)(?:[a-z]{1,4}-{1,2})?(?:hidden|hide)|(?:\S*-)?(?:d|display)-?none|invisible)(?!\S)"
)
_RESPONSIVE = re.compile(r"(?:sm|md|lg|xl|tablet|desktop)[:-](?:block|flex|inline|grid|table|hid)")
_STRIKING_CLASS = re.compile(r"strike|line-?through|crossed|streich|barr(?:e\b|ato)|tachado")
_AT_RULE = re.compile(
    r"@(?:media|container)[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}|/\*.*?\*/", re.S
)
_SELECTOR = re.compile(r"(?:[a-z\d]*+(?:[.#][\w-]++)*+[ >]*+){1,6}")
# A longer sheet is a framework's, whose classes say what they do.
_LONGEST_SHEET = 20_000
_MOST_SHEETS = 40_000


def clean(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isprintable() else squeeze(_INVISIBLE.sub("", text))


def node_text(element: Element, *, price: bool = False) -> str:
    """Return what a reader sees. A price loses what is struck out and gains its decimal point."""
    if not len(element) and not (price and "€" in (element.text or "")):
        return clean(element.text or "")
    text = squeeze("".join(_text_parts(element, price=price)))
    return clean(with_decimal_points(text) if price else text)


def text_from_children(element: Element, texts: Mapping[Element, str]) -> str:
    """Return what `node_text` would clean, given the same for each child that a reader sees."""
    parts = [element.text or ""]
    for child in element:
        gap = " " if isinstance(child.tag, str) and child.tag not in _INLINE else ""
        parts += (gap, texts.get(child, ""), gap, child.tail or "")
    return "".join(parts)


def _text_parts(element: Element, *, price: bool) -> list[str]:
    """Return the runs of text, with a space at each block's edge. A price gets a mark at others."""
    parts = []
    inline_start = SEAM if price else ""
    walk = etree.iterwalk(element, events=("start", "end", "comment", "pi"))
    for event, node in walk:
        tag = node.tag
        gap = "" if tag in _INLINE or event in ("comment", "pi") else " "
        if event != "start":
            if node is not element:
                parts += [gap, node.tail or ""]
        elif tag in UNSEEN or (price and tag in STRUCK and node is not element):
            walk.skip_subtree()
        else:
            parts += [gap or inline_start, node.text or ""]
    return parts


class _Rule(NamedTuple):
    # The classes and ids that the element must have, and those that it or its ancestors must.
    own: frozenset[str]
    around: frozenset[str]
    effect: str


class Styles:
    """Owns the simple rules of a page's own style sheets."""

    def __init__(self, page: Page) -> None:
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        sheets = (style.text or "" for style in page.elements["style"])
        css = "".join(sheet for sheet in sheets if len(sheet) < _LONGEST_SHEET)[:_MOST_SHEETS]
        for block in _AT_RULE.sub("", css).split("}"):
            selectors, _, declarations = block.rpartition("{")
            if effect := _effect_of(declarations):
                for selector in map(str.strip, selectors.split(",")):
                    self._add(selector, effect)

    def hides(self, element: Element) -> bool:
        """Return whether this very element is hidden. Its ancestors may be, too."""
        effects = self._effects(element)
        return element.get("hidden") is not None or ("hide" in effects and "show" not in effects)

    def strikes(self, element: Element) -> bool:
        is_flagged = any(name.endswith("strike") for name in element.attrib)
        return element.tag in STRUCK or is_flagged or "strike" in self._effects(element)

    def _add(self, selector: str, effect: str) -> None:
        if _SELECTOR.fullmatch(selector):
            around, _, last = selector.replace(">", " ").rpartition(" ")
            if own := re.findall(r"[.#][\w-]+", last):
                outer = frozenset(re.findall(r"[.#][\w-]+", around))
                self._rules[own[0]].append(_Rule(frozenset(own), outer, effect))

    def _effects(self, element: Element) -> set[str]:
        if inline := _effect_of(element.get("style", "")):
            return {inline}
        by_name = _effect_by_name(element.get("class", ""))
        effects = {by_name}
        if not self._rules:
            return effects
        names = _selectors_of(element)
        for rule in (rule for name in names for rule in self._rules.get(name, ())):
            outer = map(_selectors_of, element.iterancestors()) if rule.around else ()
            # A class that hides is mostly marked !important.
            if rule.own <= names and rule.around <= set().union(*outer):
                effects.add(rule.effect)
        return effects - {"show"} if by_name else effects


def is_struck(element: Element) -> bool:
    """Return whether the element's own tag, style or class strikes it out."""
    effects = _effect_of(element.get("style", "")), _effect_by_name(element.get("class", ""))
    return element.tag in STRUCK or "strike" in effects


def _effect_of(declarations: str) -> str:
    if "line-through" in declarations:
        return "strike"
    if "display" not in declarations:
        return ""
    return "hide" if "display:none" in declarations.replace(" ", "") else "show"


@lru_cache(maxsize=4096)
def _effect_by_name(classes: str) -> str:
    if _HIDING_CLASS.search(classes) and not _RESPONSIVE.search(classes):
        return "hide"
    return "strike" if _STRIKING_CLASS.search(classes.lower()) else ""


def _selectors_of(element: Element) -> set[str]:
    return {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}
