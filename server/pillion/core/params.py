"""From a wire's JSON to a model."""

from typing import Literal, TypeVar

from pydantic import ValidationError

from pillion.core.errors import InvalidInput, describe_invalid
from pillion.core.language import tr
from pillion_protocol.base import Json, Model

ModelT = TypeVar("ModelT", bound=Model)
_LIMITS = ("gt", "ge", "lt", "le", "min_length", "max_length")


def parse(model: type[ModelT], params: object, extra: Literal["ignore", "forbid"] = "ignore") -> ModelT:
    try:
        # Lua and Emacs Lisp write an empty object as an empty list.
        return model.model_validate({} if params is None or params == [] else params, extra=extra)
    except ValidationError as error:
        message = tr("Invalid params. {faults}.", faults=describe_invalid(error))
        raise InvalidInput(message, faults=faults_of(error)) from None


def faults_of(error: ValidationError, *prefix: str) -> list[Json]:
    """The first few faults as data, from which a form can name its own field in its own language."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:5]:
        context = fault.get("ctx", {})
        limit = next((context[name] for name in _LIMITS if name in context), None)
        path = [str(step)[:64] for step in (*prefix, *fault["loc"])]
        faults.append({"path": path, "rule": fault["type"], "limit": limit if isinstance(limit, int | float) else None})
    return faults
