"""What a catalogue crawl has met in a shop, and the map from codes to pages."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "surveys",
        sa.Column("run", sa.Integer(), primary_key=True),
        *_keys("start"),
        sa.Column("state", sa.JSON(), nullable=False),
    )
    op.create_table(
        "shop_addresses",
        sa.Column("run", sa.Integer(), primary_key=True),
        *_keys("start", "key"),
        *_columns(sa.Text(), "url", "kind"),
        *_columns(sa.Integer(), "rank", "position"),
        *_columns(sa.Text(), "state", "detail"),
        sa.Column("data", sa.JSON(), nullable=False),
    )
    in_order = ["run", "start", "kind", "state", "rank", "position"]
    op.create_index("shop_addresses_in_order", "shop_addresses", in_order)
    op.create_table(
        "product_pages",
        *_keys("site", "page", "key", "source"),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double(), nullable=False),
    )
    op.create_index("product_pages_by_key", "product_pages", ["site", "key"])


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), primary_key=True) for name in names]


def _columns(kind: sa.types.TypeEngine[Any], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]
