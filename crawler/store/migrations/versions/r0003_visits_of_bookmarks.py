"""A bookmark keeps how its last visit ended. Its key, and a change's, no longer escapes marks."""

import sqlalchemy as sa
from alembic import op

from crawler.documents.urls import address_key

revision = "0003"
down_revision = "0002"

_BOOKMARKED = 1e9  # the urgency of a bookmark's visit
_bookmarks = sa.table("bookmarks", *map(sa.column, ("key", "url", "added_at", "outcome", "detail")))
_revisits = sa.table("revisits", *map(sa.column, ("run", "url", "urgency", "outcome", "detail")))
_changes = sa.table("changes", sa.column("key", sa.Text))


def upgrade() -> None:
    op.add_column("bookmarks", sa.Column("outcome", sa.Text))
    op.add_column("bookmarks", sa.Column("detail", sa.Text))
    connection = op.get_bind()
    # Of two spellings of one address, the older bookmark stays.
    rows = connection.execute(sa.select(_bookmarks).order_by(_bookmarks.c.added_at.desc()))
    marks = {address_key(row.key): row._asdict() | {"key": address_key(row.key)} for row in rows}
    made = _revisits.c.urgency >= _BOOKMARKED, _revisits.c.outcome.not_in(["pending", "deferred"])
    for visit in connection.execute(sa.select(_revisits).where(*made).order_by(_revisits.c.run)):
        marks.get(address_key(visit.url), {}).update(outcome=visit.outcome, detail=visit.detail)
    if marks:
        connection.execute(_bookmarks.delete())
        connection.execute(_bookmarks.insert(), list(marks.values()))
    escaped = sa.select(_changes.c.key).where(_changes.c.key.contains("%", autoescape=True))
    for key in connection.scalars(escaped.distinct()).all():
        connection.execute(_changes.update().filter_by(key=key).values(key=address_key(key)))
