"""Personal records in SQLite, and the tools that reach them."""
