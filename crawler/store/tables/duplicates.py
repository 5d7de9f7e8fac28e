from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text

from crawler.store.tables import metadata

# What each URL of a run served. A continued run goes on learning URL rules from it.
url_digests = Table(
    "url_digests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("site", Text, nullable=False),
    Column("url", Text, nullable=False),  # canonical
    Column("digest", Text, nullable=False),
    Column("declared", Text),  # the page's canonical link
    Index("url_digests_by_site", "run", "site", "id"),
)

# The pages of a run that were no duplicates, to compare later ones with.
originals = Table(
    "originals",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("name", Text, nullable=False),
    Column("fingerprint", LargeBinary, nullable=False),
)

# The LSH index. A bucket keeps its first page only, so no look-up grows with the crawl.
buckets = Table(
    "buckets",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("bucket", BigInteger, primary_key=True),
    Column("original", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
