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
        self._conversations: object = None
        with contextlib.suppress(PillionError):
            self._rules = app.personal_rules.fingerprints()
            self._conversations = app.conversations.fingerprint()

    def check_rules(self) -> None:
        before, self._rules = self._rules, self._app.personal_rules.fingerprints()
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
