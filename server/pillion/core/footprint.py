"""What a conversation has touched. It decides which rules apply, and which calls must ask."""

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import ConfigDict

from pillion.core.text import encodable
from pillion.core.workspace import Workspace
from pillion_protocol.base import Model

_MAX_PATH_LENGTH = 4096


class Footprint(Model):
    """Each message stores its own share, so the whole follows the branch. In each list the latest comes last."""

    model_config = ConfigDict(frozen=True)

    # Absolute, with the links in their folders followed.
    files: tuple[str, ...] = ()
    # The workspace roots whose text the model has seen.
    quoted_roots: tuple[str, ...] = ()
    loaded_rules: tuple[str, ...] = ()
    loaded_skills: tuple[str, ...] = ()
    found_tools: tuple[str, ...] = ()
    # The approvals that last for the conversation.
    consents: tuple[str, ...] = ()
    read_records: bool = False

    @staticmethod
    def of_roots(roots: Iterable[Path | None]) -> "Footprint":
        return Footprint(quoted_roots=tuple(sorted({encodable(str(root)) for root in roots if root})))

    @staticmethod
    def of_files(files: Iterable[Path], workspace: Workspace) -> "Footprint":
        """Asks the disk. A link counts both where it stands and where it leads."""
        paths = [
            path
            for file in files
            if len(str(file)) <= _MAX_PATH_LENGTH
            for path in (Path(os.path.realpath(file.parent), file.name), Path(os.path.realpath(file)))
        ]
        roots = Footprint.of_roots(map(workspace.root_of_real, paths))
        return Footprint(files=tuple(dict.fromkeys(encodable(str(path)) for path in paths))) | roots

    def __or__(self, later: "Footprint | None") -> "Footprint":
        if later is None or later is NOTHING:
            return self
        if self is NOTHING:
            return later
        return Footprint.model_construct(
            files=_merged(self.files, later.files),
            quoted_roots=_merged(self.quoted_roots, later.quoted_roots),
            loaded_rules=_merged(self.loaded_rules, later.loaded_rules),
            loaded_skills=_merged(self.loaded_skills, later.loaded_skills),
            found_tools=_merged(self.found_tools, later.found_tools),
            consents=_merged(self.consents, later.consents),
            read_records=self.read_records or later.read_records,
        )


NOTHING = Footprint.model_construct()


def _merged(earlier: tuple[str, ...], later: tuple[str, ...]) -> tuple[str, ...]:
    again = set(later)
    return (*(item for item in earlier if item not in again), *later) if later else earlier
