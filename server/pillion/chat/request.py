"""One request, ready to be sent. A preview and a real turn both make it here."""

import fnmatch
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic_core import to_json

from pillion.chat.attachments import OPEN_FILE
from pillion.chat.branch import Branch
from pillion.chat.layout import Layout, lay_out
from pillion.chat.messages import StoredMessage
from pillion.chat.stages import Material, Stages
from pillion.core.footprint import Footprint
from pillion.core.language import tr
from pillion.core.text import estimate_tokens, sha256
from pillion.core.turn import Notice, Snapshot, TurnContext
from pillion.providers.config import Provider
from pillion.providers.injection import product_prompt
from pillion_protocol.receipt import Layer, ReceiptEntry

# The rest of the window is left for the reply.
_REQUEST_SHARE = 0.85


@dataclass(frozen=True)
class PreparedRequest:
    context: TurnContext
    material: Material
    layout: Layout
    # With the roots whose text this very request quotes.
    snapshot: Snapshot
    # The branch's last message as it must be stored before the request is sent.
    last: StoredMessage
    branch: Branch

    @cached_property
    def _tools_json(self) -> str:
        tools = self.layout.request.tools
        return to_json(tools).decode() if tools else ""

    @cached_property
    def fixed_tokens(self) -> int:
        """What no summary can shorten."""
        return sum(map(estimate_tokens, (self.layout.injection.system, self._tools_json, *self.layout.notes.values())))

    @cached_property
    def tokens(self) -> int:
        history = sum(message.tokens for message in self.branch.messages)
        return self.fixed_tokens + estimate_tokens(self.branch.opening or "") + history

    def is_hopeless(self, window: int) -> bool:
        """Whether the user's message is too long by itself."""
        return (
            self.last.role == "user" and self.last.tokens * 2 > window and self.fixed_tokens + self.last.tokens > window
        )

    @property
    def needs_summary(self) -> bool:
        window = self.snapshot.profile.context_tokens
        if not window or len(self.branch.messages) < 2 or self.is_hopeless(window):
            return False
        return self.tokens > window * _REQUEST_SHARE

    @property
    def notices(self) -> list[Notice]:
        notices, profile = self.material.notices, self.snapshot.profile
        if any(m.images and (m.images_withheld or not profile.takes_images) for m in self.branch.messages):
            message = tr(
                "Images in this conversation are left out: {model} does not take them.", model=profile.model_id
            )
            notices.append(Notice("imagesLeftOut", message))
        for pattern in self.context.allow:
            if "(" not in pattern and not fnmatch.filter(self.material.toolset.tools, pattern):
                notices.append(Notice("unknownTool", tr("`allow` names {name}, which is no tool here.", name=pattern)))
        # Once for each start, not in every turn.
        if not profile.takes_tools and self.last.start and self.context.tool_patterns != ():
            message = tr("{model} takes no tools, so it cannot use your files or records.", model=profile.model_id)
            notices.append(Notice("noTools", message))
        return notices

    @cached_property
    def receipt(self) -> list[ReceiptEntry]:
        entries = [entry for stage in self.material.contributions for entry in stage.receipt]
        for entry in entries if self.layout.appended else ():
            if entry.applied and entry.sha256 in self.layout.appended:
                entry.appended = True
        return [*entries, *self._entries_of_host()]

    def _entries_of_host(self) -> Iterator[ReceiptEntry]:
        context = self.context
        texts = [
            *([("host", context.host.name, context.host.prompt or "")] if context.host else []),
            *([("instructions", None, context.instructions)] if context.instructions else []),
            *(("context", item.title, item.text) for item in context.host_context),
        ]
        for kind, name, text in texts:
            fields = {"kind": kind, "name": name, "length": len(text), "sha256": sha256(text) if text else None}
            detail = text if (kind, name) == ("context", OPEN_FILE) else None
            yield ReceiptEntry.model_validate({**fields, "applied": True, "reason": "manual", "detail": detail})
        if context.tool_patterns is not None:
            offered = ", ".join(tool.name for tool in self.layout.request.tools or ())
            name = ", ".join(context.tool_patterns)
            yield ReceiptEntry(kind="tools", name=name, applied=bool(offered), reason="manual", detail=offered or None)

    @cached_property
    def layers(self) -> list[Layer]:
        request, policy = self.layout.request, self.material.policy
        sections = [section for stage in self.material.contributions for section in stage.sections]
        own = policy is not None
        layers = [
            Layer(kind="policy", length=len(policy or ""), shown=own),
            Layer(kind="product", length=len(product_prompt(request)) if own else 0, shown=own),
            Layer(kind="instructions", length=len(request.instructions or "")),
            Layer(kind="personal", length=len(request.personal_rules or "")),
            *(
                Layer(kind=kind, length=sum(len(section.text) for section in sections if section.kind == kind))
                for kind in ("scope", "project", "skill", "mcp")
            ),
            Layer(kind="tools", length=len(self._tools_json)),
            Layer(
                kind="messages",
                length=sum(len(each.plain_text) for each in request.messages)
                - sum(map(len, self.layout.notes.values())),
            ),
        ]
        return [layer for layer in layers if layer.length or not layer.shown]


def prepare_request(stages: Stages, context: TurnContext, provider: Provider, branch: Branch) -> PreparedRequest:
    """Stores nothing. Call it on a thread."""
    material = stages.run(context, provider, branch.footprint)
    layout = lay_out(context, material, branch, provider.origin)
    last, snapshot = layout.last, material.snapshot
    known = branch.footprint.quoted_roots
    # What the model has read can steer it later, even when the rule has been switched off since.
    if roots := [root for stage in material.contributions for root in stage.roots if str(root) not in known]:
        quoted = Footprint.of_roots(roots)
        last = last.changed(memory=quoted | last.memory)
        snapshot = replace(snapshot, footprint=snapshot.footprint | quoted)
    return PreparedRequest(context, material, layout, snapshot, last, replace(branch, messages=[*branch.messages]))
