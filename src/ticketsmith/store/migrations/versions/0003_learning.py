"""What the learning loop keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "learning",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("kind", "name")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("stamp", "body")),
    )
    op.create_index("learning_stamps", "learning", ["kind", "name", "stamp"])
