"""Tells clients when the rules or the conversations change, whichever window or editor changed them."""

import contextlib
from typing import TYPE_CHECKING

from pillion.core.errors import PillionError
from pillion.core.language import speaking
from pillion_protocol.base import Empty

if TYPE_CHECKING:
    from pillion.app.application import App


class Changes:
    def __init__(self, app: "App") -> None:
        self._app = app
        self._rules: dict[str, object] | None = None
        self._rules_at_last_poll: dict[str, object] = {}
        self._conversations: object = None
        with contextlib.suppress(PillionError):
            self._rules = app.personal_rules.fingerprints()
            self._conversations = app.conversations.fingerprint()

    def poll_rules(self) -> None:
        """A change counts once two polls agree on it, since the first may have met a half-written file."""
        last, self._rules_at_last_poll = self._rules_at_last_poll, self._app.personal_rules.fingerprints()
        if last == self._rules_at_last_poll:
            self._announce_rules(last)

    def check_rules(self) -> None:
        self._announce_rules(self._app.personal_rules.fingerprints())

    def _announce_rules(self, fingerprints: dict[str, object]) -> None:
        before, self._rules = self._rules, fingerprints
        if before is None:
            return
        for scope in sorted({*before, *self._rules}):
            if before.get(scope) != self._rules.get(scope):
                for session in self._app.sessions:
                    with speaking(session.locale):
                        session.client.notify("rulesChanged", self._app.personal_rules.get(scope))

    def check_conversations(self) -> None:
        before, self._conversations = self._conversations, self._app.conversations.fingerprint()
        if before != self._conversations:
            for session in self._app.sessions:
                session.client.notify("conversationsChanged", Empty())
