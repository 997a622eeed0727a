"""Every failure that Pillion explains. Foreign errors are translated where they arise.

PillionError
├── InvalidInput
├── NotFound, Conflict, Busy, TooLarge, Referenced
├── NotConfigured
│   └── SignInNeeded
├── Denied, ModelNotAllowed, HttpRefusal
├── SessionLost, StoreUnavailable
├── RulesTooLong, RulesNotText
├── Unreadable, WriteFailed
└── ProviderError
    ├── ContextOverflow, MalformedEvent, RetryableError
    ├── Unsupported, ImageRejected
    └── StreamInterrupted
"""

from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from pydantic import ValidationError


class PillionError(Exception):
    """The message is for people. `kind` and `data` reach programs as the error's `data`."""

    kind: ClassVar[str] = "internal"

    def __init__(self, message: str, **data: Any) -> None:
        super().__init__(message)
        self.data = data


class InvalidInput(PillionError):
    kind = "invalid"


class NotFound(PillionError):
    kind = "notFound"


class Conflict(PillionError):
    kind = "conflict"


class Busy(PillionError):
    kind = "busy"


class TooLarge(PillionError):
    kind = "tooLarge"


class NotConfigured(PillionError):
    kind = "notConfigured"


class RulesTooLong(PillionError):
    kind = "rulesTooLong"


class RulesNotText(PillionError):
    kind = "rulesNotText"


class Unreadable(PillionError):
    kind = "unreadable"


class WriteFailed(PillionError):
    kind = "writeFailed"


class ProviderError(PillionError):
    kind = "provider"


class ContextOverflow(ProviderError):
    kind = "contextOverflow"


class Unsupported(ProviderError):
    """The model lacks an ability that the request used: `data["ability"]` is `tools` or `images`."""

    kind = "unsupported"


class ImageRejected(ProviderError):
    """The model takes images, but not one of these."""


class StreamInterrupted(ProviderError):
    kind = "streamInterrupted"


class Referenced(PillionError):
    kind = "referenced"


class StoreUnavailable(PillionError):
    """The message is for the operator. It may name the database's host."""

    kind = "unavailable"


class ModelNotAllowed(PillionError):
    kind = "modelNotAllowed"


class Denied(PillionError):
    kind = "denied"


class SignInNeeded(NotConfigured):
    pass


class SessionLost(PillionError):
    """The server has forgotten the connection, and did not run the request."""


class MalformedEvent(ProviderError):
    pass


class RetryableError(ProviderError):
    """Worth another try while nothing has been streamed."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class HttpRefusal(PillionError):
    """The backend's answer to a request that it will not serve. `reason` is the `kind` in its body."""

    def __init__(self, status: int, reason: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.headers = headers


# pydantic's first message quotes its input, and the second does not say what is wrong.
_OWN_WORDS = {"union_tag_invalid": "Unknown type", "extra_forbidden": "Unknown field"}


def describe_invalid(error: "ValidationError", *prefix: str) -> str:
    """Name the first few bad fields and their faults, without quoting any value."""
    faults = error.errors(include_url=False, include_input=False)[:5]
    return "; ".join(
        f"{'.'.join(str(step)[:64] for step in (*prefix, *fault['loc'])) or 'value'}: "
        + _OWN_WORDS.get(fault["type"], fault["msg"])
        for fault in faults
    )
