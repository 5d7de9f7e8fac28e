"""Which pages share a template, so that a news page or a login page never becomes a record."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from crawler.documents.lines import visible_lines
from crawler.documents.page import Element, Page
from crawler.extraction.kinds import Kind
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Wrapper

_LONGEST_LABEL = 40
_LEVELS = 3
# A page of a template has this share of what most of the template's pages have.
_ENOUGH = 0.55
_ON_ANY_PAGE = re.compile(r"\bh1\b|^//(?:title|meta|link|p$|main/p$)|^/html/head")


def main_template(pages: Sequence[Page]) -> list[Page]:
    """Return those of the pages that share the most common template, in their order."""
    if len(pages) < 3:
        return list(pages)
    marks = _marks(pages)
    likeness = [sorted((_overlap(one, other) for other in marks), reverse=True) for one in marks]
    # The page that is most like the nearer half of the others is a typical one.
    typical = marks[max(range(len(pages)), key=lambda at: sum(likeness[at][: len(pages) // 2 + 1]))]
    near = sorted(marks, key=lambda one: -_overlap(one, typical))[: max(2, len(pages) // 3)]
    core = set.intersection(*near)
    for _ in range(2):
        members = [one for one in marks if len(one & core) >= _ENOUGH * len(core)]
        counts = Counter(mark for one in members for mark in one)
        core = {mark for mark, count in counts.items() if count >= 0.75 * len(members)}
    return [
        page
        for page, one in zip(pages, marks, strict=True)
        if len(one & core) >= _ENOUGH * len(core)
    ]


def is_of_kind(wrapper: Wrapper, page: Page) -> bool:
    """Return whether the page is of the kind that the wrapper reads. It costs about one reading.

    After a redesign no page is, so a list's items that fail this must still reach the repair.
    """
    telling = [
        field
        for field in wrapper.fields.values()
        if field.present >= NEARLY_ALWAYS and not _is_on_any_page(field)
    ]
    if not telling:
        return wrapper.fits(page)
    # A value that does not fit its field still shows that the page has the field.
    return sum(bool(field.read(page).raw) for field in telling) >= len(telling) / 2


def _is_on_any_page(field: Field) -> bool:
    return field.kind is Kind.CURRENCY or bool(_ON_ANY_PAGE.search(field.rules[0].source.path))


def _marks(pages: Sequence[Page]) -> list[set[str]]:
    """Return each page's places and short texts, but for what every page has alike: the frame."""
    texts: list[defaultdict[str, list[str]]] = []
    for page in pages:
        texts.append(defaultdict(list))
        for line in visible_lines(page):
            place = _place(line.block)
            texts[-1][place].append(line.text)
            label = line.text.partition(":")[0]
            if len(label) <= _LONGEST_LABEL and line.pieces[0].element.tag != "a":
                texts[-1][f"{place} {label}"] = []
    counts = Counter(mark for found in texts for mark in found)
    frame = {
        mark
        for mark, count in counts.items()
        if count == len(pages)
        and mark[-1] == "/"
        and all(one[mark] == texts[0][mark] for one in texts)
    }
    frame |= {mark for mark in counts if mark.partition("/ ")[0] + "/" in frame}
    return [{mark for mark in found if counts[mark] > 1} - frame for found in texts]


def _place(block: Element) -> str:
    steps = []
    for element in [block, *block.iterancestors()][:_LEVELS]:
        first_class = (
            next(iter(element.get("class", "").split()), "") if element.tag != "body" else ""
        )
        steps.append(f"{element.tag}.{re.sub(r'[0-9]+', '', first_class)}/")
    return "".join(steps)


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
