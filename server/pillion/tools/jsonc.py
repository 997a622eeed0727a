"""Moved to core."""

from pillion.core.jsonc import parse_object

__all__ = ["parse_object"]
