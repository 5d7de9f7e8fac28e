"""What a link on a result page leads to, as far as its address and words tell."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from urllib.parse import parse_qsl

from crawler.documents.page import Link, Page
from crawler.documents.sites import site_of
from crawler.navigation.words import DOWNLOAD, QUERY_NAME, SEARCH, any_of, words_in


class LinkTarget(Enum):
    """The values are points towards being a result."""

    ITEM = 1.0
    UNKNOWN = 0.0
    ELSEWHERE = -2.0
    # The page of an author, a category or the like. Some searches are for just those.
    INDEX = -3.0
    NO_ITEM = -100.0


# Matched against whole path segments and parameters, so that "the-cart-driver" stays a title.
_ACTION = re.compile(
    r"""(?:^|[/?&=])(?:opac-|my-?|shopping[-_]?)?(?:
        cart|basket|checkout|wish-?list|compare|product_compare|log-?(?:in|out)|sign-?(?:in|out|up)
        |register|accounts?|add|add[-_]?to[-_]?\w+|buy[-_]?now|reserve|hold|save|cite|export|share
        |warenkorb|merkzettel|panier|carrito|carrello|carrinho|winkelwagen|koszyk|sql
    )(?:$|[/?&=.])""",
    re.IGNORECASE | re.VERBOSE,
)
_INDEX = re.compile(
    r"""(?:^|[/?&=])(?:product[-_])?(?:
        authors?|autor(?:en|es|e|i)?|auteurs?|contributors?|publishers?|verlag|editeur|editorial
        |[ck]ategor\w*|genres?|subjects?|tags?|series|brands?|manufacturers?|vendors?
        |help|about|contact|faq|pages|advanced\w*
    )(?:_?id)?(?:$|[/?&=.])""",
    re.IGNORECASE | re.VERBOSE,
)
_ITEM = re.compile(
    r"""(?:^|[/?&_-])(?:
        products?|produkte?|produits?|productos?|items?|books?|buch|livres?|libros?|titles?|records?
        |details?|artikel|dp|p|isbn|ean|sku
    )(?:_?id)?[/=.-]|\d{9}""",
    re.IGNORECASE | re.VERBOSE,
)
_ITEM_KEY = re.compile(r"(?:^|&)(?:\w*id|isbn\w*|ean|sku|item|product|record|book)=", re.I)
_VIEW_KEY = any_of(
    whole="dir view limit offset start next size lang language currency per~page",
    within="sort order facet filter ^paged?$",
)


class Targets:
    def __init__(self, page: Page, query: str | None) -> None:
        self._path, _, self._parameters = page.url.partition("#")[0].partition("?")
        self._site = site_of(page.base_url)
        self._search_keys = {
            name
            for name, value in parse_qsl(self._parameters)
            if value == query or is_query_name(name)
        }

    def of(self, link: Link) -> LinkTarget:
        path, _, parameters = link.url.partition("#")[0].partition("?")
        local = path.split("/", 3)[-1]
        address = f"{local}?{parameters}" if parameters else local
        if not address or DOWNLOAD.search(local) or _ACTION.search(address):
            return LinkTarget.NO_ITEM
        if link.element.get("rel") in ("next", "prev"):
            return LinkTarget.NO_ITEM
        if path.partition(";")[0] == self._path.partition(";")[0] and self._is_view(parameters):
            return LinkTarget.NO_ITEM
        if not _related(site_of(link.url), self._site):
            return LinkTarget.ELSEWHERE
        named = f"{link.element.get('class', '')} {link.element.get('rel', '')}".lower()
        index, item = _INDEX.search(address), _ITEM.search(address)
        if "author" in named or (index and not item):
            return LinkTarget.INDEX
        return LinkTarget.ITEM if item else LinkTarget.UNKNOWN

    def _is_view(self, parameters: str) -> bool:
        """Whether the link shows this page again: sorted, narrowed or for another query."""
        if parameters in ("", self._parameters):
            return True
        if _ITEM_KEY.search(parameters):
            return False
        return any(
            name in self._search_keys or _is_view_key(name, value.isdigit())
            for name, value in parse_qsl(parameters)
        )


@lru_cache(maxsize=1024)
def is_query_name(name: str) -> bool:
    words = words_in(name)
    return bool(SEARCH.search(words) or QUERY_NAME.search(words)) and words not in ("isbn", "ean")


@lru_cache(maxsize=1024)
def _is_view_key(name: str, numeric: bool) -> bool:
    # `page=2` turns the page, but `page=book` names a script's page.
    return bool(_VIEW_KEY.search(words_in(name))) and (numeric or name not in ("page", "view"))


def _related(site: str, other: str) -> bool:
    """True of search.shop.example and shop.example."""
    return site == other or site.split(".")[-2:] == other.split(".")[-2:]


def url_shape(url: str) -> str:
    """What the URLs of one kind of page share: their first folder, or script and parameter."""
    path, _, parameters = url.partition("?")
    segments = path.rstrip("/").split("/")[3:]
    if parameters and len(segments) <= 1:
        return f"{path}?{parameters.partition('=')[0]}"
    return f"{segments[0]}/{len(segments)}" if len(segments) > 1 else ""
