"""Puts what was typed after a slash command into its prompt. `$1` is left alone: it may be a price, or awk's."""

import re

_PLACEHOLDER = re.compile(r"\$ARGUMENTS(?:\[(\d{1,3})\])?(?![A-Za-z0-9_])|\$\{input:([\w-]+)(?::[^}\n]{0,200})?\}")
_WORD = re.compile(r"""(?:([\w-]++)=)?(?:"([^"]*+)"|'([^']*+)'|“([^”“]*+)”|(\S+))""")


def takes_arguments(prompt: str) -> bool:
    return "$ARGUMENTS" in prompt and any(not found[2] for found in _PLACEHOLDER.finditer(prompt))


def without_arguments(prompt: str) -> str:
    """For a skill that was applied without a command."""
    return _PLACEHOLDER.sub(lambda found: found[0] if found[2] else "[what the user asks for]", prompt)


def filled(prompt: str, typed: str, *, inputs: bool = False) -> str:
    """What no placeholder takes follows the prompt. With `inputs`, a prompt file's `${input:name}` is filled too."""
    words = list(_WORD.finditer(typed))
    values = [word[0] if word[1] else word[word.lastindex or 0] for word in words]
    names = {found[2] for found in _PLACEHOLDER.finditer(prompt) if found[2] and inputs}
    named = {word[1]: place for place, word in enumerate(words) if word[1] in names}
    takes_all = len(names) == 1 and not named and bool(typed)
    unused = set(range(len(words)))

    def value(found: re.Match[str]) -> str:
        index, name = found.groups()
        if name in named:
            unused.discard(named[name])
            return (word := words[named[name]])[word.lastindex or 0]
        if name and not takes_all:
            return found[0]
        if index:
            unused.discard(int(index))
            return values[int(index)] if int(index) < len(values) else ""
        unused.clear()
        return typed

    text = _PLACEHOLDER.sub(value, prompt)
    return "\n\n".join(filter(None, [text, typed if unused else ""]))
