from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from crawler.store.tables import RecordJSON, metadata

# The lines of a run's list. An invalid line has the empty key.
inputs = Table(
    "inputs",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("line", Integer, nullable=False),
    Column("query", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("columns", JSON, nullable=False),
    Index("inputs_by_key", "run", "key"),
)

# One row for each distinct key and site. Joined to `inputs`, it is the ledger.
tasks = Table(
    "tasks",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("position", Integer, nullable=False),  # of the first input with this key
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Index("tasks_in_order", "run", "site", "position"),
)

# Detail pages that wait for a wrapper to be learned or repaired.
waiting = Table(
    "waiting",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("html", LargeBinary, nullable=False),  # zlib
    Column("context", RecordJSON, nullable=False),
)

# The latest state of each item on each site.
records = Table(
    "records",
    metadata,
    Column("key", Text, primary_key=True),
    Column("subject", Text, primary_key=True),  # "books", or the key column of a look-up
    Column("site", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("data", RecordJSON, nullable=False),  # as exported
    Column("etag", Text),
    Column("last_modified", Text),
    Column("size", Integer, nullable=False),  # of the response, in bytes
    Column("fetched_at", Double, nullable=False),
    Column("gone", Boolean, nullable=False),
    Column(
        "offers", RecordJSON(none_as_null=True)
    ),  # where the page says more than the record's own
    Index("records_by_site", "site", "subject", "fetched_at"),
)

# The page that a record was last read from, for as many as KEPT_PAGES_MB has room for.
record_pages = Table(
    "record_pages",
    metadata,
    Column("site", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("size", Integer, nullable=False),  # of `html`
    Column("html", LargeBinary, nullable=False),  # zstd
)
