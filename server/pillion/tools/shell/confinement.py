"""What one sandboxed command may see and change, whichever program enforces it. All of it asks the disk."""

import functools
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pillion
from pillion.core.file_cache import stamp_of
from pillion.core.guard import Guard, personal_places
from pillion.core.guard.hiding import at_top_of
from pillion.core.home import Home
from pillion.tools.programs import Program
from pillion.tools.run_later import run_by_others, run_by_pillion
from pillion.tools.settings import tool_settings
from pillion.tools.shell.git_folders import enclosing_repository, git_controls
from pillion.tools.shell.git_settings import user_git_settings
from pillion.tools.shell.surveys import Surveys
from pillion.tools.shell.toolchains import (
    SYSTEM,
    behind_virtual_environments,
    environments_named_in,
    linked_programs,
    system_secrets,
    toolchains,
)

# As many as Linux follows.
_MAX_LINKS = 40


@dataclass(frozen=True)
class Confinement:
    """Real paths. Nothing else exists for the command, and the deepest entry above a file decides."""

    readable: list[str]
    writable: list[str]
    hidden: list[str]
    # Where each of the usual spellings of a readable folder leads.
    links: Mapping[str, str]
    # Every `.git` in sight, as it is spelt, with its real path.
    repositories: Mapping[str, str]
    # Where git would look for hooks or settings in the workspace, and there are none yet.
    absent: list[str]
    # The user's own git configs outside the workspace, which may hold passwords.
    git_configs: Sequence[str] = ()

    @property
    def fixed(self) -> list[str]:
        """Writable folders that must keep their names, or what is kept safe inside would be lost track of."""
        above = {str(folder) for path in (*self.readable, *self.hidden) for folder in _parents(path, self.writable)}
        closed = [path for path in (*self.readable, *self.hidden) if is_under(path, self.writable)]
        return sorted(above - {*self.writable} - {folder for folder in above if is_under(folder, closed)})


def is_under(path: str, folders: Iterable[str]) -> bool:
    """Or one of them."""
    return f"{path}/".startswith(tuple(f"{folder.rstrip('/')}/" for folder in folders))


def _parents(path: str, within: Sequence[str]) -> Iterable[str]:
    while is_under(path := os.path.dirname(path), within) and path != "/":
        yield path


def outermost(paths: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: f"{path}/"):
        if not is_under(path, kept[-1:]):
            kept.append(path)
    return kept


def _resolved(paths: Iterable[str | Path]) -> dict[str, str]:
    """Those that exist, each with its real path."""
    return {path: os.path.realpath(path) for path in set(map(str, paths)) if os.path.exists(path)}


def _leads_through(path: str, folders: Sequence[str]) -> bool:
    """Whether any step of its way is in one of them, links followed. A command could then lead it anywhere."""
    reached, steps, links = "/", path.split("/")[::-1], 0
    while steps and links <= _MAX_LINKS:
        if is_under(step := os.path.normpath(os.path.join(reached, steps.pop())), folders):
            return True
        try:
            target = os.readlink(step)
        except OSError:
            reached = step
        else:
            reached, links = "/" if os.path.isabs(target) else reached, links + 1
            steps += target.split("/")[::-1]
    return links > _MAX_LINKS


def _tools_for(
    command: Program, guard: Guard, own: Sequence[str], projects: Sequence[str], of_git: Sequence[str]
) -> dict[str, str]:
    tools, user = toolchains(command.env), os.path.realpath(Path.home())
    # A prefix such as Homebrew's has thousands of links, and is in sight whole.
    on_path = [each for each in os.get_exec_path(command.env) if os.path.dirname(each) not in (*tools, "/")]
    programs = linked_programs(each for each in on_path if not (is_under(each, SYSTEM) or _leads_through(each, own)))
    usual = [f"{folder}/{name}" for folder in {*own, *projects} for name in (".venv", "venv")]
    named = [*environments_named_in(command.words[-1]), *(path.rpartition("/bin/")[0] for path in programs)]
    environments = behind_virtual_environments([*tools, *usual, *filter(None, named)])
    found = _resolved([*tools, *environments, *programs, *of_git])
    return {
        path: real
        for path, real in found.items()
        if not (is_under(user, [real]) or is_under(real, [str(guard.home)]) or is_under(path, own))
        and (path == real or is_under(real, own) or not _leads_through(path, own))
    }


@functools.lru_cache(64)
def _secrets_at_top(folder: str, _stamp: object) -> list[str]:
    return at_top_of(Path(folder)) if os.path.isdir(folder) else []


def _frozen(home: Home, roots: Sequence[Path], command: Program) -> list[str]:
    # Pillion itself runs these, outside the sandbox.
    own_programs = [*os.get_exec_path(command.env), sys.prefix, os.path.dirname(pillion.__file__)]
    return [*(path for root in roots for path in run_by_others(root)), *run_by_pillion(home, roots), *own_programs]


def _secrets_outside(home: Home, guard: Guard, tool_folders: Iterable[str]) -> list[str | Path]:
    user = os.path.realpath(Path.home())
    return [
        *(path for folder in tool_folders for path in _secrets_at_top(folder, stamp_of(folder) or object())),
        *guard.hidden_elsewhere(),
        *personal_places(home),
        *system_secrets(),
        *([user] if is_under(user, SYSTEM) else []),
    ]


def confine(
    home: Home, roots: Sequence[Path], skills: Sequence[Path], command: Program, kept: Surveys, *, read_only: bool
) -> Confinement:
    guard, own = Guard.of(home, roots), outermost(map(str, roots))
    # With a subfolder open, git and the tools of a monorepo need the rest.
    projects = outermost(str(enclosing_repository(Path(root)) or root) for root in own)
    extra = _resolved(map(home.settings().resolve_path, tool_settings(home).sandbox_read))
    surveyed = dict.fromkeys([*projects, *map(str, roots), *filter(os.path.isdir, extra.values())])
    surveys = [kept.of(guard, Path(folder)) for folder in surveyed]
    controls = {str(path) for survey in surveys for path in survey.controls}
    repositories = _resolved(path for path in controls if os.path.basename(path) == ".git")
    of_git = [git_controls(Path(path)) for path in repositories]
    git_folders, git_runs = (
        [path for each in of_git for path in each.folders],
        [p for each in of_git for p in each.runs],
    )

    of_user = user_git_settings(lambda path: _leads_through(path, own))
    tools = _tools_for(command, guard, own, projects, [*of_user.configs, *of_user.lists])
    spelt = tools | extra | _resolved([*SYSTEM, *git_folders])
    outside = [path for path in outermost([*spelt.values(), *projects]) if not is_under(path, own)]
    in_sight = [*outside, *own]

    tool_folders = [folder for folder in outermost(tools.values()) if not is_under(folder, [*SYSTEM, *projects])]
    in_surveys = [path for survey in surveys for path in survey.hidden]
    secrets = _resolved([*in_surveys, *_secrets_outside(home, guard, tool_folders)]).values()
    # Apart, since the workspace may lie inside a hidden folder and is seen all the same.
    hidden = outermost(path for path in secrets if is_under(path, own))
    hidden += outermost(path for path in secrets if is_under(path, outside) and not is_under(path, own))

    frozen = _resolved([*controls, *git_folders, *git_runs, *of_user.configs, *_frozen(home, roots, command)]).values()
    inside = outermost(path for path in frozen if is_under(path, own) and path not in own)
    spelt |= (skill_folders := _resolved(skills))
    lent = sorted(set(skill_folders.values()))
    in_skills = [str(path) for folder in lent for path in kept.of(guard, Path(folder)).hidden]
    linked = [path for path in outermost(spelt) if spelt[path] != path and not is_under(path, [*in_sight, *lent])]
    return Confinement(
        readable=[*outside, *lent, *(own if read_only else (path for path in inside if not is_under(path, hidden)))],
        writable=[] if read_only else own,
        hidden=[*(path for path in hidden if path not in lent), *(path for path in in_skills if is_under(path, lent))],
        links={path: spelt[path] for path in linked},
        repositories=repositories,
        absent=[path for path in git_runs if is_under(path, own) and not os.path.lexists(path)],
        git_configs=[tools[path] for path in of_user.configs if path in tools and not is_under(tools[path], own)],
    )
