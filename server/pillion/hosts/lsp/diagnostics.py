"""Publishes the problems of the rule files that are open in the editor."""

import asyncio
from functools import cached_property

from lsprotocol import types as lsp

from pillion.app.session import Session
from pillion.core.errors import NotConfigured
from pillion.core.positions import end_of
from pillion.core.text import with_lf
from pillion.core.workspace import path_of
from pillion.hosts.engine import Connection
from pillion.hosts.lsp.documents import Documents
from pillion.rules.inspection import RuleInspector
from pillion.rules.rule import Problem
from pillion_protocol.base import Json

# A burst of keystrokes is checked once.
_PAUSE_SECONDS = 0.1
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


class RuleDiagnostics:
    def __init__(self, session: Session, connection: Connection, documents: Documents) -> None:
        self._session = session
        self._connection = connection
        self._documents = documents
        # For each open document: its version at the last event, and what was last published if it is a rule file.
        self._versions: dict[str, int | None] = {}
        self._published: dict[str, list[Json]] = {}
        self._latest_check: dict[str, object] = {}

    @cached_property
    def _inspector(self) -> RuleInspector:
        return RuleInspector(self._session.app.personal_rules, self._session.project_rules, self._session.workspace)

    async def refresh(self, uri: str) -> None:
        """Called after any document was opened, changed, saved or closed."""
        document = self._documents.get(uri)
        if document is None:
            self._versions.pop(uri, None)
            self._latest_check.pop(uri, None)
            if self._published.pop(uri, None) is not None:
                self._connection.notify(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, {"uri": uri, "diagnostics": []})
            return
        is_new = uri not in self._versions
        is_typing = not is_new and self._versions[uri] != document.version
        self._versions[uri] = document.version
        if is_typing:
            if uri in self._published or uri in self._latest_check:
                await self._check(uri, _PAUSE_SECONDS)
            return
        if not is_new:
            self._inspector.forget_files()
        await self._check(uri, 0)
        # A file that has just been made or saved may be what another rule's import or glob was missing.
        for other in [other for other, problems in self._published.items() if problems and other != uri]:
            await self._check(other, 0, only_if_changed=True)

    async def _check(self, uri: str, pause: float, *, only_if_changed: bool = False) -> None:
        self._latest_check[uri] = this_check = object()
        if pause:
            await asyncio.sleep(pause)
        document, path = self._documents.get(uri), path_of(uri)
        if document is None or path is None or self._latest_check.get(uri) is not this_check:
            return
        text, version = document.text, document.version
        try:
            problems = await asyncio.to_thread(self._inspector.of_text, path, text)
        except NotConfigured:
            # A mistake in config.toml is reported by the next request, and is none of this document's.
            problems = None
        if self._latest_check.get(uri) is not this_check:
            return
        del self._latest_check[uri]
        if problems is None:
            return
        lines = with_lf(text).split("\n")
        diagnostics = [_diagnostic(problem, lines) for problem in problems]
        if not only_if_changed or diagnostics != self._published.get(uri):
            self._published[uri] = diagnostics
            params = {"uri": uri, "diagnostics": diagnostics, **({} if version is None else {"version": version})}
            self._connection.notify(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)


def _diagnostic(problem: Problem, lines: list[str]) -> Json:
    line = min(problem.line, len(lines) - 1)
    return {
        "range": {"start": {"line": line, "character": 0}, "end": {"line": line, "character": end_of(lines[line])[1]}},
        "severity": _SEVERITIES[problem.severity],
        "code": problem.code,
        "source": "pillion",
        "message": problem.message,
    }
