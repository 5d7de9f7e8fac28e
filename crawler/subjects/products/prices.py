"""Among the amounts that a page shows, the one that any buyer pays today for the book new."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice

from crawler.documents.lines import Line, Piece, names_of, visible_lines
from crawler.documents.page import Element, Page, squeeze, text_of
from crawler.subjects.products.terms import FORMAT
from crawler.text.currencies import SIGN
from crawler.text.money import any_spelling, to_price
from crawler.text.phrases import any_of

_NUMBER = r"\d{1,3}(?:[ .,'’]\d{3})+(?:[., ]\d\d?)?(?!\d)|\d+(?:[., ]\d\d(?!\d)|[.,]\d)?"
_AMOUNT = re.compile(
    rf"(?:{SIGN})\.? ?(?:{_NUMBER})|(?<![\d.,])(?:{_NUMBER})(?:[.,][-–])? ?(?:{SIGN})"
    r"(?:\d\d\b(?![.,]\d))?"
)
_OTHER_PRICE = any_of(
    r"""was, save, savings?, discount, off, members?, membership, club, used, second-?hand, from,
    shipping, delivery, postage, orders?, over, excl?, excluding, ex vat, ^tax, ^vat, rent\w*,
    e-?book, kindle, audio\w*, month, total, statt, spar\w+, ersparnis, gebraucht, versand\w*, ab,
    mitglied\w*, netto, au lieu de, économi\w+, occasion, livraison, port, adhérents?, dès, ht,
    à partir de, antes, ahorr\w+, envíos?, gastos, socios?, segunda mano, desde, sin iva, usato,
    risparmi\w*, sconto, spedizion\w+, tweedehands, verzend\w+, vanaf, leden, bespaar\w*, dostaw\w+,
    wysyłk\w+, oszczędzasz, najniższa, używan\w+, доставк\w+, скидк\w+, экономия, старая, frakt,
    fragt, medlem\w*, begagnad, brukt, brugt, toimitus\w*, 送料, 中古, 会員, 税抜, 本体, 以上"""
)
_LIST_PRICE = any_of(
    r"""list, retail, rrp, msrp, regular, original, cover price, uvp, listenpreis, prix public,
    prix éditeur, listino, copertina, adviesprijs, katalogowa, okładkowa, regularna, ord, 定価"""
)
_TODAYS_PRICE = any_of(
    r"""(?:our|your|online|sale|special|current|web) price, now, unser preis, jetzt, notre prix,
    nuestro precio, ahora, nostro prezzo, onze prijs, nasza cena, наша цена, vårt pris, 販売価格,
    ^(?:por|nur|only|(?:buy )?new|neu|neuf|nuevo|nuovo|nieuw)(?=:?$)"""
)
_PRICE = any_of(
    "price, cost, preis, prix, precio, preço, prezzo, prijs, cena, цена, pris, hinta, 価格"
)
_OTHER_NAME = re.compile(
    r"(?<![a-z])(?:old|was|used|club|excl\w*|list[-_]?price|rrp|msrp)(?![a-z])|oldprice|strike"
    r"|line-through|crossed|compare|member|saving|you-?save|shipping|delivery"
    r"|streich|barr[eé]\b|barrato|tachado",
    re.I,
)
_TODAYS_NAME = re.compile(r"special|current|final|our[-_]?price|(?<!on-)sale", re.I)
_CHOSEN_NAME = re.compile(r"(?<![a-z])(?:active|selected|checked|current)(?![a-z])", re.I)
# Scores: a list price, which serves if there is no other, and an amount that is called a price.
_DOUBTFUL = 1
_MARKED = 3
_NEAR_HEADING = 10
_LONGEST_LINE = 160
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class ShownAmount:
    text: str
    before: str
    after: str
    element: Element

    @cached_property
    def holders(self) -> list[Element]:
        return [self.element, *islice(self.element.iterancestors(), 3)]

    @cached_property
    def names(self) -> str:
        return " ".join(f"{names_of(holder)} {holder.get('style', '')}" for holder in self.holders)


def shown_price(lines: list[Line]) -> str | None:
    """The best of the amounts in these lines, and among equals the first."""
    scored = [(score, amount) for amount in _amounts(lines) if (score := _score(amount))]
    return max(scored, key=lambda pair: pair[0])[1].text if scored else None


def price_over(stated: str, lines: list[Line]) -> str | None:
    """A plainly marked price that markup has wrong: it states a list price, or one before tax."""
    same = _amounts_of(to_price(stated), lines)
    if not all(_is_something_else(amount) or _score(amount) == _DOUBTFUL for amount in same):
        return None
    # Further down, an amount may be another book's, while a script draws this one's.
    best = max(_amounts(lines[:_NEAR_HEADING]), key=_score, default=None)
    return best.text if best and _score(best) >= _MARKED else None


def is_disowned(price: Decimal, page: Page) -> bool:
    """Whether the page shows this amount only as something else: a saving, another book's price."""
    lines = visible_lines(page)
    if same := list(_amounts_of(price, lines)):
        return all(map(_is_something_else, same))
    spelled = re.compile(rf"(?<![\d.,]){any_spelling(f'{price:.2f}')}(?!\d)")
    return bool(spelled.search(page.text)) and not any(spelled.search(one.text) for one in lines)


def names_other_price(label: str) -> bool:
    """Whether a label or a class is that of a list, member, used or untaxed price."""
    return any(pattern.search(label) for pattern in (_OTHER_PRICE, _LIST_PRICE, _OTHER_NAME))


def _amounts(lines: list[Line]) -> Iterator[ShownAmount]:
    previous = ""
    for line in lines:
        if len(line.text) <= _LONGEST_LINE and any(map(str.isdigit, line.text)):
            yield from _amounts_in(line, previous if _is_cell(line) else "")
        previous = line.text if len(line.text) <= _LONGEST_LABEL else ""


def _amounts_of(price: Decimal | None, lines: list[Line]) -> Iterator[ShownAmount]:
    return (amount for amount in _amounts(lines) if to_price(amount.text) == price)


def _is_cell(line: Line) -> bool:
    """Whether the line before this one is likely to be its label."""
    before = line.block.getprevious()
    if before is None:
        return False
    return line.block.tag in ("dd", "td") or "label" in names_of(before).lower()


def _amounts_in(line: Line, label: str) -> Iterator[ShownAmount]:
    text, owners = _spelled_out(line.pieces)
    matches = list(_AMOUNT.finditer(text))
    for index, match in enumerate(matches):
        start = matches[index - 1].end() if index else 0
        before = text[start : match.start()].strip() or ("" if index else label)
        # Words between two amounts belong to the second.
        after = text[match.end() :].strip() if match is matches[-1] else ""
        digit = match.start() + next(at for at, sign in enumerate(match[0]) if sign.isdigit())
        if to_price(match[0]) and (
            match is matches[-1] or not _undercuts(matches[index + 1], match)
        ):
            yield ShownAmount(squeeze(match[0]), before, after, owners[digit])


def _undercuts(amount: re.Match[str], previous: re.Match[str]) -> bool:
    """A lower amount right after another is the sale price: a style sheet strikes the first out."""
    text = amount.string
    if text[previous.end() : amount.start()].strip() or text[amount.end() :].strip()[:1] in (
        "/",
        "(",
    ):
        return False
    if _OTHER_PRICE.match(text[amount.end() :].lstrip()):
        return False
    new, old = (to_price(one[0]) or 0 for one in (amount, previous))
    return old / 3 < new < old and re.findall(SIGN, amount[0]) == re.findall(SIGN, previous[0])


def _spelled_out(pieces: list[Piece]) -> tuple[str, list[Element]]:
    """The line's text, with raised cents set apart, and the element behind each character."""
    text = ""
    owners: list[Element] = []
    for piece in pieces:
        part = re.sub(r"\s+", " ", piece.text)
        if text[-1:].isdigit() and part[:1].isdigit():
            part = " " + part
        part = part.lstrip() if text.endswith(" ") else part
        text += part
        owners += [piece.element] * len(part)
    return text, owners


def _is_something_else(amount: ShownAmount) -> bool:
    holders, names = amount.holders, amount.names
    if any(holder.tag in ("del", "s", "strike") for holder in holders) or _OTHER_NAME.search(names):
        return True
    # "£5 off" and "£9 used" qualify the amount; "£9 with free delivery" does not.
    if _OTHER_PRICE.search(amount.before) or _OTHER_PRICE.match(amount.after.lstrip("(/ ")):
        return True
    return not _CHOSEN_NAME.search(names) and any(map(_is_tile, holders))


def _score(amount: ShownAmount) -> int:
    """Nought for what is not the book's price, and more for a surer sign that it is."""
    if _is_something_else(amount):
        return 0
    holders, names = amount.holders, amount.names
    if _TODAYS_PRICE.search(amount.before) or any(holder.tag == "ins" for holder in holders):
        return 4
    if _LIST_PRICE.search(amount.before) or "regular" in names_of(amount.element):
        return _DOUBTFUL
    if _PRICE.search(f"{amount.before} {names}") or "price" in names.lower():
        return 4 if _TODAYS_NAME.search(names) else _MARKED
    return (
        2
        if len(amount.before) < 3
        or (_CHOSEN_NAME.search(names) and FORMAT.fullmatch(amount.before))
        else 0
    )


def _is_tile(element: Element) -> bool:
    """One of several like entries with a link and a price, which offer other books."""
    return _is_linked_offer(element) and any(
        (other.tag, other.get("class")) == (element.tag, element.get("class"))
        and _is_linked_offer(other)
        for other in (element.getprevious(), element.getnext())
        if other is not None
    )


def _is_linked_offer(element: Element) -> bool:
    link = next(element.iter("a"), None)
    if link is None or link.get("href", "#").startswith("#"):
        return False
    text = text_of(element)
    return (
        text.startswith(text_of(link)) and len(text) <= _LONGEST_LINE and bool(_AMOUNT.search(text))
    )
