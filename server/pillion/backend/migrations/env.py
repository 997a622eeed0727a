"""Alembic runs this, on the connection whose transaction and lock `Store` holds."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
