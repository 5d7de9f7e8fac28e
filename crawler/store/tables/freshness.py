from sqlalchemy import JSON, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import RecordJSON, metadata

# What revisits have shown of each row of `records`, and of `pages`, whose subject is empty.
visits = Table(
    "visits",
    metadata,
    Column("key", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("history", JSON, nullable=False),
)

# What each refresh run set out to visit, and how that ended.
revisits = Table(
    "revisits",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("urgency", Double, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("size", Integer, nullable=False),  # of the stored copy, in bytes
    Index("revisits_in_order", "run", "site", "urgency", "subject", "key"),
    # With these, a run's page counts and lists its visits without reading them all.
    Index("revisits_by_urgency", "run", "urgency", "site", "subject", "key", "outcome"),
    Index("revisits_by_outcome", "run", "site", "outcome"),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("key", Text, nullable=False, index=True),  # the URL's `address_key`
    Column("data", RecordJSON, nullable=False),  # as exported
    Column("seen_at", Double, nullable=False),
)

bookmarks = Table(
    "bookmarks",
    metadata,
    Column("key", Text, primary_key=True),  # the URL's `address_key`
    Column("url", Text, nullable=False),
    Column("added_at", Double, nullable=False),
    Column("outcome", Text),  # of its last visit
    Column("detail", Text),
)
