"""The pages that records were read from."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "record_pages",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("site", "subject", "key")),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("html", sa.LargeBinary, nullable=False),
    )
