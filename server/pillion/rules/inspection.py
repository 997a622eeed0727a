"""Every rule with all of its problems: for `listRules`, `pillion rules check` and the editor's diagnostics."""

import functools
import os
import time
from pathlib import Path

from pillion.core.catalogue import budget
from pillion.core.file_cache import read_or_explain
from pillion.core.files import unreadable
from pillion.core.language import tr
from pillion.core.profile import ModelProfile
from pillion.core.text import size_of, with_lf
from pillion.core.workspace import Workspace
from pillion.rules import checks
from pillion.rules.checks import WorkspaceFiles
from pillion.rules.formats import PRIVATE
from pillion.rules.listing import describe_files, describe_personal
from pillion.rules.loader import Loaded
from pillion.rules.personal import PersonalRules, too_long
from pillion.rules.project import ProjectRules
from pillion.rules.reach import Reach
from pillion.rules.reading import read_rule
from pillion.rules.rule import MAX_FILE_BYTES, Problem, Rule, RuleLocation
from pillion.rules.scopes import GLOBAL
from pillion.rules.selection import RULES_SHARE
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
        self._surveys: dict[Path, tuple[float, WorkspaceFiles]] = {}

    def all(self, *, try_globs: bool, profile: ModelProfile | None = None) -> list[tuple[RuleInfo, list[Problem]]]:
        """`profile` is of the model whose budget counts."""
        reviewed = [*self._personal_rules(), *self._project_rules(try_globs, profile)]
        for info, problems in reviewed:
            info.problems = [problem.message for problem in problems]
        return reviewed

    def of_text(self, path: Path, text: str) -> list[Problem] | None:
        """The problems of a file whose text an editor holds. None if it is no rule file."""
        text = with_lf(text.removeprefix("\ufeff"))
        if scope := self._personal.scope_at(path):
            return _personal_problems(self._personal.get(scope), text)
        location = self._project.loader.location_of(path, Reach(self._workspace)) or self._imported_at(path)
        return self._project_problems(location, text) if location else None

    def _imported_at(self, path: Path) -> RuleLocation | None:
        if path.suffix != ".md":
            return None
        rules, real = (self._project.load_around([path])).with_imports(), os.path.realpath(path)
        return next((rule.location for rule in rules if rule.location.root and rule.location.real == real), None)

    def _personal_rules(self) -> list[tuple[RuleInfo, list[Problem]]]:
        scopes, reviewed = self._personal.scopes(), []
        for scope in scopes.names():
            if scope == GLOBAL or os.path.lexists(scopes.path(scope)) or scopes.fault(scope):
                rules, globs = self._personal.get(scope), list(scopes.definition(scope).globs)
                info = describe_personal(rules, globs, personal_on=GLOBAL not in self._personal.switched_off())
                reviewed.append((info, _personal_problems(rules, rules.content)))
        return reviewed

    def _survey(self, root: Path) -> WorkspaceFiles:
        good_until, found = self._surveys.get(root, (0.0, None))
        if found is None or time.monotonic() > good_until:
            start = time.monotonic()
            found = checks.survey(root)
            self._surveys[root] = (start + (time.monotonic() - start) * _SURVEY_REUSE, found)
        return found

    def forget_files(self) -> None:
        self._surveys.clear()

    def _project_rules(self, try_globs: bool, profile: ModelProfile | None) -> list[tuple[RuleInfo, list[Problem]]]:
        survey = functools.cache(self._survey)
        folders = {root: survey(root).rule_folders for root in self._workspace.roots}
        loaded = self._project.loader.load(folders, Reach(self._workspace), with_user_files=True)
        most = self._project.most_bytes()

        def problems_of(rule: Rule) -> list[Problem]:
            text = "" if rule.failure else read_or_explain(rule.location.path, MAX_FILE_BYTES)
            files = survey(rule.location.base) if try_globs and rule.globs.written and rule.location.root else None
            return _problems(rule, loaded, text if isinstance(text, str) else "", files, most)

        room = budget(profile, most, RULES_SHARE) if profile else most
        described = describe_files(self._workspace, loaded, self._project.switches(), room)
        return [(info, problems_of(rule)) for rule, info in described]

    def _project_problems(self, location: RuleLocation, text: str) -> list[Problem]:
        loader, loaded, reach = self._project.loader, Loaded(), Reach(self._workspace)
        if size_of(text) > MAX_FILE_BYTES:
            cause = tr("it is over the limit of {max_file_bytes:,} bytes", max_file_bytes=MAX_FILE_BYTES)
            return read_rule(location, unreadable(location.path, cause)).problems
        rule = read_rule(location, text)
        if rule.imports:
            loader.add_imports(rule, loaded, reach)
        # An editor shows a file in another encoding, or behind a link that leaves, as if all were well.
        if (saved := loader.read_saved(location, reach)) and saved.failure:
            rule.problems += saved.problems
        files = self._survey(location.base) if rule.globs.written else None
        return _problems(rule, loaded, text, files, self._project.most_bytes())


def _personal_problems(rules: Rules, text: str) -> list[Problem]:
    problems = checks.secrets(text, hidden=False)
    if len(text) > rules.max_length:
        line = text.count("\n", 0, rules.max_length)
        problems.insert(0, Problem("tooLong", too_long(rules.path, len(text), rules.max_length), line))
    if rules.problem and rules.length <= rules.max_length:
        problems.insert(0, Problem("unreadable", rules.problem))
    return problems


def _problems(rule: Rule, loaded: Loaded, text: str, files: WorkspaceFiles | None, most_bytes: int) -> list[Problem]:
    idle = checks.idle_globs(rule, files) if files else []
    secrets = checks.secrets(text, hidden=rule.location.format is not PRIVATE)
    return [*loaded.problems(rule), *checks.over_budget(rule, most_bytes), *idle, *secrets]
