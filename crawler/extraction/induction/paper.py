"""Jundt and van Keulen's sample-based XPath ranking, as published."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz.distance import JaroWinkler

from crawler.documents.page import Element, Page, text_of
from crawler.documents.visible import clean
from crawler.extraction.induction.hits import is_plain_name
from crawler.extraction.induction.xpaths import literal, tag
from crawler.extraction.rules import Rule, Source, Trim
from crawler.extraction.target import Sample
from crawler.extraction.wrapper import Field

# The paper ignores ids that are not unique or look generated, and does not say how it tells.
_GENERATED_ID = re.compile(r"\d{3}")


class Ranked(NamedTuple):
    xpath: str
    score: float


def similarity(one: str, other: str) -> float:
    return JaroWinkler.similarity(one.lower(), other.lower())


def page_texts(page: Page) -> dict[str, str]:
    """Algorithm 1 for every node: each XPath, with the text of the first node that has it."""
    ids = Counter(element.get("id") for element in page.root.iter("*"))
    texts: dict[str, str] = {}
    stack = [(page.root, "/html")]
    while stack:
        element, xpath = stack.pop()
        name = element.get("id", "")
        if name and name.isprintable() and ids[name] == 1 and not _GENERATED_ID.search(name):
            xpath = f"//{tag(element)}[@id={literal(name)}]"
        texts.setdefault(xpath, text_of(element))
        for attribute, value in element.items():
            if is_plain_name(attribute):
                texts.setdefault(f"{xpath}/@{attribute}", clean(value))
        own = filter(None, [element.text, *(child.tail for child in element)])
        for position, text in enumerate(own, 1):
            texts.setdefault(f"{xpath}/text(){_index(position)}", clean(text))
        stack += reversed([(child, xpath + step) for child, step in _children(element)])
    return texts


def rank(samples: Sequence[tuple[str, Mapping[str, str]]]) -> Iterator[Ranked]:
    """XPaths by mean similarity to the sample values, given each value with its `page_texts`."""
    totals: defaultdict[str, float] = defaultdict(float)
    for value, texts in samples:
        for xpath, text in texts.items():
            if 0 < len(text) <= 3 * len(value):
                totals[xpath] += similarity(value, text)
    kept: list[Ranked] = []
    for xpath in sorted(totals, key=lambda one: (-totals[one], len(one), one)):
        ranked = Ranked(xpath, totals[xpath] / len(samples))
        # Pruning: a more specific version of an XPath with the same score adds nothing.
        if not any(ranked.score == one.score and xpath.startswith(one.xpath + "/") for one in kept):
            kept.append(ranked)
            yield ranked


def paper_fields(samples: Sequence[Sample], names: Sequence[str]) -> dict[str, Field]:
    texts = [page_texts(sample.page) for sample in samples]
    fields = {}
    for name in names:
        pairs = [
            (sample.given(name)[0], found)
            for sample, found in zip(samples, texts, strict=True)
            if sample.given(name)
        ]
        if best := next(rank(pairs), None):
            values = [(value, found.get(best.xpath, "")) for value, found in pairs]
            shown = [text for _, text in values if text]
            fields[name] = Field(
                rules=(Rule(Source(best.xpath), Trim(verbatim=True)),),
                confidence=round(best.score, 2),
                matched=sum(value.lower() == text.lower() for value, text in values),
                samples=len(pairs),
                example=shown[0],
                present=round(len(shown) / len(pairs), 2),
                varies=len(set(shown)) > 1,
            )
    return fields


def _children(element: Element) -> Iterator[tuple[Element, str]]:
    positions: Counter[str] = Counter()
    classes = set()
    for child in element.iterchildren("*"):
        name, style = tag(child), child.get("class", "")
        positions[name] += 1
        if name in ("script", "style"):
            continue
        if style and style.isprintable() and (name, style) not in classes:
            classes.add((name, style))
            yield child, f"/{name}[@class={literal(style)}]"
        else:
            yield child, f"/{name}{_index(positions[name])}"


def _index(position: int) -> str:
    return f"[{position}]" if position > 1 else ""
