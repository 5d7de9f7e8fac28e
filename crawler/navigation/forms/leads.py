"""Says where to look for a search form when the page at hand has none."""

from __future__ import annotations

from urllib.parse import urlsplit

from crawler.documents.page import Link, Page
from crawler.documents.urls import path_steps, site_of, without_anchor
from crawler.navigation.forms.controls import caption
from crawler.navigation.side_effects import has_side_effects
from crawler.navigation.words import CHANGE, DOWNLOAD, PERSONAL, SEARCH, words_in
from crawler.text.phrases import Phrases

_ADVANCED = Phrases("links", "advanced")
_CATALOGUE = Phrases("links", "catalogue")
# "500 records" promises a list, and long lists come with a search.
_COUNTED = Phrases("links", "counted")
_SMALL_PRINT = Phrases("links", "small_print")


def form_leads(page: Page) -> list[tuple[float, str]]:
    """Return the site's own links, best first, scored from 0 to 1 for leading to a search form."""
    here = without_anchor(page.url)
    frames = (
        Link(url, frame)
        for frame in page.root.iter("frame", "iframe")
        if (url := page.absolute(frame.get("src", "")))
    )
    best: dict[str, float] = {}
    for link in (*page.links, *frames):
        url = without_anchor(link.url)
        is_own = url != here and _within(site_of(url), site_of(here))
        if is_own and not has_side_effects(link.url, page) and (score := _score(link)):
            best[url] = max(score, best.get(url, 0))
    return sorted(((score, url) for url, score in best.items()), key=lambda lead: -lead[0])


def _within(site: str, home: str) -> bool:
    return site == home or site.endswith(f".{home}")


def _score(link: Link) -> float:
    address = urlsplit(link.url)
    pictures = (picture.get("alt") for picture in link.element.iter("img"))
    words = f"{caption(link.element)} {words_in(address.path, address.query, *pictures)}"
    if DOWNLOAD.search(address.path) or link.element.get("download") is not None:
        return 0
    if CHANGE.search(words) or PERSONAL.search(words):
        return 0
    if SEARCH.search(f"{words} {words_in(link.element.get('class'))}"):
        score = 1.0 if _ADVANCED.search(words) else 0.95
    elif _SMALL_PRINT.search(words):
        score = 0.15
    elif _COUNTED.search(caption(link.element)):
        score = 0.8
    elif _CATALOGUE.search(words) or link.element.tag == "frame":
        score = 0.7
    else:
        score = 0.4
    depth = len(path_steps(link.url.partition("#")[0]))
    return round(score * 0.95**depth * (0.8 if address.query else 1), 3)
