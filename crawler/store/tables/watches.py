"""Watches, their items and their alerts. Amounts are decimals, kept as text."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import metadata

watches = Table(
    "watches",
    metadata,
    Column("name", Text, primary_key=True),
    Column("settings", JSON, nullable=False),
)

watch_lines = Table(
    "watch_lines",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("query", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("cells", JSON, nullable=False),
    Column("item", JSON),
    Index("watch_lines_by_key", "watch", "key"),
)


def _baseline_columns() -> list[Column[Any]]:
    """Return the columns of the offer that an item's alerts start from."""
    return [
        Column("state", Text, nullable=False),  # a MatchState
        Column("price", Text),
        Column("currency", Text),
        Column("availability", Text),
        Column("highest", Text),  # since the last `drop`
        Column("lowest", Text),  # since the last `rise`
        # The last price in another currency, in case the shop returns to that.
        Column("former_price", Text),
        Column("former_currency", Text),
        Column("below_mine", Boolean, nullable=False),
    ]


# Which listing a watch's item is at each shop.
matches = Table(
    "matches",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # the item's; in a watch with no list, the listing's id
    Column("listing", Text, index=True),  # null if the shop lacks the item
    *_baseline_columns(),
    # Whether the listing's title was found to fit the line's. That is slow to work out.
    Column("is_checked", Boolean),
)

# For an item that is wanted used, which of each shop's copies is the cheapest.
copy_matches = Table(
    "copy_matches",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("condition", Text, primary_key=True),  # used or any
    Column("listing", Text),
    *_baseline_columns(),
    Column("searched_at", Double),  # when the shop was last searched for further copies
)

# How each of a watch's shops is doing.
watched_shops = Table(
    "watched_shops",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("failure", Text),  # why the watch cannot see its prices
    Column("failing_since", Double),
    Column("listed_at", Double),  # in a watch with no list, when its catalogue was last read
    Column("good_at", Double),  # the end of the last whole check in which it did not fail
)

# Those that are `waiting` are the outbox.
alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("watch", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("title", Text),
    Column("variant", Text),
    Column("site", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("old", Text),
    Column("new", Text),
    Column("currency", Text),
    Column("mine", Text),
    Column("seen_at", Double, nullable=False),
    Column("waiting", Boolean, nullable=False),
    Column("delivered_to", Text, nullable=False),  # digests of receivers, each after a space
    Index("alerts_waiting", "waiting", "watch"),
)
