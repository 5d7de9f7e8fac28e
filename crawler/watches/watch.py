"""A watch's settings, and the lines of its list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from crawler.watches.events import ITEM_EVENTS, AlertRules, read_triggers
from crawler.watches.exchange import Exchange, read_rates

ListKind = Literal["isbns", "codes", "urls", "catalogue"]  # The last has no list.
# A daily run must not skip what yesterday's reached a little later in its course.
_SLACK = 0.9


class WatchedShop(NamedTuple):
    site: str
    url: str
    name: str  # the site, unless the user gave one
    is_searched: bool = True  # False for one that only the list's addresses name

    def is_asked_for(self, line: Line) -> bool:
        return line.site == self.site if line.site else bool(line.key) and self.is_searched


class Line(NamedTuple):
    number: int  # in the file
    query: str  # as typed
    key: str  # empty if the line is invalid
    site: str  # empty, unless the line is an address
    note: str  # why it is invalid, or how it was repaired
    facts: Mapping[str, str]
    cells: Sequence[str]


class PriceList(NamedTuple):
    kind: ListKind
    columns: Sequence[str]
    lines: Sequence[Line]

    @property
    def keys(self) -> set[str]:
        return {line.key for line in self.lines if line.key}

    def cells_of(self, column: str) -> list[str]:
        position = self.columns.index(column) if column else None
        return [] if position is None else [line.cells[position] for line in self.lines]

    def shops(self, named: Sequence[WatchedShop]) -> list[WatchedShop]:
        """The shops that the user has named, and those of the list's addresses."""
        if self.kind == "catalogue":
            return list(named)
        homes = {line.site: line.key for line in self.lines if line.site}
        is_searched = self.kind != "urls"
        kept = [shop for shop in named if shop.site in homes or (is_searched and shop.is_searched)]
        known = {shop.site for shop in kept}
        return kept + [
            WatchedShop(site, url, site, False) for site, url in homes.items() if site not in known
        ]


@dataclass(frozen=True, kw_only=True)
class Watch:
    """Its texts are as the user typed them, and have been checked."""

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
    paused: bool = False
    receivers: Sequence[str] = field(default=(), repr=False)  # They hold passwords.
    # The currency that the first refresh found, which is empty if there was none to find.
    likely_currency: str | None = None

    @cached_property
    def rules(self) -> AlertRules:
        currency = self.currency or self.likely_currency or None
        return AlertRules(read_triggers(self.when), Exchange(currency, read_rates(self.rates)))

    @property
    def longest_wait(self) -> float:
        """The seconds after which an offer is to be read again."""
        return self.every * 3600 * _SLACK

    @property
    def knows_currency(self) -> bool:
        return bool(self.currency) or self.likely_currency is not None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Watch:
        return cls(**{**data, "shops": [WatchedShop(*shop) for shop in data["shops"]]})
