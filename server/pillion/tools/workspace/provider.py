"""The definitions of the workspace tools."""

from collections.abc import Sequence
from functools import partial

from pillion.core.client import Client
from pillion.core.home import Home
from pillion.core.tool import Tool, reader
from pillion.core.workspace import Workspace
from pillion.tools.schemas import object_schema
from pillion.tools.workspace.editing import Editing
from pillion.tools.workspace.moving import Moving
from pillion.tools.workspace.paths import Paths
from pillion.tools.workspace.reading import Reading
from pillion.tools.workspace.searching import Searching

_TEXT, _SWITCH, _LINE = {"type": "string"}, {"type": "boolean"}, {"type": "integer", "minimum": 1}
_GLOB = {"type": "string", "description": "Such as *.py or src/**/*.{c,h}"}


class WorkspaceTools:
    def __init__(self, home: Home, workspace: Workspace, client: Client) -> None:
        paths = Paths(home, workspace)
        reading, searching = Reading(paths, client), Searching(paths)
        editing, moving = Editing(paths, client), Moving(paths, client)
        define = partial(Tool, path_parameters=("path",), needs_workspace=True)
        define_change = partial(define, changes_things=True)
        self._tools = (
            define(
                "read_file",
                "Read a text file of the workspace, or some of its lines. Paths start at the workspace folder.",
                object_schema("path", path=_TEXT, start_line=_LINE, end_line=_LINE),
                prepare=reading.prepare,
                action="read",
            ),
            define(
                "list_files",
                "List the files of the workspace, or those under path, honouring .gitignore.",
                object_schema(path=_TEXT, glob=_GLOB),
                prepare=reader(searching.list_files),
                action="search",
            ),
            define(
                "search_files",
                "Find lines in the workspace's files by a regular expression. Lower case matches any case.",
                object_schema("pattern", pattern={**_TEXT, "minLength": 1}, path=_TEXT, glob=_GLOB, literal=_SWITCH),
                prepare=reader(searching.search),
                action="search",
            ),
            define_change(
                "edit_file",
                "Replace old_text, copied exactly and found once in the file, with new_text.",
                object_schema("path new_text", path=_TEXT, old_text=_TEXT, new_text=_TEXT, replace_all=_SWITCH),
                prepare=editing.prepare_edit,
                action="edit",
            ),
            define_change(
                "write_file",
                "Create a file, or replace all of its text.",
                object_schema("path text", path=_TEXT, text=_TEXT),
                prepare=editing.prepare_write,
                action="edit",
            ),
            define_change(
                "move_file",
                "Move or rename a file or folder.",
                object_schema("path new_path", path=_TEXT, new_path=_TEXT),
                prepare=moving.prepare_move,
                action="move",
                path_parameters=("path", "new_path"),
            ),
            define_change(
                "delete_file",
                "Delete a file, or a folder with all that is in it.",
                object_schema("path", path=_TEXT),
                prepare=moving.prepare_delete,
                action="delete",
            ),
        )

    def tools(self) -> Sequence[Tool]:
        return self._tools
