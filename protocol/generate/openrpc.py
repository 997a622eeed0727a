"""The OpenRPC document, from which the other outputs are written."""

import inspect
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from generate.table import find_methods
from pillion import commands
from pillion_protocol import __version__
from pillion_protocol.base import Json, Model
from pillion_protocol.chat import Host
from pillion_protocol.dialog import DialogRequest
from pillion_protocol.outbound import NOTIFICATIONS, REQUESTS


class Method(NamedTuple):
    name: str
    # A subject of the table, or "notifications" or "requests" for what the sidecar sends.
    group: str
    description: str
    # A model, or a named union of them.
    params: Any
    result: type[Model] | None


def methods() -> list[Method]:
    found = []
    for name, subject in find_methods().items():
        handler, params, result = commands.load(subject, name)
        found.append(Method(name, subject, " ".join((inspect.getdoc(handler) or "").split()), params, result))
    found += (Method(name, "notifications", text, params, None) for name, (params, text) in NOTIFICATIONS.items())
    found += (Method(name, "requests", text, params, result) for name, (params, result, text) in REQUESTS.items())
    return found


class _WireSchema(GenerateJsonSchema):
    """A field without a value is left out on the wire, so no field is described as null."""

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        described = super().default_schema(schema)
        return {key: value for key, value in described.items() if (key, value) != ("default", None)}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schemas() -> dict[str, Json]:
    models = {DialogRequest, Host, *(model for m in methods() for model in (m.params, m.result) if model)}
    _, document = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in sorted(models, key=lambda model: model.__name__)],
        ref_template="#/components/schemas/{model}",
        schema_generator=_WireSchema,
    )
    return dict(document["$defs"])


def document() -> Json:
    described = schemas()
    return {
        "openrpc": "1.3.2",
        "info": {"title": "Pillion", "version": __version__},
        "methods": [_describe(method, described[method.params.__name__]) for method in methods()],
        "components": {"schemas": described},
    }


def _describe(method: Method, params: Json) -> Json:
    entry: Json = {
        "name": method.name,
        "description": method.description,
        "tags": [{"name": method.group}],
        "paramStructure": "by-name",
        "params": [
            {"name": name, "required": name in params.get("required", ()), "schema": schema}
            for name, schema in sorted(
                params.get("properties", {}).items(), key=lambda p: p[0] not in params.get("required", ())
            )
        ],
    }
    if "oneOf" in params:
        entry["x-params"] = {"$ref": f"#/components/schemas/{method.params.__name__}"}
    if method.result:
        entry["result"] = {"name": "result", "schema": {"$ref": f"#/components/schemas/{method.result.__name__}"}}
    return entry
