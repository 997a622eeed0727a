"""Derives the OpenRPC document, TypeScript types, Python client and method reference from the table of commands."""
