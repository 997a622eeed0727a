"""From the effort that a turn asks for to the nearest that a model has."""

from collections.abc import Sequence

from pillion_protocol.base import Json

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def nearest_effort(asked: str | None, available: Sequence[str]) -> str | None:
    """A tie goes to the greater, and only `none` ever stops a model from thinking."""
    choices = [effort for effort in reversed(EFFORTS) if effort in available and (effort != "none" or asked == "none")]
    if asked not in EFFORTS or not choices:
        return None
    wanted = EFFORTS.index(asked)
    return min(choices, key=lambda effort: abs(EFFORTS.index(effort) - wanted))


def effort_in(body: Json) -> str | None:
    """The effort of a request in any dialect."""
    nested = (body[key].get("effort") for key in ("reasoning", "output_config") if isinstance(body.get(key), dict))
    return next((each for each in (body.get("reasoning_effort"), body.get("think"), *nested) if each in EFFORTS), None)
