"""Reads one call's arguments. The command line and the MCP server come here unchecked."""

from collections.abc import Sequence
from datetime import date

from pillion.core.language import tr
from pillion.records import values
from pillion.records.catalogue import Declaration
from pillion.records.days import Span, period_span
from pillion.records.kinds import PERIODS, Kind
from pillion.records.queries import DEFAULT_LIMIT, MAX_LIMIT
from pillion.records.related import Meaning
from pillion.records.store import RecordStore
from pillion_protocol.base import Json

# In an update these may be emptied. Anywhere else, a model that sends an empty value means none.
_CLEARABLE = ("title", "summary", "content", "due_at")


class Arguments:
    def __init__(
        self, declaration: Declaration, given: Json, store: RecordStore, meaning: Meaning | None = None
    ) -> None:
        values.check_names(given, declaration.parameters)
        for name in declaration.required:
            if given.get(name) is None:
                raise values.invalid(name, tr("is required"))
        kept = (*declaration.required, *(_CLEARABLE if declaration.access == "change" else ()))
        self.given = {name: value for name, value in given.items() if name in kept or value not in (None, "")}
        self._declaration = declaration
        self._store = store
        self.meaning = meaning

    def __contains__(self, name: str) -> bool:
        return name in self.given

    @property
    def kind(self) -> Kind:
        return self._declaration.kind or values.kind_named(self.given.get("type"))

    @property
    def record_id(self) -> str:
        return self.text(next((name for name in ("task_id", "post_id") if name in self), "id"))

    def text(self, name: str) -> str:
        return values.text(name, self.given.get(name)).strip()

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """The first choice is the default."""
        return values.choice(name, self.given.get(name, choices[0]), choices)

    def choices(self, name: str, choices: Sequence[str]) -> list[str]:
        written = values.items(name, self.given.get(name, []))
        return sorted({values.choice(name, value, choices) for value in written})

    def flag(self, name: str) -> bool:
        if not isinstance(value := self.given.get(name, False), bool):
            raise values.invalid(name, tr("must be true or false"))
        return value

    def count(self, name: str) -> int:
        return values.whole_number(name, self.given.get(name, 0), 0)

    def day(self, name: str, default: date) -> date:
        return values.day(name, self.given[name], self._store.options.zone) if name in self else default

    @property
    def limit(self) -> int:
        return min(MAX_LIMIT, values.whole_number("limit", self.given.get("limit", DEFAULT_LIMIT), 1))

    @property
    def window(self) -> Span | None:
        period = period_span(self.choice("period", PERIODS), self._store.today) if "period" in self else None
        if "from" not in self and "to" not in self:
            return period
        first, last = self.day("from", date.min), self.day("to", date.max)
        if first > last:
            raise values.invalid("from", tr("({first}) is later than to ({last})", first=first, last=last))
        return first, last
