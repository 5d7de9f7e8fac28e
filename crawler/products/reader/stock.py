"""Candidates for whether the product can be had: markup, messages and the buy button."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.documents.lines import Line, enclosing
from crawler.documents.page import Element, squeeze, text_of
from crawler.documents.rows import LONGEST_LABEL
from crawler.products.fields import clean
from crawler.products.reader.evidence import Candidate, facts
from crawler.products.reader.offers import Variant
from crawler.products.reader.page_offers import PageOffers
from crawler.products.reader.values import STOCK_TERMS, VAGUE, names_field, stock_class, stock_term
from crawler.products.reader.view import View, is_disabled
from crawler.text.packs import NEW
from crawler.text.phrases import Phrases

_ANY_STOCK_WORD = Phrases("stock", *STOCK_TERMS, "dispatch")
_BESIDE_THE_POINT, _NOTIFY = Phrases("stock", "beside_the_point"), Phrases("stock", "notify")
_AS_A_RULE = Phrases("stock", "as_a_rule")
_STOCK_NAME = Phrases("stock", "name")
_BADGE = re.compile(r"badge|ribbon|sticker|flag")
_OPTION = re.compile(r"swatch|option|(?<!-)size|variant-(?:item|input|picker)|selector")
_LONGEST_MESSAGE = 120
_LONGEST_WORD = 20
_NEAR = 15
_FAR = 50


class _Message(NamedTuple):
    position: int
    text: str
    element: Element
    source: str
    evidence: tuple[str, ...]


def stock_candidates(
    view: View, offered: PageOffers, variant: Variant | None, has_price: bool
) -> list[Candidate]:
    shown = [] if offered.shows_another else [*_messages(view, offered), *_buttons(view, offered)]
    found = [*_stated(offered, variant), *shown]
    # A buy button also takes orders for what has yet to come.
    if any(stock_class(one.value) in ("PreOrder", "BackOrder") and one.score > 0 for one in found):
        found = [one for one in found if one.source != "button" or one.value != "InStock"]
    if not has_price and _has_only_used_copies(offered):
        return [Candidate("availability", "OutOfStock", "", "text", ("only used copies",))]
    return found


def _has_only_used_copies(offered: PageOffers) -> bool:
    """Whether every offer is second-hand, and no other amount might be the price of a new one."""
    if not offered.offers or any(offer.condition == NEW for offer in offered.offers):
        return False
    used = {offer.price for offer in offered.offers}
    return not any(
        amount.score >= 0 or "named in markup" in amount.evidence
        for amount in offered.amounts
        if not (
            amount.is_ruled_out
            or amount.value in used
            or "not the chosen option" in amount.evidence
        )
    )


def hidden_messages(view: View) -> list[Element]:
    """Return the elements of the stock messages that a theme carries on every page, and hides."""
    return [
        piece.element
        for _, line in view.nearby
        if len(line.text) <= _LONGEST_MESSAGE and _ANY_STOCK_WORD.search(line.text)
        for piece in line.pieces
        if piece.text.strip() and view.is_hidden(piece.element)
    ]


def _stated(offered: PageOffers, variant: Variant | None) -> Iterator[Candidate]:
    terms: dict[str, list[str]] = {}
    if variant and variant.availability:
        terms[variant.source] = [variant.availability]
    own = set(terms)
    if not (offered.shows_another or (offered.is_asked and own)):
        for source, offer in offered.sourced:
            if offer.availability and source not in own and offer.condition == NEW:
                terms.setdefault(source, []).append(offer.availability)
    for source, said in terms.items():
        # Of several offers, one that can be had is enough.
        term = min(
            said, key=lambda one: (stock_class(one) != "InStock", stock_class(one) == "OutOfStock")
        )
        evidence = facts(
            {
                "asked for": offered.shows_another,
                "sold out": stock_class(term) == "OutOfStock",
            }
        )
        yield Candidate("availability", term, f"https://schema.org/{term}", source, evidence)


def _messages(view: View, offered: PageOffers) -> list[Candidate]:
    found = []
    for message in (one for one in _told(view) if one.position not in offered.used_lines):
        term = clean("availability", message.text) or _counted(message.text)
        if term and not (_is_beside_the_point(message.text) or _is_elsewhere(view, message)):
            evidence = (*message.evidence, *_evidence(view, message, term))
            found.append(Candidate("availability", term, message.text, message.source, evidence))
    classes = {stock_class(one.value) for one in found if one.score > 0}
    return [one.given_if({"beside its opposite": len(classes) > 1}) for one in found]


def _told(view: View) -> Iterator[_Message]:
    """Yield the labelled rows, and the other short lines that have a word on stock."""
    rows = [
        row for row in view.rows if row.field == "availability" and not view.labels_control(row)
    ]
    for row in rows:
        vague = facts({"vague label": row.rank == VAGUE})
        yield _Message(row.position, row.text, row.element, "row", vague)
    taken = {row.element for row in rows}
    for position, line in _lines_on_stock(view):
        for text, element in _parts(line):
            if element not in taken:
                yield _Message(position, text, element, "text", facts({"terse": _is_terse(text)}))


def _lines_on_stock(view: View) -> Iterator[tuple[int, Line]]:
    buttons = {button.position for button in view.buttons}
    for position, line in view.nearby:
        if len(line.text) > _LONGEST_MESSAGE or position in buttons or not view.offset(position):
            continue
        if _ANY_STOCK_WORD.search(line.text) and not (buttons and _NOTIFY.search(line.text)):
            yield position, line


def _parts(line: Line) -> list[tuple[str, Element]]:
    """The line's messages. Badges for "Sale" and "Sold out" may share a line with the price."""
    pieces = ((squeeze(piece.text), piece.element) for piece in line.pieces)
    telling = [(text, element) for text, element in pieces if _ANY_STOCK_WORD.search(text)]
    if len(telling) == 1:
        text, element = telling[0]
        # The rest of the line may deny the word, or say that it is about something else.
        if stock_term(text) != stock_term(line.text) or _is_beside_the_point(line.text):
            return [(line.text, element)]
    return telling or [(line.text, line.pieces[0].element)]


def _counted(text: str) -> str | None:
    """Return the term for a bare count, as in "Stock: 12"."""
    count = re.fullmatch(r"(\d{1,5})\+?(?: \w{1,6}\.?)?", text)
    return None if count is None else "InStock" if int(count[1]) else "OutOfStock"


def _is_beside_the_point(text: str) -> bool:
    first = re.split(r"[.!] |[,(–|]| - ", text)[0]
    return bool(_BESIDE_THE_POINT.search(first if stock_term(first) else text)) or "?" in text


def _is_terse(text: str) -> bool:
    opening = re.split(r"[.,!(–\d]| - ", text.lstrip("0123456789"))[0]
    # Chinese and Japanese have no spaces to count.
    return len(opening.split()) <= 5 and max(map(len, opening.split()), default=0) <= _LONGEST_WORD


def _answers_other_label(element: Element) -> bool:
    """Return whether it is the value of a feature, as in "Bluetooth | Not available"."""
    cell = enclosing(element, "td", "dd")
    label = None if cell is None else cell.getprevious()
    if cell is None or label is None or not 0 < len(text_of(label)) <= LONGEST_LABEL:
        return False
    is_pair = cell.tag == "dd" or (label.getprevious() is None and cell.getnext() is None)
    return is_pair and not names_field(text_of(label), "availability")


def _is_elsewhere(view: View, message: _Message) -> bool:
    """Return whether the message is hidden, or is another product's or another row's."""
    element = message.element
    if view.is_hidden(element) or view.is_in_card(element):
        return True
    markup = " ".join(map(view.names, view.holders(element)[:3]))
    return _answers_other_label(element) and not _STOCK_NAME.search(markup)


def _evidence(view: View, message: _Message, term: str) -> tuple[str, ...]:
    position, text, element = message[:3]
    holders = view.holders(element)
    markup = " ".join(map(view.names, holders[:3]))
    is_gone = stock_class(term) == "OutOfStock"
    is_hedged = term == "InStock" and (not stock_term(text) or _AS_A_RULE.search(text))
    is_barred = _is_barred(element, view)
    distance = min(
        [view.remoteness(position), *(abs(position - one.position) for one in view.buttons[:1])]
    )
    is_option = _OPTION.search(markup) or enclosing(element, "label") is not None
    return facts(
        {
            "named in markup": _STOCK_NAME.search(markup) and not is_hedged,
            "near the title": distance <= _NEAR,
            "far away": distance > _FAR and view.heading,
            "a link": view.leads_away(element),
            "a badge": _BADGE.search(markup),
            "an option's": is_option and not _STOCK_NAME.search(view.names(element)),
            "a time of dispatch": is_hedged,
            "disabled": is_gone and is_barred and not is_option,
            "no buy button": is_gone
            and (is_barred or not _BADGE.search(markup))
            and not any(one.is_enabled for one in view.buttons),
        }
    )


def _is_barred(element: Element, view: View) -> bool:
    """Return whether the message's own control is disabled, or else every buy button."""
    if (control := enclosing(element, "button", "input")) is not None:
        return is_disabled(control)
    return bool(view.buttons) and not any(one.is_enabled for one in view.buttons)


def _buttons(view: View, offered: PageOffers) -> Iterator[Candidate]:
    for button in [one for one in view.buttons if one.position not in offered.used_lines][:3]:
        far = facts({"far away": view.heading and abs(view.offset(button.position)) > 2 * _FAR})
        if term := stock_term(button.text):
            yield Candidate("availability", term, button.text, "button", (*far, "disabled"))
        # A button is also disabled until a size is chosen, so that alone says nothing.
        elif button.is_enabled:
            yield Candidate("availability", "InStock", button.text, "button", far)
    if not any(button.is_enabled for button in view.buttons):
        for position, line in view.nearby:
            if (
                0 < view.offset(position) <= _FAR
                and len(line.text) < 60
                and _NOTIFY.search(line.text)
                and not view.is_hidden(line.block)
            ):
                yield Candidate("availability", "OutOfStock", "", "button", ("offers to notify",))
