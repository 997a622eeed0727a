"""The backend's tables as they stand after the last migration."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, Table, Text

LAST_MIGRATION = "0002"
metadata = MetaData()

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("token_sha256", Text, unique=True),
    Column("created_at", Text, nullable=False),
    Column("revoked_at", Text),
)

synced_rules = Table(
    "synced_rules",
    metadata,
    Column("user_name", Text, primary_key=True),
    Column("copy_id", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("scopes", Text, nullable=False),
    # The latest earlier revisions, each with its digest, as JSON.
    Column("ancestors", Text),
)

audit = Table(
    "audit",
    metadata,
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
    Index("audit_by_time", "time"),
    Index("audit_by_user", "user_name", "time"),
)
