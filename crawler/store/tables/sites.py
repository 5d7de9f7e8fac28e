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
