"""The files and switches of the personal rules and scoped prompts."""

import contextlib
import logging
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pillion.core.clock import timestamp
from pillion.core.edited_files import edited_files
from pillion.core.errors import Busy, Conflict, PillionError, RulesNotText, RulesTooLong, Unreadable, WriteFailed
from pillion.core.files import create_private_file, ensure_private_file, overwrite, write_failed
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable, is_text, sha256, with_lf
from pillion.rules.assistants import Assistant
from pillion.rules.history import RuleHistory
from pillion.rules.links.links import Links
from pillion.rules.personal_files import check_missing, file_fingerprint, keep_copy, remember_place
from pillion.rules.scopes import GLOBAL, Scopes, check_name
from pillion.rules.switches import TOPIC as FILE_SWITCHES
from pillion_protocol.rules import Rules

SWITCHES = "scope switch"
_UNREADABLE = "unreadable"
_NOTING_WAIT_SECONDS = 0.25

log = logging.getLogger(__name__)


def revision_of(content: str) -> str:
    return sha256(content)[:16]


def too_long(path: Path | str, length: int, limit: int) -> str:
    return tr(
        "{path} has {length} characters, over the limit of {limit}. Shorten it, or raise max_length.",
        path=path,
        length=length,
        limit=limit,
    )


class PersonalRules:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._noted: dict[str, object] = {}
        self.links = Links(home, self._keep_in_history)

    @cached_property
    def history(self) -> RuleHistory:
        return RuleHistory(self._home.state)

    def scopes(self) -> Scopes:
        return Scopes(self._home.settings())

    def switched_off(self) -> set[str]:
        return {scope for scope, enabled in self._home.preferences.all(SWITCHES).items() if not enabled}

    def get(self, scope: str | None = None) -> Rules:
        """Reads the file afresh. One that cannot be sent has a `problem`."""
        scope = check_name(scope)
        return self.read(scope, self.scopes(), self._home.preferences.get(SWITCHES, scope, True))

    def note_hand_edits(self, fingerprints: dict[str, object] | None = None) -> None:
        """Put in the history whatever has been saved past Pillion."""
        fingerprints = fingerprints or self.fingerprints()
        for scope in (scope for scope, value in fingerprints.items() if self._noted.get(scope) != value):
            rules = self.get(scope)
            # A window that holds the lock records what it finds, and a full disk must not fail a reader.
            with contextlib.suppress(Busy, WriteFailed):
                if rules.revision != _UNREADABLE and self.history.is_new(scope, rules.revision, rules.content):
                    # Without the lock, the old text of a file that another window is saving would pass for an edit.
                    with self._home.lock("rules", _NOTING_WAIT_SECONDS):
                        self._note(self.get(scope))
                self._remember_place(rules)
                self._noted[scope] = fingerprints[scope]

    def create_if_missing(self) -> None:
        """An empty file shows a newcomer where to write. Outside home, it could stand in for a drive that is away."""
        path = self.scopes().path(GLOBAL)
        if not os.path.lexists(path) and path.parent == self._home.path and not edited_files.had_text(str(path)):
            with contextlib.suppress(OSError):
                create_private_file(path)

    def _remember_place(self, rules: Rules) -> None:
        if rules.scope == GLOBAL and rules.content:
            remember_place(self._home, rules.path)

    def _note(self, rules: Rules) -> None:
        if rules.revision != _UNREADABLE:
            self.history.record(rules.scope, rules.revision, rules.content, rules.last_saved_at)

    def read(self, scope: str, scopes: Scopes, enabled: bool) -> Rules:
        path, limit = scopes.path(scope), scopes.max_length(scope)
        content, problem, saved_at = "", None, None
        try:
            content, saved_at = self._read(scope, path)
            revision = revision_of(content)
        except Unreadable as error:
            problem, revision = str(error), _UNREADABLE
        if len(content) > limit:
            problem = too_long(path, len(content), limit)
        return Rules(
            scope=scope,
            content=content,
            enabled=enabled,
            length=len(content),
            max_length=limit,
            path=str(path),
            last_saved_at=saved_at,
            revision=revision,
            problem=scopes.fault(scope) or problem,
        )

    def _read(self, scope: str, path: Path) -> tuple[str, str | None]:
        try:
            content = edited_files.read(path)
            was_saved = content or self.history.latest_revision(scope)
            return content, timestamp(path.stat().st_mtime) if was_saved else None
        except FileNotFoundError:
            if scope == GLOBAL:
                had_text = self.history.latest_revision(scope) not in (None, revision_of(""))
                check_missing(self._home, path, had_text=had_text)
            return "", None

    @staticmethod
    def _check_reachable(rules: Rules) -> None:
        """A file made in place of one that is away would pass for the rules, and hide them when they are back."""
        if rules.revision == _UNREADABLE and not os.path.exists(rules.path):
            raise Unreadable(rules.problem or rules.path)

    def scope_at(self, path: Path) -> str | None:
        """The scope whose file this is."""
        scopes, real = self.scopes(), os.path.realpath(path)
        return next((scope for scope in scopes.names() if os.path.realpath(scopes.path(scope)) == real), None)

    def ensure_file(self, scope: str | None) -> Path:
        self._check_reachable(rules := self.get(scope))
        return ensure_private_file(Path(rules.path))

    def save(self, content: str, scope: str | None = None, expected_revision: str | None = None) -> Rules:
        scope = check_name(scope)
        text = self._checked(content, scope)
        with self._home.lock("rules"):
            current = self.get(scope)
            self._note(current)
            if expected_revision is not None and expected_revision != current.revision:
                raise Conflict(
                    tr("The rules have changed since you opened them. Nothing was saved."),
                    current=current.to_wire(),
                )
            path = Path(current.path)
            if current.problem:
                self._check_reachable(current)
                keep_copy(self._home, path)
            # History goes first: a version that was listed but never written is harmless, and the reverse is not.
            entry = self.history.record(scope, revision_of(text), text)
            try:
                overwrite(path, content.encode())
            except WriteFailed:
                with contextlib.suppress(PillionError):
                    if entry:
                        self.history.withdraw(entry)
                raise
            edited_files.forget(path)
            log.info("Saved %s rules: length %d, sha256 %s", scope, len(text), sha256(text))
            saved = self.get(scope)
            if scope == GLOBAL:
                # The rules are saved, so a busy or full database must not report a failure now.
                with contextlib.suppress(Busy, WriteFailed):
                    self._remember_place(saved)
                self.links.update_all(saved)
            return saved

    def with_addition(self, text: str, scope: str | None = None) -> tuple[Rules, str]:
        """The rules, and their text with `text` at its end unless it is there already. Raises if it cannot be saved."""
        current, text = self.get(scope), text.strip()
        if current.problem and not current.length:
            # Saving would replace rules that are there but cannot be read.
            raise Unreadable(current.problem)
        old = current.content
        if f"\n{text}\n" in f"\n{old}\n":
            return current, old
        kept = old if old.endswith("\n") or not old else f"{old}\n"
        gap = "\n" if "\n" in text and kept.strip() and not kept.endswith("\n\n") else ""
        return current, self._checked(f"{kept}{gap}{text}\n", current.scope)

    def append(self, text: str, scope: str | None = None) -> Rules:
        """Another window's save in between is built on, not overwritten."""
        while True:
            current, content = self.with_addition(text, scope)
            with contextlib.suppress(Conflict):
                return current if content == current.content else self.save(content, scope, current.revision)

    def _checked(self, content: str, scope: str) -> str:
        """The text as it will be read back."""
        text, limit = with_lf(content.removeprefix("\ufeff")), self.scopes().max_length(scope)
        if len(text) > limit:
            raise RulesTooLong(
                tr(
                    "The rules have {count} characters, over the limit of {limit}. Shorten them by {excess}.",
                    count=len(text),
                    limit=limit,
                    excess=len(text) - limit,
                ),
                length=len(text),
                maxLength=limit,
            )
        if not is_text(text):
            raise RulesNotText(tr("The rules hold binary data. Only text can be saved."))
        return text

    def discard(self, scope: str) -> None:
        """Removes a scope's file and switch. Its text stays in the history."""
        with self._home.lock("rules"):
            current = self.get(scope)
            self._note(current)
            if current.problem:
                keep_copy(self._home, Path(current.path))
            try:
                Path(current.path).unlink(missing_ok=True)
            except OSError as error:
                raise write_failed(Path(current.path), error) from None
            edited_files.forget(Path(current.path))
            self._note(self.get(scope))
            self._home.preferences.remove(SWITCHES, scope)

    def toggle(self, scope: str | None, enabled: bool | None) -> Rules:
        self._home.preferences.switch(SWITCHES, check_name(scope), enabled)
        if check_name(scope) == GLOBAL:
            self.update_links()
        return self.get(scope)

    def update_links(self) -> bool:
        """Whether every link could be written."""
        if not self.links.store.all():
            return True
        with self._home.lock("rules"):
            return self.links.update_all(self.get())

    def link(self, assistants: Iterable[Assistant]) -> None:
        with self._home.lock("rules"):
            self._note(rules := self.get())
            self.links.for_each(self.links.add, assistants, rules)

    def unlink(self, assistants: Iterable[Assistant]) -> None:
        with self._home.lock("rules"):
            self.links.for_each(self.links.remove, assistants, self.get())

    def _keep_in_history(self, text: str) -> str:
        """For text that never was in the file. The current version stays on top."""
        current, text = self.get(), encodable(text)
        self._note(current)
        self.history.record(GLOBAL, revision_of(text), text)
        self._note(current)
        return revision_of(text)

    def fingerprints(self) -> dict[str, object]:
        """For each scope, a value that changes with its file, limit or switch. No file is opened."""
        scopes, off = self.scopes(), self.switched_off()
        return {
            scope: (scope in off, scopes.max_length(scope), file_fingerprint(scopes.path(scope)))
            for scope in {*scopes.names(), *off}
        }

    def list_fingerprint(self) -> object:
        """Changes with the switches of rule files, the tables of the rules and scopes, and the links."""
        values = self._home.settings().values
        return (
            self._home.preferences.all(FILE_SWITCHES),
            values.get("rules"),
            values.get("scopes"),
            self.links.store.all(),
        )
