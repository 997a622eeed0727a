"""The `load_skill` tool: it activates a skill, reads a skill's files, and searches a catalogue that was cut."""

import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from pillion.core.catalogue import budget, look_up
from pillion.core.errors import NotFound, TooLarge
from pillion.core.footprint import Footprint
from pillion.core.guard import Guard
from pillion.core.tool import Outcome, Tool, blocking_reader
from pillion.core.turn import Turn
from pillion.skills.skill import FILE_NAME, Skill
from pillion_protocol.base import Json

# For the skills that are applied: at most this many bytes, and this share of a small context.
SKILLS_BYTES, SKILLS_SHARE = 128 * 1024, 0.4
LOADER = "load_skill"
_LISTED_FILES = 50
_TEXT = {"type": "string"}
_SCHEMA = {"type": "object", "properties": {"name": _TEXT, "file": _TEXT, "query": _TEXT}}


class SkillLoader:
    """`loadable` gives the skills that the model may load."""

    def __init__(self, loadable: Callable[[Turn | None], list[Skill]], guard: Callable[[], Guard]) -> None:
        self._loadable = loadable
        self._guard = guard
        self.tool = Tool(
            LOADER,
            "Load a skill by name, read one of its files (name and file), or search the skills by query.",
            _SCHEMA,
            prepare=blocking_reader(self._run),
        )

    def _run(self, arguments: Json, turn: Turn | None) -> Outcome:
        # People know a skill by its `id`, and so may a model.
        skills, name = self._loadable(turn), str(arguments.get("name") or arguments.get("id") or "")
        skill = next((s for s in skills if s.id == name), None) or next((s for s in skills if s.name == name), None)
        if skill is None:
            offered = [(each.item, each.location.root) for each in skills]
            return look_up(offered, name, arguments.get("query"))
        quoted = Footprint.of_roots([skill.location.root])
        if file := arguments.get("file"):
            return Outcome(self._read(skill, file), footprint=quoted)
        guard, folder = self._guard(), Path(os.path.realpath(skill.folder))
        found = itertools.islice(_files(skill), _LISTED_FILES * 10)
        files = list(itertools.islice((n for n in found if not guard.judge(folder / n, within=folder)), _LISTED_FILES))
        note = f"\nIts files, which you can read with `file`: {', '.join(files)}" if files else ""
        if turn is None:
            # The user's own call has no conversation to add the skill to.
            return Outcome(skill.prompt + note)
        if skill.size > budget(turn.profile, SKILLS_BYTES, SKILLS_SHARE):
            raise TooLarge("That skill is too long for this model's context.")
        loaded = quoted | Footprint(loaded_skills=(skill.id,))
        return Outcome(f"Loaded. The skill applies from now on.{note}", footprint=loaded)

    def _read(self, skill: Skill, file: str) -> str:
        missing = NotFound(f"The skill {skill.id} has no such file. Give a path inside its folder.")
        folder = os.path.realpath(os.path.dirname(skill.location.path))
        path = Path(os.path.normpath(os.path.join(folder, file.replace("\\", "/"))))
        if "\0" in file or not path.is_relative_to(folder) or not Path(os.path.realpath(path)).is_relative_to(folder):
            raise missing
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            raise missing
        try:
            return self._guard().read_text(path, within=Path(folder))
        except FileNotFoundError:
            raise missing from None


def _files(skill: Skill) -> Iterator[str]:
    top = os.path.dirname(skill.location.path)
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("node_modules", "__pycache__"))
        for name in sorted(names):
            if name[0] != "." and name.isprintable() and (folder, name) != (top, FILE_NAME):
                yield Path(folder, name).relative_to(top).as_posix()
