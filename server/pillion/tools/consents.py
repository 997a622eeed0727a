"""The `always` answers. Each is bound to a workspace, a host, a tool with what stands behind it, and a command."""

import json
import os
from typing import NamedTuple

from pillion.core.errors import NotFound
from pillion.core.folder_identity import folder_identity
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.text import sha256
from pillion.core.tool import Plan, Tool
from pillion.core.workspace import Workspace
from pillion.tools.client_tools import NAMELESS
from pillion_protocol.tools import RememberedApproval

_TOPIC = "consents"
# Format 1 kept a workspace and a name alone. Such an answer is bound to the first tool that uses it.
_UNBOUND_TOPIC = "approvals"


class Consent(NamedTuple):
    workspace: str
    name: str
    host: str | None = None
    source: str = ""
    identity: str = ""
    command: str | None = None

    @property
    def key(self) -> str:
        return json.dumps(self)

    @property
    def digest(self) -> str:
        return sha256(self.key)


class Consents:
    """All but `needed_for` ask the database."""

    def __init__(self, home: Home, workspace: Workspace, host: str | None) -> None:
        self._home = home
        self._workspace = workspace
        self._host = host

    @property
    def _here(self) -> str:
        return os.pathsep.join(sorted(map(str, self._workspace.roots)))

    def needed_for(self, tool: Tool, plan: Plan) -> Consent:
        return Consent(self._here, tool.name, self._host, tool.source, tool.identity, plan.command)

    def holds(self, consent: Consent) -> bool:
        preferences, unbound = self._home.preferences, json.dumps([consent.workspace, consent.name])
        if self._host is None and consent.command is None and preferences.get(_UNBOUND_TOPIC, unbound):
            self.remember(consent)
            preferences.remove(_UNBOUND_TOPIC, unbound)
        return bool(preferences.get(_TOPIC, consent.key) == self._folders())

    def remember(self, consent: Consent) -> None:
        self._home.preferences.set(_TOPIC, consent.key, self._folders())

    def _folders(self) -> list[str]:
        """Another project at the same path has not been agreed to."""
        return [folder_identity(root) for root in sorted(self._workspace.roots)]

    def _stored(self) -> list[tuple[str, str, Consent]]:
        """Those of this host, each with its topic and key."""
        keys = [(topic, key) for topic in (_UNBOUND_TOPIC, _TOPIC) for key in self._home.preferences.all(topic)]
        return [(topic, key, each) for topic, key in keys if (each := Consent(*json.loads(key))).host == self._host]

    def listed(self) -> list[RememberedApproval]:
        rows = {(each.workspace, each.name, each.command or "", _client_of(each)) for _, _, each in self._stored()}
        return [
            RememberedApproval(workspace=workspace, name=name, command=command or None, client=client or None)
            for workspace, name, command, client in sorted(rows)
        ]

    def revoke(self, name: str, workspace: str | None, command: str | None) -> None:
        wanted = (self._here if workspace is None else workspace, name)
        found = [
            (topic, key)
            for topic, key, each in self._stored()
            if (each.workspace, each.name) == wanted and command in (None, each.command)
        ]
        if not found:
            raise NotFound(tr("{name} is not always allowed in that workspace.", name=name))
        for topic, key in found:
            self._home.preferences.remove(topic, key)


def _client_of(consent: Consent) -> str:
    return consent.identity if consent.source == "client" and not consent.identity.startswith(NAMELESS) else ""
