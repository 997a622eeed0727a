"""Users, their synced rules, and the audit trail."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "users",
        Column("name", Text, primary_key=True),
        Column("token_sha256", Text, unique=True),
        Column("created_at", Text, nullable=False),
        Column("revoked_at", Text),
    )
    op.create_table(
        "synced_rules",
        Column("user_name", Text, primary_key=True),
        Column("copy_id", Text, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("scopes", Text, nullable=False),
    )
    op.create_table(
        "audit",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("time", Text, nullable=False),
        Column("user_name", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("rules_injected", Boolean, nullable=False),
        Column("rules_length", Integer, nullable=False),
        Column("rules_sha256", Text),
        Column("injection_failed", Boolean, nullable=False),
        Column("input_tokens", BigInteger),
        Column("output_tokens", BigInteger),
        Column("duration_ms", BigInteger, nullable=False),
    )
    op.create_index("audit_by_time", "audit", ["time"])
    op.create_index("audit_by_user", "audit", ["user_name", "time"])
