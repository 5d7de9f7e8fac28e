"""How far one catalogue has been read. The store keeps it, so that an interrupted run goes on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

NUMBERS = "numbers"  # the source that comes with `json`, and is read last


class SourceName(StrEnum):
    """The values of the setting CATALOGUE_SOURCES, the cheapest first."""

    JSON = "json"
    SITEMAP = "sitemap"
    LISTS = "lists"


@dataclass
class JsonState:
    has_ended: bool = False  # A list of everything was read to its end.


@dataclass
class SitemapState:
    # By kind of sitemap and of address, whether those addresses are products'.
    patterns: dict[str, bool] = field(default_factory=dict)
    # How many in a row have given no product.
    barren_sitemaps: int = 0
    barren_pages: int = 0
    found: bool = False
    has_complained: bool = False


@dataclass
class ListsState:
    # Pages in a row with no new product: behind unlikely links, and behind the others.
    unlikely: int = 0
    barren: int = 0
    lists: int = 0  # that were read to their end
    # The size of the longest list of everything, with prices and without.
    all: int = 0
    all_cards: int = 0
    patterns: list[str] = field(default_factory=list)  # of the addresses of lists
    last_resort: str | None = None  # the address of an empty search


@dataclass
class NumbersState:
    walks: list[list[int]] = field(default_factory=list)  # each one's next number and direction
    highest: int = 0


@dataclass
class CatalogueState:
    start_url: str = ""  # after redirects; empty until that page has been read
    is_whole_shop: bool = False
    markets: list[str] = field(default_factory=list)  # see Extent
    pages_fetched: int = 0
    is_over_budget: bool = False
    products: int = 0  # that the sources have listed
    # The size of the longest list that states one: of anything, and of products for certain.
    stated: int = 0
    stated_products: int = 0
    # The sources that are left, of which the first is being read.
    sources: list[str] = field(default_factory=list)
    has_begun: bool = False
    gap: str = ""  # why that source may have missed products
    last_gap: str = ""  # of the sources before it
    used: list[str] = field(default_factory=list)  # in words, the sources that listed products
    blocked_pages: list[str] = field(default_factory=list)  # the keys of lists' next pages
    api: dict[str, Any] | None = None
    api_attempts: int = 0
    is_complete: bool = False
    failure: str = ""  # why the shop could not be read at all
    # These are of a list of records, and not of a shop.
    subject: str = ""
    budget: int | None = None
    example: str = ""  # the address of one record, by which its next pages' lists are known
    build: str = ""  # and how its rows are built
    elsewhere: int = 0  # rows that lead to another site than the others
    # By the sample's number: how well the best page so far shows it, and that page's key.
    samples: dict[str, tuple[float, str]] = field(default_factory=dict)
    # By the source's name. Only that of the source being read is stored, as "notes".
    json: JsonState = field(default_factory=JsonState)
    sitemap: SitemapState = field(default_factory=SitemapState)
    lists: ListsState = field(default_factory=ListsState)
    numbers: NumbersState = field(default_factory=NumbersState)

    @property
    def why_incomplete(self) -> str:
        return self.last_gap or "no list or sitemap was read to its end"

    def has_reached(self, budget: int | None) -> bool:
        """Return whether the list was read to its end, or as far as this budget goes."""
        if self.is_over_budget:
            return bool(budget and self.budget and self.budget >= budget)
        return self.is_complete or bool(self.last_gap)

    def to_json(self) -> dict[str, Any]:
        data = asdict(self)
        notes = {name: data.pop(name) for name in (*SourceName, NUMBERS)}
        return data | {"notes": notes[self.sources[0]] if self.sources else {}}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> CatalogueState:
        state = cls(**{name: value for name, value in data.items() if name != "notes"})
        if state.has_begun:
            own = vars(getattr(state, state.sources[0]))
            own.update({name: value for name, value in data["notes"].items() if name in own})
        return state
