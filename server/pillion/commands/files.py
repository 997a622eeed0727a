"""The workspace's files."""

import asyncio
from pathlib import Path

from pillion.app.session import Session
from pillion.core.guard import Guard
from pillion.tools.workspace.index import index_of
from pillion_protocol.files import FindFilesParams, FoundFile, FoundFiles


async def find_files(session: Session, params: FindFilesParams) -> FoundFiles:
    """Files and folders by a fuzzy name, for an `@` picker. Ignored files and likely secrets are left out."""

    def find() -> FoundFiles:
        workspace = session.workspace
        found = index_of(workspace).find(Guard.of(session.home, workspace.roots), workspace, params.query, params.limit)
        return FoundFiles(files=[FoundFile(uri=Path(path).as_uri(), path=label) for path, label in found])

    # Not `@blocking`: the first call walks the whole tree, and no other request needs to wait for that.
    return await asyncio.to_thread(find)
