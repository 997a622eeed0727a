"""Days in the user's zone: reading them as people write them, and the calendar's named spans."""

import re
import unicodedata
from datetime import date, datetime, timedelta, tzinfo

from pillion_protocol.records import DateOrder

_ENGLISH_MONTHS = "january february march april may june july august september october november december"
MONTHS = {
    name[:length]: number for number, name in enumerate(_ENGLISH_MONTHS.split(), 1) for length in (3, len(name))
} | {"sept": 9}
_MONTH, _DAY, _YEAR = r"(?P<month>[a-z]{3,9})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_WRITTEN_DAYS = [
    rf"{_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?: ?[日号])?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_WEEKDAY}{_DAY}(?: of |\. |[ /-]){_MONTH},?[ /-]{_YEAR}",
    rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
    rf"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_YEAR}",
]
_TIME_OF_DAY = re.compile(r"(?:t|,? at |,? *)(\d\d?):(\d\d.*?) ?(?:([ap])\.?m\.?)?")

Span = tuple[date, date]


class AmbiguousDay(ValueError):
    def __init__(self, *readings: date) -> None:
        self.readings = readings


def _written_day(parts: dict[str, str]) -> date:
    year = int(parts["year"])
    if month := parts.get("month"):
        return date(year, MONTHS.get(month) or int(month), int(parts["day"]))
    smaller, larger = sorted((int(parts["first"]), int(parts["second"])))
    if smaller < larger <= 12:
        raise AmbiguousDay(date(year, smaller, larger), date(year, larger, smaller))
    return date(year, smaller, larger)


def read_moment(text: str, zone: tzinfo) -> datetime:
    """A day, with or without a time, as a moment in the zone. Raises ValueError or OverflowError."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if not (written := next(filter(None, (re.match(form, text) for form in _WRITTEN_DAYS)), None)):
        raise ValueError
    day = _written_day(written.groupdict())
    if not (rest := text[written.end() :]):
        return datetime(day.year, day.month, day.day, tzinfo=zone)
    if not (time := _TIME_OF_DAY.fullmatch(rest)) or (time[3] and int(time[1]) > 12):
        raise ValueError
    hour = int(time[1]) % 12 + 12 * (time[3] == "p") if time[3] else int(time[1])
    moment = datetime.fromisoformat(f"{day}T{hour:02}:{time[2].upper()}")
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def in_order(text: str, order: DateOrder) -> str:
    """Puts the year first in a date such as 03/05/2026 or 3/5/26."""
    if not (found := re.match(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b", text := text.strip())):
        return text
    day, month = (found[1], found[2]) if order == "dmy" else (found[2], found[1])
    # As POSIX reads a year of two digits.
    century = "" if found[3][2:] else "20" if found[3] < "69" else "19"
    return f"{century}{found[3]}-{month}-{day}{text[found.end() :]}"


def has_time(text: str) -> bool:
    return ":" in unicodedata.normalize("NFKC", text)


def minute_of(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(timespec="minutes")


def is_overdue(due: str, now: datetime) -> bool:
    """A day without a time lasts to its end."""
    return due < minute_of(now)[: len(due)]


def today_in(zone: tzinfo) -> date:
    return datetime.now(zone).date()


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
