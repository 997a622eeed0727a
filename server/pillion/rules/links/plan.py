"""What a linked file should hold. Nothing here writes."""

import os
from dataclasses import dataclass
from pathlib import Path

from pillion.core.errors import Unreadable
from pillion.core.files import unreadable
from pillion.core.language import tr
from pillion.rules.additions import new_parts
from pillion.rules.links.block import as_body, own_text, with_block
from pillion.rules.links.store import Link
from pillion.rules.links.target import Target, text_at
from pillion_protocol.rules import Rules


@dataclass(frozen=True)
class LinkPlan:
    target: Target
    # None for no file.
    text: str | None
    # The length that the file would have with the rules, when that is more than its assistant reads.
    too_long: int | None = None

    @property
    def changes(self) -> bool:
        return self.text != self.target.text


def same_file(first: Path | str, second: Path | str) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def plan_removal(link: Link) -> LinkPlan:
    target = Target.read(Path(link.path))
    own = None if target.text is None else own_text(target.text)
    is_ours = link.made_file and own in ("", link.assistant.header) and not target.path.is_symlink()
    return LinkPlan(target, None if is_ours else own)


def plan_update(link: Link, rules: Rules, is_shared: bool) -> LinkPlan:
    """Raises Unreadable rather than take rules or a folder that cannot be reached for empty."""
    if rules.enabled and rules.problem:
        raise Unreadable(rules.problem)
    if not os.path.isdir(link.folder):
        raise unreadable(link.folder, tr("there is no such folder"))
    assistant, bare = link.assistant, plan_removal(link)
    if not (body := as_body(rules.content) if rules.enabled else ""):
        return bare
    # A file that exists only for the block hides the fallback, so the block carries that file's text.
    if link.fallback and bare.text is None and not is_shared and not same_file(link.fallback, rules.path):
        body = as_body(f"{body}\n{new_parts(own_text(text_at(link.fallback)), body)}")
    if assistant.note and not is_shared:
        body = f"{body}\n{assistant.note}\n"
    text = with_block(assistant.header if bare.target.text is None else bare.target.text, body)
    if assistant.max_length and len(text) > assistant.max_length and not is_shared:
        return LinkPlan(bare.target, bare.text, too_long=len(text))
    return LinkPlan(bare.target, text)
