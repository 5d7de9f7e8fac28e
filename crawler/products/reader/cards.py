"""Tiles that lead to other products, whatever their section is called."""

import re
from collections.abc import Collection
from itertools import islice

from crawler.documents.lines import enclosing
from crawler.documents.page import Element, Page, text_of
from crawler.text.money import find_prices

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
        """The link's address, if it leads to another page."""
        if link not in self._targets:
            href = link.get("href", "").partition("#")[0]
            is_self = self._own_ending in href and self._page.absolute(href) == self._page.url
            self._targets[link] = None if is_self or _NO_PAGE.search(href) else href or None
        return self._targets[link]

    def _looks_like_card(self, element: Element) -> bool:
        """It has a picture and a name that lead to one page, or is one of a row of linked items."""
        links = self._links_in(element)
        if not links:
            return False
        link, target = links[0], self.target(links[0])
        has_picture = next(link.iter("img"), None) is not None
        if has_picture and _CARD_NAME.search(element.get("class", "")):
            return True
        siblings = (element.getprevious(), element.getnext())
        alike = [other for other in siblings if other is not None and is_alike(element, other)]
        if not (has_picture or alike) or len(text := text_of(element)) > _LONGEST_CARD:
            return False
        name = text_of(link)
        is_named = bool(name) and text.startswith(name)
        twins = [text_of(other) for other in links[1:] if self.target(other) == target]
        # A name is longer than the "Details" beside a payment scheme's logo, or stands first.
        if has_picture and (
            is_named or any(text.startswith(twin) or len(twin) > 15 for twin in twins)
        ):
            return True
        is_headed = enclosing(link, "h2", "h3", "h4", "h5") is not None
        return (has_picture or is_headed or (is_named and text != name)) and any(
            (theirs := self._links_in(other))
            and self.target(theirs[0]) != target
            and bool(find_prices(text_of(other)[:_LONGEST_CARD])) == bool(find_prices(text))
            for other in alike
        )

    def _links_in(self, element: Element) -> list[Element]:
        return list(filter(self.target, islice(element.iter("a"), _MOST_LINKS)))


def is_alike(element: Element, other: Element) -> bool:
    """Whether two siblings are entries of one list."""
    return element.tag == other.tag and (
        element.tag in ("li", "label", "tr")
        or element.get("class", "").split()[:1] == other.get("class", "").split()[:1]
    )
