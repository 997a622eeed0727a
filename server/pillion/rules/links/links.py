"""Makes, updates and removes links. The caller holds the lock of the rules."""

import contextlib
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from pillion.core.errors import PillionError
from pillion.core.files import make_private_folder, write_failed
from pillion.core.home import Home
from pillion.rules.assistants import Assistant
from pillion.rules.links.plan import LinkPlan, plan_removal, plan_update, same_file
from pillion.rules.links.store import Link, LinkStore
from pillion.rules.links.target import Target, instruction_file
from pillion_protocol.rules import Rules

log = logging.getLogger(__name__)


def sharing(link: Link, links: Iterable[Link]) -> list[Link]:
    """The other links to the same file. People often symlink one file into several assistants."""
    return [other for other in links if other.name != link.name and same_file(other.path, link.path)]


class Links:
    def __init__(self, home: Home, keep: Callable[[str], str]) -> None:
        """`keep` puts a text in the history and gives its revision."""
        self.store = LinkStore(home)
        self._keep = keep

    def for_each(
        self, change: Callable[[Assistant, Rules], None], assistants: Iterable[Assistant], rules: Rules
    ) -> None:
        """`change` is `add` or `remove`. One assistant's fault is raised once the others have had their turn."""
        faults = []
        for assistant in assistants:
            try:
                change(assistant, rules)
            except PillionError as error:
                faults.append(error)
        # A link that shares its file with one of these may have more to carry now, or less.
        self.update_all(rules)
        if faults:
            raise type(faults[0])(" ".join(dict.fromkeys(map(str, faults))), **faults[0].data)

    def add(self, assistant: Assistant, rules: Rules) -> None:
        """A link that cannot be written is not made."""
        folder, old = assistant.folder(), self.store.all().get(assistant.name)
        if old and not same_file(old.folder, folder):
            # The shell that linked it may have had a variable that this process lacks.
            if os.path.isdir(old.folder) and not assistant.is_moved():
                return self._update(old, rules)
            self.remove(assistant, rules)
            old = None
        link = old or Link(assistant.name, str(folder), str(instruction_file(assistant, folder)))
        if assistant.fallback and not any(os.environ.get(name) in ("1", "true") for name in assistant.no_fallback):
            link.fallback = os.path.expanduser(assistant.fallback)
        try:
            self._make_folders(link)
            self.store.save(link)
            return self._update(link, rules)
        except PillionError:
            if old is None:
                self._forget(link)
            raise

    def _make_folders(self, link: Link) -> None:
        ours = {folder for each in (link, *self.store.all().values()) for folder in each.made_folders}
        path = Path(link.path)
        link.made_folders = [str(each) for each in path.parents if str(each) in ours or not os.path.lexists(each)]
        try:
            make_private_folder(path.parent)
        except OSError as error:
            raise write_failed(path, error) from None

    def remove(self, assistant: Assistant, rules: Rules) -> None:
        if link := self.store.all().get(assistant.name):
            self._take_out(link, rules)
            self._forget(link)

    def _take_out(self, link: Link, rules: Rules) -> None:
        if others := sharing(link, self.store.all().values()):
            for other in others:
                other.made_file |= link.made_file
                self.store.save(other)
        elif os.path.exists(link.path) and not same_file(link.path, rules.path):
            self._carry_out(link, plan_removal(link))

    def _forget(self, link: Link) -> None:
        self.store.remove(link)
        in_use = {str(folder) for other in self.store.all().values() for folder in Path(other.path).parents}
        for folder in (folder for folder in link.made_folders if folder not in in_use):
            with contextlib.suppress(OSError):
                os.rmdir(folder)

    def update_all(self, rules: Rules) -> bool:
        """Whether all went well. One link's fault costs that link alone, and its state names the cause."""
        failed = False
        for link in self.store.all().values():
            try:
                self._update(link, rules)
            except PillionError as error:
                log.debug("The link to %s was not updated: %s", link.name, error.kind)
                failed = True
        return not failed

    def _update(self, link: Link, rules: Rules) -> None:
        path = str(instruction_file(link.assistant, Path(link.folder)))
        if path != link.path and os.path.isdir(link.folder) and not rules.problem:
            self._take_out(link, rules)
            link.path, link.made_file = path, False
            self.store.save(link)
        if not same_file(link.path, rules.path):
            self._carry_out(link, plan_update(link, rules, bool(sharing(link, self.store.all().values()))))

    def _carry_out(self, link: Link, plan: LinkPlan) -> None:
        if not plan.changes:
            return
        # What must be remembered goes first, so that a crash in between loses nothing.
        self._remember(link, plan.target)
        plan.target.replace(plan.text)
        if plan.text is None:
            link.made_file = False
            self.store.save(link)

    def _remember(self, link: Link, target: Target) -> None:
        edits = [block.body for block in target.blocks if block.is_edited and block.body.strip()]
        for edit in edits:
            link.kept_edit = self._keep(edit)
        if edits or target.text is None:
            link.made_file |= target.text is None
            self.store.save(link)
