"""The tables of personal.db. Migrations are append-only: a released one never changes.

`entries` lists every record under the `key` that its row and its index rows share. The index is searched only
through it, so index rows without an entry cannot be seen.
"""

from pillion.core.database import Migrations

APPLICATION_ID = int.from_bytes(b"PLLN")

_RECORD = "key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, created_at TEXT NOT NULL"

MIGRATIONS: Migrations = [
    [
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE entries (
            key INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT NOT NULL, type TEXT NOT NULL, id TEXT NOT NULL)""",
        "INSERT INTO sqlite_sequence VALUES ('entries', 0)",
        "CREATE INDEX entries_by_type ON entries (type, day)",
        "CREATE INDEX entries_by_day ON entries (day)",
        f"""CREATE TABLE experiences ({_RECORD}, category TEXT NOT NULL, action TEXT NOT NULL, title TEXT NOT NULL,
            occurred_on TEXT NOT NULL, rating NUMERIC, note TEXT NOT NULL, tags TEXT NOT NULL)""",
        f"""CREATE TABLE projects ({_RECORD}, name TEXT NOT NULL UNIQUE, description TEXT NOT NULL,
            status TEXT NOT NULL, updated_at TEXT NOT NULL)""",
        "CREATE INDEX projects_by_name ON projects (name COLLATE NOCASE)",
        f"""CREATE TABLE websites ({_RECORD}, name TEXT NOT NULL, domain TEXT NOT NULL COLLATE NOCASE UNIQUE,
            repo TEXT NOT NULL, hosting TEXT NOT NULL, description TEXT NOT NULL, tags TEXT NOT NULL,
            updated_at TEXT NOT NULL)""",
        "CREATE INDEX websites_by_name ON websites (name COLLATE NOCASE)",
        f"""CREATE TABLE project_logs ({_RECORD}, project_id TEXT NOT NULL REFERENCES projects (id),
            date TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL, status TEXT NOT NULL,
            tags TEXT NOT NULL)""",
        "CREATE INDEX project_logs_by_project ON project_logs (project_id)",
        f"""CREATE TABLE tasks ({_RECORD}, title TEXT NOT NULL, status TEXT NOT NULL, priority TEXT NOT NULL,
            due_at TEXT, done_at TEXT, project_id TEXT REFERENCES projects (id),
            website_id TEXT REFERENCES websites (id), source_type TEXT, source_id TEXT, updated_at TEXT NOT NULL)""",
        "CREATE INDEX tasks_by_status ON tasks (status, due_at)",
        "CREATE INDEX tasks_by_done_at ON tasks (done_at) WHERE done_at IS NOT NULL",
        "CREATE INDEX tasks_by_project ON tasks (project_id) WHERE project_id IS NOT NULL",
        "CREATE INDEX tasks_by_website ON tasks (website_id) WHERE website_id IS NOT NULL",
        "CREATE INDEX tasks_by_source ON tasks (source_id) WHERE source_id IS NOT NULL",
        f"""CREATE TABLE blog_posts ({_RECORD}, title TEXT NOT NULL, status TEXT NOT NULL, summary TEXT NOT NULL,
            content TEXT NOT NULL, tags TEXT NOT NULL, related_project_id TEXT REFERENCES projects (id),
            updated_at TEXT NOT NULL)""",
        "CREATE INDEX blog_posts_by_project ON blog_posts (related_project_id) WHERE related_project_id IS NOT NULL",
        f"""CREATE TABLE ideas ({_RECORD}, title TEXT NOT NULL, content TEXT NOT NULL, category TEXT NOT NULL,
            related_project_id TEXT REFERENCES projects (id))""",
        "CREATE INDEX ideas_by_project ON ideas (related_project_id) WHERE related_project_id IS NOT NULL",
        f"CREATE TABLE daily_logs ({_RECORD}, date TEXT NOT NULL, summary TEXT NOT NULL, raw_text TEXT NOT NULL)",
        """CREATE TABLE relations (from_type TEXT NOT NULL, from_id TEXT NOT NULL, relation_type TEXT NOT NULL,
            to_type TEXT NOT NULL, to_id TEXT NOT NULL, created_at TEXT NOT NULL,
            UNIQUE (from_id, from_type, to_id, to_type, relation_type))""",
        "CREATE INDEX relations_by_target ON relations (to_id)",
        # What an update or a delete replaced, as JSON, until it can no longer be undone.
        """CREATE TABLE changes (number INTEGER PRIMARY KEY, made_at TEXT NOT NULL, action TEXT NOT NULL,
            type TEXT NOT NULL, id TEXT NOT NULL, key INTEGER NOT NULL, day TEXT NOT NULL, row TEXT NOT NULL,
            links TEXT NOT NULL)""",
        "CREATE INDEX changes_by_record ON changes (id)",
        "CREATE INDEX changes_by_age ON changes (made_at)",
        # The keys that an unfinished import has reserved.
        "CREATE TABLE imports (first_key INTEGER PRIMARY KEY, last_key INTEGER NOT NULL, abandoned INTEGER NOT NULL)",
        # Both hold their tokens, so that a row can be removed whichever version of Jieba cut it.
        """CREATE VIRTUAL TABLE words USING fts5(title, tags, body, tokenize = "ascii tokenchars '+#'")""",
        """CREATE VIRTUAL TABLE pieces USING fts5(title, tags, body, tokenize = "porter ascii tokenchars '+#'")""",
    ],
    [
        # history.py explains the columns. Clients name a change by its number, so none is used twice.
        "ALTER TABLE changes RENAME TO old_changes",
        """CREATE TABLE changes (number INTEGER PRIMARY KEY AUTOINCREMENT, made_at TEXT NOT NULL,
            action TEXT NOT NULL, type TEXT NOT NULL, id TEXT NOT NULL, key INTEGER NOT NULL,
            last_key INTEGER NOT NULL, day TEXT NOT NULL, row TEXT, links TEXT NOT NULL,
            undone INTEGER NOT NULL DEFAULT 0)""",
        "INSERT INTO changes SELECT number, made_at, action, type, id, key, key, day, row, links, 0 FROM old_changes",
        "DROP TABLE old_changes",
        "CREATE INDEX changes_by_record ON changes (id)",
        "CREATE INDEX changes_by_age ON changes (made_at)",
        "CREATE INDEX changes_by_state ON changes (undone)",
        # The records of imports that were undone.
        """CREATE TABLE withdrawn (key INTEGER PRIMARY KEY,
            change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
            day TEXT NOT NULL, type TEXT NOT NULL, id TEXT NOT NULL, row TEXT NOT NULL)""",
        "CREATE INDEX withdrawn_by_change ON withdrawn (change, type)",
        "CREATE INDEX withdrawn_by_record ON withdrawn (id)",
        """UPDATE pieces SET body = body || ' ' || (
                SELECT pieces_of(category || ' ' || action) FROM experiences WHERE key = pieces.rowid)
            WHERE rowid IN (SELECT key FROM experiences)""",
        # meaning/vectors.py explains these three. The first has a row once the user has asked for the index.
        "CREATE TABLE embedding_model (name TEXT NOT NULL)",
        """CREATE TABLE vectors (number INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL,
            vector BLOB NOT NULL)""",
        "CREATE INDEX vectors_by_record ON vectors (key)",
        "CREATE TABLE unembedded (key INTEGER PRIMARY KEY)",
    ],
]
