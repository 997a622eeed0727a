"""What the page keeps between runs."""

from pillion.app.page_state import Drafts, change_appearance
from pillion.app.session import Session
from pillion.commands import blocking
from pillion_protocol.base import Empty
from pillion_protocol.page_state import Appearance, Draft, DraftList, SaveDraftParams


@blocking
def save_appearance(session: Session, params: Appearance) -> Appearance:
    """Choose the theme or language of `pillion ui`. What is left out stays."""
    return change_appearance(session.app.home, params)


@blocking
def list_drafts(session: Session, params: Empty) -> DraftList:
    """The newest version of each draft of this workspace."""
    return DraftList(drafts=Drafts(session.app.home, session.workspace.roots).newest())


@blocking
def save_draft(session: Session, params: SaveDraftParams) -> Empty:
    """Keep what the person has typed and not yet sent or saved."""
    draft = Draft(key=params.key, version=params.version, value=params.value)
    Drafts(session.app.home, session.workspace.roots).save(draft, params.replaces)
    return Empty()
