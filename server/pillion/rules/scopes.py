"""Which scopes exist, and which of them a turn is in."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.settings import Settings
from pillion.rules.settings import RulesTable, ScopeTable

GLOBAL = "global"
# A name becomes a file name, so it holds no dot or slash and is no device of Windows.
_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\Z)\w[\w-]{0,63}")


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
    if scope and not _NAME.fullmatch(scope):
        raise InvalidInput(
            tr(
                "A scope's name has up to 64 letters, digits, _ and -.",
                "场景名称最多 64 个字符，只能含字母、数字、_ 和 -。",
            )
        )
    return scope or GLOBAL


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
        own = filter(_NAME.fullmatch, sorted([*files, *self._settings.values.get("scopes", {})]))
        return list(dict.fromkeys([*BUILT_IN, *own]))

    def path(self, scope: str) -> Path:
        if scope == GLOBAL:
            return self._settings.resolve_path(self._settings.table(RulesTable, "rules").path)
        return self._folder / f"{scope}.md"

    def max_length(self, scope: str) -> int:
        own = self._settings.table(ScopeTable, "scopes", scope).max_length
        return own or self._settings.table(RulesTable, "rules").max_length

    def definition(self, scope: str) -> ScopeDefinition:
        table, default = self._settings.table(ScopeTable, "scopes", scope), BUILT_IN.get(scope, ScopeDefinition())
        return ScopeDefinition(
            default.globs if table.globs is None else tuple(table.globs),
            default.includes if table.includes is None else tuple(table.includes),
        )

    def active(self, named: Iterable[str]) -> set[str]:
        """The named scopes with all that they include."""
        active: set[str] = set()
        waiting = [GLOBAL, *named]
        while waiting:
            if (scope := waiting.pop()) not in active:
                active.add(scope)
                waiting += self.definition(scope).includes
        return active
