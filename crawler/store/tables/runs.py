"""Runs, and what each has to do and has given."""

from sqlalchemy import JSON, BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from crawler.store.tables import RecordJSON, metadata

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("job", Text, nullable=False, index=True),  # digest of spider, arguments and seeds
    Column("spider", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("state", Text, nullable=False),  # unfinished, finished or abandoned
    Column("exit_status", Integer),  # null while it runs, and after a kill
    Column("scrapyd_job", Text),  # or the id that the web page gave its process
    Column("summary", Text),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("done", BigInteger),  # as the progress bar counts
    Column("total", BigInteger),
    Column("stop_asked_at", Double),
    Column("samples", Text),  # their digest; null if it is not known
    sqlite_autoincrement=True,  # A pruned run's number is never given out again.
)

# What each run's feed carries.
items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("key", Text, nullable=False),
    Column("data", RecordJSON, nullable=False),
    Index("items_by_key", "key", "run", unique=True),
    Index("items_by_run", "run", "id"),
)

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
    Column("pinned", JSON(none_as_null=True)),
    Column("item", JSON),
    Index("inputs_by_key", "run", "key"),
)

# What a run has to do on each site, and the outcome of each piece.
work_items = Table(
    "work_items",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("queue", Text, primary_key=True),  # "keys", "visits", or a catalogue's start address
    Column("key", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),  # empty for a key
    Column("rank", Integer, nullable=False),  # The lowest comes first, and then by position.
    Column("position", Integer, nullable=False),  # for a key, that of its first input
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("data", RecordJSON, nullable=False),  # what is known of it before it is fetched
    Index("work_items_in_order", "run", "queue", "site", "kind", "outcome", "rank", "position"),
    # With this, the web page lists a long run's work without reading it all.
    Index("work_items_by_position", "run", "queue", "position"),
)

# Items' pages that wait for a wrapper to be learned or repaired.
held_pages = Table(
    "held_pages",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("html", LargeBinary, nullable=False),  # zlib
    Column("context", RecordJSON, nullable=False),
)

# How far a run has come with each catalogue.
catalogue_states = Table(
    "catalogue_states",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("start", Text, primary_key=True),  # the address that the user gave
    Column("state", JSON, nullable=False),
)
