"""Checks a call's arguments against its tool's JSON Schema, and words the faults so that a model can mend them."""

import itertools
import json
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from pydantic_core import SchemaError, SchemaValidator, core_schema
from referencing import Registry

from pillion.core.errors import InvalidInput
from pillion.core.text import one_line, suggestion
from pillion.core.tool import Tool
from pillion.tools.schemas import repaired, type_name
from pillion_protocol.base import Json

_FAULTS_TOLD = 5
_CAUSES = {
    "minimum": "is out of range: it must be at least {}",
    "maximum": "is out of range: it must be at most {}",
    "exclusiveMinimum": "is out of range: it must be above {}",
    "exclusiveMaximum": "is out of range: it must be below {}",
    "minLength": "is too short: the least length is {}",
    "maxLength": "is too long: the greatest length is {}",
    "minItems": "has too few items: the least is {}",
    "maxItems": "has too many items: the most is {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "pattern": "must match the pattern {}",
}


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> SchemaValidator | None:
    """In linear time, where `re` could stall the sidecar for ever. A pattern that looks around is left to the tool."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        return None


def _pattern(validator: Validator, pattern: str, instance: object, schema: Json) -> Iterator[ValidationError]:
    if isinstance(instance, str) and (matcher := _matcher(pattern)) and not matcher.isinstance_python(instance):
        yield ValidationError("")


@cache
def _validator_class(dialect: str) -> Any:
    known = validators.validator_for({"$schema": dialect}, default=Draft202012Validator)
    return validators.extend(known, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def _validator_for(schema: Json) -> Validator:
    # An empty registry, or a `$ref` would be fetched from the network.
    validator: Validator = _validator_class(str(schema.get("$schema", "")))(repaired(schema), registry=Registry())
    return validator


def faults_of(schema: Json, arguments: Json, make: Callable[[Json], Validator] = _validator_for) -> str:
    try:
        errors = list(itertools.islice(make(schema).iter_errors(arguments), _FAULTS_TOLD))
    except Exception:
        # Each kind of bad schema fails in its own way. That is its owner's fault, so the owner gets the values.
        return ""
    return "; ".join(dict.fromkeys(map(_describe, errors)))


class ArgumentChecker:
    def __init__(self) -> None:
        self._validators: dict[str, tuple[Json, Validator]] = {}

    def _validator(self, name: str, schema: Json) -> Validator:
        known = self._validators.get(name)
        if known is None or known[0] is not schema:
            known = self._validators[name] = schema, _validator_for(schema)
        return known[1]

    def check(self, tool: Tool, arguments: Json) -> None:
        if faults := faults_of(tool.input_schema, arguments, partial(self._validator, tool.name)):
            raise InvalidInput(f"Invalid arguments for {tool.name}: {faults}.")


def _describe(error: ValidationError) -> str:
    if error.context:
        # Of the alternatives, those of the right type say most.
        closer = [branch for branch in error.context if branch.validator != "type" or branch.relative_path]
        error = best_match(closer or error.context)
    rule: Any = error.validator_value
    value: Any = error.instance
    schema: Any = error.schema

    def field(*more: str) -> str:
        return ".".join(one_line(str(step), 64) for step in (*error.absolute_path, *more)) or "the arguments"

    if error.validator == "required":
        return ", ".join(field(key) for key in rule if key not in value) + " is required"
    if error.validator == "additionalProperties" and "patternProperties" not in schema:
        known = schema.get("properties", {})
        unknown = [key for key in value if key not in known][:_FAULTS_TOLD]
        named = ", ".join(f"unknown field {field(key)}{suggestion(key, known)}" for key in unknown)
        return f"{named}; the fields are {one_line(', '.join(known), 500) or 'none'}"
    if error.validator == "type":
        wanted = rule if isinstance(rule, str) else " or ".join(rule)
        return f"{field()} must be of type {wanted}, not {type_name(value)}"
    if cause := _CAUSES.get(str(error.validator)):
        return f"{field()} {cause.format(one_line(json.dumps(rule, ensure_ascii=False), 500))}"
    return f"{field()}: {one_line(error.message, 300)}"
