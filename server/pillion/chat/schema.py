"""The tables of the conversations in state.db."""

from pillion.chat import search

MIGRATIONS = [
    [
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, folder TEXT, updated_at TEXT NOT NULL,
            head TEXT NOT NULL, stamp TEXT NOT NULL)""",
        "CREATE INDEX conversations_by_time ON conversations (updated_at)",
        """CREATE TABLE messages (
            id TEXT NOT NULL UNIQUE, conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            parent_id TEXT, text TEXT NOT NULL, body TEXT NOT NULL)""",
        "CREATE INDEX messages_by_parent ON messages (conversation_id, parent_id)",
        # Most turns of a conversation have the same receipt, which may list hundreds of rules.
        """CREATE TABLE receipts (
            conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, id TEXT NOT NULL,
            entries TEXT NOT NULL, PRIMARY KEY (conversation_id, id))""",
    ],
    [
        "ALTER TABLE conversations ADD COLUMN host TEXT",
        # One row for each request. What was spent stays counted when its conversation is deleted.
        """CREATE TABLE usage (
            conversation_id TEXT REFERENCES conversations ON DELETE SET NULL, at TEXT NOT NULL, folder TEXT,
            model TEXT, input_tokens INT NOT NULL, output_tokens INT NOT NULL, cached_tokens INT, cost REAL)""",
        "CREATE INDEX usage_by_conversation ON usage (conversation_id)",
        """INSERT INTO usage SELECT c.id, json_extract(body, '$.createdAt'), c.folder, json_extract(body, '$.model'),
            json_extract(body, '$.usage.inputTokens'), json_extract(body, '$.usage.outputTokens'),
            json_extract(body, '$.usage.cachedTokens'), NULL
            FROM messages JOIN conversations c ON c.id = conversation_id
            WHERE json_extract(body, '$.usage') IS NOT NULL""",
        *search.MIGRATION,
    ],
]
