"""Adverts and suggestions that only their first line gives away. They change at each visit."""

import re
from itertools import takewhile

from crawler.documents.page import Element, text_of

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
ADVERT = re.compile(r"(?i)(?:ad|advert|advertisement|sponsored(?: by)?|anzeige)\s*(?::|$)")
_LONGEST_ADVERT = 400


def aside_opened_by(holder: Element, text: str) -> set[Element]:
    """The elements of the box that this line announces. Mostly there is none."""
    if len(text) > _LONGEST_HEADING:
        return set()
    if holder.tag in _HEADINGS and _SUGGESTS.search(text):
        return _suggestions(holder)
    return _advert(holder, text) if ADVERT.fullmatch(text) else set()


def _advert(holder: Element, label: str) -> set[Element]:
    box = holder if text_of(holder) != label else holder.getparent()
    if box is None or box.tag not in ("div", "section", "figure", "li", "p"):
        return set()
    text = text_of(box)
    is_advert = text.startswith(label) and len(text) <= _LONGEST_ADVERT
    return set(box.iter("*")) if is_advert and box.find(".//h1") is None else set()


def _suggestions(heading: Element) -> set[Element]:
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
