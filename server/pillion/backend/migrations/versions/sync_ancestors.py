"""The digests of a synced copy's earlier revisions, by which a machine notices a restored backup."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("synced_rules", Column("ancestors", Text))
