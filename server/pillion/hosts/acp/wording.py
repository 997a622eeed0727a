"""Pieces of the slash commands' answers."""

from pillion.core.text import fenced


def mark(yes: bool) -> str:
    return "✓" if yes else "-"


def listing(heading: str, lines: list[str]) -> str:
    """Names and descriptions may come from a workspace, so they are not left to be rendered."""
    body = "\n".join(lines)
    return f"{heading}\n\n{fenced(body)}"
