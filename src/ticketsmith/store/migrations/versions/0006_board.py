"""Users, saved settings, the backlog, and the ledger of all that has been spent so far."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

MOMENT = sa.DateTime(timezone=True)
COUNTS = ("calls", "unpriced", "input", "output", "cache_read", "cache_write")


def upgrade() -> None:
    is_opening = sa.text("kind = 'ScopeOpened'")
    op.create_index("scope_openings", "events", ["id"], sqlite_where=is_opening, postgresql_where=is_opening)
    op.create_table(
        "users",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("password_hash", sa.Text, nullable=False),
        sa.Column("must_change_password", sa.Boolean, nullable=False),
        sa.Column("project", sa.Text),
    )
    op.create_table(
        "credentials",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("user_name", sa.Text, sa.ForeignKey("users.name", ondelete="CASCADE"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("created", MOMENT, nullable=False),
        sa.Column("expires", MOMENT),
    )
    op.create_table(
        "login_tries",
        sa.Column("name", sa.Text, nullable=False, index=True),
        sa.Column("address", sa.Text, nullable=False, index=True),
        sa.Column("at", MOMENT, nullable=False, index=True),
    )
    op.create_table(
        "saved_settings",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("is_key", sa.Boolean, nullable=False),
    )
    op.create_table(
        "cards",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("ticket", sa.Text),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("created", MOMENT, nullable=False),
    )
    op.create_table("shelved", sa.Column("id", sa.Text, primary_key=True))
    ledger = op.create_table(
        "ledger",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("day", "role", "model", "stream")),
        sa.Column("usd", sa.Double, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in COUNTS),
        sqlite_with_rowid=False,
    )
    op.bulk_insert(ledger, _spent_so_far())


def _spent_so_far() -> list[dict[str, object]]:
    connection = op.get_bind()
    at = "at" if connection.dialect.name == "sqlite" else "at AT TIME ZONE 'UTC'"
    sums: dict[tuple[str, ...], dict[str, float]] = {}
    charges = sa.text(f"SELECT stream, {at}, body FROM events WHERE kind = 'Charged'")
    for stream, time, body in connection.execute(charges):
        line = json.loads(body)
        charge = line["charge"]
        amounts = {"calls": 1, "unpriced": charge["usd"] is None, "usd": charge["usd"] or 0} | charge[
            "tokens"
        ]
        row = sums.setdefault((str(time)[:10], line["role"], charge["model"], stream), {})
        row |= {name: row.get(name, 0) + amount for name, amount in amounts.items()}
    return [
        dict(zip(("day", "role", "model", "stream"), key, strict=True), **row) for key, row in sums.items()
    ]
