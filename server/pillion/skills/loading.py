"""The `load_skill` tool: it activates a skill, reads a skill's files, and searches a catalogue that was cut."""

import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from pillion.core.catalogue import budget, look_up
from pillion.core.errors import NotFound, TooLarge, Unreadable
from pillion.core.files import read_text
from pillion.core.tool import Tool, runs_freely
from pillion.core.turn import Turn
from pillion.skills.skill import FILE_NAME, Skill
from pillion_protocol.base import Json
from pillion_protocol.tools import ToolResult

# For the skills that are applied: at most this many bytes, and this share of a small context.
SKILLS_BYTES, SKILLS_SHARE = 128 * 1024, 0.4
# A key of `turn.scratch`.
ANY_TO_LOAD = "skills to load"
_LISTED_FILES = 50
_TEXT = {"type": "string"}
_SCHEMA = {"type": "object", "properties": {"name": _TEXT, "file": _TEXT, "query": _TEXT}}


class SkillLoader:
    """`loadable` gives the skills that the model may load. `follow` confines a workspace's files."""

    def __init__(
        self, loadable: Callable[[Turn | None], list[Skill]], follow: Callable[[str], str | Unreadable]
    ) -> None:
        self._loadable = loadable
        self._follow = follow
        self.tool = Tool(
            "load_skill",
            "Load a skill by name, read one of its files (name and file), or search the skills by query.",
            _SCHEMA,
            self._run,
            runs_freely,
            is_useful=lambda turn: bool(turn.scratch.get(ANY_TO_LOAD)),
        )

    async def _run(self, arguments: Json, turn: Turn | None) -> ToolResult:
        # People know a skill by its `id`, and so may a model.
        skills, name = self._loadable(turn), str(arguments.get("name") or arguments.get("id") or "")
        skill = next((s for s in skills if s.id == name), None) or next((s for s in skills if s.name == name), None)
        if skill is None:
            offered = [(each.item, each.location.root) for each in skills]
            return look_up(offered, name, arguments.get("query"), turn)
        if turn and skill.location.root:
            turn.quote_workspace(skill.location.root)
        if file := arguments.get("file"):
            return ToolResult(text=self._read(skill, file))
        files = list(itertools.islice(_files(skill), _LISTED_FILES))
        note = f"\nIts files, which you can read with `file`: {', '.join(files)}" if files else ""
        if turn is None:
            # The user's own call has no system message to put the skill in.
            return ToolResult(text=skill.prompt + note)
        if skill.size > budget(turn, SKILLS_BYTES, SKILLS_SHARE):
            raise TooLarge("That skill is too long for this model's context.")
        keep_loaded(turn, skill)
        return ToolResult(text=f"Loaded. The skill is now in the system message.{note}")

    def _read(self, skill: Skill, file: str) -> str:
        missing = NotFound(f"The skill {skill.id} has no such file. Give a path inside its folder.")
        folder = os.path.realpath(os.path.dirname(skill.location.path))
        path = Path(os.path.normpath(os.path.join(folder, file.replace("\\", "/"))))
        if "\0" in file or not path.is_relative_to(folder) or not Path(os.path.realpath(path)).is_relative_to(folder):
            raise missing
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            raise missing
        if skill.location.root and isinstance(refusal := self._follow(str(path)), Unreadable):
            raise refusal
        try:
            return read_text(path)
        except FileNotFoundError:
            raise missing from None


def keep_loaded(turn: Turn, skill: Skill) -> None:
    """For the rest of the conversation. The latest comes last."""
    turn.memory.loaded_skills = [*(other for other in turn.memory.loaded_skills if other != skill.id), skill.id]


def _files(skill: Skill) -> Iterator[str]:
    top = os.path.dirname(skill.location.path)
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("node_modules", "__pycache__"))
        for name in sorted(names):
            if name[0] != "." and name.isprintable() and (folder, name) != (top, FILE_NAME):
                yield Path(folder, name).relative_to(top).as_posix()
