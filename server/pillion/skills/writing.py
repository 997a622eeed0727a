"""From a manifest to the text of a SKILL.md that any Agent Skills reader accepts."""

import json
import sys
import textwrap
from functools import cache
from typing import TYPE_CHECKING, Any

from pillion.core import front_matter
from pillion.core.errors import InvalidInput, TooLarge
from pillion.core.front_matter import FrontMatter, plain_key
from pillion.core.language import tr
from pillion.core.names import PORTABLE_NAME
from pillion.core.text import is_text, one_line, size_of, with_lf
from pillion.skills.skill import MAX_FILE_BYTES, SkillLocation, read_skill
from pillion_protocol.skills import SaveSkillParams

if TYPE_CHECKING:
    import yaml

MAX_DESCRIPTION_LENGTH = 1024


@cache
def _dumper() -> "type[yaml.SafeDumper]":
    # PyYAML is slow to import, and listing the skills needs none of it.
    import yaml

    class Dumper(yaml.SafeDumper):
        """Keeps each value on its key's line, by escaping line breaks."""

        def choose_scalar_style(self) -> str:
            style: str = super().choose_scalar_style()
            return '"' if self.analysis and self.analysis.multiline else style

    return Dumper


def check_id(skill_id: str) -> str:
    """Dots may stand between names, as in `acme.sql-review`."""
    if len(skill_id) > 64 or not all(map(PORTABLE_NAME.fullmatch, skill_id.split("."))):
        shown = one_line(skill_id, 80)
        raise InvalidInput(
            tr("{shown!r} cannot be a skill's id, which has up to 64 letters, digits, _, - and dots.", shown=shown)
        )
    return skill_id


def skill_text(manifest: SaveSkillParams, old_text: str = "") -> str:
    """Whatever the old header holds and the manifest does not name is kept. Raises if it would not read back."""
    old, prompt = front_matter.parse(old_text), with_lf(manifest.system_prompt).strip("\n")
    description = old.text("description") if manifest.description is None else manifest.description.strip()
    if manifest.description and len(description) > MAX_DESCRIPTION_LENGTH:
        most = MAX_DESCRIPTION_LENGTH
        raise TooLarge(tr("A description has at most {most} characters.", most=most))
    own = {
        "name": check_id(manifest.id),
        "description": description or manifest.name or one_line(prompt.lstrip("# ").partition("\n")[0], 200),
    }
    others = [entry.written.rstrip() for key, entry in old.entries.items() if key not in (*own, "metadata")]
    metadata = [textwrap.indent(written, "  ") for written in _metadata(manifest, old)]
    lines = [_dump(own), *others, *(["metadata:", *metadata] if metadata else ())]
    text = "\n".join(["---", *lines, "---", "", prompt, ""])
    if size_of(text) > MAX_FILE_BYTES:
        raise TooLarge(tr("A skill has at most {max_file_bytes:,} bytes.", max_file_bytes=MAX_FILE_BYTES))
    problems = read_skill(SkillLocation(manifest.id, "", "home"), text).problems
    shortcuts = [part for each in manifest.shortcuts or () for part in each.to_wire().values()]
    if not is_text("".join([text, description, manifest.name or "", *shortcuts])):
        problems = [tr("it holds binary data")]
    if causes := "; ".join(problems):
        raise InvalidInput(tr("The skill cannot be saved: {causes}.", causes=causes))
    return text


def _metadata(manifest: SaveSkillParams, old: FrontMatter) -> list[str]:
    """Each entry as it is to be written. Every new value is text, as the format requires."""
    shortcuts = [each.model_dump(exclude_defaults=True) for each in manifest.shortcuts or ()]
    given = {
        "title": manifest.name,
        "requiredTools": None if manifest.required_tools is None else " ".join(manifest.required_tools),
        "scopes": None if manifest.scopes is None else " ".join(manifest.scopes),
        "shortcuts": None if manifest.shortcuts is None else json.dumps(shortcuts, ensure_ascii=False),
        "enabled": None if manifest.enabled is None else json.dumps(manifest.enabled),
    }
    entries = {key: entry.written.rstrip() for key, entry in old.below("metadata").items()}
    if not entries and isinstance(flow := old.get("metadata"), dict):
        entries = {plain_key(key): _dump({key: value}) for key, value in flow.items()}
    entries |= {plain_key(key): _dump({key: value}) for key, value in given.items() if value is not None}
    if manifest.name == "":
        del entries["title"]
    return list(entries.values())


def _dump(values: dict[str, Any]) -> str:
    import yaml

    return yaml.dump(values, Dumper=_dumper(), allow_unicode=True, sort_keys=False, width=sys.maxsize).rstrip("\n")
