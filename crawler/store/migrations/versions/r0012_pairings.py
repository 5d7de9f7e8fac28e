"""What a line says of its item, which listing it was taken for, and the copies that it follows."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "pairings",
        *_key_columns("key", "site", "listing"),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("confidence", sa.Double),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("alternatives", sa.JSON, nullable=False),
        sa.Column("decision", sa.Text),
    )
    op.create_table(
        "pins", *_key_columns("watch", "site", "key"), sa.Column("url", sa.Text, nullable=False)
    )
    amounts = ("price", "currency", "availability", "highest", "lowest")
    op.create_table(
        "copy_matches",
        *_key_columns("watch", "site", "key", "condition"),
        sa.Column("listing", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        *(sa.Column(name, sa.Text) for name in (*amounts, "former_price", "former_currency")),
        sa.Column("below_mine", sa.Boolean, nullable=False),
        sa.Column("searched_at", sa.Double),
    )
    op.add_column("matches", sa.Column("is_checked", sa.Boolean))
    op.add_column("observations", sa.Column("condition", sa.Text))
    op.add_column("inputs", sa.Column("pinned", sa.JSON))
    for name in ("inputs", "watch_lines"):
        op.add_column(name, sa.Column("item", sa.JSON))
        # A title, and a book's author and edition, were all that a line said.
        table = sa.table(name, sa.column("item"), sa.column("facts"))
        op.execute(table.update().values(item=table.c.facts))


def _key_columns(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]
