"""Turns what a person, a model or a file gave into a stored value, or says what is wrong with it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime, tzinfo
from typing import Any

from pillion.core.clock import as_timestamp
from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.text import encodable, one_line
from pillion.records.days import has_time, minute_of, readings
from pillion.records.kinds import KINDS, Field, Kind
from pillion_protocol.base import Json

MAX_LINE_LENGTH = 10_000
MAX_TEXT_LENGTH = 1_000_000
MAX_TAGS, MAX_TAG_LENGTH = 100, 200
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_NUMBER = re.compile(r"\d{1,9}(\.\d{1,20})?")
_URL_SCHEME = re.compile("^https?://")


def invalid(name: str, fault: str) -> InvalidInput:
    return InvalidInput(tr("{name} {fault}.", name=name, fault=fault), field=name)


def quoted(value: object) -> str:
    return encodable(one_line(json.dumps(value, ensure_ascii=False, default=str), 60))


def check_names(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            shown, names = quoted(name), ", ".join(known)
            raise InvalidInput(tr("Unknown field {shown}. The fields are {names}.", shown=shown, names=names))


def text(name: str, value: object, limit: int = MAX_LINE_LENGTH) -> str:
    if not isinstance(value, str):
        raise invalid(name, tr("must be text, not {value}", value=quoted(value)))
    if len(value) > limit:
        raise invalid(name, tr("is longer than {limit:,} characters", limit=limit))
    if _UNSTORABLE.search(value):
        raise invalid(name, tr("holds binary data, not text"))
    return value


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    if value in choices:
        return str(value)
    for known in choices:
        if isinstance(value, str) and value.strip().lower() == known.lower():
            return known
    shown, names = quoted(value), ", ".join(choices)
    raise invalid(name, tr("must be one of {names}, not {shown}", names=names, shown=shown))


def kind_named(value: object, name: str = "type") -> Kind:
    return KINDS[choice(name, value, tuple(KINDS))]


def items(name: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        raise invalid(name, tr("must be a list, not {value}", value=quoted(value)))
    return value


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value < 2**53 or value % 1:
        shown = quoted(value)
        raise invalid(name, tr("must be a whole number from {least}, not {shown}", least=least, shown=shown))
    return int(value)


def _moment(name: str, value: object, zone: tzinfo) -> datetime:
    try:
        moments = readings(text(name, value), zone)
    except (ValueError, OverflowError):
        moments = []
    # A year at the calendar's edge is a slip, and its week or its UTC time may not exist.
    if not moments or not 1000 <= moments[0].year <= 9998:
        raise invalid(name, tr("{shown} is not a real date in the form YYYY-MM-DD", shown=quoted(value)))
    if len(moments) > 1:
        one, other = (moment.date() for moment in moments)
        fault = tr(
            "{shown} could be {one} or {other}; write it as YYYY-MM-DD", shown=quoted(value), one=one, other=other
        )
        raise invalid(name, fault)
    return moments[0]


def day(name: str, value: object, zone: tzinfo) -> date:
    return _moment(name, value, zone).date()


def _due(name: str, value: object, zone: tzinfo) -> str:
    """A day, or a day and a time on the user's own clock."""
    moment = _moment(name, value, zone)
    return minute_of(moment) if has_time(str(value)) else moment.date().isoformat()


def _rating(name: str, value: object) -> float:
    number = float(value) if isinstance(value, str) and _NUMBER.fullmatch(value.strip()) else value
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 <= number <= 10:
        shown = quoted(value)
        raise invalid(name, tr("must be a number from 0 to 10, not {shown}", shown=shown))
    return number if number % 1 else int(number)


def _tags(name: str, value: object) -> list[str]:
    if len(written := items(name, value)) > MAX_TAGS:
        raise invalid(name, tr("has more than {max_tags} items", max_tags=MAX_TAGS))
    tags = (text(name, tag, MAX_TAG_LENGTH).strip() for tag in written)
    return list(dict.fromkeys(filter(None, tags)))


def bare_domain(written: str) -> str:
    return _URL_SCHEME.sub("", written.lower()).rstrip("/")


def _line(field: Field, name: str, value: object) -> str:
    line = text(name, value).strip()
    if field.shape in ("label", "domain"):
        line = bare_domain(line) if field.shape == "domain" else line.lower()
    if not line and field.nullable:
        raise invalid(name, tr("cannot be empty; null clears it"))
    if not line and (field.required or field.automatic or field.default):
        raise invalid(name, tr("cannot be empty"))
    return line


def _value(field: Field, name: str, value: object, zone: tzinfo) -> object:
    if value is None:
        if field.nullable:
            return None
        raise invalid(name, tr("cannot be null"))
    match field.shape:
        case "text":
            return text(name, value, MAX_TEXT_LENGTH)
        case "tags":
            return _tags(name, value)
        case "choice":
            return choice(name, value, field.choices)
        case "rating":
            return _rating(name, value)
        case "day":
            return day(name, value, zone).isoformat()
        case "due":
            return _due(name, value, zone)
        case "instant":
            return as_timestamp(_moment(name, value, zone))
    return _line(field, name, value)


def cleaned(fields: Mapping[str, Field], given: Json, zone: tzinfo) -> Json:
    """The values by their row names. `fields` is keyed as the caller spells them, and so are the errors."""
    check_names(given, fields)
    return {fields[name].name: _value(fields[name], name, value, zone) for name, value in given.items()}


def completed(fields: Mapping[str, Field], given: Json, today: str, now: str) -> Json:
    """Every field, in the declared order, with defaults for those left out."""
    row = {}
    for name, field in fields.items():
        if name in given:
            row[name] = given[name]
        elif field.required:
            raise invalid(name, tr("is required"))
        elif field.nullable or field.default:
            row[name] = field.default
        else:
            row[name] = {"tags": [], "day": today, "instant": given.get("createdAt", now)}.get(field.shape, "")
    return row


def check_not_in_future(given: Json, today: str) -> None:
    if (occurred_on := given.get("occurredOn", "")) > today:
        raise InvalidInput(
            tr(
                "An experience cannot lie in the future: {occurred_on} is after today, {today}. A plan is a task.",
                occurred_on=occurred_on,
                today=today,
            ),
            field="occurredOn",
        )
