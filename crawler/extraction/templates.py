"""Which pages share a template, so that a news page or a login page never becomes a record."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from crawler.documents.lines import HEADINGS, visible_lines
from crawler.documents.page import Element, Page
from crawler.documents.structured import types_of
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import Language
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Wrapper

_LONGEST_LABEL = 40
_LEVELS = 3
# A page of a template has this share of what most of the template's pages have.
_ENOUGH = 0.4
# Or else it has this share of their places, which must be many to prove anything.
_MOST_PLACES, _FEWEST_PLACES = 0.7, 8
_TELLING_FIELDS = 2.5
_ON_ANY_PAGE = re.compile(r"\bh1\b|^//(?:title|meta|link|p$|main/p$)|^/html/head")


def main_template(pages: Sequence[Page]) -> list[Page]:
    """Return those of the pages that share the most common template, in their order."""
    if len(pages) < 3:
        return list(pages)
    marks = _marks(pages)
    core = _core(marks)
    # A site's pages of any kind may share much. Then its structured data or its heading tells.
    telling = core - set.intersection(*marks)
    if types := {mark for mark in telling if mark.startswith("@")}:
        telling = types
    elif not any(mark.startswith("h1.") for mark in telling):
        telling = set()
    places = {mark for mark in core if " " not in mark}

    def fits(own: set[str]) -> bool:
        # An item may lack a long table, and so most of the labels, but it has the other places.
        has_places = len(own & places) >= max(_FEWEST_PLACES, _MOST_PLACES * len(places))
        has_marks = has_places or len(own & core) >= _ENOUGH * len(core)
        return has_marks and len(own & telling) >= _ENOUGH * len(telling)

    return [page for page, own in zip(pages, marks, strict=True) if fits(own)]


def _core(marks: Sequence[set[str]]) -> set[str]:
    """Return what the pages of the most common template have."""

    def nearest(own: set[str]) -> list[set[str]]:
        return sorted(marks, key=lambda other: -_overlap(own, other))[: len(marks) // 2 + 1]

    def support(own: set[str]) -> float:
        """Score a page as typical. Many similar pages outweigh a few identical ones."""
        overlaps = [_overlap(own, other) for other in nearest(own)]
        return sum(min(overlap, 0.25) + overlap / 20 for overlap in overlaps)

    typical = max(marks, key=support)
    members = nearest(typical)
    least = 0.5 * _overlap(members[len(members) // 2], typical)
    members = [one for one in members if _overlap(one, typical) >= least]
    counts = Counter(mark for one in members for mark in one)
    return {mark for mark, count in counts.items() if count >= 0.75 * len(members)}


def is_of_kind(wrapper: Wrapper, page: Page) -> bool:
    """Return whether the page is of the kind that the wrapper reads. It costs about one reading.

    After a redesign no page is, so a list's items that fail this must still reach the repair.
    """
    weights = [(field, _weight(field)) for field in wrapper.fields.values()]
    usual = sum(weight for field, weight in weights if field.present >= NEARLY_ALWAYS)
    if not usual:
        return wrapper.fits(page)
    # An item may lack a whole table of the others', so a few of its fields are enough.
    missing = min(usual / 2, _TELLING_FIELDS)
    for field, weight in weights:
        # A value that does not fit its field still shows that the page has the field.
        if weight and field.read(page).raw and (missing := missing - weight) <= 0:
            return True
    return False


def _weight(field: Field) -> float:
    """Return how much the field says of a page's kind. A label says more than a place."""
    source = field.rules[0].source
    if field.kind is Kind.CURRENCY or _ON_ANY_PAGE.search(source.path):
        return 0.0
    return 1.0 if source.language is Language.JSON_LD or "normalize-space()" in source.path else 0.5


def _marks(pages: Sequence[Page]) -> list[set[str]]:
    """Return each page's places and labels, but for the frame: what all pages have alike."""
    texts = list(map(_texts_by_place, pages))
    frame = {
        place for place, own in texts[0].items() if all(one.get(place) == own for one in texts)
    }
    marks = [_own_marks(page, own, frame) for page, own in zip(pages, texts, strict=True)]
    counts = Counter(mark for own in marks for mark in own)
    return [{mark for mark in own if counts[mark] > 1} for own in marks]


def _own_marks(page: Page, texts: dict[str, list[str]], frame: set[str]) -> set[str]:
    places = texts.keys() - frame
    starts = {(place, line.partition(":")[0]) for place in places for line in texts[place]}
    labels = {f"{place} {start}" for place, start in starts if len(start) <= _LONGEST_LABEL}
    return places | labels | {f"@{name}" for thing in page.json_ld for name in types_of(thing)}


def _texts_by_place(page: Page) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for line in visible_lines(page):
        if line.pieces[0].element.tag != "a" or line.block.tag in HEADINGS:
            texts[_place(line.block)].append(line.text)
    return texts


def _place(block: Element) -> str:
    steps = []
    # One template may put its heading's box in a form on some pages only.
    levels = _LEVELS - 1 if block.tag == "h1" else _LEVELS
    for element in [block, *block.iterancestors()][:levels]:
        classes = "" if element.tag == "body" else element.get("class", "")
        first_class = next(iter(classes.split()), "")
        steps.append(f"{element.tag!s}.{re.sub(r'[0-9]+', '', first_class)}")
    return "/".join(steps)


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
