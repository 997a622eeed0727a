"""Reading a folder that a running process may be writing to."""

import contextlib
import os
from pathlib import Path


def contents(folder):
    """Each file's bytes, and False for a folder. What vanishes meanwhile, as a temporary file does, is left out."""
    found = {}
    for parent, folders, files in os.walk(folder):
        found |= {Path(parent, name): False for name in folders}
        for name in files:
            with contextlib.suppress(FileNotFoundError):
                found[Path(parent, name)] = Path(parent, name).read_bytes()
    return found


def holders_of(text, folder):
    return [path for path, data in contents(folder).items() if data and text.encode() in data]
