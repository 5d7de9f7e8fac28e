"""Shops, and what was learned about them."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import metadata

# Every version of what was learned about a site. The newest of a name is in force.
documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("site", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("content", JSON, nullable=False),
    Column("edited", Boolean, nullable=False),  # by the user
    Column("origin", JSON, nullable=False),  # what it was learned from, and why
    Column("created_at", Double, nullable=False),
    Index("documents_by_name", "site", "name", "id"),
)

# What a crawl must know of a shop before its first request.
shops = Table(
    "shops",
    metadata,
    Column("site", Text, primary_key=True),
    Column("render", Text, nullable=False),  # auto, always or never
)

# The index from a shop's codes to its pages, which catalogue crawls fill and look-ups read.
product_pages = Table(
    "product_pages",
    metadata,
    Column("site", Text, primary_key=True),
    Column("page", Text, primary_key=True),  # its address's `product_identity`
    Column("key", Text, primary_key=True),  # empty for a page with no code
    Column("source", Text, primary_key=True),  # where they were read
    Column("url", Text, nullable=False),
    Column("seen_at", Double, nullable=False),
    Index("product_pages_by_key", "site", "key"),
)
