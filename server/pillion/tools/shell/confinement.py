"""What one sandboxed command may see and change, whichever program enforces it. All of it asks the disk."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pillion
from pillion.core.guard import Guard, personal_places
from pillion.core.guard.hiding import at_top_of
from pillion.core.home import Home
from pillion.tools.programs import Program
from pillion.tools.run_later import run_by_others, trusted_code
from pillion.tools.settings import tool_settings
from pillion.tools.shell.git_folders import enclosing_repository, git_controls
from pillion.tools.shell.surveys import Surveys
from pillion.tools.shell.toolchains import (
    SYSTEM,
    SYSTEM_SECRETS,
    behind_virtual_environments,
    environments_named_in,
    toolchains,
)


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


def confine(
    home: Home, roots: Sequence[Path], skills: Sequence[Path], command: Program, kept: Surveys, *, read_only: bool
) -> Confinement:
    guard, own = Guard.of(home, roots), outermost(map(str, roots))
    # With a subfolder open, git and the tools of a monorepo need the rest.
    projects = outermost(str(enclosing_repository(Path(root)) or root) for root in own)
    surveys = [kept.of(guard, Path(folder)) for folder in dict.fromkeys([*projects, *map(str, roots)])]
    controls = {str(path) for survey in surveys for path in survey.controls}
    repositories = _resolved(path for path in controls if os.path.basename(path) == ".git")
    of_git = [git_controls(Path(path)) for path in repositories]

    tools = toolchains(command.env)
    venvs = [*tools, *(f"{folder}/{name}" for folder in {*own, *projects} for name in (".venv", "venv"))]
    user = os.path.realpath(Path.home())
    spelt = {
        path: real
        for path, real in _resolved(
            [*tools, *behind_virtual_environments([*venvs, *environments_named_in(command.words[-1])])]
        ).items()
        if not (is_under(user, [real]) or is_under(real, [str(guard.home)]) or is_under(path, own))
    }
    tool_folders = [folder for folder in outermost(spelt.values()) if not is_under(folder, [*SYSTEM, *projects])]
    extra = [home.settings().resolve_path(path) for path in tool_settings(home).sandbox_read]
    spelt |= _resolved([*SYSTEM, *extra, *(folder for each in of_git for folder in each.folders)])
    outside = [path for path in outermost([*spelt.values(), *projects]) if not is_under(path, own)]

    frozen = [
        *controls,
        *(path for each in of_git for path in (*each.folders, *each.runs)),
        *(path for root in roots for path in run_by_others(root)),
        *trusted_code(home, roots),
        # Pillion itself runs these, outside the sandbox.
        *(folder for folder in os.get_exec_path(command.env) if folder not in own),
        *(sys.prefix, os.path.dirname(pillion.__file__)),
    ]
    inside = [path for path in outermost(_resolved(frozen).values()) if is_under(path, own)]

    hidden: list[str | Path] = [
        *(path for survey in surveys for path in survey.hidden),
        *(path for folder in tool_folders if os.path.isdir(folder) for path in at_top_of(Path(folder))),
        *(
            path
            for folder in _resolved(extra).values()
            if os.path.isdir(folder)
            for path in kept.of(guard, Path(folder)).hidden
        ),
        *guard.hidden_elsewhere(),
        *personal_places(home),
        *(path for path in SYSTEM_SECRETS if os.access(path, os.R_OK)),
        *([user] if is_under(user, SYSTEM) else []),
    ]
    in_sight = [*outside, *own]
    concealed = [path for path in outermost(_resolved(hidden).values()) if is_under(path, in_sight)]
    lent = [folder for folder in map(str, skills) if is_under(folder, concealed) or not is_under(folder, own)]
    in_skills = [str(path) for folder in lent for path in kept.of(guard, Path(folder)).hidden]
    return Confinement(
        readable=[*outside, *lent, *(own if read_only else (path for path in inside if not is_under(path, concealed)))],
        writable=[] if read_only else own,
        hidden=[
            *(path for path in concealed if path not in lent),
            *(path for path in in_skills if is_under(path, lent)),
        ],
        links={
            path: spelt[path]
            for path in outermost(spelt)
            if not is_under(path, [*in_sight, *lent]) and spelt[path] != path
        },
        repositories=repositories,
    )
