"""XPaths that reach a value from the words that label it, so that a missing row shifts nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from crawler.extraction.hits import Node
from crawler.extraction.rules import compiled
from crawler.extraction.text import UNSEEN
from crawler.extraction.xpaths import Path, descents, ending, literal, named_ancestors, names, tag
from crawler.page import Element, Page

_MAX_LENGTH = 40
_LABEL_TAGS = frozenset({"th", "dt", "label", "b", "strong"})
_PLURALS = ("", "s", "(s)", "es", "en", "(en)", "n")
_SPACE = re.compile(r"[ \t\r\n]+")


class Vocabulary:
    """The short texts of some pages. A true label repeats across them, and a value does not."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._size = len(pages)
        self._pages_with: Counter[str] = Counter()
        for page in pages:
            texts = {text.strip(" \t\r\n") for text in page.root.itertext()}
            self._pages_with.update(_normalized(text) for text in texts if len(text) < 200)

    def repeats(self, label: str) -> bool:
        return self._size < 2 or sum(self._pages_with[one] for one in self.spellings(label)) > 1

    def spellings(self, label: str) -> list[str]:
        """`Author:` and `Authors:`, and any other number of it that the pages use."""
        match = re.fullmatch(r"([^\W\d]{4,}?)(?:\(s\)|\(en\)|en|s)?(\W*)", label)
        if match is None:
            return [label]
        forms = [f"{match[1]}{plural}{match[2]}" for plural in _PLURALS]
        return sorted({label, *forms[:2], *filter(self._pages_with.__contains__, forms)})


def label_paths(
    node: Node, element: Element, vocabulary: Vocabulary, *, many: bool, plural: bool
) -> Iterator[tuple[str, Path]]:
    """Paths from the texts just before the node, each with its label."""
    for distance, (label, holder, is_whole) in enumerate(islice(_texts_before(node, element), 2)):
        if not _is_label(label) or not vocabulary.repeats(label):
            continue
        spellings = vocabulary.spellings(label) if plural else [label]
        test = " or ".join(f"normalize-space()={literal(one)}" for one in spellings)
        start = f"//{tag(holder)}[{test}]" if is_whole else f"//{tag(holder)}/text()[{test}]"
        is_marked = label.rstrip().endswith((":", "：")) or holder.tag in _LABEL_TAGS
        trust = (0.85 if is_marked else 0.62) * (0.55 if distance else 1.0)
        scope = next((path for _, path in named_ancestors(holder)), None)
        for route in _routes(holder, is_whole, node, element, many):
            path = Path(start + route.xpath, trust * route.trust, route.counts or distance > 0)
            yield label, path
            if scope and not distance:
                yield label, Path(f"//{scope.xpath}{path.xpath}", path.trust - 0.08, path.counts)


def inner_label_paths(node: Node, element: Element, before: str, after: str) -> Iterator[Path]:
    """Paths for a text that carries its own label or unit: `Publisher: Zebra`, `345 pages`."""
    if node.step.startswith("@"):
        return
    tests = []
    if leading := re.search(r"([^\W\d][^\d:：|;,]{1,30}[:：])\W*$|^([^\W\d][^\d]{1,20})$", before):
        label = (leading[1] or leading[2]).strip(" $£€(")
        function = "starts-with" if node.text.startswith(label) else "contains"
        tests.append(
            (f"{function}(normalize-space(), {literal(label)})", 0.75 if leading[1] else 0.5)
        )
    if unit := re.match(r" ?([^\W\d]{2,15})\b", after):
        tests.append((f"contains(., {literal(unit[1])})", 0.45))
    scope = next((f"//{path.xpath}" for _, path in named_ancestors(element)), "")
    step = next((path.xpath for path in names(element)), tag(element))
    for test, trust in tests:
        end = f"/text()[{test}]" if node.step else f"[{test}]"
        if step in ("div", "span", "td") and not node.step:
            end += f"[not(.//{step}[{test}])]"
        yield Path(f"//{step}{end}", trust - 0.03 * ("contains" in test))
        yield Path(f"{scope}//{step}{end}", trust - 0.02)


def _routes(
    holder: Element, is_whole: bool, node: Node, element: Element, many: bool
) -> Iterator[Path]:
    """From the label up to the level that it shares with the value, sideways, then down."""
    line = [element, *element.iterancestors()]
    up, top = ("", holder) if is_whole else ("/..", holder)
    if not is_whole and holder in line:
        # The label is a bare text, and the value one of its siblings.
        if holder is element:
            yield from [Path("/following-sibling::text()[normalize-space()][1]", 0.8)][
                : bool(node.step)
            ]
        else:
            yield from _sideways("", line[line.index(holder) - 1], 1, node, element, many)
        return
    while (parent := top.getparent()) is not None and parent not in line:
        up, top = up + "/..", parent
    if parent is None or up.count("/..") > 3:
        return
    if parent is element:
        if node.step == "text()":
            adjacent = node.previous is top
            step = "node()[1][self::text()]" if adjacent else "text()[normalize-space()][1]"
            yield Path(f"{up}/following-sibling::{step}", 1.0 if adjacent else 0.8)
        return
    branch = line[line.index(parent) - 1]
    siblings = list(top.itersiblings(tag(branch)))
    if branch in siblings:
        yield from _sideways(up, branch, siblings.index(branch) + 1, node, element, many)


def _sideways(
    up: str, branch: Element, position: int, node: Node, element: Element, many: bool
) -> Iterator[Path]:
    end, side = ending(node, element), f"{up}/following-sibling::{tag(branch)}"
    sides = [Path(f"{side}[{position}]", 0.98 ** up.count("/") * (1.0 if position == 1 else 0.8))]
    if many:
        sides = [
            sides[0]._replace(
                trust=sides[0].trust
                * (0.8 if branch.tag in ("a", "span") and branch is element else 1)
            )
        ]
        sides.append(Path(side, 0.95 if branch.tag in ("a", "span") else 0.6))
    for start in sides:
        downs = list(descents(branch, element, many=many))
        if branch is not element:
            downs += [Path(f"//{path.xpath}", 0.95) for path in names(element)[:1]]
        for down in downs:
            # Below the label's own row, counting cannot stray into another field.
            trust = start.trust * max(down.trust, 0.85) * end.trust
            yield Path(start.xpath + down.xpath + end.xpath, trust, position > 1)


def _texts_before(node: Node, element: Element) -> Iterator[tuple[str, Element, bool]]:
    """Nearest first: a text with a word, its element, and whether it is all of that element."""
    if node.step == "text()" and node.previous is not None:
        current, parent = node.previous, element
        yield from _texts_backwards(current)
        start = current
    else:
        start, parent = element, element
    for level in islice([start, *start.iterancestors()], 5):
        if (parent := level.getparent()) is None:
            return
        for sibling in level.itersiblings(preceding=True):
            yield from _worded(sibling.tail, parent)
            yield from _texts_backwards(sibling)
        yield from _worded(parent.text, parent)


def _texts_backwards(element: Element, depth: int = 0) -> Iterator[tuple[str, Element, bool]]:
    if isinstance(element.tag, str) and element.tag not in UNSEEN and depth < 20:
        for child in reversed(element):
            yield from _worded(child.tail, element)
            yield from _texts_backwards(child, depth + 1)
        yield from _worded(element.text, element)


def _worded(text: str | None, holder: Element) -> Iterator[tuple[str, Element, bool]]:
    if text and any(map(str.isalnum, text)):
        label = _normalized(text)
        yield label, holder, not len(holder) or compiled("normalize-space()")(holder) == label


def _is_label(text: str) -> bool:
    return (
        len(text) <= _MAX_LENGTH
        and any(map(str.isalpha, text))
        and not re.search("[\x00-\x1f\ufffe\uffff]", text)
    )


def _normalized(text: str) -> str:
    """As XPath's normalize-space(), which leaves non-breaking spaces alone."""
    return _SPACE.sub(" ", text).strip(" ")
