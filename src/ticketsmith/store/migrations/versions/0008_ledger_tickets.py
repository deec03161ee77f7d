"""Which ticket each line of the ledger was spent on."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("ledger", sa.Column("ticket", sa.Text))
    op.execute(
        "UPDATE ledger SET ticket = (SELECT coalesce(runs.project || ' ' || runs.ticket, subject, id)"
        " FROM runs WHERE id = ledger.stream)"
    )
    op.create_index("ledger_by_ticket", "ledger", ["ticket", "day", "usd", "output"])
