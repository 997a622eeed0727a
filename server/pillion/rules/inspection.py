"""Every rule with all of its problems: for `listRules`, `pillion rules check` and the editor's diagnostics."""

import os
import time
from pathlib import Path

from pillion.core.file_cache import read_or_explain
from pillion.core.files import unreadable
from pillion.core.language import tr
from pillion.core.text import encodable, size_of, with_lf
from pillion.core.workspace import Workspace
from pillion.rules import checks
from pillion.rules.checks import Survey
from pillion.rules.loader import Loaded
from pillion.rules.personal import PersonalRules, too_long
from pillion.rules.project import ProjectRules
from pillion.rules.reading import read_rule
from pillion.rules.rule import MAX_FILE_BYTES, Problem, Rule, RuleLocation
from pillion.rules.scopes import GLOBAL
from pillion_protocol.project_rules import RuleInfo
from pillion_protocol.rules import Rules

# While a person types, walking the workspace takes at most one part in this many of the time.
_SURVEY_REUSE = 20


class RuleInspector:
    """Slow in a large workspace, so call it on a thread."""

    def __init__(self, personal: PersonalRules, project: ProjectRules, workspace: Workspace) -> None:
        self._personal = personal
        self._project = project
        self._workspace = workspace
        self._surveys: dict[Path, tuple[float, Survey]] = {}

    def all(self, *, try_globs: bool) -> list[tuple[RuleInfo, list[Problem]]]:
        reviewed = [*self._personal_rules(), *self._project_rules(try_globs)]
        for info, problems in reviewed:
            info.problems = [problem.message for problem in problems]
        return reviewed

    def of_text(self, path: Path, text: str) -> list[Problem] | None:
        """The problems of a file whose text an editor holds. None if it is no rule file."""
        text = with_lf(text.removeprefix("\ufeff"))
        if scope := self._personal.scope_at(path):
            return _personal_problems(self._personal.get(scope), text)
        location = self._project.loader.location_of(path) or self._imported_at(path)
        return self._project_problems(location, text) if location else None

    def _imported_at(self, path: Path) -> RuleLocation | None:
        if path.suffix != ".md":
            return None
        rules, real = (self._project.load_around([path])).with_imports(), os.path.realpath(path)
        return next((rule.location for rule in rules if rule.location.real == real), None)

    def _personal_rules(self) -> list[tuple[RuleInfo, list[Problem]]]:
        scopes, reviewed = self._personal.scopes(), []
        for scope in scopes.names():
            if scope == GLOBAL or os.path.lexists(scopes.path(scope)) or scopes.fault(scope):
                rules, globs = self._personal.get(scope), list(scopes.definition(scope).globs)
                info = RuleInfo(
                    kind="personal" if scope == GLOBAL else "scope",
                    name=scope,
                    path=rules.path,
                    mode="always" if scope == GLOBAL else "glob" if globs else "manual",
                    globs=globs,
                    enabled=rules.enabled,
                    problems=[],
                )
                reviewed.append((info, _personal_problems(rules, rules.content)))
        return reviewed

    def _survey(self, root: Path) -> Survey:
        good_until, found = self._surveys.get(root, (0.0, None))
        if found is None or time.monotonic() > good_until:
            start = time.monotonic()
            found = checks.survey(root)
            self._surveys[root] = (start + (time.monotonic() - start) * _SURVEY_REUSE, found)
        return found

    def forget_files(self) -> None:
        self._surveys.clear()

    def _project_rules(self, try_globs: bool) -> list[tuple[RuleInfo, list[Problem]]]:
        surveys = {root: self._survey(root) for root in self._workspace.roots}
        loaded = self._project.loader.load({root: found.rule_folders for root, found in surveys.items()})
        rules, off, most = loaded.with_imports(), self._project.switched_off(), self._project.most_bytes()
        importers = {rule: importer for importer, imported in reversed(loaded.imports.items()) for rule in imported}

        def problems_of(rule: Rule) -> list[Problem]:
            text = "" if rule.failure else read_or_explain(rule.location.path, MAX_FILE_BYTES)
            files = surveys.get(rule.location.root) if try_globs else None
            return _problems(rule, loaded, text if isinstance(text, str) else "", files, most)

        problems = [problems_of(rule) for rule in rules]
        infos = [_info(rule, importers.get(rule), rule.location.real not in off) for rule in rules]
        return list(zip(infos, problems, strict=True))

    def _project_problems(self, location: RuleLocation, text: str) -> list[Problem]:
        loader, loaded = self._project.loader, Loaded()
        if size_of(text) > MAX_FILE_BYTES:
            cause = tr("it is over the limit of {max_file_bytes:,} bytes", max_file_bytes=MAX_FILE_BYTES)
            return read_rule(location, unreadable(location.path, cause)).problems
        rule = read_rule(location, text)
        if rule.imports:
            loader.add_imports(rule, loaded)
        # An editor shows a file in another encoding, or behind a link that leaves, as if all were well.
        if (saved := loader.read_saved(location)) and saved.failure:
            rule.problems += saved.problems
        files = self._survey(location.root) if rule.globs.written else None
        return _problems(rule, loaded, text, files, self._project.most_bytes())


def _personal_problems(rules: Rules, text: str) -> list[Problem]:
    problems = checks.secrets(text)
    if len(text) > rules.max_length:
        line = text.count("\n", 0, rules.max_length)
        problems.insert(0, Problem("tooLong", too_long(rules.path, len(text), rules.max_length), line))
    if rules.problem and rules.length <= rules.max_length:
        problems.insert(0, Problem("unreadable", rules.problem))
    return problems


def _problems(rule: Rule, loaded: Loaded, text: str, files: Survey | None, most_bytes: int) -> list[Problem]:
    idle = checks.idle_globs(rule, files) if files else []
    return [*loaded.problems(rule), *checks.over_budget(rule, most_bytes), *idle, *checks.secrets(text)]


def _info(rule: Rule, importer: Rule | None, enabled: bool) -> RuleInfo:
    """An imported file goes wherever its importer goes."""
    scoped = importer or rule
    imported = importer and tr("Imported by {name}.", name=importer.location.name)
    return RuleInfo(
        kind="project",
        name=rule.location.name,
        path=encodable(rule.location.path),
        mode=scoped.mode,
        globs=[encodable(f"{scoped.location.folder}/**")] if scoped.location.folder else scoped.globs.written,
        description=rule.description or imported,
        enabled=enabled,
        problems=[],
    )
