"""Says what a link on a result page leads to, and whether it stands for the item that is wanted."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum
from functools import lru_cache
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from crawler.documents.lines import HEADINGS
from crawler.documents.page import Element, Link, Page, text_of
from crawler.documents.urls import is_file, looks_like_item, path_and_query, site_of, split_address
from crawler.navigation.links import SEARCH, is_query_name, written_address
from crawler.navigation.page_types.items import has_own_heading
from crawler.navigation.side_effects import has_side_effects
from crawler.text.keys import run_together, words_in
from crawler.text.phrases import Phrases

# Stands in for the site of a saved page that does not say where it is from.
_NO_SITE = "saved.invalid"

# Matched against whole path segments and parameters, so that "share-and-share-alike" is a title.
_TOOL = re.compile(
    r"(?:^|[/?&=])(?:add|compare|reserve|hold|save|cite|export|share|sql)(?:$|[/?&=.])",
    re.IGNORECASE,
)
_INDEX = re.compile(
    r"""(?:^|[/?&=])(?:product[-_])?(?:
        authors?|autor(?:en|es|e|i)?|auteurs?|contributors?|publishers?|verlag|editeur|editorial
        |[ck]ategor\w*|genres?|subjects?|tags?|series|brands?|manufacturers?|vendors?
        |index(?=/)|help|about|contact|faq|pages|advanced\w*
    )(?:_?id)?(?:$|[/?&=.])""",
    re.IGNORECASE | re.VERBOSE,
)
_ITEM_KEY = re.compile(r"(?:^|&)(?:\w*id|isbn\w*|ean|sku|item|product|record|book)=", re.I)
_VIEW_KEY = Phrases("links", "view_of_results")

_DETAILS = Phrases("links", "details")
_LEVELS = 4


class LinkTarget(Enum):
    """The values are points towards being a result."""

    PAGE = 0.0
    ELSEWHERE = -2.0
    # The page of an author, a category or the like. Some searches are for just those.
    INDEX = -3.0
    NO_ITEM = -100.0

    def points(self, link: Link) -> float:
        """Return the value, and a point more for an address that looks like an item's."""
        is_item = self is LinkTarget.PAGE and looks_like_item(link.url)
        return self.value + is_item


class Targets:
    """Judges the links of one page. Owns what it knows of that page's address and query."""

    def __init__(self, page: Page, query: str | None, links: Sequence[Link] = ()) -> None:
        self._page = page
        path, self._parameters = split_address(page.url)
        self._path = path.partition(";")[0]
        self._site = site_of(page.base_url)
        # A saved page has lost its address, but most of its links still name its site.
        sites = Counter(site_of(link.url) for link in links if self._site == _NO_SITE)
        self._usual_site = max(sites, key=sites.__getitem__, default="")
        self._search_keys = frozenset(
            name
            for name, value in parse_qsl(self._parameters)
            if value == query or is_query_name(name)
        )
        self._known: dict[str, LinkTarget] = {}

    def of(self, link: Link) -> LinkTarget:
        if (target := self._known.get(link.url)) is None:
            target = self._known[link.url] = self._by_address(link.url)
        rel = link.element.get("rel", "")
        if rel in ("next", "prev"):
            return LinkTarget.NO_ITEM
        is_author = "author" in f"{link.element.get('class', '')} {rel}".lower()
        return LinkTarget.INDEX if is_author and target is LinkTarget.PAGE else target

    def _by_address(self, url: str) -> LinkTarget:
        path, parameters = split_address(url)
        target = _target_of(url)
        if target is LinkTarget.NO_ITEM or has_side_effects(url, self._page):
            return LinkTarget.NO_ITEM
        if path.partition(";")[0] == self._path and self._is_view(parameters):
            return LinkTarget.NO_ITEM
        if self._repeats_search(path, parameters):
            return LinkTarget.NO_ITEM
        if (site := site_of(url)) != self._usual_site and not _related(site, self._site):
            return LinkTarget.ELSEWHERE
        return target

    def _repeats_search(self, path: str, parameters: str) -> bool:
        """Return whether the link only adds a view to the path: `/search/newest?q=emma`."""
        if not self._search_keys or parameters != self._parameters:
            return False
        folder, _, view = path.rstrip("/").rpartition("/")
        is_search = SEARCH.is_all_of(words_in(folder.rpartition("/")[2]))
        return bool(is_search) and not any(map(str.isdigit, view))

    def _is_view(self, parameters: str) -> bool:
        """Return whether the link shows this page again: sorted, narrowed or for another query."""
        return parameters in ("", self._parameters) or _changes_view(parameters, self._search_keys)


@lru_cache(maxsize=4096)
def _changes_view(parameters: str, search_keys: frozenset[str]) -> bool:
    return not _ITEM_KEY.search(parameters) and any(
        name in search_keys or _is_view_key(name, value.isdigit())
        for name, value in parse_qsl(parameters)
    )


def _is_view_key(name: str, numeric: bool) -> bool:
    # `page=2` turns the page, but `page=book` names a script's page.
    return bool(_VIEW_KEY.search(words_in(name))) and (numeric or name not in ("page", "view"))


def with_address(page: Page) -> Page:
    """Return the page, under a made-up address if it has none, so that its links can be read."""
    return page if page.absolute("") else Page(f"http://{_NO_SITE}/saved/page", page.html)


def address_of(link: Link) -> str:
    """Return the link's URL or, on a page with a made-up address, the link as it is written."""
    is_made_up = site_of(link.url) == _NO_SITE
    return (written_address(link.element) or "").strip() if is_made_up else link.url


@lru_cache(maxsize=4096)  # A site's template links are on each of its result pages.
def _target_of(url: str) -> LinkTarget:
    address = path_and_query(url)
    if not address or is_file(url) or _TOOL.search(address):
        return LinkTarget.NO_ITEM
    is_index = _INDEX.search(address) and not looks_like_item(url)
    return LinkTarget.INDEX if is_index else LinkTarget.PAGE


def _related(site: str, other: str) -> bool:
    """Return True for search.shop.example and shop.example."""
    return site == other or site.split(".")[-2:] == other.split(".")[-2:]


def is_entry(page: Page, link: Link, wanted: Sequence[str]) -> bool:
    """Return whether the link leads from a summary that shows one of `wanted` to the item's page.

    Such an entry may be mistaken for that page.
    """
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
