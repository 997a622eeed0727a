"""The rule files that a person wrote for other assistants, for all projects."""

import os
from collections.abc import Iterator
from pathlib import Path

from pillion.core.text import encodable
from pillion.rules.assistants import Assistant, with_tilde
from pillion.rules.formats import FOLDER_FORMATS, IMPORTED, OVERRIDE, Format
from pillion.rules.links.target import instruction_file
from pillion.rules.rule import RuleLocation


def user_locations(assistant: Assistant, folder: Path) -> Iterator[RuleLocation]:
    """The files and folders that exist, with their links not yet followed."""
    places: list[tuple[Path, Format]] = []
    if assistant.override:
        places.append((folder / assistant.override, OVERRIDE))
    if "/" not in assistant.files[0] or not assistant.rule_folder:
        places.append((instruction_file(assistant, folder), IMPORTED))
    places += [(folder / os.path.expanduser(name), IMPORTED) for name in assistant.other_files]
    if assistant.rule_folder:
        places.append((folder / assistant.rule_folder[0], FOLDER_FORMATS[assistant.rule_folder[1]]))
    for path, each in places:
        if os.path.lexists(path):
            yield RuleLocation(folder, None, encodable(with_tilde(path)), str(path), str(path), each)
