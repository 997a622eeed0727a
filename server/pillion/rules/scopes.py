"""Which scopes exist, and which of them a turn is in."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pillion.core.errors import InvalidInput, NotConfigured, NotFound
from pillion.core.globs import Globs
from pillion.core.language import tr
from pillion.core.names import PORTABLE_NAME
from pillion.core.settings import Settings
from pillion.core.text import one_line
from pillion.rules.settings import RulesTable, ScopeTable

GLOBAL = "global"


@dataclass(frozen=True)
class ScopeDefinition:
    globs: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()


BUILT_IN = {
    GLOBAL: ScopeDefinition(),
    "database": ScopeDefinition(globs=("*.sql",)),
    "jvm": ScopeDefinition(globs=("*.java", "*.kt", "*.scala", "*.groovy")),
    "jvmDiagnostic": ScopeDefinition(globs=("*.hprof", "*.jfr", "hs_err_pid*.log"), includes=("jvm",)),
}


def check_name(scope: str | None) -> str:
    if scope and not PORTABLE_NAME.fullmatch(scope):
        raise InvalidInput(tr("A scope's name has up to 64 letters, digits, _ and -."))
    return scope or GLOBAL


@lru_cache(maxsize=256)
def _compiled(globs: tuple[str, ...]) -> Globs:
    """Case does not count: QUERY.SQL is as much SQL as query.sql."""
    return Globs([glob.lower() for glob in globs])


class Scopes:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.path.parent / "prompts"

    def names(self) -> list[str]:
        """The built-in scopes, then those that have a table or a file."""
        try:
            files = [name.removesuffix(".md") for name in os.listdir(self._folder) if name.endswith(".md")]
        except OSError:
            files = []
        own = filter(PORTABLE_NAME.fullmatch, sorted([*files, *self._settings.values.get("scopes", {})]))
        return list(dict.fromkeys([*BUILT_IN, *own]))

    def check_known(self, scope: str) -> None:
        if scope not in (known := self.names()):
            names = ", ".join(known)
            raise NotFound(tr("There is no scope {scope}. There are {names}.", scope=one_line(scope, 64), names=names))

    def path(self, scope: str) -> Path:
        if scope == GLOBAL:
            return self._settings.resolve_path(self._settings.table(RulesTable, "rules").path)
        return self._folder / f"{scope}.md"

    def _table(self, scope: str) -> ScopeTable | NotConfigured:
        try:
            table = self._settings.table(ScopeTable, "scopes", scope)
            if table.globs:
                _compiled(tuple(table.globs))
        except NotConfigured as error:
            return error
        except ValueError as error:
            return self._settings.mistake(f"scopes.{scope}.globs: {error}")
        return table

    def fault(self, scope: str) -> str | None:
        """What is wrong with the scope's table in config.toml. That costs this scope alone."""
        return str(table) if isinstance(table := self._table(scope), NotConfigured) else None

    def faults(self) -> dict[str, str]:
        """For every table that has one."""
        faults = {}
        for scope in self._settings.values.get("scopes", {}):
            try:
                fault = self.fault(check_name(scope or " "))
            except InvalidInput as error:
                fault = str(self._settings.mistake(f"scopes.{scope[:80]!r}: {str(error).rstrip('.。')}"))
            if fault:
                faults[scope] = fault
        return faults

    def max_length(self, scope: str) -> int:
        own = table.max_length if isinstance(table := self._table(scope), ScopeTable) else None
        return own or self._settings.table(RulesTable, "rules").max_length

    def definition(self, scope: str) -> ScopeDefinition:
        table, default = self._table(scope), BUILT_IN.get(scope, ScopeDefinition())
        if isinstance(table, NotConfigured):
            return ScopeDefinition()
        return ScopeDefinition(
            default.globs if table.globs is None else tuple(table.globs),
            default.includes if table.includes is None else tuple(table.includes),
        )

    def implied(self, paths: Iterable[str]) -> list[str]:
        """The scopes whose globs match one of the paths."""
        paths = [path.lower() for path in paths]
        return [scope for scope in self.names() if _compiled(self.definition(scope).globs).first_match(paths)]

    def active(self, named: Iterable[str]) -> set[str]:
        """The named scopes with all that they include."""
        active: set[str] = set()
        waiting = [GLOBAL, *named]
        while waiting:
            if (scope := waiting.pop()) not in active:
                active.add(scope)
                waiting += self.definition(scope).includes
        return active
