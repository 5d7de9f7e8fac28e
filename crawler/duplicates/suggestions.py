"""Boxes of other items that only their heading gives away. They change from visit to visit."""

import re
from itertools import takewhile

from crawler.page import Element

_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6"))
_LONGEST_HEADING = 70
_SUGGESTS = re.compile(
    r"""recently\ viewed | viewed\ recently | bought\ together | recommended\ (?:for\ you|items)
    | (?:customers|readers|people|you)\b.*\balso\ (?:bought|viewed|liked?|enjoy)
    | ^(?:related|similar)\ (?:products|items|books|titles|articles|posts|stories)
    | zuletzt\ (?:an)?gesehen | ^ähnliche\ (?:produkte|artikel) | kauften\ auch
    | récemment\ (?:vus|consultés) | ^produits\ similaires | aimerez\ aussi
    | vistos\ recientemente | ^productos\ relacionados | visti\ di\ recente | ^prodotti\ correlati
    | 最近(?:チェック|見た) | ^関連商品""",
    re.IGNORECASE | re.VERBOSE,
)


def suggestions_under(heading: Element, text: str) -> set[Element]:
    """The elements of the list that this line announces, with the heading. Mostly none."""
    if heading.tag not in _HEADINGS or len(text) > _LONGEST_HEADING or not _SUGGESTS.search(text):
        return set()
    top = heading
    while top.getnext() is None and (parent := top.getparent()) is not None and len(parent) == 1:
        top = parent
    siblings = top.itersiblings("*")
    first = next(siblings, None)
    if first is None or next(first.iter("a"), None) is None:
        return set()
    # The items may stand in one list, or each in a box of one class.
    names = first.get("class")
    boxes = [first, *takewhile(lambda box: names and box.get("class") == names, siblings)]
    return {heading, *(element for box in boxes for element in box.iter("*"))}
