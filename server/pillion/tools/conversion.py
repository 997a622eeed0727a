"""Arguments as models write them, turned into what the schema asks for wherever it leaves no doubt."""

import contextlib
import json
from typing import Any

from pillion.core.errors import InvalidInput
from pillion.tools.schemas import MAX_DEPTH, follow_reference, type_name
from pillion_protocol.base import Json

_MAX_ALTERNATIVES = 100
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def converted(schema: Json, arguments: Json) -> Json:
    """Never raises. What cannot be converted stays as it is, for the check to name."""
    result = _convert(arguments, _alternatives([schema], schema), schema, 0)
    return result if isinstance(result, dict) else arguments


def _alternatives(nodes: list[Any], root: Json) -> list[Json]:
    """The plain schemas that a value may have to match. `{}` stands for one that allows anything."""
    plain: list[Json] = []
    waiting = list(nodes)
    for _ in range(_MAX_ALTERNATIVES):
        if not waiting:
            return plain
        node = waiting.pop()
        if not isinstance(node, dict):
            return [{}]
        inner = [part for key in ("allOf", "anyOf", "oneOf") if isinstance(node.get(key), list) for part in node[key]]
        if "$ref" in node:
            with contextlib.suppress(InvalidInput):
                inner.append(follow_reference(node["$ref"], root))
        if own := _types(node):
            plain.append(node)
            # A part that only adds a condition has its parent's type.
            inner = [{"type": own, **part} for part in inner if isinstance(part, dict)]
        elif not inner:
            return [{}]
        waiting += inner
    return [{}]


def _types(node: Json) -> list[str]:
    """Empty if the schema does not say."""
    declared, choices = node.get("type"), [node["const"]] if "const" in node else node.get("enum")
    if isinstance(declared, str | list):
        names = [declared] if isinstance(declared, str) else list(map(str, declared))
        return [*names, "null"] if node.get("nullable") is True else names
    if isinstance(choices, list):
        return list(map(type_name, choices))
    return ["object"] if "properties" in node else ["array"] if "items" in node else []


def _fits(value: object, shape: Json) -> bool:
    types, kind = _types(shape), type_name(value)
    return not types or kind in types or (kind == "integer" and "number" in types)


def _convert(value: Any, shapes: list[Json], root: Json, depth: int) -> Any:
    if depth > MAX_DEPTH or {} in shapes:
        return value
    if not any(_fits(value, shape) for shape in shapes):
        value = next((each for each in _readings(value) if any(_fits(each, shape) for shape in shapes)), value)
    shapes = [shape for shape in shapes if _fits(value, shape)]
    if shapes and isinstance(value, dict):
        return _convert_members(value, shapes, root, depth)
    if shapes and isinstance(value, list) and not any("prefixItems" in shape for shape in shapes):
        items = _alternatives([shape.get("items") for shape in shapes], root)
        return [_convert(item, items, root, depth + 1) for item in value]
    return value


def _readings(value: object) -> list[object]:
    """What else the value may have been meant as."""
    readings: list[object] = []
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(_PYTHON_WORDS.get(value.strip(), value))
            # Refuses NaN, an overflow and a lone surrogate, none of which can be sent on.
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
            readings.append(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        readings.append(int(value))
    return readings


def _convert_members(members: Json, shapes: list[Json], root: Json, depth: int) -> Json:
    tables = [table for shape in shapes if isinstance(table := shape.get("properties"), dict)]
    required = [name for shape in shapes if isinstance(names := shape.get("required"), list) for name in names]
    result = {}
    for name, value in members.items():
        declared = [table[name] for table in tables if name in table]
        others = [None if "patternProperties" in shape else shape.get("additionalProperties") for shape in shapes]
        allowed = _alternatives(declared or others, root)
        is_left_out = value is None and declared and name not in required
        if not is_left_out or any(_fits(None, shape) for shape in allowed):
            result[name] = _convert(value, allowed, root, depth + 1)
    return result
