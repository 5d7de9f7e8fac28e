from sqlalchemy import JSON, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import RecordJSON, metadata

# How far a run has come with each shop's catalogue.
surveys = Table(
    "surveys",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("start", Text, primary_key=True),  # the address that the user gave
    Column("state", JSON, nullable=False),
)

# The products, lists and sitemaps that a run has met in a shop.
shop_addresses = Table(
    "shop_addresses",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("start", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("position", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("data", RecordJSON, nullable=False),
    Index("shop_addresses_in_order", "run", "start", "kind", "state", "rank", "position"),
)

# Which codes each product's page had when a catalogue was last read. It outlasts the run.
product_pages = Table(
    "product_pages",
    metadata,
    Column("site", Text, primary_key=True),
    Column("page", Text, primary_key=True),  # the key of its address
    Column("key", Text, primary_key=True),  # empty for a page with no code
    Column("source", Text, primary_key=True),  # where they were read
    Column("url", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
    Index("product_pages_by_key", "site", "key"),
)
