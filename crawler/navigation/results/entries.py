"""Recognises entries: an item's summaries, which lead to its page and may be mistaken for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice
from urllib.parse import urlsplit

from crawler.documents.page import Element, Link, Page, text_of
from crawler.navigation.results.regions import HEADINGS, has_own_heading
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.navigation.words import SEARCH, run_together, words_in
from crawler.text.phrases import Phrases

_DETAILS = Phrases("links", "details")
_LEVELS = 4


def is_entry(page: Page, link: Link, wanted: Sequence[str]) -> bool:
    """Whether the link leads from a summary that shows one of `wanted` to the item's own page."""
    if has_own_heading(page):
        return False
    if any(page.absolute(str(thing.get("url"))) == link.url for thing in page.json_ld):
        return True
    keys = [key for text in wanted if (key := run_together(text))]
    for holder in islice(link.element.iterancestors(), _LEVELS):
        if holder.tag == "body":
            break
        stated = "".join(meta.get("content", "") for meta in holder.iter("meta"))
        shown = run_together(text_of(holder) + stated)
        if any(key in shown for key in keys):
            return _stands_for(link, holder)
    return False


def link_to_sibling(page: Page, keys: Collection[str]) -> Link | None:
    """On one item's page, the link to the item with one of these keys, such as another edition."""
    wanted = list(map(run_together, keys))
    targets = Targets(page, None)
    for link in page.links:
        # Shops copy the query into the query strings of all their links.
        path = urlsplit(link.url).path
        row = next(link.element.iterancestors("li", "tr"), None)
        holder = row if row is not None and row.find(".//a") is link.element else link.element
        shown = run_together(f"{path} {text_of(holder)}")
        if (
            any(key in shown for key in wanted)
            and targets.of(link) is LinkTarget.PAGE
            and not SEARCH.search(words_in(path))
        ):
            return link
    return None


def _stands_for(link: Link, entry: Element) -> bool:
    """Return whether the link is a title, a "More details" or a cell, and no labelled fact."""
    anchor = link.element
    if entry.tag == "tr" or _DETAILS.search(words_in(link.text)):
        return True
    if next(anchor.iterancestors(*HEADINGS), None) is not None:
        return True
    # Results may be numbered.
    return text_of(entry).lstrip("0123456789. ").startswith(link.text.lstrip("0123456789. "))
