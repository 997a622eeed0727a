"""Everything that a round sends beside the messages. A preview and a real turn both build it here."""

from dataclasses import dataclass
from functools import cached_property

from pydantic_core import to_json

from pillion.core.text import estimate_tokens
from pillion.providers.injection import Injection, built_in_prompt, inject_or_degrade
from pillion_protocol.dialog import DialogMessage, DialogRequest, RulesMeta, Section, ToolSpec
from pillion_protocol.receipt import Layer, ReceiptEntry


@dataclass
class Prompt:
    # None when a backend adds its own policy and product prompt.
    policy: str | None
    rules_enabled: bool
    personal_rules: str | None
    rules_meta: RulesMeta | None
    sections: list[Section]
    tools: list[ToolSpec]
    local_date: str
    receipt: list[ReceiptEntry]

    def request(self, messages: list[DialogMessage]) -> DialogRequest:
        # Every part has been validated, and a long history should not be walked again.
        return DialogRequest.model_construct(
            messages=messages,
            personal_rules=self.personal_rules,
            rules_enabled=self.rules_enabled,
            rules_meta=self.rules_meta,
            sections=self.sections or None,
            tools=self.tools or None,
            local_date=self.local_date,
        )

    @cached_property
    def injection(self) -> Injection:
        return inject_or_degrade(self.request([]), self.policy)

    @cached_property
    def _tools_json(self) -> str:
        return to_json(self.tools).decode() if self.tools else ""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.injection.system) + estimate_tokens(self._tools_json)

    def layers(self, messages: list[DialogMessage]) -> list[Layer]:
        own = self.policy is not None
        layers = [
            Layer(kind="policy", length=len(self.policy or ""), shown=own),
            Layer(kind="product", length=len(built_in_prompt("product")) if own else 0, shown=own),
            Layer(kind="personal", length=len(self.personal_rules or "")),
            *(
                Layer(kind=kind, length=sum(len(section.text) for section in self.sections if section.kind == kind))
                for kind in ("scope", "project", "skill")
            ),
            Layer(kind="tools", length=len(self._tools_json)),
            Layer(kind="messages", length=sum(len(message.plain_text) for message in messages)),
        ]
        return [layer for layer in layers if layer.length or not layer.shown]
