"""Says which addresses name one list of a shop, and which belong to a crawl."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

from crawler.documents.page import Page
from crawler.documents.urls import (
    market_of,
    parameters_of,
    product_identity,
    site_of,
    steps_of,
    without_extension,
)
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_VIEW = Phrases("catalogue", "view_of_list")
_PAGE_PARAMETER = re.compile(r"(?:page|p|pg|seite|pagina|page_?(?:no|num\w*))=\d+", re.I)
_PAGE_STEP = re.compile(r"/(?:page|seite|pagina)[-/]\d+(?=/?$)")


def digest_of(urls: Iterable[str]) -> str:
    """Return a short text that is the same for two pages that list the same products."""
    names = " ".join(sorted(map(product_identity, urls)))
    return blake2b(names.encode(errors="replace"), digest_size=8).hexdigest()


@lru_cache(maxsize=4096)  # A site's menu repeats on every page.
def plain_list(url: str) -> str:
    """Return the first page of the list, with no sort order, filter or page size."""
    address, _, query = url.partition("?")
    kept = [
        pair
        for pair in query.split("&")
        if pair and not _PAGE_PARAMETER.fullmatch(pair) and not _is_view(*pair.partition("=")[::2])
    ]
    return _PAGE_STEP.sub("", address) + (f"?{'&'.join(kept)}" if kept else "")


def _is_view(name: str, value: str) -> bool:
    return bool(_VIEW.search(words_in(name))) or (name == "view" and value in ("grid", "list"))


@dataclass(frozen=True)
class Extent:
    """What a crawl covers: the whole shop at `url`, or that category and those below it."""

    url: str
    is_whole_shop: bool
    # What the shop's paths may start with, "" being no market. By default, also that of `url`.
    markets: Sequence[str] = ()

    def is_on_site(self, url: str) -> bool:
        return site_of(url) == site_of(self.url)

    def is_in_market(self, url: str) -> bool:
        return market_of(url) in (self.markets or ("", market_of(self.url)))

    def is_in_shop(self, url: str) -> bool:
        return self.is_on_site(url) and self.is_in_market(url)

    def holds(self, url: str) -> bool:
        """Return whether a list at this address is part of it."""
        if not self.is_in_shop(url):
            return False
        if self.is_whole_shop:
            return True
        own, other = (
            [without_extension(step) for step in steps_of(one)] for one in (self.url, url)
        )
        asked = parameters_of(url)
        return other[: len(own)] == own and all(
            # A path of categories may also be one value, as in `cPath=3_10`.
            re.match(rf"{re.escape(value)}(?:$|[_/])", asked.get(name, ""))
            for name, value in parameters_of(plain_list(self.url)).items()
        )


def markets_of(given_url: str, start: Page) -> list[str]:
    """Return an Extent's markets. An address that names none gets the one that the site chooses."""
    own = market_of(start.url)
    if market_of(given_url):
        return [own]
    links = [link.url for link in start.links if site_of(link.url) == site_of(start.url)]
    counts = Counter(map(market_of, links))
    usual = next((market for market, count in counts.items() if count > len(links) / 2), "")
    return ["", own or usual]
