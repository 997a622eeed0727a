"""Makes an outside tool's name and schema acceptable to every provider, since one bad tool fails a whole request."""

import itertools
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pillion.core.errors import InvalidInput
from pillion.core.language import tr
from pillion_protocol.base import Json

VALID_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
MAX_DEPTH = 40
_MAX_ALTERNATIVES = 2000
_COMBINATORS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_ROOT = {*_COMBINATORS, "not", "enum", "const", "if", "then", "else", "$ref", "$schema"}
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_SCHEMA_MAPS = ("properties", "patternProperties", "$defs", "definitions")
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "not", *_COMBINATORS)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KEYWORD_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys((*_BOUNDS, *_COUNTS), (int, float)),
    **dict.fromkeys(("title", "description", "pattern", "format"), (str,)),
    **dict.fromkeys(("required", "enum", "examples"), (list,)),
}
_NUMBER = r"-?[0-9]{1,18}(\.[0-9]+)?"
_TYPE_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def type_name(value: object) -> str:
    return _TYPE_NAMES.get(type(value), "null")


def check_name(name: str) -> None:
    if not VALID_NAME.fullmatch(name) or name.startswith("mcp__"):
        raise InvalidInput(
            tr(
                "The tool name {name!r} must be 1 to 64 of A-Z, a-z, 0-9, _ and -, and not start with mcp__.",
                name=name[:80],
            )
        )


def for_models(schema: object) -> Json:
    """A schema whose root is a plain object. Calls are still checked against every alternative.

    Raises InvalidInput if it cannot be repaired.
    """
    if not isinstance(schema, dict):
        raise _bad(tr("is not an object"))
    root = repaired(schema)
    properties, required = _flattened(root, root, 0, itertools.count())
    plain = {key: value for key, value in root.items() if key not in _REFUSED_AT_ROOT and key != "required"}
    plain |= {"type": "object", "properties": properties, **({"required": required} if required else {})}
    if root.keys() & {*_COMBINATORS, "$ref"}:
        plain.pop("additionalProperties", None)
        # A reference may lead into an alternative, which is gone now.
        repaired(plain)
    return plain


def repaired(schema: Json) -> Json:
    """Without keywords of the wrong type, such as a null description or draft 4's `"exclusiveMinimum": true`."""
    whole: Json = _repaired(schema, schema, 0)
    return whole


def _bad(fault: str) -> InvalidInput:
    return InvalidInput(tr("its input schema {fault}", fault=fault))


def _repaired(node: Any, root: Json, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise _bad(tr("is nested too deeply"))
    if isinstance(node, list):
        return [_repaired(item, root, depth + 1) for item in node]
    if isinstance(node, bool):
        return node
    if not isinstance(node, dict):
        raise _bad(tr("has a part that is not an object"))
    node = dict(node)
    types = node.get("type", [])
    types = types if isinstance(types, list) else [types]
    if unknown := [kind for kind in types if kind not in _TYPES]:
        raise _bad(tr("has the unknown type {unknown}", unknown=str(unknown[0])[:40]))
    if "$ref" in node:
        follow_reference(node["$ref"], root)
    if "array" in types:
        node.setdefault("items", {})
    for key in node.keys() & _KEYWORD_TYPES.keys():
        if int in _KEYWORD_TYPES[key] and isinstance(node[key], str) and (number := re.fullmatch(_NUMBER, node[key])):
            node[key] = float(number[0]) if number[1] else int(number[0])
        elif type(node[key]) not in _KEYWORD_TYPES[key]:
            del node[key]
    for key in _SCHEMA_MAPS:
        if isinstance(parts := node.pop(key, None), dict):
            node[key] = {name: _repaired(part, root, depth + 1) for name, part in parts.items()}
    return node | {key: _repaired(node[key], root, depth + 1) for key in _SUBSCHEMAS if key in node}


def follow_reference(reference: object, root: Json) -> Any:
    start, *steps = unquote(str(reference)).split("/")
    target: Any = root
    try:
        for step in steps:
            target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
        if start == "#":
            return target
    except (LookupError, TypeError, ValueError):
        pass
    raise _bad(tr("refers to {reference}, which it does not hold", reference=str(reference)[:80]))


def _flattened(node: Any, root: Json, depth: int, visits: Iterator[int]) -> tuple[Json, list[str]]:
    """Every property of every alternative, and the names that all alternatives require."""
    if next(visits) > _MAX_ALTERNATIVES:
        raise _bad(tr("has too many alternatives"))
    if depth > 4 or not isinstance(node, dict):
        return {}, []
    if "object" not in node.get("type", "object"):
        if depth:
            return {}, []
        raise _bad(tr("does not describe an object"))
    properties, required = dict(node.get("properties", {})), list(map(str, node.get("required", [])))
    groups = {key: node[key] for key in _COMBINATORS if isinstance(node.get(key), list)}
    if "$ref" in node:
        groups["allOf"] = [*groups.get("allOf", ()), follow_reference(node["$ref"], root)]
    for key, parts in groups.items():
        branches = [_flattened(part, root, depth + 1, visits) for part in parts]
        holds = any if key == "allOf" else all
        for more, needed in branches:
            for name, shape in more.items():
                if (earlier := properties.setdefault(name, shape)) != shape:
                    properties[name] = {"anyOf": [earlier, shape]}
            required += [name for name in needed if holds(name in others for _, others in branches)]
    return properties, list(dict.fromkeys(required))


def object_schema(required: str = "", **properties: Json) -> Json:
    """For Pillion's own tools. `required` holds names apart by spaces."""
    needed = {"required": required.split()} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}
