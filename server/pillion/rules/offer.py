"""The first run's one question: import what other assistants were told, and link them?"""

import os

from pillion.core.errors import Unreadable
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.rules.assistants import ASSISTANTS, BY_NAME
from pillion.rules.importing import RuleImporter
from pillion.rules.personal import PersonalRules
from pillion_protocol.rule_links import RulesOffer

_ANSWERED = ("personal rules", "offer answered")


class FirstRunOffer:
    def __init__(self, home: Home, personal: PersonalRules, importer: RuleImporter) -> None:
        self._home = home
        self._personal = personal
        self._importer = importer

    def current(self) -> RulesOffer:
        """It is made until it is answered, or until the person links by themselves."""
        nothing = RulesOffer(names=[], sources=[])
        if self._home.preferences.get(*_ANSWERED) or self._personal.links.store.all():
            return nothing
        try:
            draft = self._importer.draft()
        except Unreadable:
            return nothing
        found = {source.assistant for source in draft.sources if source.length or not source.problem}
        # ~/.agents/AGENTS.md is no sign that any one assistant is in use.
        names = [each.name for each in ASSISTANTS if each.name in found and os.path.isdir(each.folder())]
        if not names:
            return nothing
        *first, last = (BY_NAME[name].title for name in names)
        titles = tr("{first} and {last}", first=", ".join(first), last=last) if first else last
        question = tr("Found rules in {titles}. Import and link them?", titles=titles)
        if limit := draft.limit_needed:
            question += tr(" That raises the limit of the personal rules to {limit:,} characters.", limit=limit)
        return RulesOffer(question=question, names=names, sources=draft.sources)

    def answer(self, *, accept: bool) -> None:
        if accept and (names := self.current().names):
            self._importer.save(self._importer.draft(), raise_limit=True)
            self._personal.link(BY_NAME[name] for name in names)
        self._home.preferences.set(*_ANSWERED, True)
