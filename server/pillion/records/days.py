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
_CHINESE_WEEKDAY = r"(?: ?\(?(?:星期|周)[一二三四五六日天]\)?)?"
_WRITTEN_DAYS = [
    rf"{_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?: ?[日号])?{_CHINESE_WEEKDAY}",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_WEEKDAY}{_DAY}(?: of |\. |[ /-]){_MONTH},?[ /-]{_YEAR}",
    # As a spreadsheet shows a day that was typed with its month's name.
    rf"{_DAY}-{_MONTH}-(?P<year>\d\d)\b",
    rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
    rf"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_YEAR}",
]
_BEFORE_A_TIME = re.compile(r"^(?:t|,? at |,? *)")
_ENGLISH_TIME = r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?::\d\d)?)? ?(?P<half>[ap])\.?m\.?"
_CHINESE_TIME = (
    r"(?P<half>凌晨|早上|上午|中午|下午|晚上)? ?(?P<hour>\d\d?) ?[:点时] ?(?:(?P<minute>\d\d?|半)(?: ?分|:\d\d)?)?"
)
# The hours, on a clock of 24, that each part of the day can mean. 晚上12点 is the midnight that ends the day.
_HOURS = {
    "a": range(12),
    "p": range(12, 24),
    "凌晨": range(7),
    "早上": range(1, 12),
    "上午": range(1, 13),
    "中午": range(10, 15),
    "下午": range(12, 20),
    "晚上": range(17, 25),
}
_NEAR_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1, "前天": -2, "昨天": -1, "今天": 0, "明天": 1, "后天": 2}
_ENGLISH_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WEEKDAYS = {
    name: number
    for number, (english, chinese) in enumerate(zip(_ENGLISH_WEEKDAYS.split(), "一二三四五六日", strict=True))
    for name in (english, english[:3], f"周{chinese}", f"星期{chinese}")
} | {"周天": 6, "星期天": 6}

Span = tuple[date, date]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _full_year(written: str) -> int:
    """As POSIX reads a year of two digits."""
    return int(written) + (0 if written[2:] else 2000 if written < "69" else 1900)


def _written_days(parts: dict[str, str]) -> list[date]:
    year = _full_year(parts["year"])
    if month := parts.get("month"):
        return [date(year, MONTHS.get(month) or int(month), int(parts["day"]))]
    smaller, larger = sorted((int(parts["first"]), int(parts["second"])))
    return [date(year, smaller, larger), *([date(year, larger, smaller)] if smaller < larger <= 12 else [])]


def _at(day: date, clock: str, zone: tzinfo) -> datetime:
    if spoken := re.fullmatch(_ENGLISH_TIME, clock) or re.fullmatch(_CHINESE_TIME, clock):
        written, minute = int(spoken["hour"]), 30 if spoken["minute"] == "半" else int(spoken["minute"] or 0)
        meant = (written, written + 12, written % 12) if spoken["half"] and written <= 12 else (written,)
        # With no such hour, this raises ValueError.
        hour, *_ = (hour for hour in meant if hour in _HOURS.get(spoken["half"], range(24)))
        return datetime(day.year, day.month, day.day, minute=minute, tzinfo=zone) + timedelta(hours=hour)
    if not (time := re.fullmatch(r"(\d\d?):(\d\d.*)", clock)):
        raise ValueError
    moment = datetime.fromisoformat(f"{day}T{time[1]:0>2}:{time[2].upper()}")
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _day_and_clock(text: str) -> tuple[dict[str, str], str]:
    text = _plain(text)
    if not (written := next(filter(None, (re.match(form, text) for form in _WRITTEN_DAYS)), None)):
        raise ValueError
    # 2026-03-051点 is no day at all.
    if (rest := text[written.end() :])[:1].isdigit() and written[0][-1].isdigit():
        raise ValueError
    return written.groupdict(), rest


def readings(text: str, zone: tzinfo) -> list[datetime]:
    """The moment that a day, with or without a time, is in the zone; both for 03/05/2026.

    Raises ValueError or OverflowError.
    """
    parts, rest = _day_and_clock(text)
    return [_at(day, _BEFORE_A_TIME.sub("", rest or "0:00"), zone) for day in _written_days(parts)]


def has_time(text: str) -> bool:
    return bool(_day_and_clock(text)[1])


def with_plain_day(text: str, today: date, *, ahead: bool) -> str:
    """Writes out the day in "tomorrow 3pm" or 周五. A weekday is the next or the last one, today included."""
    names = "|".join(sorted((*_NEAR_DAYS, *_WEEKDAYS), key=len, reverse=True))
    if not (found := re.fullmatch(rf"({names})(?![a-z]),? ?(.*)", _plain(text))):
        return text
    name, clock = found.groups()
    if re.search("|".join(MONTHS), clock):
        # "Thu, 5 March 2026" names its day already.
        return text
    if (offset := _NEAR_DAYS.get(name)) is None:
        offset = (_WEEKDAYS[name] - today.weekday()) % (7 if ahead else -7)
    return f"{today + timedelta(offset)} {clock}".strip()


def in_order(text: str, order: DateOrder) -> str:
    """Puts the year first in a date such as 03/05/2026 or 3/5/26."""
    if not (found := re.match(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b", text := text.strip())):
        return text
    day, month = (found[1], found[2]) if order == "dmy" else (found[2], found[1])
    return f"{_full_year(found[3])}-{month}-{day}{text[found.end() :]}"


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
