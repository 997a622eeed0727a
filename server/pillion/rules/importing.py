"""Adds what a person wrote for other assistants to the personal rules. Their files stay as they are."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pillion.core.config_edit import edit_config
from pillion.core.errors import RulesTooLong, Unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import encodable
from pillion.rules.additions import new_parts, set_apart
from pillion.rules.assistants import ASSISTANTS
from pillion.rules.links.plan import same_file
from pillion.rules.loader import Loaded, Loader
from pillion.rules.personal import PersonalRules
from pillion.rules.rule import Rule
from pillion.rules.scopes import GLOBAL
from pillion.rules.settings import MAX_LENGTH
from pillion_protocol.rule_links import ImportedRules, RuleSource
from pillion_protocol.rules import Rules

_LONE_IMPORT = re.compile(r"^[ \t]*(?:[-*+] )?@(\S+)[ \t]*(?:\n|\Z)", re.MULTILINE)
_LIMIT_STEP = 1000


@dataclass
class Draft:
    """The personal rules as an import would leave them."""

    current: Rules
    content: str
    sources: list[RuleSource] = field(default_factory=list)

    @property
    def limit_needed(self) -> int | None:
        """None when they fit. It leaves room for a few more lines."""
        if len(self.content) <= self.current.max_length:
            return None
        return min((len(self.content) // _LIMIT_STEP + 2) * _LIMIT_STEP, MAX_LENGTH)


class RuleImporter:
    def __init__(self, home: Home, personal: PersonalRules, loader: Loader) -> None:
        self._home = home
        self._personal = personal
        self._loader = loader

    def draft(self, file: Path | None = None) -> Draft:
        """From one file, or from every assistant. Nothing is written."""
        current = self._personal.get()
        if current.problem and not current.length:
            raise Unreadable(current.problem)
        draft, seen = Draft(current, current.content), set[str]()
        for assistant, loaded in self._sources(file):
            for rule, problem in _considered(loaded, is_named=file is not None):
                if file and rule.failure:
                    raise rule.failure
                if rule.location.real in seen or same_file(rule.location.real, current.path):
                    continue
                seen.add(rule.location.real)
                length = 0 if problem else _add(draft, rule, loaded)
                if problem := problem or " ".join(each.message for each in loaded.problems(rule)) or None:
                    problem = encodable(problem)
                if problem or not rule.is_empty:
                    path = encodable(rule.location.path)
                    draft.sources.append(RuleSource(path=path, assistant=assistant, length=length, problem=problem))
        return draft

    def _sources(self, file: Path | None) -> Iterator[tuple[str | None, Loaded]]:
        if file:
            yield None, self._loader.load_file(file)
        else:
            yield from ((assistant.name, self._loader.load_user_files(assistant)) for assistant in ASSISTANTS)

    def save(self, draft: Draft, *, raise_limit: bool) -> ImportedRules:
        if draft.content == draft.current.content:
            return ImportedRules(sources=draft.sources, rules=draft.current)
        if limit := draft.limit_needed:
            length, old_limit = len(draft.content), draft.current.max_length
            if not raise_limit or length > limit:
                message = tr(
                    "With the import the rules would have {length:,} characters, over the limit of {limit:,}. "
                    "Nothing was imported. Raise max_length, or run: pillion rules import --raise-limit",
                    length=length,
                    limit=old_limit,
                )
                raise RulesTooLong(message, length=length, maxLength=old_limit)
            with edit_config(self._home) as config:
                has_own = "max_length" in config.settings.values.get("scopes", {}).get(GLOBAL, {})
                config.set(("scopes", GLOBAL, "max_length") if has_own else ("rules", "max_length"), limit)
        rules = self._personal.save(draft.content, expected_revision=draft.current.revision)
        return ImportedRules(sources=draft.sources, rules=rules)


def _considered(loaded: Loaded, *, is_named: bool) -> Iterator[tuple[Rule, str | None]]:
    """Each rule and then its imports, with the reason to leave it out."""
    replaced = {
        os.path.join(os.path.dirname(rule.location.path), name)
        for rule in loaded.rules
        if (name := rule.location.format.replaces) and not rule.is_empty
    }
    for rule in loaded.rules:
        if rule.failure:
            yield rule, str(rule.failure)
        elif rule.is_empty:
            continue
        elif rule.location.path in replaced:
            yield rule, tr("AGENTS.override.md replaces it.")
        elif not (is_named or rule.mode == "always" or rule.globs.written in (["**"], ["**/*"])):
            yield rule, tr("It does not apply always. Switch it on in the list of rules instead.")
        else:
            yield from ((each, None) for each in (rule, *loaded.imports.get(rule, ())))


def _add(draft: Draft, rule: Rule, loaded: Loaded) -> int:
    """Gives the number of new characters."""
    followed = {each.location.real for each in loaded.with_imports()}

    def unless_followed(line: re.Match[str]) -> str:
        # That file's text comes along, and the path would lead nowhere from the personal rules.
        path = os.path.join(os.path.dirname(rule.location.real), os.path.expanduser(line[1]))
        return "" if os.path.realpath(path) in followed else line[0]

    text = _LONE_IMPORT.sub(unless_followed, rule.text) if rule.imports else rule.text
    if not (new := new_parts(text, draft.content)).strip():
        return 0
    old = draft.content
    gap = "\n" * max(2 - (len(old) - len(old.rstrip("\n"))), 0) if old else ""
    draft.content = f"{old}{gap}{set_apart(new, old, f'From {rule.location.name}')}\n"
    return len(new)
