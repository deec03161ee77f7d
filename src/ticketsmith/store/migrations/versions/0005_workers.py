"""Workers, and which runs are theirs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("for_workers", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("runs", sa.Column("offered", sa.Integer))
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("lease_until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("busy", sa.Integer, nullable=False),
    )
