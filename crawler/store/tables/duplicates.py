from sqlalchemy import Column, Index, Integer, Table, Text

from crawler.store.tables import metadata

# What each URL of a run served. A continued run goes on learning URL rules from it.
sightings = Table(
    "sightings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("site", Text, nullable=False),
    Column("url", Text, nullable=False),  # canonical
    Column("digest", Text, nullable=False),
    Column("declared", Text),  # the page's canonical link
    Index("sightings_by_site", "run", "site", "id"),
)
