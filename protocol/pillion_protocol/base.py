"""What all messages share: snake_case in Python, camelCase on the wire."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel

Json = dict[str, Any]
# Lua writes an empty object as an empty list.
Options = Annotated[Json, BeforeValidator(lambda value: value or {})]


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        # A process uses few of the models, so each is compiled on first use.
        defer_build=True,
        # Errors reach logs and clients, and the input may be somebody's rules.
        hide_input_in_errors=True,
        # Any constraint makes pydantic refuse lone surrogates, which can be neither stored nor sent.
        str_min_length=0,
    )

    def to_wire(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True)


class Params(Model):
    """What a client sends. An unknown field is refused, since a misspelt one would go unnoticed."""

    model_config = ConfigDict(extra="forbid")


class Empty(Params):
    pass
