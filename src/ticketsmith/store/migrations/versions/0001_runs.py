"""Runs, their events and their checkpoints."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("stream", sa.Text, nullable=False),
        sa.Column("at", moment, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Index("events_by_stream", "stream", "id"),
    )
    optional = ("project", "ticket", "step", "waiting_for", "detail", "branch", "pr_url", "owner", "subject")
    active = sa.text("status IN ('queued', 'running', 'waiting')")
    op.create_table(
        "runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("proof", sa.Text, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("cost_usd", sa.Double),
        sa.Column("created", moment, nullable=False, index=True),
        sa.Column("updated", moment, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("lease_until", moment),
        *(sa.Column(name, sa.Text) for name in optional),
        sa.Index(
            "one_active_run_per_subject", "subject", unique=True, sqlite_where=active, postgresql_where=active
        ),
    )
    op.create_table(
        "checkpoints",
        sa.Column("run_id", sa.Text, sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("patch", sa.LargeBinary, nullable=False),
    )
