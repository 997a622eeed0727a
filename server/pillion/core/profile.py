"""What is known of a model. No other code asks which model it is."""

from dataclasses import dataclass
from typing import Literal

from pillion_protocol.settings import ProviderKind

# How a request steers thinking, beside the effort: Anthropic's two ways, `thinking.type`, `enable_thinking`, the same
# for the chat template, and Ollama's `think`. With `effort` there is nothing else, and with `never` no thinking.
Thinking = Literal["effort", "adaptive", "budget", "type", "flag", "template", "think", "never"]
# What a request must do otherwise than usual.
Quirk = Literal[
    "cache_marks",
    "filled_reasoning_content",
    "max_completion_tokens",
    "no_cache_control",
    "no_encrypted_reasoning",
    "no_old_reasoning",
    "no_stream_options",
    "no_summaries",
    "reasoning_content",
    "short_call_ids",
    "thought_signatures",
]


@dataclass(frozen=True)
class ModelProfile:
    """One model at one provider: from a table, the server's own answers and its refusals."""

    provider: str
    model_id: str
    # The base URL, by which a consent is remembered.
    address: str
    on_this_machine: bool
    context_tokens: int | None = None
    takes_tools: bool = True
    takes_images: bool = True
    # Too small to choose among tools, or for its calls to be relied on.
    weak: bool = False
    # The API to speak, where it is another than the provider's kind.
    api: ProviderKind | None = None
    output_tokens: int | None = None
    # The window that Ollama has loaded it with. Asking for another loads it again.
    loaded_tokens: int = 0
    thinking: Thinking = "effort"
    # In the API's own words.
    efforts: tuple[str, ...] = ("none", "low", "medium", "high", "max")
    quirks: tuple[Quirk, ...] = ()
    parameters: int | None = None
    # Its chat template has been seen to keep both.
    takes_two_system_messages: bool = False

    @property
    def is_small(self) -> bool:
        """It reads a long prompt slowly, and loses its way in one."""
        return self.on_this_machine and self.parameters is not None and self.parameters < 5e9
