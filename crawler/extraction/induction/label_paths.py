"""XPaths that reach a value from the words that label it, so that a missing row shifts nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from crawler.documents.page import Element
from crawler.extraction.induction.hits import Node
from crawler.extraction.induction.labels import Label, Vocabulary, texts_before
from crawler.extraction.induction.xpaths import (
    Path,
    descents,
    ending,
    literal,
    named_ancestors,
    names,
    tag,
)

_NEXT_TEXT = "/following-sibling::text()[normalize-space()][1]"
_LEADING = re.compile(r"([^\W\d][^\d:：|;,.]{1,30}[:：])[^:：]{0,15}$|^([^\W\d][^\d:：]{1,20})$")
_MAX_PARTS = 4


def label_paths(
    node: Node, element: Element, vocabulary: Vocabulary, *, many: bool
) -> Iterator[Path]:
    """Paths from the two texts just before the node."""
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
    tests = []
    if leading := _LEADING.search(before):
        label = (leading[1] or leading[2]).strip(" $£€(")
        trust = 0.75 if leading[1] else 0.5
        if node.text.startswith(label):
            spellings = map(literal, vocabulary.spellings(label))
            tests.append(
                (" or ".join(f"starts-with(normalize-space(), {one})" for one in spellings), trust)
            )
        else:
            tests.append((f"contains(., {literal(label.split()[-1])})", trust - 0.1))
    if word := re.match(r" ?([^\W\d]{2,15})\b", unit):
        tests.append((f"contains(., {literal(word[1])})", 0.45))
    scope = next((f"//{path.xpath}" for _, path in named_ancestors(element)), "")
    step = next((path.xpath for path in names(element)), tag(element))
    for test, trust in tests:
        end = f"/text()[{test}]" if node.step else f"[{test}]"
        if step in ("div", "span", "td") and not node.step:
            end += f"[not(.//{step}[{test}])]"
        yield Path(f"//{step}{end}", trust - 0.04 * ("contains" in test))
        yield Path(f"{scope}//{step}{end}", trust - 0.02)


def _routes(label: Label, node: Node, element: Element, many: bool) -> Iterator[Path]:
    """From the label up to the level that it shares with the value, sideways, then down."""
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
    elif node.step == "text()" and node.previous is top:
        yield Path(f"{up}/following-sibling::node()[1][self::text()]", 1.0)
    elif node.step == "text()":
        yield Path(up + _NEXT_TEXT, 0.8)


def _sideways(
    up: str, branch: Element, position: int, node: Node, element: Element, within: str | None
) -> Iterator[Path]:
    """`within` is None for one value, else the predicate that keeps several to their label."""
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
    """In a flat run of labels and values, the values whose nearest label is still this one."""
    if top.tag == branch.tag:
        return ""
    stem = literal(label.text.rstrip(":：s)( \xa0"))
    return f"[preceding-sibling::{tag(top)}[1][contains(normalize-space(), {stem})]]"
