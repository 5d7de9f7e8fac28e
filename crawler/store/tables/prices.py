"""Amounts are decimals, kept as text: SQLite has no exact type for them."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import metadata

# Each reading of an offer that differed from the one before it.
observations = Table(
    "observations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("price", Text),
    Column("currency", Text),
    Column("availability", Text),
    Column("seen_at", Double, nullable=False),
    Index("observations_by_item", "key", "site", "id"),
)

# The last time that asking a site for an item gave no record. A later record overrules it.
misses = Table(
    "misses",
    metadata,
    Column("key", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
)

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
    Index("watch_lines_by_key", "watch", "key"),
)

# What each watch believes of each offer. An alert is a change in this.
standings = Table(
    "standings",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("price", Text),
    Column("currency", Text),
    Column("availability", Text),
    Column("below_mine", Boolean, nullable=False),
    Column("doubted", Boolean, nullable=False),  # The last reading awaits a second.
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
