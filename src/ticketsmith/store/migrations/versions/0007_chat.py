"""The outbox of chat messages."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "outbox",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("service", "room", "person", "place")),
        *(sa.Column(name, sa.Text) for name in ("run_id", "reply", "posted", "shown")),
        sa.Column("seen", moment),
        *(sa.Column(name, moment, nullable=False) for name in ("created", "due")),
        sa.Column("failures", sa.Integer, nullable=False),
    )
