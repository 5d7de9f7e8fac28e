from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, Table, Text

from crawler.store.tables import metadata

# The site database: each site that a run knows of, and each hub page and reverse search.
candidates = Table(
    "candidates",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("key", Text, primary_key=True),  # the site, or the URL of a hub or a search
    Column("url", Text, nullable=False),  # the link by which it was found
    Column("role", Text, nullable=False),
    Column("queue", Integer, nullable=False),  # see crawler.deepweb.queries.SiteQueueName
    Column("rank", Double, nullable=False),
    Column("detours", Integer, nullable=False),  # off-topic sites in a row on the way to it
    Column("exploration", JSON(none_as_null=True)),
    Column("on_topic", Boolean),
    Column("has_forms", Boolean),
    Column("is_reversed", Boolean),  # its hubs have been searched for
    Column("failure", Text),  # why it gave no page
    Index("candidates_by_rank", "run", "queue", "rank"),
    sqlite_with_rowid=False,
)

# Which pages link to which other sites, for searching in reverse.
site_links = Table(
    "site_links",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("source", Text, primary_key=True),  # the key of the candidate that has the page
    Column("target", Text, primary_key=True),
    Column("page", Text, nullable=False),
    Index("site_links_by_target", "run", "target"),
    sqlite_with_rowid=False,
)

# What each followed link brought, from which the link ranker is rebuilt.
link_rewards = Table(
    "link_rewards",
    metadata,
    Column("run", Integer, nullable=False, index=True),
    Column("clues", Text, nullable=False),
    Column("reward", Double, nullable=False),
)

# Each search form, as the latest run saw it.
forms = Table(
    "forms",
    metadata,
    Column("key", Text, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("site", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("method", Text, nullable=False),
    Column("field", Text, nullable=False),
    Column("score", Double, nullable=False),
)
