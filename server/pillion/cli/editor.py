"""Opens a file in the person's own text editor."""

import os
from pathlib import Path

from pillion.core.errors import NotConfigured
from pillion.core.language import tr


def edit_file(path: Path) -> None:
    """Returns when the editor has closed."""
    import shlex
    import shutil
    import subprocess

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    try:
        program, *options = (word.strip('"') for word in shlex.split(editor, posix=os.name != "nt"))
        # On Windows only `which` finds a launcher such as code.cmd.
        subprocess.run([shutil.which(program) or program, *options, str(path)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise NotConfigured(
            tr("The editor {editor} failed. Set EDITOR, or open {path} yourself.", editor=editor, path=path)
        ) from None
