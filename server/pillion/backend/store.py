"""The backend's database: SQLite in its home, or PostgreSQL for several replicas. Every call here blocks."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine, exc, func, inspect, make_url, select, text

from pillion.backend.schema import LAST_MIGRATION
from pillion.core.database import connect
from pillion.core.errors import NotConfigured, StoreUnavailable
from pillion.core.language import tr
from pillion.core.text import one_line

POOL_SIZE = 8
_POOL_WAIT_SECONDS = 5
# A database made under the C locale would otherwise answer in bytes.
_POSTGRES_OPTIONS = {"connect_timeout": "5", "tcp_user_timeout": "15000", "client_encoding": "utf8"}
_MIGRATION_LOCK = int.from_bytes(b"pillion")


def _sqlite(path: Path) -> Engine:
    return create_engine(
        "sqlite://", creator=lambda: connect(path), poolclass=QueuePool, pool_size=POOL_SIZE, hide_parameters=True
    )


def _engine(home: Path) -> Engine:
    if not (written := os.environ.get("PILLION_DATABASE_URL", "").strip()):
        return _sqlite(home / "backend.db")
    with contextlib.suppress(exc.ArgumentError, ValueError):
        url = make_url(written)
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return _sqlite(home / str(url.database))
        if url.get_backend_name() in ("postgres", "postgresql"):
            try:
                return create_engine(
                    url.set(drivername="postgresql+psycopg", query={**_POSTGRES_OPTIONS, **url.query}),
                    isolation_level="AUTOCOMMIT",
                    pool_size=POOL_SIZE,
                    max_overflow=0,
                    pool_timeout=_POOL_WAIT_SECONDS,
                    pool_pre_ping=True,
                    hide_parameters=True,
                )
            except ImportError:
                command = "pip install 'pillion[postgres]'"
                raise NotConfigured(tr("PostgreSQL needs its driver: {command}", command=command)) from None
    forms = "postgresql://user:password@host/database, sqlite:///path"
    raise NotConfigured(tr("PILLION_DATABASE_URL takes one of these forms: {forms}", forms=forms))


class BackendStore:
    def __init__(self, home: Path) -> None:
        self._engine = _engine(home)
        try:
            if self._version() != LAST_MIGRATION:
                self._migrate()
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def connection(self) -> Iterator[Connection]:
        """Each statement commits by itself."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            # Only the first line: the later ones may quote a row.
            cause = one_line(str(getattr(error, "orig", error)).partition("\n")[0], 300)
            raise StoreUnavailable(tr("The database failed: {cause}", cause=cause)) from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection:
            connection.execute(text("BEGIN IMMEDIATE" if connection.dialect.name == "sqlite" else "BEGIN"))
            # A connection that goes back to the pool without this commit is rolled back.
            yield connection
            connection.commit()

    def check(self) -> None:
        with self.connection() as connection:
            connection.execute(text("SELECT version_num FROM alembic_version")).all()

    def _version(self) -> str | None:
        """Asked without Alembic, which is slow to import."""
        with self.connection() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return str(connection.scalar(text("SELECT version_num FROM alembic_version")))

    def _migrate(self) -> None:
        """Replicas may start together, so one migrates while the others wait."""
        from alembic import command, config, util

        with self.transaction() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise NotConfigured(
                    tr(
                        "The database belongs to a newer Pillion or to another program. Upgrade Pillion, or "
                        "give it a database of its own."
                    )
                ) from None

    def close(self) -> None:
        self._engine.dispose()
