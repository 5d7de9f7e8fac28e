from sqlalchemy import Boolean, Column, Double, Index, Table, Text

from crawler.store.tables import metadata
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages

profiles = Table(
    "profiles",
    metadata,
    Column("name", Text, primary_key=True),
    Column("profession", Text, nullable=False),
)

# A profile's likes and dislikes.
interests = Table(
    "interests",
    metadata,
    Column("profile", Text, primary_key=True),
    Column("interest", Text, primary_key=True),  # words, or the URL of a result
    Column("liked", Boolean, nullable=False),
    Column("added_at", Double, nullable=False),
)

# With these, a search sees whether its index is stale without reading a page or a record.
Index("pages_by_age", pages.c.gone, pages.c.fetched_at)
Index("records_by_age", records.c.gone, records.c.fetched_at)
