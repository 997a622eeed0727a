"""Problems that take too long to look for in every turn."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from pillion.core.globs import composed
from pillion.core.guard import secret_spans
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.core.walk import walk
from pillion.rules.formats import PER_FOLDER
from pillion.rules.rule import Problem, Rule

MAX_SURVEYED_FILES = 1_000_000
_NOT_THE_PROJECTS = {"node_modules", "__pycache__", ".venv", ".tox"}
_FOLDER_RULES = {each.location.partition("/")[0] for each in PER_FOLDER}
_MAX_SECRETS = 20


@dataclass
class WorkspaceFiles:
    """What one walk of a workspace root found."""

    # Each file's path from the root, and a line feed.
    listing: str = ""
    complete: bool = True
    rule_folders: set[str] = field(default_factory=set)


def survey(root: Path) -> WorkspaceFiles:
    """Slow in a large workspace, so call it in a thread."""
    result, lines = WorkspaceFiles(), list[str]()
    for folder in walk(root):
        if len(lines) > MAX_SURVEYED_FILES:
            result.complete = False
            break
        folder.folders[:] = [name for name in folder.folders if name not in _NOT_THE_PROJECTS]
        # Git ignores many a CLAUDE.local.md and .claude, which count all the same.
        if not _FOLDER_RULES.isdisjoint(folder.names):
            result.rule_folders.add(folder.inner.rstrip("/"))
        lines += [f"{folder.inner}{name}\n" for name in (*folder.files, *folder.links)]
    result.listing = composed("".join(lines))
    result.rule_folders.discard("")
    return result


def idle_globs(rule: Rule, files: WorkspaceFiles) -> list[Problem]:
    if rule.mode != "glob" or not files.complete:
        return []
    globs = [one_line(glob, 200) for glob in rule.globs.unmatched(files.listing)]
    messages = [tr("{glob} matches no file.", glob=glob) for glob in globs]
    return [Problem("globMatchesNothing", message, rule.glob_line, "warning") for message in messages]


def over_budget(rule: Rule, most_bytes: int) -> list[Problem]:
    if rule.size <= most_bytes:
        return []
    message = tr(
        "It has {size:,} bytes, over the limit of {most_bytes:,} for all project rules, so it is never sent. "
        "Shorten it, or raise project_bytes.",
        size=rule.size,
        most_bytes=most_bytes,
    )
    return [Problem("tooLong", message)]


def secrets(text: str, *, hidden: bool) -> list[Problem]:
    """The message never quotes the secret."""
    message = (
        tr("This looks like a secret, so it is hidden from the model.")
        if hidden
        else tr("This looks like a secret, and rules are sent to the model.")
    )
    lines = {text.count("\n", 0, start) for start, _ in islice(secret_spans(text), _MAX_SECRETS)}
    return [Problem("secret", message, line, "warning") for line in sorted(lines)]
