"""The heart of a page's own content: its running text, where it has any."""

from collections import Counter
from functools import cache

from crawler.documents.outline import OutlineLine
from crawler.documents.page import Element

_SHORTEST_PROSE = 60  # characters in a line
_SHORTEST_CORE = 200
_PARAGRAPHS = frozenset(
    {"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"}
    | {"ul", "ol", "li", "dl", "dt", "dd", "table", "tbody", "thead", "tr", "th", "td"}
)

_Family = tuple[Element | None, object, str | None]


def core_of(lines: list[OutlineLine]) -> tuple[Element | None, list[bool]]:
    """The element that holds the most prose, and which lines are its own.

    Captions, comments and teasers have boxes of their own, so they fall away. A list or a data
    sheet has no such element, and all its lines count.
    """
    known: dict[Element, Element] = {}
    family_of = cache(_family)
    bodies = [_body(line.holder, known) for line in lines]
    prose: Counter[Element] = Counter()
    for line, body in zip(lines, bodies, strict=True):
        if (size := len(line.text) - line.linked) >= _SHORTEST_PROSE:
            prose[body] += size
    families: Counter[_Family] = Counter()
    for body, size in prose.items():
        families[family_of(body)] += size
    best = max(prose, key=lambda body: prose[body] + families[family_of(body)], default=None)
    if best is None or families[family := family_of(best)] < _SHORTEST_CORE:
        return None, [True] * len(lines)
    return best, [
        family_of(body) == family and not line.is_link
        for line, body in zip(lines, bodies, strict=True)
    ]


def _body(element: Element, known: dict[Element, Element]) -> Element:
    """The nearest box around a paragraph. `known` saves climbing a deep list for each item."""
    climbed = []
    while element.tag in _PARAGRAPHS and element not in known:
        climbed.append(element)
        element = next(element.iterancestors())
    body = known.get(element, element)
    for step in climbed:
        known[step] = body
    return body


def _family(body: Element) -> _Family:
    """The key shared by the boxes of one article: siblings or, with a class, cousins."""
    ancestor, names = body.getparent(), body.get("class")
    if ancestor is not None and names:
        ancestor = ancestor.getparent()
    return ancestor, body.tag, names
