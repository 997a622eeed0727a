"""What a line of shell would run, as bash's grammar reads it."""

import functools
import os
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# They run the command that their later words spell.
_WRAPPERS = frozenset(
    "builtin busybox command doas env exec find ionice nice nohup setsid stdbuf sudo time timeout watch xargs".split()  # noqa: SIM905
)
# They run a word as a script.
_SHELLS = frozenset({"bash", "dash", "eval", "ksh", "sh", "zsh"})
_MAX_NESTING, _MAX_WRAPPER_WORDS = 4, 32
_MAX_COMPUTED_BYTES = 1000
_LITERAL = frozenset({"command_name", "concatenation", "number", "raw_string", "string", "string_content", "word", '"'})
_EXPANDS = re.compile(r"(?<!\\)(?:\\\\)*[$`]")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class ParsedCommands(NamedTuple):
    # The words of each, with the program's bare name first.
    found: list[list[str]]
    # False when some program's name is known only once it runs.
    is_complete: bool


@functools.cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parse(script: str) -> "Node":
    from tree_sitter import Parser

    return Parser(_bash()).parse(script.encode()).root_node


def _text(node: "Node") -> str:
    return (node.text or b"").decode()


def _descendants(node: "Node") -> Iterator["Node"]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children


def _literal(node: "Node") -> str | None:
    """The word without its quotes, unless the shell would put something else in its place."""
    for part in _descendants(node):
        if part.type not in _LITERAL or (part.type in ("word", "string_content") and _EXPANDS.search(_text(part))):
            return None
    try:
        [word] = shlex.split(_text(node))
    except ValueError:
        return None
    return word


def _as_written(node: "Node") -> str:
    """A long word may hold every later command, and copying it for each would take quadratic time."""
    return _literal(node) or (_text(node) if node.end_byte - node.start_byte <= _MAX_COMPUTED_BYTES else "$_")


def lone_command(script: str) -> list[str] | None:
    """Its words, if it is one program with literal arguments and nothing else."""
    script = script.strip(" \t\n")
    if _CONTROL.search(script) or (root := _parse(script)).has_error:
        return None
    if [child.type for child in root.children] != ["command"]:
        return None
    words = [_literal(child) for child in root.children[0].children]
    # A second opinion on where the words end, since one wrong reading here would run a command unasked.
    return None if None in words or words != shlex.split(script) else shlex.split(script)


def leaves_running(script: str) -> bool:
    """Whether it starts something with `&`, and neither waits for that nor ends it."""
    if not re.search(r"(?<![&>|])&(?![&>])", script):
        return False
    lists = (node for node in _descendants(_parse(script)) if node.type != "binary_expression")
    is_started = any(child.type == "&" for node in lists for child in node.children)
    return is_started and not any(words[0] in ("kill", "pkill", "wait") for words in commands_in(script).found)


def commands_in(script: str, depth: int = 0) -> ParsedCommands:
    """Those in lists, pipelines, substitutions, wrappers such as `sudo` and scripts for `sh -c` too."""
    root = _parse(script.replace("\\\n", ""))
    found: list[list[str]] = []
    is_complete = not root.has_error and depth < _MAX_NESTING
    for node in _descendants(root) if depth < _MAX_NESTING else ():
        if node.type != "command" or not (name := node.child_by_field_name("name")):
            continue
        words = [_as_written(part) for part in (name, *node.children_by_field_name("argument"))]
        starts = min(len(words), _MAX_WRAPPER_WORDS) if os.path.basename(words[0]) in _WRAPPERS else 1
        is_complete &= not re.search(r"[$`*?{]", words[0])
        for start in range(starts):
            found.append(command := [os.path.basename(words[start]), *words[start + 1 :]])
            if command[0] in _SHELLS:
                scripts = [word for word in command[1:] if not word.startswith("-")]
                inner = commands_in(" ".join(scripts), depth + 1)
                found += inner.found
                # Without a script it runs whatever it is fed.
                is_complete &= inner.is_complete and bool(scripts)
                break
    return ParsedCommands(found, is_complete)
