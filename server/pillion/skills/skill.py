"""One skill, read from its SKILL.md. Reading gives problems and never raises.

The Agent Skills format allows only text under `metadata`, so lists and switches are read in either form.
"""

import json
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pillion.core import front_matter
from pillion.core.catalogue import CatalogueItem
from pillion.core.errors import Unreadable
from pillion.core.front_matter import FrontMatter, as_list, as_switch, plain_key
from pillion.core.guard import redact
from pillion.core.language import tr
from pillion.core.text import encodable, one_line, sha256, size_of
from pillion_protocol.receipt import Reason, ReceiptEntry
from pillion_protocol.skills import Shortcut

FILE_NAME = "SKILL.md"
MAX_FILE_BYTES = 256 * 1024
MAX_LIST_ITEMS = 200
T = TypeVar("T")
SkillOrigin = Literal["builtin", "home", "user", "workspace"]
_OWN_FOLDER = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}")
_COMMAND = re.compile(r"[^\s/]{1,64}")


class SkillLocation(NamedTuple):
    # The name of its folder.
    id: str
    path: str
    origin: SkillOrigin
    # The workspace root whose text it is.
    root: Path | None = None


@dataclass(eq=False)
class Skill:
    location: SkillLocation
    prompt: str = ""
    name: str = ""
    description: str = ""
    # Tool names, or patterns such as `mcp__time__*`.
    required_tools: list[str] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)
    shortcuts: list[Shortcut] = field(default_factory=list)
    on_by_default: bool = True
    # It counts only for a built-in skill and for one in home.
    asks_for_always: bool = False
    always: bool = False
    # What to type after its command.
    hint: str = ""
    # Changes with its file.
    revision: str = ""
    # Only the user may apply it.
    hidden: bool = False
    # A skill that has one is not used: what could not be read may be a tool that it needs, or its scope.
    problems: list[str] = field(default_factory=list)
    _left_out: dict[Reason, ReceiptEntry] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.id = self.location.id
        self.size = size_of(self.prompt)
        # A workspace's switch is its own, whichever other workspace has a skill of that name.
        self.switch = f"{sha256(str(self.location.root))[:16]}/{self.id}" if self.location.root else self.id

    @cached_property
    def item(self) -> CatalogueItem:
        return CatalogueItem(self.id, self.description)

    @cached_property
    def folder(self) -> Path:
        return Path(self.location.path).parent

    @cached_property
    def _sendable(self) -> str:
        prompt = _OWN_FOLDER.sub(lambda _: encodable(os.path.realpath(self.folder)), self.prompt)
        return prompt if self.location.origin == "builtin" else redact(prompt)

    def has_files(self) -> bool:
        """Asks the disk."""
        try:
            names = () if self.location.origin == "builtin" else os.listdir(self.folder)
        except OSError:
            return False
        return any(name[0] != "." and name != FILE_NAME for name in names)

    def text(self, runs_commands: bool) -> str:
        """For the model, which needs the folder to run the scripts that the prompt names."""
        if not (runs_commands and self.has_files()):
            return self._sendable
        folder = encodable(os.path.realpath(self.folder))
        return f"{self._sendable}\n\nThis skill's files are in {folder}. Run its scripts by their full path."

    def is_for(self, scopes: Collection[str]) -> bool:
        return not self.scopes or any(scope in scopes for scope in self.scopes)

    def entry(self, reason: Reason, detail: str | None = None, *, applied: bool = False) -> ReceiptEntry:
        if detail is None and not applied and reason in self._left_out:
            return self._left_out[reason]
        digest = sha256(self.prompt) if applied else None
        entry = ReceiptEntry(kind="skill", name=self.id, path=self.location.path, applied=applied, reason=reason)
        entry.detail, entry.length, entry.sha256 = detail, len(self.prompt), digest
        if detail is None and not applied:
            self._left_out[reason] = entry
        return entry


def read_skill(location: SkillLocation, content: str | Unreadable) -> Skill:
    if isinstance(content, Unreadable):
        return Skill(location, name=location.id, problems=[content.data["cause"]], revision="unreadable")
    header = front_matter.parse(content)
    skill = Skill(location, header.body.strip("\n"), problems=[cause for _, cause in header.faults[:5]])
    metadata = _metadata(header, skill.problems)

    def read(key: str, convert: Callable[[Any], T]) -> T:
        # A JSON manifest has these at the top, and people who know it write them there.
        value = metadata.get(plain_key(key), header.get(key))
        try:
            return convert(value)
        except ValueError as error:
            skill.problems.append(f"{key}: {error}")
            return convert(None)

    title = metadata.get("title")
    skill.name = one_line((title if isinstance(title, str) else "") or header.text("name") or location.id, 200)
    skill.description = header.text("description") or one_line(skill.prompt.lstrip("# \n").partition("\n")[0], 200)
    skill.required_tools, skill.scopes = read("requiredTools", _names), read("scopes", _names)
    skill.shortcuts = read("shortcuts", _shortcuts)
    skill.on_by_default = read("enabled", as_switch) is not False
    skill.asks_for_always = bool(read("always", as_switch))
    skill.always = skill.asks_for_always and location.origin in ("builtin", "home")
    skill.hint, skill.revision = one_line(header.text("argument-hint"), 200), sha256(content)[:16]
    skill.hidden = bool(read("disable-model-invocation", as_switch))
    if not skill.prompt.strip():
        skill.problems.append(tr("it has no instructions below its header"))
    return skill


def _metadata(header: FrontMatter, problems: list[str]) -> dict[str, Any]:
    metadata = header.get("metadata") or {}
    if isinstance(metadata, dict):
        return {plain_key(key): value for key, value in metadata.items()}
    # Other tools keep all sorts of things here, which do no harm unless they were meant for Pillion.
    if re.search("required.?tools|scopes|shortcuts|enabled", str(metadata), re.IGNORECASE):
        problems.append(tr("metadata must be a table of `key: value` lines"))
    return {}


def _names(value: Any) -> list[str]:
    names = list(dict.fromkeys(name for item in as_list(value) for name in item.split()))
    if len(names) > MAX_LIST_ITEMS:
        raise ValueError(tr("it has over {max_list_items} items", max_list_items=MAX_LIST_ITEMS))
    return names


def _shortcuts(value: Any) -> list[Shortcut]:
    """A list, or the same as JSON text. A bare name is a shortcut with no prompt of its own."""
    try:
        if isinstance(value, str):
            value = json.loads(value) if "{" in value else _names(value)
        items = [value] if isinstance(value, dict) else value or []
        shortcuts = list(map(Shortcut.model_validate, items))
    except (ValueError, RecursionError, TypeError):
        raise ValueError(tr("each needs a command, and may have a title and a prompt")) from None
    for shortcut in shortcuts:
        shortcut.command = shortcut.command.removeprefix("/")
        if not _COMMAND.fullmatch(shortcut.command):
            raise ValueError(tr("a command is one word of up to 64 characters"))
    return shortcuts
