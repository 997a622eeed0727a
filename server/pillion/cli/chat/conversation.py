"""The conversation that the terminal is in, and the choices that its next message goes with."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from pillion.core.errors import NotConfigured, NotFound
from pillion.core.language import tr
from pillion_client import Sidecar, SidecarError
from pillion_protocol.chat import ConversationParams, FileReference, PreviewParams, SendMessageParams
from pillion_protocol.conversations import Conversation, ListConversationsParams


class Chat:
    def __init__(self, sidecar: Sidecar, first: SendMessageParams) -> None:
        self.sidecar = sidecar
        self.folder = Path.cwd().resolve()
        self.choices = first
        self.id = first.conversation_id or uuid.uuid4().hex
        # What the person named, which a new conversation starts with.
        self._named_model = first.model
        self._must_name_model = False

    @property
    def key(self) -> ConversationParams:
        return ConversationParams(conversation_id=self.id)

    async def open(self, conversation_id: str | None, *, latest: bool) -> Conversation | None:
        """Takes up the conversation that the command line names, if there is one."""
        if latest:
            here = ListConversationsParams(folder=str(self.folder), limit=1)
            if not (found := (await self.sidecar.list_conversations(here)).conversations):
                raise NotFound(tr("This folder has no conversation yet. `pillion history` lists the others."))
            self.id = found[0].conversation_id
        earlier = await self.stored() if latest or conversation_id else None
        if earlier and not self._named_model:
            self.resume(earlier)
        return earlier

    async def stored(self) -> Conversation | None:
        try:
            return await self.sidecar.get_conversation(self.key)
        except SidecarError as error:
            if error.kind != NotFound.kind:
                raise
            return None

    async def require(self) -> Conversation:
        if not (conversation := await self.stored()):
            raise NotFound(tr("This conversation has no message yet."))
        return conversation

    def resume(self, conversation: Conversation) -> None:
        self.id = conversation.conversation_id
        self.choices.model, self._must_name_model = conversation.model, conversation.model is None

    def start_anew(self) -> None:
        self.id = uuid.uuid4().hex
        self.choices.model, self._must_name_model = self._named_model, False

    def name_model(self, model: str) -> None:
        self.choices.model = self._named_model = model
        self._must_name_model = False

    def note_sent(self, model: str) -> None:
        """The conversation stays with this model, whatever becomes the default. Attachments go only once."""
        # The slash keeps a provider that is removed later from passing for a model of the default one.
        self.choices.model = model if "/" in model else f"{model}/"
        self.choices.files = self.choices.images = None

    def model(self) -> str | None:
        """None is the default model, which must not get a conversation that was meant for another."""
        if self._must_name_model:
            raise NotConfigured(
                tr("This conversation's model is not known, so nothing was sent. Name one with -m or /model.")
            )
        return self.choices.model

    def message(self, text: str, files: Sequence[FileReference], replace_from: str | None) -> SendMessageParams:
        attached = [*(self.choices.files or ()), *files] or None
        fields = {"text": text, "conversation_id": self.id, "files": attached, "replace_from": replace_from}
        return self.choices.model_copy(update=fields | {"model": self.model()})

    def preview(self) -> PreviewParams:
        return PreviewParams.model_validate(vars(self.choices) | {"conversation_id": self.id})
