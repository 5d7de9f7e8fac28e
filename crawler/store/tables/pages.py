"""Pages that are no records, and what search and refresh keep beside them."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import RecordJSON, metadata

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


# What revisits have shown of each listing, by its id, and of each page, whose subject is empty.
visits = Table(
    "visits",
    metadata,
    Column("key", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("site", Text, primary_key=True),
    Column("history", JSON, nullable=False),
)

changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("key", Text, nullable=False, index=True),  # the URL's `address_key`
    Column("listing", Text, index=True),  # null for a page that is no listing's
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

# With this, a search sees whether its index is stale without reading a page.
Index("pages_by_age", pages.c.gone, pages.c.fetched_at)
