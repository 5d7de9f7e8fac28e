"""How far a run has come, and whether it has been asked to stop."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("done", sa.BigInteger))
    op.add_column("runs", sa.Column("total", sa.BigInteger))
    op.add_column("runs", sa.Column("stop_asked_at", sa.Double))
