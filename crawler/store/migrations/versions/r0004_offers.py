"""A record's other offers: used copies, and other sellers'."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("records", sa.Column("offers", sa.JSON()))
