"""Days in the user's zone: reading them as people write them, and the calendar's named spans."""

import re
import unicodedata
from datetime import date, datetime, timedelta, tzinfo

_WRITTEN_DAY = re.compile(r"(\d{4}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?[日号]?|(\d{4})(\d\d)(\d\d)")
_TIME_OF_DAY = re.compile(r"[T ] ?(\d{1,2}):(\d\d.*)")

Span = tuple[date, date]


def read_moment(text: str, zone: tzinfo) -> datetime:
    """A day, with or without a time, as a moment in the zone. The year comes first, or 03/05 would be a guess.

    Raises ValueError or OverflowError.
    """
    text = unicodedata.normalize("NFKC", text).strip()
    if not (written := _WRITTEN_DAY.match(text)):
        raise ValueError
    day = date(*(int(number) for number in written.groups() if number))
    if not (rest := text[written.end() :]):
        return datetime(day.year, day.month, day.day, tzinfo=zone)
    if not (time := _TIME_OF_DAY.fullmatch(rest if rest[0] in "T " else f" {rest}")):
        raise ValueError
    moment = datetime.fromisoformat(f"{day}T{time[1]:0>2}:{time[2]}")
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def local_day(instant: str, zone: tzinfo) -> str:
    return datetime.fromisoformat(instant).astimezone(zone).date().isoformat()


def week_of(day: date) -> Span:
    monday = day - timedelta(day.weekday())
    return monday, monday + timedelta(6)


def _month_end(day: date) -> date:
    return (day.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)


def period_span(period: str, today: date) -> Span:
    return {
        "today": (today, today),
        "this-week": week_of(today),
        "this-month": (today.replace(day=1), _month_end(today)),
        "this-year": (date(today.year, 1, 1), date(today.year, 12, 31)),
    }[period]


def due_day(due_in: str, today: date) -> date:
    sunday = week_of(today)[1]
    return {
        "today": today,
        "tomorrow": today + timedelta(1),
        "this-week": sunday,
        "next-week": sunday + timedelta(1),
        "this-weekend": max(today, sunday - timedelta(1)),
        "next-weekend": sunday + timedelta(6),
        "this-month": _month_end(today),
        "next-month": _month_end(_month_end(today) + timedelta(1)),
    }[due_in]
