"""How far a run has come, whether it has been asked to stop, and indexes for its page."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("done", sa.BigInteger))
    op.add_column("runs", sa.Column("total", sa.BigInteger))
    op.add_column("runs", sa.Column("stop_asked_at", sa.Double))
    in_order = ["run", "urgency", "site", "subject", "key", "outcome"]
    op.create_index("revisits_by_urgency", "revisits", in_order)
    op.create_index("revisits_by_outcome", "revisits", ["run", "site", "outcome"])
