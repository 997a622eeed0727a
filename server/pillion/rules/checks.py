"""Problems that take too long to look for in every turn."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from pillion.core.files import is_link
from pillion.core.globs import composed
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.rules.formats import PER_FOLDER
from pillion.rules.rule import Problem, Rule

MAX_SURVEYED_FILES = 1_000_000
_NOT_THE_PROJECTS = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".tox"}
_FOLDER_RULES = {each.location for each in PER_FOLDER}
_MAX_SECRETS = 20
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----"
    r"|(?<![\w-])(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{16,}|hf_\w{30,}|npm_\w{30,}|AIza[\w-]{35}|eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,})"
    r"|\b(?P<aws>(?:AKIA|ASIA)[A-Z0-9]{16})\b"
    r"|://[^\s:/@]{1,64}:(?P<password>[^\s@/$<{]{6,128})@"
    r"|(?i:api[_ -]?key|secret|access[_ -]?key|token|passw(?:or)?d|密码|密钥)[\"']?[ \t]*[:=：][ \t]*[\"']?"
    r"(?P<value>[\w/+=!@#%-]{12,200}+)(?![.(])|Bearer (?P<bearer>[\w.-]{24,})",
    re.ASCII,
)
_PLACEHOLDER = re.compile(r"example|your|xxxx|placeholder|changeme|^(?:password|passwd|secret)$|\*\*\*", re.IGNORECASE)


@dataclass
class Survey:
    """What one walk of a workspace root found."""

    # Each file's path from the root, and a line feed.
    listing: str = ""
    complete: bool = True
    rule_folders: set[str] = field(default_factory=set)


def survey(root: Path) -> Survey:
    """Slow in a large workspace, so call it in a thread. It follows no link."""
    result, lines = Survey(), list[str]()
    waiting = [(str(root), "")]
    while waiting and len(lines) <= MAX_SURVEYED_FILES:
        path, prefix = waiting.pop()
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    if entry.name in _FOLDER_RULES:
                        result.rule_folders.add(f"/{prefix}".removesuffix("/.claude/").strip("/"))
                    if not entry.is_dir(follow_symlinks=False) or is_link(entry):
                        lines.append(f"{prefix}{entry.name}\n")
                    elif entry.name not in _NOT_THE_PROJECTS:
                        waiting.append((entry.path, f"{prefix}{entry.name}/"))
        except OSError:
            continue
    result.listing, result.complete = composed("".join(lines)), not waiting
    result.rule_folders.discard("")
    return result


def idle_globs(rule: Rule, files: Survey) -> list[Problem]:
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


def secrets(text: str) -> list[Problem]:
    """The message never quotes the secret."""
    message = tr("This looks like a secret, and rules are sent to the model.")
    lines = [number for number, line in enumerate(text.split("\n")) if any(map(_is_secret, _SECRET.finditer(line)))]
    return [Problem("secret", message, line, "warning") for line in lines[:_MAX_SECRETS]]


def _is_secret(found: re.Match[str]) -> bool:
    value = found["value"] or found["bearer"]
    if value and not (re.search(r"\d", value) and re.search("[A-Za-z]", value)):
        return False
    # Amazon's key ids have a shape of their own, whatever they spell.
    return bool(found["aws"]) or not _PLACEHOLDER.search(value or found["password"] or found[0])
