"""`${…}` in a server's or a local tool's settings, as the editors spell it."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from pillion.core.errors import NotConfigured
from pillion.core.language import tr

_VARIABLE = re.compile(r"\$\{(env:|input:)?([\w.()/-]+?)(?::-([^}]*))?\}")
_TILDE = re.compile(r"^(--?[\w-]+=)?~(?=[/\\]|$)")


def expand_tilde(argument: str) -> str:
    """`~/notes` or `--root=~/notes`, as people write it for a shell."""
    return _TILDE.sub(lambda found: f"{found[1] or ''}{Path.home()}", argument)


def expand(text: str, root: Path | None, own: Collection[str] = ()) -> str:
    """A plain `${NAME}` that is among the program's `own` variables is left for the program."""
    known = {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
    if root:
        known |= {"workspaceFolder": str(root), "workspaceRoot": str(root), "workspaceFolderBasename": root.name}

    def value(found: re.Match[str]) -> str:
        kind, name, default = found.groups()
        if kind == "input:":
            raise NotConfigured(
                tr("{found} is a prompt of VS Code. Write the value, or ${{env:NAME}}, in its place", found=found[0])
            )
        if not kind and name in own:
            return found[0]
        given = os.environ.get(name) if kind else known.get(name, os.environ.get(name))
        if default is not None:
            return given or str(default)
        if given is not None:
            return given
        if name.startswith("workspace"):
            raise NotConfigured(tr("{found} needs an open folder", found=found[0]))
        raise NotConfigured(tr("the environment variable {name} is not set", name=name))

    # Past the last brace, each `${A:-` would be searched to the end in vain.
    head, brace, tail = text.rpartition("}")
    return _VARIABLE.sub(value, head + brace) + tail
