"""Which rule files a client means by a path or a name."""

import os
from collections.abc import Iterable
from pathlib import Path

from pillion.core.workspace import Workspace, path_of
from pillion.rules.rule import Rule

_MAX_WRITTEN_LENGTH = 3 * 4096


def meanings(written: str, workspace: Workspace) -> list[Path]:
    """The files that a client may mean by a URI, an absolute path, or a path from a root."""
    if "\0" in written or len(written) > _MAX_WRITTEN_LENGTH:
        return []
    if path := path_of(written):
        return [path]
    names = [(root, name) for root in workspace.roots for name in (written, written.removeprefix(f"{root.name}/"))]
    return [Path(os.path.normpath(root / name)) for root, name in names]


def named_rules(written: str, rules: Iterable[Rule], workspace: Workspace) -> list[Rule]:
    """By path or, failing that, a project rule by its file's name with or without the ending."""
    rules, reals = list(rules), {os.path.realpath(path) for path in meanings(written, workspace)}
    return [
        rule for rule in rules if rule.location.real in reals or written in (rule.location.name, rule.location.path)
    ] or [
        rule
        for rule in rules
        if rule.location.root and written in ((name := rule.location.name.rpartition("/")[2]), name.partition(".")[0])
    ]
