"""`@path` in AGENTS.md and CLAUDE.md, outside code."""

import os
import re
from collections.abc import Callable

from pillion.core.confinement import leaves_workspace
from pillion.core.errors import Unreadable
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.rules.rule import Problem, Rule

MAX_HOPS = 4
MAX_IMPORTS = 200
_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}+(?!.*`)|~{3,})(.*)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_CODE_OR_COMMENT = re.compile(r"(?<!`)(`{1,3})(?!`)(?:(?!\n\n).){1,2000}?(?<!`)\1(?!`)|<!--.*?(?:-->|\Z)", re.DOTALL)
_MENTION = re.compile(r"(?<![^\s(*（，。：；、“「《【])@((?:\\ |[^\s，。；：、（）！？”」》】#]){1,500})")
# Chinese puts no space between a file's name and the words around it.
_RUN_ON = re.compile(r"(\.[A-Za-z]{2,8})[\u3400-\u9fff][^./\\]*$")
_AFTER_HAN = re.compile(r"(?<=[\u3400-\u9fff])@")
# `@alice`, `@types/node` and `@pytest.fixture` are prose, unless there is such a file.
_LOOKS_LIKE_FILE = re.compile(
    r"(?:\.{1,2}|~)?/.+|\w:/.+|.+\.(?:md|mdc|markdown|txt|rst|json|toml|ya?ml)", re.IGNORECASE
)


def _prose(text: str) -> str:
    """The text with its code blanked out, line for line."""
    lines, fence = [], ""
    in_list, may_start_code = False, True
    for line in text.split("\n"):
        marker, indented = _FENCE.match(line), line.startswith(("    ", "\t"))
        is_code = bool(fence or marker) or (indented and may_start_code and not in_list)
        if marker and not fence:
            fence = marker[1]
        elif marker and marker[1].startswith(fence) and not marker[2].strip():
            fence = ""
        if line.strip() and not is_code:
            in_list = bool(_LIST_ITEM.match(line)) or (in_list and line[0].isspace())
        may_start_code = is_code or not line.strip() or line.startswith("#")
        lines.append("" if is_code else line)
    return _CODE_OR_COMMENT.sub(lambda span: " " + "\n" * span[0].count("\n"), "\n".join(lines))


def find_imports(text: str) -> list[tuple[int, str]]:
    """Each path once, with the line of its first mention."""
    lines: dict[str, int] = {}
    for number, line in enumerate(_prose(text).split("\n")):
        for mention in _MENTION.findall(_AFTER_HAN.sub(" @", line)):
            mention = _RUN_ON.sub(r"\1", mention)
            if written := mention.rstrip(".,;:!?)*\"'").replace("\\ ", " ").replace("\\", "/"):
                lines.setdefault(written, number)
    return [(number, written) for written, number in lines.items()]


def follow_imports(
    rule: Rule, may_look_at: Callable[[str], bool], read: Callable[[str], Rule | Unreadable]
) -> tuple[list[Rule], list[Problem]]:
    """The rules that `rule` brings in, fewest hops first. Every problem is put at the line of `rule` that led to it."""
    imported: list[Rule] = []
    problems: list[Problem] = []
    seen, tries = {rule.location.real}, 0
    waiting: list[tuple[list[Rule], int | None]] = [([rule], None)]
    for chain, first_line in waiting:
        for own_line, written in chain[-1].imports:
            line = own_line if first_line is None else first_line
            if (tries := tries + 1) > MAX_IMPORTS:
                cause = tr("only {max_imports} imports are followed", max_imports=MAX_IMPORTS)
                return imported, [*problems, _broken(written, chain, cause, line)]
            target = _target(written, chain[-1], may_look_at, read)
            if isinstance(target, Unreadable):
                problems.append(_broken(written, chain, target.data["cause"], line))
            elif target and any(link.location.real == target.location.real for link in chain):
                problems.append(_broken(written, chain, tr("it loops"), line))
            elif target is None or target.location.real in seen:
                continue
            elif len(chain) > MAX_HOPS:
                cause = tr("it is over {max_hops} hops away", max_hops=MAX_HOPS)
                problems.append(_broken(written, chain, cause, line))
            else:
                seen.add(target.location.real)
                imported.append(target)
                waiting.append(([*chain, target], line))
    return imported, problems


def _target(
    written: str, importer: Rule, may_look_at: Callable[[str], bool], read: Callable[[str], Rule | Unreadable]
) -> Rule | Unreadable | None:
    """None for a mention that is no import."""
    is_meant = _LOOKS_LIKE_FILE.fullmatch(written)
    start = os.path.dirname(importer.location.real)
    path = os.path.normpath(os.path.join(start, os.path.expanduser(written) if written[:2] == "~/" else written))
    if not may_look_at(path):
        return leaves_workspace(path) if is_meant else None
    return read(path) if is_meant or os.path.isfile(path) else None


def _broken(written: str, chain: list[Rule], cause: str, line: int) -> Problem:
    what = f"@{one_line(written, 200)}"
    if len(chain) > 1:
        what += f" ({chain[-1].location.name})"
    return Problem("import", tr("The import {what} is not followed: {cause}.", what=what, cause=cause), line)
