"""Instants are stored in UTC; days are the user's own."""

from datetime import UTC, datetime


def timestamp(seconds: float | None = None) -> str:
    return as_timestamp(datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC))


def as_timestamp(moment: datetime) -> str:
    """ISO 8601 in UTC, of a fixed width, so that timestamps sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def describe_day(moment: datetime) -> str:
    weekday = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")[moment.weekday()]
    return f"{moment.date()}, {weekday}, {moment.tzinfo}"
