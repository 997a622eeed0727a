"""From a rule's header to its mode and globs. What cannot be read narrows the rule's scope, and never widens it."""

import difflib
import re
from typing import Any

from pillion.core import front_matter
from pillion.core.front_matter import FrontMatter, as_list, as_switch, plain_key
from pillion.core.globs import Globs, separate_globs
from pillion.core.language import tr
from pillion.rules.rule import Problem, Rule, RuleLocation
from pillion_protocol.receipt import RuleMode

_GLOB_KEYS = ("paths", "globs", "applyTo", "fileMatchPattern")
# The keys that name a mode, and what each of their values means.
_MODES: dict[str, dict[str, RuleMode]] = {
    "trigger": {
        "always_on": "always",
        "glob": "glob",
        "model_decision": "requested",
        "agent": "requested",
        "manual": "manual",
    },
    "inclusion": {"always": "always", "fileMatch": "glob", "auto": "requested", "manual": "manual"},
}
_SCOPE_KEYS = {plain_key(key): key for key in (*_GLOB_KEYS, "alwaysApply", *_MODES)}
_STRAY_KEY = re.compile(rf"[ \t]*(?:---[ \t]*)?(?:{'|'.join(_SCOPE_KEYS.values())})[ \t]*[:：=]")
_RULER = re.compile(r"\s*(?:[-+=~]{2,}|[—–]+-*)\s*")
_STRAY_LINES = 12


def read_with_header(location: RuleLocation, content: str) -> Rule:
    header = front_matter.parse(content)
    rule = Rule(location, header.body, description=header.text("description"))
    faults = header.faults if header.present else _stray_header(content)
    _read_globs(rule, header, faults)
    stated = _stated_mode(rule, header, faults)
    _look_for_slips(rule, header, faults)
    rule.mode = stated or ("glob" if rule.globs.written else "manual" if faults else _unscoped_mode(rule, header))
    if rule.mode == "requested" and not rule.description:
        rule.mode = "manual"
    outcome = tr(" The rule is sent only when you name it.")
    for line, cause in faults[:5]:
        message = tr("The header cannot be read: {cause}.", cause=cause)
        rule.problems.append(Problem("header", message + (outcome if rule.mode == "manual" else ""), line))
    return rule


def _stray_header(content: str) -> list[tuple[int, str]]:
    """A header under a title, or between the wrong lines, would otherwise pass for a rule with no scope."""
    lines = content.lstrip().split("\n", _STRAY_LINES)[:_STRAY_LINES]
    skipped = content[: len(content) - len(content.lstrip())].count("\n")
    for number, line in enumerate(lines):
        if number and line.startswith("```"):
            break
        if _STRAY_KEY.match(line) and (number < 2 or any(map(_RULER.fullmatch, lines))):
            cause = tr("it must come first in the file, between two --- lines")
            return [(skipped + number, cause)]
    return []


def _glob_key(rule: Rule, header: FrontMatter) -> str:
    """Another tool's key is honoured where ignoring it would send the rule always."""
    own = rule.location.format.glob_key or ""
    candidates = (own, *_GLOB_KEYS) if rule.location.format.unscoped == "always" else ()
    return next((key for key in candidates if header.get(key)), own)


def _read_globs(rule: Rule, header: FrontMatter, faults: list[tuple[int, str]]) -> None:
    key = _glob_key(rule, header)
    rule.glob_line = header.line_of(key)
    try:
        written = [glob for item in as_list(header.get(key)) for glob in separate_globs(item)]
        rule.globs = Globs(written, anywhere=key != "paths")
    except ValueError as error:
        faults.append((rule.glob_line, f"{key}: {error}"))


def _stated_mode(rule: Rule, header: FrontMatter, faults: list[tuple[int, str]]) -> RuleMode | None:
    key = rule.location.format.mode_key
    if key is None or not (value := header.get(key)):
        return None
    try:
        if key in _MODES:
            return _named_mode(_MODES[key], value, rule)
        if as_switch(value):
            return "always"
    except ValueError as error:
        faults.append((header.line_of(key), f"{key}: {error}"))
        return "manual" if key in _MODES else None
    return None if rule.globs.written or faults else "requested"


def _named_mode(modes: dict[str, RuleMode], value: Any, rule: Rule) -> RuleMode:
    mode = next((mode for name, mode in modes.items() if plain_key(name) == plain_key(str(value))), None)
    if mode is None:
        raise ValueError(tr("it must be one of {choices}", choices=", ".join(modes)))
    if mode == "glob" and not rule.globs.written:
        raise ValueError(tr("glob needs globs"))
    return mode


def _unscoped_mode(rule: Rule, header: FrontMatter) -> RuleMode:
    # `paths: []` names no file, which is not the same as naming all.
    names_none = rule.location.format.glob_key == "paths" and header.get("paths") not in (None, "")
    return "manual" if names_none else rule.location.format.unscoped


def _look_for_slips(rule: Rule, header: FrontMatter, faults: list[tuple[int, str]]) -> None:
    """Keys that were meant to scope the rule, but are misspelt, indented too far, or another tool's."""
    own = [key for key in (rule.location.format.glob_key, rule.location.format.mode_key) if key]
    for key, entry in header.entries.items():
        for below, line in enumerate(entry.written.split("\n")[1:], 1):
            if _STRAY_KEY.match(line) and line.split(":")[0].strip() in own:
                cause = tr("line {line} is indented", line=entry.line + below + 1)
                faults.append((entry.line + below, cause))
        if key in rule.location.format.unknown_scope_keys and entry.value:
            faults.append((entry.line, tr("Pillion cannot scope by {key}", key=key)))
        elif key in _SCOPE_KEYS:
            if _SCOPE_KEYS[key] not in own and entry.value:
                names = ", ".join(own)
                message = tr("This format has {names}, not {key}.", names=names, key=entry.key)
                rule.problems.append(Problem("foreignKey", message, entry.line, "warning"))
        elif key not in ("description", "name") and (meant := _nearest(key, own)):
            faults.append((entry.line, tr("{key} should be {meant}", key=entry.key, meant=meant)))


def _nearest(key: str, own: list[str]) -> str | None:
    spellings = {plain_key(each): each for each in own}
    close = difflib.get_close_matches(key, spellings, 1, 0.8)
    return spellings[close[0]] if close else None
