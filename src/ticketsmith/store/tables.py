"""The schema. A change here needs a migration in migrations/versions."""

from datetime import UTC, datetime

import sqlalchemy as sa


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite would otherwise hand it back with no zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")

metadata = sa.MetaData()

events = sa.Table(
    "events",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("stream", sa.Text, nullable=False),  # the id of a run or of a conversation
    sa.Column("at", Moment, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Index("events_by_stream", "stream", "id"),
    sa.Index(
        "scope_openings",
        "id",
        sqlite_where=sa.text("kind = 'ScopeOpened'"),
        postgresql_where=sa.text("kind = 'ScopeOpened'"),
    ),
)

runs = sa.Table(
    "runs",
    metadata,
    # A summary of the run's events, written in the same transaction as each of them.
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("project", sa.Text),
    sa.Column("ticket", sa.Text),
    sa.Column("step", sa.Text),
    sa.Column("waiting_for", sa.Text),
    sa.Column("detail", sa.Text),
    sa.Column("branch", sa.Text),
    sa.Column("pr_url", sa.Text),
    sa.Column("pr_state", sa.Text),
    sa.Column("proof", sa.Text, nullable=False),
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("cost_usd", sa.Double),
    sa.Column("created", Moment, nullable=False, index=True),
    sa.Column("updated", Moment, nullable=False, index=True),
    # Who may append to it.
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("owner", sa.Text),
    sa.Column("lease_until", Moment),
    # Whether workers are to carry it on, and the attempt that was last put in their queue.
    sa.Column("for_workers", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("offered", sa.Integer),
    # The ticket's address. The index allows one active run for each ticket.
    sa.Column("subject", sa.Text, index=True),
    sa.Index(
        "one_active_run_per_subject",
        "subject",
        unique=True,
        sqlite_where=sa.text("status IN ('queued', 'running', 'waiting')"),
        postgresql_where=sa.text("status IN ('queued', 'running', 'waiting')"),
    ),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("lease_until", Moment, nullable=False),
    sa.Column("busy", sa.Integer, nullable=False),
)

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    sa.Column("run_id", sa.Text, sa.ForeignKey("runs.id"), primary_key=True),
    sa.Column("patch", sa.LargeBinary, nullable=False),
)

knowledge = sa.Table(
    "knowledge",
    metadata,
    # Views, notes from past runs and the detected profile, as JSON.
    sa.Column("repository", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("updated", Moment, nullable=False),
)

learning = sa.Table(
    "learning",
    metadata,
    # Mined logs, clusters, audits and proposals, as JSON.
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("stamp", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Index("learning_stamps", "kind", "name", "stamp"),
)

pulls = sa.Table(
    "pulls",
    metadata,
    sa.Column("url", sa.Text, primary_key=True),
    sa.Column("run_id", sa.Text, nullable=False),
    sa.Column("repository", sa.Text, nullable=False),
    sa.Column("place", sa.Text, nullable=False),
    sa.Column("number", sa.Integer, nullable=False, index=True),
    sa.Column("state", sa.Text, nullable=False, index=True),
)

inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("topic", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("received", Moment, nullable=False),
    # When it may next be taken: for one that has an owner, the end of the lease. Null once it is done.
    sa.Column("due", Moment, index=True),
    sa.Column("owner", sa.Text),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("outcome", sa.Text),
    sa.Index(
        "one_owner_per_topic",
        "topic",
        unique=True,
        sqlite_where=sa.text("owner IS NOT NULL"),
        postgresql_where=sa.text("owner IS NOT NULL"),
    ),
)

polls = sa.Table(
    "polls",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("tried", Moment, nullable=False),
    sa.Column("done", Moment, nullable=False),
)

users = sa.Table(
    "users",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("password_hash", sa.Text, nullable=False),
    sa.Column("must_change_password", sa.Boolean, nullable=False),
    sa.Column("project", sa.Text),
)

credentials = sa.Table(
    "credentials",
    metadata,
    # Sessions and API tokens.
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("user_name", sa.Text, sa.ForeignKey("users.name", ondelete="CASCADE"), nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("created", Moment, nullable=False),
    sa.Column("expires", Moment),
)

login_tries = sa.Table(
    "login_tries",
    metadata,
    sa.Column("name", sa.Text, nullable=False, index=True),
    sa.Column("address", sa.Text, nullable=False, index=True),
    sa.Column("at", Moment, nullable=False, index=True),
)

saved_settings = sa.Table(
    "saved_settings",
    metadata,
    # A path in smith.yml and its value, both as JSON; or, for a key, its variable and the encrypted text.
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("is_key", sa.Boolean, nullable=False),
)

cards = sa.Table(
    "cards",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("ticket", sa.Text),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("url", sa.Text),
    sa.Column("created", Moment, nullable=False),
)

shelved = sa.Table("shelved", metadata, sa.Column("id", sa.Text, primary_key=True))

ledger = sa.Table(
    "ledger",
    metadata,
    # Sums of the `Charged` events, written in the same transaction as each of them. A day is in UTC.
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("day", "role", "model", "stream")),
    sa.Column("usd", sa.Double, nullable=False),
    *(
        sa.Column(name, sa.BigInteger, nullable=False)
        for name in ("calls", "unpriced", "input", "output", "cache_read", "cache_write")
    ),
    # What the runs on one ticket share; null outside runs. Its index holds all that their sums need.
    sa.Column("ticket", sa.Text),
    sa.Index("ledger_by_ticket", "ticket", "day", "usd", "output"),
    sqlite_with_rowid=False,
)

outbox = sa.Table(
    "outbox",
    metadata,
    # Chat messages, each under the id of the delivery that asked for it. One shows a run or is a reply.
    sa.Column("id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("service", "room", "person", "place")),
    *(sa.Column(name, sa.Text) for name in ("run_id", "reply", "posted", "shown")),
    # The run's `updated` when the message was last known to be right.
    sa.Column("seen", Moment),
    sa.Column("created", Moment, nullable=False),
    # When it may next be sent: while a process is sending it, the end of the lease.
    sa.Column("due", Moment, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
)
