"""Keep what it takes to show progress without reading GitHub."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("subjects", sa.Column("events", sa.LargeBinary()))
    op.add_column("diagnoses", sa.Column("published", sa.LargeBinary()))
    op.add_column("commits", sa.Column("read_at", sa.Double()))
    op.add_column("subjects", sa.Column("read_at", sa.Double()))
