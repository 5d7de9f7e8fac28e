"""A watch's settings, and the lines of its list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from crawler.documents.urls import shop_of
from crawler.extraction.subject import Seed, is_address
from crawler.matching.like_for_like import wanted_condition
from crawler.text.packs import NEW
from crawler.watches.events import ITEM_EVENTS, AlertRules, Event, read_triggers
from crawler.watches.exchange import Exchange, read_rates

ListKind = Literal["isbns", "codes", "urls", "catalogue"]  # The last has no list.
# An offer is due a little early. Otherwise a daily run would skip what it read late yesterday.
_SLACK = 0.9


class WatchedShop(NamedTuple):
    site: str
    url: str
    name: str  # the site, unless the user gave one
    is_searched: bool = True  # False for one that only the list's addresses name
    subject: str = ""  # the kind of its records, if its address lists no products


def site_of_line(line: Seed) -> str:
    """Return the one shop that the line is for, or "" unless it is an address."""
    return shop_of(line.key) if line.key and is_address(line.key) else ""


class PriceList(NamedTuple):
    """The lines to compare. With no list, a line's key is the id of a listing."""

    kind: ListKind
    columns: Sequence[str]
    lines: Sequence[Seed]
    rivals: Mapping[str, str] = {}  # by site, the names that the list's columns give to shops

    @property
    def keys(self) -> set[str]:
        return {line.key for line in self.lines if line.key}

    def used_keys(self, condition: str) -> set[str]:
        """Return the keys whose used copies are compared. A `condition` holds for every line."""
        lines = (line for line in self.lines if (condition or wanted_condition(line.item)) != NEW)
        return {line.key for line in lines if line.key}

    def cells_of(self, column: str) -> list[str]:
        position = self.columns.index(column) if column else None
        return [] if position is None else [line.cells[position] for line in self.lines]

    def shops(self, named: Sequence[WatchedShop]) -> list[WatchedShop]:
        """Return the shops that the user has named, and those of the list's addresses."""
        if self.kind == "catalogue":
            return list(named)
        homes = {shop_of(url): url for line in self.lines for url in line.addresses}
        is_searched = self.kind != "urls"
        kept = [shop for shop in named if shop.site in homes or (is_searched and shop.is_searched)]
        for site, url in homes.items():
            if all(shop.site != site for shop in kept):
                kept.append(WatchedShop(site, url, self._name_for(site, kept), False))
        return kept

    def _name_for(self, site: str, others: Sequence[WatchedShop]) -> str:
        name = self.rivals.get(site, site)
        return site if any(shop.name == name for shop in others) else name


@dataclass(frozen=True, kw_only=True)
class Watch:
    """A watch's settings. Its texts are as the user typed them, and have been checked."""

    name: str
    kind: ListKind
    columns: Sequence[str]
    shops: Sequence[WatchedShop]
    mine: str = ""  # a column
    cost: str = ""
    currency: str = ""
    rates: str = ""
    when: str = ",".join(ITEM_EVENTS)
    every: float = 24  # hours, at most, between two readings of an offer
    render: str = "auto"
    samples: Sequence[Mapping[str, str]] = ()  # known records, for a watch with no list
    condition: str = ""  # new, used or any; empty leaves it to each line
    with_shipping: bool = False
    paused: bool = False
    paused_at: float | None = None
    receivers: Sequence[str] = field(default=(), repr=False)  # They hold passwords.
    # The currency that the first refresh found, which is empty if there was none to find.
    likely_currency: str | None = None
    # When the user last changed what is looked up. A check that began earlier may have missed that.
    changed_at: float = 0

    @cached_property
    def rules(self) -> AlertRules:
        currency = self.currency or self.likely_currency or None
        when = f"{self.when},{Event.CHANGED}" if self.when == Watch.when else self.when
        return AlertRules(read_triggers(when), Exchange(currency, read_rates(self.rates)))

    @property
    def longest_wait(self) -> float:
        """The seconds after which an offer is to be read again."""
        return self.every * 3600 * _SLACK

    @property
    def has_matches(self) -> bool:
        """False for a watch that follows pages by their addresses alone."""
        return self.kind not in ("catalogue", "urls")

    @property
    def knows_currency(self) -> bool:
        return bool(self.currency) or self.likely_currency is not None

    def name_of(self, site: str) -> str:
        """Return what this watch calls the shop."""
        return next((shop.name for shop in self.shops if shop.site == site), site)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Watch:
        return cls(**{**data, "shops": [WatchedShop(*shop) for shop in data["shops"]]})
