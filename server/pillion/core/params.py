"""From a wire's JSON to a model."""

from typing import Literal, TypeVar

from pydantic import ValidationError

from pillion.core.errors import InvalidInput, describe_invalid
from pillion.core.language import tr
from pillion_protocol.base import Model

ModelT = TypeVar("ModelT", bound=Model)


def parse(model: type[ModelT], params: object, extra: Literal["ignore", "forbid"] = "ignore") -> ModelT:
    try:
        # Lua and Emacs Lisp write an empty object as an empty list.
        return model.model_validate({} if params is None or params == [] else params, extra=extra)
    except ValidationError as error:
        raise InvalidInput(tr("Invalid params. {faults}.", faults=describe_invalid(error))) from None
