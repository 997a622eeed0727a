"""A server's requested schema as a form's fields, and the check of what was filled in."""

from typing import Any

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion.core.text import one_line
from pillion.tools.conversion import converted
from pillion.tools.schemas import repaired
from pillion_protocol.base import Json
from pillion_protocol.forms import FieldType, FormField, FormOption

MAX_FIELDS = 50
_TYPES: dict[str, FieldType] = {"string": "text", "number": "number", "integer": "integer", "boolean": "boolean"}


def fields_of(schema: Json) -> list[FormField]:
    """Raises InvalidInput for a schema that is no flat form."""
    schema = repaired(schema)
    if len(properties := schema.get("properties", {})) > MAX_FIELDS:
        raise InvalidInput(f"A form may have {MAX_FIELDS} fields.")
    return [_field(name, shape, name in schema.get("required", ())) for name, shape in properties.items()]


def _field(name: str, shape: Any, required: bool) -> FormField:
    if isinstance(shape, dict):
        is_list = shape.get("type") == "array"
        options = _options(shape["items"] if is_list else shape)
        kind: FieldType | None = ("choices" if is_list else "choice") if options else _TYPES.get(str(shape.get("type")))
        if kind:
            field = FormField(name=name, title=one_line(shape.get("title") or name, 200), type=kind, required=required)
            field.description, field.options = shape.get("description"), options or None
            return with_default(field, shape.get("default"))
    raise InvalidInput(f"The field {name[:80]} is not text, a number, a switch or a choice.")


def _options(shape: Any) -> list[FormOption]:
    if not isinstance(shape, dict):
        return []
    titled = shape.get("oneOf") or shape.get("anyOf") or ()
    pairs = [(each.get("const"), each.get("title")) for each in titled if isinstance(each, dict)]
    titles = dict(enumerate(names)) if isinstance(names := shape.get("enumNames"), list) else {}
    pairs += [(value, titles.get(place)) for place, value in enumerate(shape.get("enum", ()))]
    return [FormOption(value=str(value), title=str(title or value)) for value, title in pairs if value is not None]


def with_default(field: FormField, value: object) -> FormField:
    usable = list(map(str, value)) if isinstance(value, list) else None if isinstance(value, dict) else value
    return field.model_copy(update={"default": usable})


def checked_values(schema: Json, fields: list[FormField], given: Json) -> Json:
    """Raises InvalidInput, with what to mend."""
    # jsonschema is slow to import.
    from pillion.tools.validation import faults_of

    values = {field.name: given[field.name] for field in fields if given.get(field.name) not in (None, "")}
    if missing := ", ".join(field.title for field in fields if field.required and field.name not in values):
        raise InvalidInput(tr("Fill in {missing}.", missing=missing))
    if faults := faults_of(schema, values := converted(schema, values)):
        raise InvalidInput(tr("That cannot be sent: {faults}.", faults=faults))
    return values
