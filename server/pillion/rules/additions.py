"""Which parts of a text the rules do not have yet."""

import re

_HEADING = re.compile(r"(#{1,6})\s")
_BULLET = re.compile(r"[-*+]\s+")
_STEP = re.compile(r"\d+[.)]\s")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


def _statements(text: str) -> list[str]:
    """Each heading, list item or line, with the lines that carry it on. Joined, they are the text again."""
    statements: list[list[str]] = []
    fence, last, is_led = "", "", False
    for line in text.strip("\n").split("\n"):
        marker = _FENCE.match(line)
        if statements and (fence or marker or _continues(line, statements[-1], last, is_led)):
            statements[-1].append(line)
        else:
            statements.append([line])
            is_led = False
        if marker and (not fence or marker[1].startswith(fence)):
            fence = "" if fence else marker[1]
        last = line.rstrip() or last
        is_led |= last.endswith((":", "：")) and not _BULLET.match(statements[-1][0])
    return ["\n".join(lines) + "\n" for lines in statements]


def _continues(line: str, statement: list[str], last: str, is_led: bool) -> bool:
    """`last` is the latest line with text. An item below "Never:" would mean something else without that line."""
    if not line.strip():
        return True
    if _HEADING.match(line) or _HEADING.match(statement[0]):
        return False
    if line[0].isspace() or _STEP.match(line):
        return True
    if _BULLET.match(line):
        return is_led
    is_wrapped = bool(statement[-1].strip()) and line[0].islower()
    return is_wrapped or last.endswith((":", "：", ",", "，")) or line[0] == last[:1] == "|"


def _keyed(text: str) -> list[tuple[tuple[str, str], str]]:
    """Each statement after its key: its nearest heading, unless that is the title of the whole text, and its words."""
    statements, keyed, heading = _statements(text), [], ""
    has_title = [each for each in statements if each.startswith("# ")] == statements[:1]
    for place, statement in enumerate(statements):
        if _HEADING.match(statement) and not (has_title and place == 0):
            heading = statement.strip("# \n")
        bullet = _BULLET.match(statement)
        keyed.append(((heading, " ".join(statement[bullet.end() if bullet else 0 :].split())), statement))
    return keyed


def new_parts(text: str, known: str) -> str:
    """The text less what `known` says already. What is left keeps its headings."""
    if f"\n{text.strip()}\n" in f"\n{known}\n":
        return ""
    said = {key for (heading, words), _ in _keyed(known) for key in ((heading, words), ("", words))}
    keyed = _keyed(text)
    if not any(key in said for key, statement in keyed if not _HEADING.match(statement)):
        return text.strip("\n")
    kept: list[str] = []
    # The headings above the current statement that have not been kept yet, by level.
    waiting: dict[int, str] = {}
    for key, statement in keyed:
        if marks := _HEADING.match(statement):
            waiting = {level: each for level, each in waiting.items() if level < len(marks[1])}
            waiting[len(marks[1])] = statement
        elif key not in said:
            kept += [*waiting.values(), statement]
            waiting = {}
    return "".join(kept).strip("\n")


def set_apart(addition: str, known: str, heading: str) -> str:
    """An addition must not come to stand under the last heading of the rules, which may narrow it."""
    is_narrowed = any(key[0] for key, _ in _keyed(known)[-1:])
    return f"# {heading}\n\n{addition}" if is_narrowed and not addition.startswith("# ") else addition
