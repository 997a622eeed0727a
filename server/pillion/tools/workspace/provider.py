"""The definitions of the workspace tools. Their code is loaded at the first call."""

from collections.abc import Sequence
from functools import cached_property

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.tool import Tool, runs_freely
from pillion.core.turn import Turn
from pillion.core.workspace import Workspace
from pillion.tools.schemas import object_schema
from pillion.tools.workspace.editing import Editing
from pillion.tools.workspace.paths import Paths
from pillion.tools.workspace.reading import Reading

_TEXT, _SWITCH, _LINE = {"type": "string"}, {"type": "boolean"}, {"type": "integer", "minimum": 1}
_GLOB = {"type": "string", "description": "Such as *.py or src/**/*.{c,h}"}


def _has_folder(turn: Turn) -> bool:
    return bool(turn.workspace.roots)


class WorkspaceTools:
    def __init__(self, home: Home, workspace: Workspace, client: Client) -> None:
        self._home = home
        self._workspace = workspace
        self._client = client
        self._tools = (
            Tool(
                "read_file",
                "Read a text file of the workspace, or some of its lines. Paths start at the workspace folder.",
                object_schema("path", path=_TEXT, start_line=_LINE, end_line=_LINE),
                lambda arguments, turn: self._reading.read(arguments, turn),
                lambda arguments, turn: self._reading.review(arguments, turn),
                is_useful=_has_folder,
            ),
            Tool(
                "list_files",
                "List the files of the workspace, or those under path, honouring .gitignore.",
                object_schema(path=_TEXT, glob=_GLOB),
                lambda arguments, turn: self._reading.list(arguments, turn),
                runs_freely,
                is_useful=_has_folder,
            ),
            Tool(
                "search_files",
                "Find lines in the workspace's files by a regular expression. Lower case matches any case.",
                object_schema("pattern", pattern={**_TEXT, "minLength": 1}, path=_TEXT, glob=_GLOB, literal=_SWITCH),
                lambda arguments, turn: self._reading.search(arguments, turn),
                runs_freely,
                is_useful=_has_folder,
            ),
            Tool(
                "edit_file",
                "Replace old_text, copied exactly and found once in the file, with new_text. "
                "Leave out old_text to create a file. The user sees the diff.",
                object_schema("path new_text", path=_TEXT, old_text=_TEXT, new_text=_TEXT, replace_all=_SWITCH),
                lambda arguments, turn: self._editing.edit(arguments, turn),
                lambda arguments, turn: self._editing.review(arguments, turn),
                is_useful=_has_folder,
                changes_things=True,
            ),
        )

    def tools(self) -> Sequence[Tool]:
        return self._tools

    @cached_property
    def _paths(self) -> Paths:

        return Paths(self._home, self._workspace)

    @cached_property
    def _reading(self) -> Reading:

        return Reading(self._paths, self._client)

    @cached_property
    def _editing(self) -> Editing:

        return Editing(self._paths, self._client)
