from sqlalchemy import JSON, Boolean, Column, Double, Integer, Table, Text

from crawler.store.tables import metadata

# The latest state of each page that a focused crawl has fetched.
pages = Table(
    "pages",
    metadata,
    Column("key", Text, primary_key=True),  # the canonical URL
    Column("url", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("run", Integer, nullable=False, index=True),  # the last focused run that fetched it
    Column("title", Text, nullable=False),
    Column("score", Double, nullable=False),
    Column("keywords", JSON, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("duplicate_of", Text),
    Column("digest", Text, nullable=False),  # of its own content
    Column("etag", Text),
    Column("last_modified", Text),
    Column("size", Integer, nullable=False),  # of the response, in bytes
    Column("fetched_at", Double, nullable=False),
    Column("gone", Boolean, nullable=False),
    Column("record", JSON(none_as_null=True)),  # what the run's wrapper read, if the page fits it
    Column("text", Text, nullable=False),  # its own, without the site's template
)

# How each focused run scored and read its pages, so that a later visit can do the same.
rubrics = Table(
    "rubrics",
    metadata,
    Column("run", Integer, primary_key=True, autoincrement=False),
    Column("content", JSON, nullable=False),
)
