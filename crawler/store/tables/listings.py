"""Listings and their history. An amount is a decimal, kept as text: SQLite has no exact type."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from crawler.store.tables import RecordJSON, metadata

# One thing that one shop sells, or one record of another kind, as it was last read.
listings = Table(
    "listings",
    metadata,
    Column("id", Text, primary_key=True),  # ours: its code, title and address may all change
    Column("site", Text, nullable=False),
    Column("subject", Text, nullable=False),  # "products", or "by-" and a look-up's key column
    Column("key", Text, nullable=False),  # what exports call it: a code, or else its address
    Column("url", Text, nullable=False),
    Column("data", RecordJSON, nullable=False),  # the record, as exported
    Column("offers", RecordJSON(none_as_null=True)),  # where the page says more than the record
    Column("source", Text, nullable=False),  # a ReadFrom
    Column("etag", Text),
    Column("last_modified", Text),
    Column("size", Integer, nullable=False),  # of the response, in bytes
    Column("first_seen_at", Double, nullable=False),
    Column("fetched_at", Double, nullable=False),  # when it was last seen
    Column("checked_at", Double, nullable=False),  # when it was last seen, or found to be gone
    Column("changed_at", Double, nullable=False),  # 0 if it never has
    Column("gone", Boolean, nullable=False),
    Column("failure", Text),  # why its last visit gave no reading
    Column("watch_only", Boolean, nullable=False),  # It is revisited only while a watch has it.
    Index("listings_by_key", "key", "site"),
    Index("listings_by_site", "site", "subject", "fetched_at"),
    # With this, a search sees whether its index is stale without reading a record.
    Index("listings_by_age", "gone", "fetched_at"),
)

# Every name that has led to a listing: its codes and addresses, and the keys that found it.
listing_keys = Table(
    "listing_keys",
    metadata,
    Column("key", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("listing", Text, primary_key=True, index=True),
    Column("noted_at", Double, nullable=False),
)

# Why a key of a list was taken to lead to a listing, where no code on its page says so.
pairings = Table(
    "pairings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("listing", Text, primary_key=True),
    Column("status", Text, nullable=False),  # matched or review
    Column("confidence", Double),
    Column("reason", Text, nullable=False),
    Column("alternatives", JSON, nullable=False),  # the `title` and `url` of the next best
    Column("decision", Text),  # the user's: confirmed or rejected
)

# The addresses that a watch's list, or the user, has given for an item at a shop.
pins = Table(
    "pins",
    metadata,
    Column("watch", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
)

# The page that a listing was last read from, for as many as KEPT_PAGES_MB has room for.
listing_pages = Table(
    "listing_pages",
    metadata,
    Column("listing", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("size", Integer, nullable=False),  # of `html`
    Column("html", LargeBinary, nullable=False),  # zstd
)

# Each reading of a listing's offer that differed from the one before it.
observations = Table(
    "observations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("listing", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("price", Text),
    Column("currency", Text),
    Column("availability", Text),
    Column("seen_at", Double, nullable=False),
    # Null for the listing's own offer. Otherwise it was the shop's cheapest copy in this condition.
    Column("condition", Text),
    Index("observations_by_listing", "listing", "id"),
)

# The keys for which a site's last answer was no listing. A reading of one removes its row.
misses = Table(
    "misses",
    metadata,
    Column("key", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
)
