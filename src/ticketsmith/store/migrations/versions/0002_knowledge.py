"""What is known about each repository."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "knowledge",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("repository", "kind", "name")),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("updated", sa.DateTime(timezone=True), nullable=False),
    )
