"""CPU time of each parser of rules at a usual input, at ten times that, and at a hundred times."""

import time
from pathlib import Path

from pillion.core import front_matter
from pillion.core.globs import split_globs
from pillion.rules.additions import new_parts
from pillion.rules.checks import secrets
from pillion.rules.formats import format_of
from pillion.rules.imports import find_imports
from pillion.rules.links.block import own_text, with_block
from pillion.rules.reading import read_rule
from pillion.rules.rule import RuleLocation

NAME = ".cursor/rules/a.mdc"
LOCATION = RuleLocation(Path("/"), Path("/"), NAME, NAME, NAME, *format_of(NAME))


def lines(template, count):
    return "".join(template.format(n=n) for n in range(count))


def prose(times):
    return lines("- Keep `item{n}` short, as @docs/part{n}.md says.\n", 80 * times)


# Each makes its input for a multiple of the usual size, and parses it.
CASES = {
    "header": (lambda k: f"---\n{lines('key{n}: Use when: this' + chr(10), 10 * k)}---\n", front_matter.parse),
    "glob list": (lambda k: lines("my docs{n}/*.{{c,h}}, ", 20 * k), split_globs),
    "whole rule": (
        lambda k: f"---\nglobs: {lines('p{n}/*.py,', 5 * k)}\n---\n{prose(k)}",
        lambda t: read_rule(LOCATION, t),
    ),
    "imports": (prose, find_imports),
    "imports, stray backticks": (lambda k: "` a `` b ``` @c " * 250 * k, find_imports),
    "imports, one long word": (lambda k: "@" + "a.md文" * 800 * k, find_imports),
    "secrets": (prose, lambda text: secrets(text, hidden=True)),
    "link block": (prose, lambda text: own_text(with_block(text, text))),
    "link block, stray markers": (lambda k: "<!-- pillion:begin 00000000 -->\nText\n" * 100 * k, own_text),
    "import merge": (prose, lambda text: new_parts(text, text.replace("1", "2"))),
}


def main():
    for name, (make, parse) in CASES.items():
        parse(make(1))
        figures = []
        for text in map(make, (1, 10, 100)):
            start = time.process_time()
            parse(text)
            figures.append(f"{len(text):>9,} characters {(time.process_time() - start) * 1000:7.1f} ms")
        print(f"{name:26}", *figures)


if __name__ == "__main__":
    main()
