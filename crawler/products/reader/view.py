"""What every field's reader needs to know of a page, worked out once."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from crawler.documents.lines import Line, Piece, enclosing, layout_of
from crawler.documents.page import Element, Page, text_of
from crawler.documents.rows import LabelledRow, labelled_rows
from crawler.documents.visible import Styles
from crawler.products.reader.heading import Heading, find_heading
from crawler.products.reader.statements import statements
from crawler.products.reader.values import BUY, field_named
from crawler.text.money import find_prices

_BUY_NAME = re.compile(
    r"add[-_ ]?(?:to|2)[-_ ]?(?:cart|basket|bag)|(?:btn|button)[-_]+(?:buy|cart)\b|"
    r"buy[-_]?(?:btn|button|now)|product-form__(?:submit|cart-submit)|\btocart\b"
)
_DIALOG = re.compile(r"modal(?!-open)|pop-?(?:up|over)|tool-?tip|dialog|drawer|off-?canvas|flyout")
_DISABLED = re.compile(r"(?<![\w:-])(?:[\w-]+-)?disabled(?![\w:-])")
_NAMING = frozenset(
    {"class", "id", "name", "itemprop", "data-test", "data-testid", "data-test-id", "data-qa"}
    | {"data-price-type", "data-hook", "data-automation-id"}
)
_TEXT_BOXES = ("text", "search")
_LONGEST_BUTTON = 70
_DEEPEST = 40
_CARD_DEPTH = 9
# How many lines before and after the title may still belong to the offer.
_BEFORE, _AFTER = 200, 150
_CLOSE = 25
_CARD_NAME = re.compile(
    r"(?:carousel|product|item)[-_]+(?:card|tile|miniature)\b|swiper-slide|slick-slide"
)
_NO_PAGE = re.compile(
    r"^\s*(?:javascript|mailto|tel):|\.(?:jpe?g|png|webp|gif|avif)(?:\?|$)|add.?to.?(?:cart"
    r"|basket)",
    re.I,
)
_LONGEST_CARD = 500
_MOST_LINKS = 6


class Button(NamedTuple):
    position: int
    text: str
    is_enabled: bool


class TextView:
    """The lines of a page or of one card in a list, and what the markup around them says.

    The `outer` elements hold all of it, so their names say nothing of any one line.
    """

    def __init__(
        self, lines: list[Line], styles: Styles, outer: Collection[Element], title: str
    ) -> None:
        self.lines = lines
        self.styles = styles
        self.title = title
        self._outer = outer
        self._holders: dict[Element, tuple[Element, ...]] = {}
        self._names: dict[Element, str] = {}
        self._hidden: dict[Element, bool] = {}

    def holders(self, element: Element) -> tuple[Element, ...]:
        """Return the element and its ancestors, up to the first that also holds the title."""
        if element not in self._holders:
            outer = takewhile(lambda one: one not in self._outer, element.iterancestors())
            self._holders[element] = (element, *islice(outer, _DEEPEST))
        return self._holders[element]

    def names(self, element: Element) -> str:
        """All that the markup calls an element, in lower case."""
        if element not in self._names:
            found = [value for name, value in element.items() if name in _NAMING]
            self._names[element] = " ".join(found).lower()
        return self._names[element]

    def is_hidden(self, element: Element) -> bool:
        """Return whether the element is hidden, or waits in a dialog."""
        for one in self.holders(element):
            if one not in self._hidden:
                self._hidden[one] = self.styles.hides(one) or _is_dialog(self.names(one))
            if self._hidden[one]:
                return True
        return False

    def follows_title(self, position: int) -> bool:
        return position == 0


class View(TextView):
    """Owns a page's lines, rows, statements, heading and buy buttons, and where things stand."""

    def __init__(self, page: Page, not_titles: Collection[str] = ()) -> None:
        self.page = page
        self.layout = layout_of(page)
        self.statements = statements(page)
        lines = self.layout.lines
        self.heading: Heading | None
        self.heading, self.titles = find_heading(page, lines, self.statements, not_titles)
        block = lines[self.heading.position].block if self.heading else page.root
        outer = {block, *block.iterancestors(), *page.root.iterchildren("body")}
        super().__init__(lines, Styles(page), outer, self.heading.title if self.heading else "")
        self._cards = Cards(page, outer)

    @cached_property
    def rows(self) -> list[LabelledRow]:
        rows = labelled_rows(self.lines, field_named)
        boxes = {at for at, one in self.layout.inputs if one.get("type", "text") in _TEXT_BOXES}
        return [row for row in rows if not self._labels_empty_box(row, boxes)]

    @cached_property
    def nearby(self) -> list[tuple[int, Line]]:
        """The numbered lines around the title."""
        start = self.heading.position if self.heading else 0
        end = start + _AFTER if self.heading else len(self.lines)
        return list(enumerate(self.lines))[max(start - _BEFORE, 0) : end]

    @cached_property
    def buttons(self) -> list[Button]:
        """The product's own buy buttons that show, the nearest to the title first."""
        found = [self._button(position, line) for position, line in self.nearby]
        # Older shops draw the button as a picture.
        found += [
            self._button(position, Line([Piece(caption, image)], image, caption))
            for position, image in self.layout.images
            if 0 < self.offset(position) <= _AFTER and (caption := image.get("alt", ""))
        ]
        # Further off, the first is the main one, and the rest are other sellers' or used copies'.
        return sorted(
            filter(None, found), key=lambda one: min(self.remoteness(one.position), _CLOSE)
        )

    @cached_property
    def buy_form(self) -> Element | None:
        """The form of the main buy button, unless it is one that wraps the whole page."""
        if not self.buttons:
            return None
        # A button that is a picture may stand after the last line.
        lines = self.lines[self.buttons[0].position :]
        form = enclosing(lines[0].block, "form") if lines else None
        return None if form in self._outer else form

    def offset(self, position: int) -> int:
        """Return how many lines after the title this one stands."""
        return position - self.heading.position if self.heading else position + 1

    def follows_title(self, position: int) -> bool:
        return self.offset(position) == 1

    def remoteness(self, position: int) -> int:
        """Return the distance from the title. What stands before a title is less often about it."""
        offset = self.offset(position)
        return offset if offset >= 0 else -2 * offset

    def is_in_card(self, element: Element) -> bool:
        """Return whether the element stands in a tile that leads to another product."""
        return any(map(self._cards.is_card, self.holders(element)[:_CARD_DEPTH]))

    def leads_away(self, element: Element) -> bool:
        """Return whether the element is, or is inside, a link to another page."""
        link = enclosing(element, "a")
        return link is not None and self._cards.target(link) is not None

    def is_control(self, line: Line) -> bool:
        """Whether all of the line's words are a link's, a button's or a form field's label."""
        words = (piece.element for piece in line.pieces if piece.text.strip())
        return all(enclosing(one, "a", "button", "label", "input") is not None for one in words)

    def labels_control(self, row: LabelledRow) -> bool:
        """Return whether the row is a form's, whose "value" is only the next field's label."""
        control = enclosing(row.element, "label", "button", "input")
        return control is not None and (
            control.tag != "label" or enclosing(control, "form") is not None
        )

    def _labels_empty_box(self, row: LabelledRow, boxes: Collection[int]) -> bool:
        """Return whether the row is a search form's: "SKU", a box to type in, and then "Price"."""
        if not boxes or any(map(str.isdigit, row.text)):
            return False
        is_apart = row.lines[0][0] not in self.lines[row.position].pieces
        is_beside_box = row.position in boxes or row.position + 1 in boxes
        return is_beside_box and (is_apart or self.labels_control(row))

    def _button(self, position: int, line: Line) -> Button | None:
        if len(line.text) > _LONGEST_BUTTON:
            return None
        element = line.pieces[-1].element
        control = enclosing(element, "button", "input", "a")
        is_named = control is not None and _is_buy_name(self.names(control))
        if not (is_named or BUY.search(line.text)) or line.text.endswith(":"):
            return None
        if self.is_hidden(element) or self.is_in_card(element):
            return None
        holders = self.holders(element)[:3]
        return Button(position, line.text, not any(map(is_disabled, holders)))


@lru_cache(maxsize=4096)
def _is_buy_name(names: str) -> bool:
    return bool(_BUY_NAME.search(names))


@lru_cache(maxsize=4096)
def _is_dialog(names: str) -> bool:
    return bool(_DIALOG.search(names))


def is_disabled(element: Element) -> bool:
    return (
        element.get("disabled") is not None
        or element.get("aria-disabled") == "true"
        or bool(_DISABLED.search(element.get("class", "")))
    )


class Cards:
    """Owns what is known of a page's elements: which are cards, and where their links lead."""

    def __init__(self, page: Page, own: Collection[Element]) -> None:
        self._page = page
        self._own_ending = page.url.rstrip("/").rpartition("/")[2]
        self._verdicts = dict.fromkeys(own, False)
        self._targets: dict[Element, str | None] = {}

    def is_card(self, element: Element) -> bool:
        if element not in self._verdicts:
            self._verdicts[element] = self._looks_like_card(element)
        return self._verdicts[element]

    def target(self, link: Element) -> str | None:
        """Return the link's address, if it leads to another page."""
        if link not in self._targets:
            href = link.get("href", "").partition("#")[0]
            is_self = self._own_ending in href and self._page.absolute(href) == self._page.url
            self._targets[link] = None if is_self or _NO_PAGE.search(href) else href or None
        return self._targets[link]

    def _looks_like_card(self, element: Element) -> bool:
        """Return whether its picture and name lead to one page, or it is one of a row of items."""
        links = self._links_in(element)
        if not links:
            return False
        has_picture = next(links[0].iter("img"), None) is not None
        if has_picture and _CARD_NAME.search(element.get("class", "")):
            return True
        siblings = (element.getprevious(), element.getnext())
        alike = [other for other in siblings if other is not None and is_alike(element, other)]
        if not (has_picture or alike) or len(text := text_of(element)) > _LONGEST_CARD:
            return False
        if has_picture and self._is_named_by_link(text, links):
            return True
        is_item = has_picture or _heads_text(links[0], text)
        return is_item and any(self._is_next_item(other, links[0], text) for other in alike)

    def _is_named_by_link(self, text: str, links: list[Element]) -> bool:
        """Return whether a link's text is a product's name: it stands first, or is long."""
        name, target = text_of(links[0]), self.target(links[0])
        twins = [text_of(other) for other in links[1:] if self.target(other) == target]
        is_named = bool(name) and text.startswith(name)
        return is_named or any(text.startswith(twin) or len(twin) > 15 for twin in twins)

    def _is_next_item(self, sibling: Element, link: Element, text: str) -> bool:
        """Whether the sibling leads to another page, and has a price just if this text has."""
        theirs = self._links_in(sibling)
        if not theirs or self.target(theirs[0]) == self.target(link):
            return False
        return bool(find_prices(text_of(sibling)[:_LONGEST_CARD])) == bool(find_prices(text))

    def _links_in(self, element: Element) -> list[Element]:
        return list(filter(self.target, islice(element.iter("a"), _MOST_LINKS)))


def _heads_text(link: Element, text: str) -> bool:
    name = text_of(link)
    is_first = bool(name) and text.startswith(name) and text != name
    return is_first or enclosing(link, "h2", "h3", "h4", "h5") is not None


def is_alike(element: Element, other: Element) -> bool:
    """Return whether two siblings are entries of one list."""
    return element.tag == other.tag and (
        element.tag in ("li", "label", "tr")
        or element.get("class", "").split()[:1] == other.get("class", "").split()[:1]
    )
