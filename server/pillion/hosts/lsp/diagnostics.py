"""Publishes the problems of the rule files that are open in the editor."""

from pillion.app.session import Session
from pillion.hosts.engine import Connection
from pillion.hosts.lsp.documents import Documents


class RuleDiagnostics:
    def __init__(self, session: Session, connection: Connection, documents: Documents) -> None:
        pass

    async def refresh(self, uri: str) -> None:
        """Called after any document was opened, changed, saved or closed."""
