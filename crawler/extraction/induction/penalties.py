"""What a rule's results say for or against it, apart from how many samples they match."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

from crawler.documents.page import Element, text_of
from crawler.extraction.induction.trimming import Texts
from crawler.extraction.kinds import SAME
from crawler.extraction.rules import Source, Trim
from crawler.extraction.target import Target
from crawler.text.folding import fold


def doubt_about(
    trim: Trim, texts: Texts, values: Sequence[Sequence[str]], scores: Sequence[float]
) -> float:
    """`values` also covers the unlabelled pages, `scores` only the samples."""
    doubt = 0.12 * sum(map(bool, (trim.after, trim.after_last, trim.before, trim.before_last)))
    doubt += 0.15 * bool(trim.index) + 0.3 * (" " in trim.before)
    given = [(found[0], kept[0]) for found, kept in zip(texts, values, strict=True) if kept]
    if not given:
        return doubt
    doubt += min(0.25, 0.004 * sum(len(text) - len(value) for text, value in given) / len(given))
    # Better the value as it stands than one converted, such as an ISBN-13 made from an ISBN-10.
    doubt += 0.02 * any(_letters(value) not in _letters(text) for text, value in given[:3])
    # A value varies, and is mostly there on other pages too, though an empty cell may mean not.
    if others := values[len(scores) :]:
        doubt += 0.2 * sum(not found for found in others) / (len(others) + 2)
    if len(given) > 1 and len({text for text, _ in given}) == 1:
        doubt += 0.3
    if len(given) > 3 and len({value for _, value in given}) == 1:
        doubt += 0.4
    # Blank beats wrong.
    wrong = sum(bool(found) and not score for found, score in zip(values, scores, strict=False))
    return doubt + (0.3 * wrong / len(scores) if max(scores) >= SAME else 0.3)


def surplus(source: Source, target: Target, values: Sequence[Sequence[str]]) -> float:
    """More values than a sample named: co-authors if they stand together, else strangers."""
    sizes = [*map(len, target.wanted), *repeat(1, len(values))]
    longer = [
        (page, found)
        for page, found, size in zip(target.pages, values, sizes, strict=False)
        if len(found) > size
    ]
    if not longer:
        return 0.0
    # A director may act in one film. On most pages, it is another field's node that was taken.
    if 2 * sum(not target.foreign.isdisjoint(found) for _, found in longer) > len(target.wanted):
        return -0.6
    return (
        0.3
        if all(_are_together(source.elements(page), found) for page, found in longer[:3])
        else -0.6
    )


def _are_together(elements: Sequence[Element], values: Sequence[str]) -> bool:
    if len(elements) < 2 or elements[0].tag == "meta":
        return True
    around_last = {elements[-1], *elements[-1].iterancestors()}
    shared = next(one for one in [elements[0], *elements[0].iterancestors()] if one in around_last)
    is_near = sum(1 for one in elements[0].iterancestors() if one not in around_last) < 3
    return is_near and len(text_of(shared)) < 60 + sum(
        min(len(value), 200) + 25 for value in values
    )


def _letters(text: str) -> str:
    return fold(text).replace(" ", "")
