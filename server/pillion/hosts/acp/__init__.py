"""The Agent Client Protocol, version 1, as an adapter over the table of commands."""
