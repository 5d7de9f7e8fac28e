"""What a run knows of one shop's catalogue, apart from its addresses."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class SourceName(StrEnum):
    """The values of the setting CATALOGUE_SOURCES, the cheapest first."""

    JSON = "json"
    SITEMAP = "sitemap"
    LISTS = "lists"


@dataclass
class Survey:
    """Plain data, which the store keeps so that an interrupted run goes on where it was."""

    start_url: str = ""  # after redirects; empty until that page has been read
    is_whole_shop: bool = False
    renders: bool = False
    pages_fetched: int = 0
    is_over_budget: bool = False
    products: int = 0  # that the sources have listed
    stated: int = 0  # the size of the longest list that states one
    # The sources that are left, of which the first is being read.
    sources: list[str] = field(default_factory=list)
    has_begun: bool = False
    # That source's own notes, and why it may have missed products.
    notes: dict[str, Any] = field(default_factory=dict)
    gap: str = ""
    last_gap: str = ""  # of the sources before it
    used: list[str] = field(default_factory=list)  # in words, the sources that listed products
    api: dict[str, Any] | None = None
    api_attempts: int = 0
    is_complete: bool = False
    failure: str = ""  # why the shop could not be read at all
