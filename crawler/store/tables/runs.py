from sqlalchemy import JSON, BigInteger, Column, Double, Index, Integer, Table, Text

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
