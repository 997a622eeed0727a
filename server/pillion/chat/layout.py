"""Where each text stands in a request, so that every request begins with the one before it.

What is known at the start goes in the system message. What comes up later is a note on the message where it came up.
The start is rebuilt only when something that was sent no longer holds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pillion.chat.branch import Branch
from pillion.chat.messages import NO_REPLY, NOTE_TAG, Reference, Start, StoredMessage, without_note_tags
from pillion.chat.stages import Material
from pillion.core.text import fenced, sha256
from pillion.core.turn import TurnContext
from pillion.providers.injection import Injection, inject_or_degrade, section_blocks
from pillion.tools.approvals import PLAN_MODE_OFF, PLAN_MODE_ON
from pillion.tools.indirect import CALLER
from pillion_protocol.dialog import DialogMessage, DialogRequest, RulesMeta, Section

# A text's kind and hash.
_Key = tuple[str, str]
_hash = lru_cache(maxsize=2048)(sha256)


@dataclass(frozen=True)
class Layout:
    request: DialogRequest
    injection: Injection
    # The branch's last message, with what this request adds to it.
    last: StoredMessage
    # The text of each note, by its message's id.
    notes: Mapping[str, str]
    # The hashes of the sections that stand in notes.
    appended: frozenset[str]


def lay_out(context: TurnContext, material: Material, branch: Branch, origin: str) -> Layout:
    """`origin` tells one model from another. The last message must not have been answered yet."""
    return _Arranger(context, material, branch, origin).arrange()


class _Arranger:
    def __init__(self, context: TurnContext, material: Material, branch: Branch, origin: str) -> None:
        self._context = context
        self._material = material
        self._branch = branch
        self._origin = origin
        sections = (section for stage in material.contributions for section in stage.sections)
        self._sections: dict[_Key, Section] = {(each.kind, _hash(each.text)): each for each in sections}

    def arrange(self) -> Layout:
        branch = self._branch
        chain = [*filter(None, [branch.summarised]), *branch.messages]
        at = next((n for n in reversed(range(len(chain))) if chain[n].start), 0)
        sent = [note for message in chain[at:] for note in message.notes or ()]
        if (start := chain[at].start) and all(map(self._still_holds, (*start.sections, *sent))):
            request, injection, digest = self._opening(start)
            if digest == start.digest:
                if due := self._due(start, sent):
                    chain[-1] = chain[-1].changed(notes=[*(chain[-1].notes or ()), *due])
                return self._with_history(request, injection, chain, at)
        references = [
            Reference(kind=each.kind, title=each.title, sha256=key[1]) for key, each in self._sections.items()
        ]
        start = Start(
            digest="", sections=references, tools=self._material.offer.choose(), date=self._material.local_date
        )
        request, injection, start.digest = self._opening(start)
        chain[-1] = chain[-1].changed(start=start, notes=self._due(start, []) or None)
        return self._with_history(request, injection, chain, len(chain) - 1)

    def _still_holds(self, sent: Reference) -> bool:
        if sent.kind == "tool":
            return sent.title in self._material.offer.definitions
        return sent.kind in ("date", "mode") or (sent.kind, sent.sha256) in self._sections

    def _section(self, sent: Reference) -> Section:
        """Under the title that it was sent with, should a copy of the text have taken over since."""
        section = self._sections[sent.kind, sent.sha256]
        return section if section.title == sent.title else section.model_copy(update={"title": sent.title})

    def _opening(self, start: Start) -> tuple[DialogRequest, Injection, str]:
        """A request without its messages, its system text, and a digest of all that a start depends on."""
        context, material, personal = self._context, self._material, self._material.personal
        meta = None
        if personal.rules:
            entry = personal.receipt[0]
            meta = RulesMeta(length=entry.length, source=Path(entry.path or "").name, sha256=entry.sha256)
        # Every part has been validated, and a long history should not be walked again.
        request = DialogRequest.model_construct(
            messages=[],
            personal_rules=personal.rules,
            rules_enabled=personal.enabled,
            rules_meta=meta,
            sections=[*map(self._section, start.sections)] or None,
            tools=material.offer.specs(start.tools) or None,
            local_date=start.date,
            product_prompt=context.host.prompt if context.host else None,
            instructions=context.instructions,
            effort=context.effort,
        )
        injection, profile = inject_or_degrade(request, material.policy), material.snapshot.profile
        picks = (self._origin, sorted(context.scopes), profile.context_tokens, profile.takes_images)
        texts = (injection.system, request.product_prompt or "", self._branch.summary or "")
        return request, injection, sha256("\0".join([repr(picks), material.offer.fingerprint, *texts]))

    def _due(self, start: Start, sent: Sequence[Reference]) -> list[Reference]:
        """What applies now and has not been sent."""
        material = self._material
        known = {(each.kind, each.sha256 or each.title) for each in (*start.sections, *sent)}
        due = [
            Reference(kind=section.kind, title=section.title, sha256=key[1])
            for key, section in self._sections.items()
            if key not in known
        ]
        missing = material.offer.missing_from(start.tools)
        due += (Reference(kind="tool", title=name) for name in missing if ("tool", name) not in known)
        mode = "plan" if self._context.mode == "plan" else "act"
        for kind, now, at_start in (("date", material.local_date, start.date), ("mode", mode, "act")):
            if now != next((each.title for each in reversed(sent) if each.kind == kind), at_start):
                due.append(Reference.model_validate({"kind": kind, "title": now}))
        return due

    def _note(self, references: Sequence[Reference]) -> str:
        sections = [self._section(each) for each in references if each.sha256]
        blocks = section_blocks(sections, next((each.title for each in references if each.kind == "date"), None))
        if tools := [self._material.offer.definitions[each.title].text for each in references if each.kind == "tool"]:
            blocks.append(f"# Tools\nCall these with {CALLER.name}.\n" + fenced("\n".join(tools)))
        blocks += (
            PLAN_MODE_ON if each.title == "plan" else PLAN_MODE_OFF for each in references if each.kind == "mode"
        )
        text = without_note_tags("\n\n".join(blocks))
        return f"<{NOTE_TAG}>\n{text}\n</{NOTE_TAG}>"

    def _with_history(
        self, request: DialogRequest, injection: Injection, chain: list[StoredMessage], at: int
    ) -> Layout:
        """The start is that of `chain[at]`. The notes before it have moved into the system message."""
        noted = [message for message in chain[at:] if message.notes]
        notes = {message.id: self._note(message.notes or ()) for message in noted}
        images, history = self._material.snapshot.profile.takes_images, request.messages
        if opening := self._branch.opening:
            history.append(
                DialogMessage(role="user", content="\n\n".join(filter(None, [opening, notes.get(chain[0].id)])))
            )
        for index in range(len(history), len(chain)):
            message = chain[index]
            if message.role == "user" and history and history[-1].role != "assistant":
                history.append(
                    DialogMessage(role="assistant", content="Noted." if opening and index == 1 else NO_REPLY)
                )
            if message.replay and index < at:
                history.append(message.after_rebuild)
            elif message.id in notes or (message.images and not images):
                history.append(message.with_note(notes.get(message.id), images=images))
            else:
                history.append(message.for_model)
        appended = frozenset(each.sha256 for message in noted for each in message.notes or ())
        return Layout(request, injection, chain[-1], notes, appended)
