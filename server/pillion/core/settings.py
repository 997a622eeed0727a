"""config.toml. Each subject declares the model of its own table, so a mistake in one table spares the others."""

import os
from collections.abc import Mapping
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, ValidationError

from pillion.core.edited_files import edited_files
from pillion.core.errors import InvalidInput, NotConfigured, Unreadable, describe_invalid
from pillion.core.language import tr
from pillion.core.params import faults_of
from pillion.core.text import sha256

TOP_LEVEL_KEYS = ("model", "providers", "rules", "scopes", "tools", "records", "backend")


class Table(BaseModel):
    """An unknown key is refused, since a misspelt `deny` or `path` would otherwise go unnoticed."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)


T = TypeVar("T", bound=Table)


def read_config(path: Path) -> str:
    try:
        return edited_files.read(path)
    except FileNotFoundError:
        return ""
    except Unreadable as error:
        raise NotConfigured(str(error)) from None


class Settings:
    """One version of the file."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self.values = self._parse() if text else {}
        self._tables: dict[tuple[str, ...], Table] = {}

    def _parse(self) -> dict[str, Any]:
        import tomllib

        try:
            values = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise self.mistake(str(error)) from None
        for key, value in values.items():
            if key not in TOP_LEVEL_KEYS:
                known = ", ".join(TOP_LEVEL_KEYS)
                raise self.mistake(tr("unknown key {key}; known are {known}", key=key, known=known))
            if key == "model" and not isinstance(value, str):
                raise self.mistake(tr('model must be text: "provider/model"'))
            if key != "model" and not isinstance(value, dict):
                raise self.mistake(tr("{key} must be a table: [{key}]", key=key))
        return values

    @property
    def revision(self) -> str:
        return sha256(self.text)[:16]

    def mistake(self, cause: str, **data: Any) -> NotConfigured:
        return NotConfigured(tr("Mend {path}: {cause}.", path=self.path, cause=cause), **data)

    def table(self, model: type[T], *keys: str) -> T:
        """The table at `keys`, such as ("providers", "openai"). A missing one gives the model's defaults."""
        if keys not in self._tables:
            written: Any = self.values
            for key in keys:
                written = written.get(key, {})
            try:
                # Defaults need no validator, and building one would slow the first turn.
                self._tables[keys] = model.model_construct() if written == {} else model.model_validate(written)
            except ValidationError as error:
                raise self.mistake(describe_invalid(error, *keys), settings=faults_of(error, *keys)) from None
        return cast(T, self._tables[keys])

    def tables(self, model: type[T], key: str) -> dict[str, T]:
        return {name: self.table(model, key, name) for name in self.values.get(key, {})}

    def resolve_path(self, written: str) -> Path:
        """`~` is the user's folder, variables are expanded, and a relative path starts at home."""
        expanded = os.path.expanduser(os.path.expandvars(written))
        # Taken literally, either would name a new, empty file, and the user's own would go unread.
        if any(mark < " " for mark in written):
            cause = tr("holds an escape; put a Windows path in 'single quotes'")
            raise self.mistake(f"{written!r} {cause}")
        if expanded.startswith(("$", "%", "~", "～")):
            cause = tr("must start with ~/ or with a variable that is set")
            raise self.mistake(f"{written!r} {cause}")
        return self.path.parent / expanded

    @cached_property
    def timezone(self) -> tzinfo:
        from zoneinfo import ZoneInfo

        from_environment = os.environ.get("PILLION_TIMEZONE")
        name = from_environment or self.values.get("records", {}).get("timezone")
        if not name:
            return _machine_zone()
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, TypeError, OSError):
            where = "PILLION_TIMEZONE" if from_environment else f"{self.path}, records.timezone"
            raise NotConfigured(
                tr(
                    "{where}: {name!r} is not a time zone. Use an IANA name such as Asia/Shanghai.",
                    where=where,
                    name=name,
                ),
                settings=[] if from_environment else [{"path": ["records", "timezone"], "rule": "timezone"}],
            ) from None


def _machine_zone() -> tzinfo:
    from datetime import datetime

    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError):
        # TZ may hold a POSIX rule such as CST-8, which has an offset but no IANA name.
        return datetime.now(UTC).astimezone().tzinfo or UTC


def refusal(error: NotConfigured, fields: Mapping[tuple[str, ...], str]) -> InvalidInput:
    """For a save that would leave the file faulty. `fields` names the changed settings as the form does.

    A fault in any other setting is left to the message, which says where in the file it is.
    """
    faults = [
        fault | {"path": [field]}
        for fault in error.data.get("settings", ())
        if (field := fields.get(tuple(fault["path"])))
    ]
    return InvalidInput(tr("Nothing was saved. {error}", error=error), **({"faults": faults} if faults else {}))
