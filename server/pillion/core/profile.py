"""What is known of a model. No other code asks which model it is."""

from dataclasses import dataclass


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
