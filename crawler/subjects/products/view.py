"""What every field's reader needs to know of a page, worked out once."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from crawler.documents.embedded import scripts_of
from crawler.documents.lines import Line, enclosing, layout_of
from crawler.documents.page import Element, Page, text_of
from crawler.documents.rows import LabelledRow, labelled_rows
from crawler.documents.styles import Styles
from crawler.subjects.products.heading import Heading, find_heading
from crawler.subjects.products.labels import field_named
from crawler.subjects.products.statements import statements
from crawler.subjects.products.values import BUY
from crawler.text.money import find_prices

_BUY_NAME = re.compile(
    r"add[-_ ]?(?:to|2)[-_ ]?(?:cart|basket|bag)|(?:btn|button)[-_]+(?:buy|cart)\b|buy[-_]?(?:btn"
    r"|button|now)"
    r"|product-form__(?:submit|cart-submit)|\btocart\b"
)
_DIALOG = re.compile(r"modal(?!-open)|pop-?(?:up|over)|tool-?tip|dialog|drawer|off-?canvas|flyout")
_DISABLED = re.compile(r"(?<![\w:-])(?:[\w-]+-)?disabled(?![\w:-])")
_CARD_NAME = re.compile(
    r"(?:carousel|product|item)[-_]+(?:card|tile|miniature)\b|swiper-slide|slick-slide"
)
_IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|webp|gif|avif)(?:\?|$)", re.I)
_NAMING = frozenset(
    {"class", "id", "name", "itemprop", "data-test", "data-testid", "data-test-id", "data-qa"}
    | {"data-price-type", "data-hook", "data-automation-id"}
)
_LONGEST_BUTTON = 70
_LONGEST_CARD = 500
_CARD_DEPTH = 9
# How many lines before and after the title may still belong to the offer.
_BEFORE, _AFTER = 200, 150
_CLOSE = 25


class Button(NamedTuple):
    position: int
    text: str
    is_enabled: bool


class View:
    """Owns a page's lines, rows, statements, heading and buy buttons, and where things stand."""

    def __init__(self, page: Page, not_titles: Collection[str] = ()) -> None:
        self.page = page
        self.layout = layout_of(page)
        self.lines = self.layout.lines
        self.statements = statements(page)
        self.styles = Styles(page)
        self.heading: Heading | None
        self.heading, self.titles = find_heading(page, self.lines, self.statements, not_titles)
        block = self.lines[self.heading.position].block if self.heading else page.root
        self._spine = {block, *block.iterancestors(), *page.root.iterchildren("body")}
        self._cards: dict[Element, bool] = {}
        self._hidden: dict[Element, bool] = {}

    @cached_property
    def rows(self) -> list[LabelledRow]:
        return labelled_rows(self.lines, field_named)

    @cached_property
    def scripts(self) -> list[str]:
        return scripts_of(self.page)

    @cached_property
    def nearby(self) -> list[tuple[int, Line]]:
        """The numbered lines around the title."""
        start = self.heading.position if self.heading else 0
        end = start + _AFTER if self.heading else len(self.lines)
        return list(enumerate(self.lines))[max(start - _BEFORE, 0) : end]

    @cached_property
    def buttons(self) -> list[Button]:
        """The product's own buy buttons that show, the nearest to the title first."""
        found = (self._button(position, line) for position, line in self.nearby)
        # Further off, the first is the main one, and the rest are other sellers' or used copies'.
        return sorted(
            filter(None, found), key=lambda one: min(self.remoteness(one.position), _CLOSE)
        )

    @cached_property
    def buy_form(self) -> Element | None:
        """The form of the main buy button, unless it is one that wraps the whole page."""
        form = (
            enclosing(self.lines[self.buttons[0].position].block, "form") if self.buttons else None
        )
        return None if form in self._spine else form

    def offset(self, position: int) -> int:
        """How many lines after the title this one stands."""
        return position - self.heading.position if self.heading else position + 1

    def remoteness(self, position: int) -> int:
        """The distance from the title. What stands before a title is less often about it."""
        offset = self.offset(position)
        return offset if offset >= 0 else -2 * offset

    def holders(self, element: Element) -> list[Element]:
        """The element and its ancestors, up to the first that also holds the title."""
        return [element, *takewhile(lambda one: one not in self._spine, element.iterancestors())]

    def is_hidden(self, element: Element) -> bool:
        """Whether the element is hidden, or waits in a dialog."""
        if element not in self._hidden:
            self._hidden[element] = any(
                self.styles.hides(one) or _DIALOG.search(names(one))
                for one in self.holders(element)
            )
        return self._hidden[element]

    def is_in_card(self, element: Element) -> bool:
        """Whether the element stands in a tile that leads to another product."""
        return any(map(self._is_card, self.holders(element)[:_CARD_DEPTH]))

    def leads_away(self, element: Element) -> bool:
        """Whether the element is, or is inside, a link to another page."""
        link = enclosing(element, "a")
        return link is not None and self._target(link) is not None

    def is_control(self, line: Line) -> bool:
        """Whether all of the line's words are a link's, a button's or a form field's label."""
        words = (piece.element for piece in line.pieces if piece.text.strip())
        return all(enclosing(one, "a", "button", "label", "input") is not None for one in words)

    def labels_control(self, row: LabelledRow) -> bool:
        """Whether the row is a form's, whose "value" is only the next field's label."""
        return enclosing(row.element, "label", "button", "input") is not None

    def _button(self, position: int, line: Line) -> Button | None:
        if len(line.text) > _LONGEST_BUTTON:
            return None
        element = line.pieces[-1].element
        control = enclosing(line.block, "button", "input")
        is_named = control is not None and _BUY_NAME.search(names(control))
        if not (is_named or BUY.search(line.text)) or line.text.endswith(":"):
            return None
        if self.is_hidden(element) or self.is_in_card(element):
            return None
        holders = self.holders(element)[:3]
        return Button(position, line.text, not any(map(is_disabled, holders)))

    def _is_card(self, element: Element) -> bool:
        if element not in self._cards:
            self._cards[element] = element not in self._spine and self._looks_like_card(element)
        return self._cards[element]

    def _looks_like_card(self, element: Element) -> bool:
        """It has a picture and a name that lead to one page, or is one of a row of linked items."""
        if element.tag != "a" and next(element.iter("a"), None) is None:
            return False
        targets = self._targets(element)
        if not targets:
            return False
        link, target = targets[0]
        has_picture = next(link.iter("img"), None) is not None
        if has_picture and _CARD_NAME.search(element.get("class", "")):
            return True
        if len(text := text_of(element)) > _LONGEST_CARD:
            return False
        is_named = text.startswith(text_of(link) or "\0")
        if has_picture and (is_named or any(target == other for _, other in targets[1:])):
            return True
        if not (has_picture or _is_headed(link) or (is_named and text != text_of(link))):
            return False
        return any(
            is_alike(element, other)
            and (theirs := self._targets(other))
            and theirs[0][1] != target
            and bool(find_prices(text_of(other)[:_LONGEST_CARD])) == bool(find_prices(text))
            for other in (element.getprevious(), element.getnext())
            if other is not None
        )

    def _targets(self, element: Element) -> list[tuple[Element, str]]:
        links = zip(element.iter("a"), range(6), strict=False)
        return [(link, target) for link, _ in links if (target := self._target(link))]

    def _target(self, link: Element) -> str | None:
        href = link.get("href", "").partition("#")[0]
        if not href or _IMAGE_FILE.search(href) or _BUY_NAME.search(href):
            return None
        url = self.page.absolute(href) or (
            href if href.startswith(("/", ".")) or ":" not in href else None
        )
        return None if url == self.page.url else url


def names(element: Element) -> str:
    """All that the markup calls an element, in lower case."""
    return " ".join([value for name, value in element.items() if name in _NAMING]).lower()


def is_alike(element: Element, other: Element) -> bool:
    """Whether two siblings are entries of one list."""
    return element.tag == other.tag and (
        element.tag in ("li", "label", "tr")
        or element.get("class", "").split()[:1] == other.get("class", "").split()[:1]
    )


def is_disabled(element: Element) -> bool:
    return (
        element.get("disabled") is not None
        or element.get("aria-disabled") == "true"
        or bool(_DISABLED.search(element.get("class", "")))
    )


def _is_headed(link: Element) -> bool:
    return enclosing(link, "h2", "h3", "h4", "h5") is not None
