"""Where a site's result pages have the link to the hit. The list reader teaches it, and is slow."""

from __future__ import annotations

from crawler.documents.page import Link, Page
from crawler.documents.urls import site_of
from crawler.extraction.rules import compiled
from crawler.navigation.side_effects import has_side_effects

_FIRST_SUPPORT = 3


class ResultRule:
    """Owns the path of the last hits' links. Its page is verified like any other."""

    def __init__(self) -> None:
        self._path = ""
        self._support, self._needed = 0, _FIRST_SUPPORT

    def note_hit(self, link: Link) -> None:
        path = link.element.getroottree().getpath(link.element)
        is_plain = link.element.tag == "a" and ":" not in path
        self._support = (self._support + 1 if path == self._path else 1) * is_plain
        self._path = path

    def note_failure(self) -> None:
        """It led to another item, perhaps a suggestion, so it must be taught for longer."""
        self._support, self._needed = 0, 4 * self._needed

    def address_on(self, page: Page) -> str | None:
        anchors = compiled(self._path)(page.root) if self._support >= self._needed else []
        url = page.absolute(anchors[0].get("href", "")) if len(anchors) == 1 else None
        is_safe = url and site_of(url) == site_of(page.url) and not has_side_effects(url, page)
        return url if is_safe and url != page.url else None
