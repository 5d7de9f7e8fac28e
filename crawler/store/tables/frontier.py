from sqlalchemy import JSON, Column, Double, Index, Integer, Table, Text, text

from crawler.store.tables import metadata

IS_QUEUED = text("state = 'queued'")
IS_CLAIMED = text("state = 'claimed'")

# Every address that a run has come across.
frontier = Table(
    "frontier",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("key", Text, primary_key=True),  # the canonical URL, or a request's fingerprint
    Column("site", Text, nullable=False),
    Column("url", Text),  # null when it equals the key
    Column("request", JSON(none_as_null=True)),  # null for a plain link
    Column("state", Text, nullable=False),  # queued, claimed, or how it ended
    Column("depth", Integer, nullable=False),
    Column("priority", Double, nullable=False),
    # The evidence behind the priority: the best link to it, and the pages that link to it.
    Column("promise", Double, nullable=False),
    Column("clues", Text, nullable=False),
    Column("parents", Integer, nullable=False),
    Column("inherited", Double, nullable=False),
    Column("claimed_at", Double),
    Column("reward", Double),  # how good the page turned out to be
    Column("detail", Text),  # why there was no page
    Index(
        "frontier_by_priority",
        "run",
        "site",
        "priority",
        sqlite_where=IS_QUEUED,
        postgresql_where=IS_QUEUED,
    ),
    # Workers look for dead workers' claims often; one process does so once.
    Index("frontier_claims", "run", sqlite_where=IS_CLAIMED, postgresql_where=IS_CLAIMED),
    sqlite_with_rowid=False,
)
