"""XPaths that reach a node from something in the markup that names it or one of its ancestors."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from crawler.documents.page import Element
from crawler.extraction.induction.hits import Node, is_plain_name

# How likely each way of naming an element is to hold on other pages, and after a redesign.
_NAMING = {
    "itemprop": 0.85,
    "property": 0.75,
    "data-testid": 0.7,
    "data-test": 0.7,
    "data-test-id": 0.7,
    "data-qa": 0.7,
    "data-label": 0.7,
    "data-th": 0.7,
    "id": 0.7,
    "name": 0.65,
    "rel": 0.55,
}
_TELLING_TAGS = {
    "h1": 0.75,
    "title": 0.45,
    "base": 0.45,
    "address": 0.5,
    "time": 0.4,
    "h2": 0.3,
    "main": 0.5,
    "article": 0.45,
}
_GENERATED = re.compile(
    r"\d{3}|^(?:css|sc|jsx|svelte)-|[-_](?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{5,}$"
)
_STYLING = re.compile(
    r"[:\[/]|\d|^(?:a|u|is|has|js|col|text|font|bg|flex|grid|justify|items|align|d|[mp][xytblr]?)-"
    r"|^(?:row|col|flex|grid|clearfix|container|left|right|bold|active|odd|even|first|last)$"
)
_MAX_ANCESTORS = 4


class Path(NamedTuple):
    xpath: str
    # From 0 to 1: how far the path can be trusted beyond the samples.
    trust: float
    # Whether it counts siblings, and so would read a neighbour when a row is missing.
    counts: bool = False


def literal(text: str) -> str:
    """Return the text as an XPath string, whatever quotes it holds."""
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + text.replace("'", "', \"'\", '") + "')"


def tag(element: Element) -> str:
    return name if is_plain_name(name := str(element.tag)) else "*"


def names(element: Element) -> list[Path]:
    """Return the steps that pick the element out by what it is, the most trusted first."""
    name = tag(element)
    found = [
        Path(f"{name}[@{attribute}={literal(value)}]", trust)
        for attribute, trust in _NAMING.items()
        if (value := element.get(attribute)) and _is_stable(value)
    ]
    found += _by_class(name, element.get("class", ""))
    if name in _TELLING_TAGS:
        found.append(Path(name, _TELLING_TAGS[name]))
    return sorted(found, key=lambda path: -path.trust)


def _by_class(name: str, attribute: str) -> Iterator[Path]:
    classes = attribute.split()
    meant = [word for word in classes if _is_stable(word) and not _STYLING.search(word)]
    if classes and _is_stable(attribute):
        trust = 0.6 if len(classes) == 1 else 0.5
        yield Path(f"{name}[@class={literal(attribute)}]", trust if meant else 0.3)
    if len(classes) > 1:
        yield from (Path(f"{name}[contains(@class, {literal(word)})]", 0.55) for word in meant[:3])
    for word in classes:
        # CSS modules add a hash that changes with every build: Price_amount__3xK9p.
        if (hashed := re.fullmatch(r"(\D{6,}?__)[\w-]{5,8}", word)) and word not in meant:
            yield Path(f"{name}[contains(@class, {literal(hashed[1])})]", 0.5)


def named_ancestors(element: Element) -> Iterator[tuple[Element, Path]]:
    """Yield the nearest ancestors that have a name, and beyond them the nearest with an id."""
    named = (
        (ancestor, found) for ancestor in element.iterancestors() if (found := names(ancestor))
    )
    for ancestor, found in islice(named, _MAX_ANCESTORS):
        yield ancestor, found[0]
    yield from islice(((one, found[0]) for one, found in named if "@id=" in found[0].xpath), 1)


def markup_paths(node: Node, element: Element, *, many: bool) -> Iterator[Path]:
    own = names(element)
    end = ending(node, element)
    for path in own:
        yield Path(f"//{path.xpath}{end.xpath}", path.trust * end.trust, end.counts)
    for step in _unlike_siblings(element):
        yield Path(f"//{step}{end.xpath}", 0.35 * end.trust, end.counts)
        own = [*own[:1], Path(step, 0.45)]
    if node.step.startswith("@data-"):
        yield Path(f"//{tag(element)}{end.xpath}", 0.5)
    for distance, (ancestor, anchor) in enumerate(named_ancestors(element)):
        start, fading = f"//{anchor.xpath}", end.trust * (1 - 0.04 * distance)
        for path in own[:2]:
            trust = (0.7 * path.trust + 0.3 * anchor.trust - 0.02) * fading
            yield Path(f"{start}//{path.xpath}{end.xpath}", trust, end.counts)
        for down in descents(ancestor, element, many=many):
            trust = 0.85 * anchor.trust * down.trust * fading
            yield Path(start + down.xpath + end.xpath, trust, down.counts or end.counts)
    for down in descents(element.getroottree().getroot(), element, many=many):
        yield Path(f"/html{down.xpath}{end.xpath}", 0.15 * down.trust, True)


def _unlike_siblings(element: Element) -> Iterator[str]:
    """Yield a step to the one of two siblings with no class or style, as beside a struck price."""
    parent = element.getparent()
    if parent is None:
        return
    alike = list(islice(parent.iterchildren(tag(element)), 3))
    for attribute in ("class", "style") if len(alike) == 2 else ():
        if [one for one in alike if one.get(attribute) is None] == [element]:
            yield f"{tag(parent)}/{tag(element)}[not(@{attribute})]"


def ending(node: Node, element: Element) -> Path:
    if node.step != "text()":
        return Path(f"/{node.step}" if node.step else "", 1.0)
    earlier = [] if node.previous is None else [element.text]
    if node.previous is not None:
        earlier += [sibling.tail for sibling in node.previous.itersiblings(preceding=True)]
    position = 1 + sum(bool(text and text.strip(" \t\r\n")) for text in earlier)
    if position == 1:
        return Path("/text()", 0.9)
    return Path(f"/text()[normalize-space()][{position}]", 0.6, True)


def descents(ancestor: Element, element: Element, *, many: bool) -> Iterator[Path]:
    """Yield the ways down, child by child. One level may be counted from the end, or not at all."""
    line = _levels_between(ancestor, element)
    if len(line) > 40:
        return
    counted = [level for level, (_, before, after) in enumerate(line) if before or after]
    steps = [
        f"/{name}[{before + 1}]" if level in counted else f"/{name}"
        for level, (name, before, _) in enumerate(line)
    ]
    trust = 0.97 ** len(line) * 0.7 ** len(counted)
    yield Path("".join(steps), trust, bool(counted))
    for level in counted[-2:]:
        name, before, after = line[level]
        head, rest = "".join(steps[:level]), "".join(steps[level + 1 :])
        if many or not before:
            yield Path(f"{head}/{name}{rest}", trust / (0.7 if many else 0.95), True)
        if before and after < 2 and not many:
            from_the_end = ("last()", "last() - 1")[after]
            yield Path(f"{head}/{name}[{from_the_end}]{rest}", 0.9 * trust, True)


def _levels_between(ancestor: Element, element: Element) -> list[tuple[str, int, int]]:
    """For each level down to the element: its tag, and how many of that tag precede and follow."""
    levels = []
    while element is not ancestor and (parent := element.getparent()) is not None:
        name = tag(element)
        before = sum(1 for _ in element.itersiblings(name, preceding=True))
        after = sum(1 for _ in element.itersiblings(name))
        levels.append((name, before, after))
        element = parent
    return levels[::-1]


@lru_cache(maxsize=1024)
def _is_stable(name: str) -> bool:
    return len(name) <= 80 and name.isprintable() and not _GENERATED.search(name)
