"""The inbox of deliveries, the times of polls, and our pull requests."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    moment, held = sa.DateTime(timezone=True), sa.text("owner IS NOT NULL")
    op.add_column("runs", sa.Column("pr_state", sa.Text))
    op.create_index("ix_runs_subject", "runs", ["subject"])
    op.create_index("ix_runs_updated", "runs", ["updated"])
    op.create_table(
        "pulls",
        sa.Column("url", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("run_id", "repository", "place")),
        sa.Column("number", sa.Integer, nullable=False, index=True),
        sa.Column("state", sa.Text, nullable=False, index=True),
    )
    op.create_table(
        "inbox",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("topic", "body")),
        sa.Column("received", moment, nullable=False),
        sa.Column("due", moment, index=True),
        *(sa.Column(name, sa.Text) for name in ("owner", "outcome")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("attempts", "failures")),
        sa.Index("one_owner_per_topic", "topic", unique=True, sqlite_where=held, postgresql_where=held),
    )
    op.create_table(
        "polls",
        sa.Column("name", sa.Text, primary_key=True),
        *(sa.Column(name, moment, nullable=False) for name in ("tried", "done")),
    )
