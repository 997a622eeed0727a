import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from pillion.core.errors import InvalidInput
from pillion.core.profile import ModelProfile
from pillion.core.tool import Tool
from pillion.tools.conversion import converted
from pillion.tools.mcp.names import may_own, tool_name
from pillion.tools.offer import Definitions, Offer
from pillion.tools.schemas import VALID_NAME, for_models
from pillion.tools.validation import ArgumentChecker

KEYS = st.sampled_from(["type", "properties", "required", "anyOf", "allOf", "items", "$ref", "$defs", "enum", "a"])
LEAVES = st.sampled_from(["object", "array", "string", "a", "#", "#/$defs/a", "#/anyOf/0", 1, True, None])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3))
NAMES = st.text("a_-.笔 ", min_size=1, max_size=4) | st.text("ab", min_size=38, max_size=70)
PARTS = st.recursive(
    st.sampled_from([{}, {"type": "string"}, {"type": "array"}, {"enum": [1, "a"]}, {"$ref": "#/$defs/a"}]),
    lambda inner: st.builds(lambda one, other: {"anyOf": [one, {"type": "array", "items": other}]}, inner, inner),
    max_leaves=3,
)


def _sound_schema(tables, combinator):
    objects = [{"type": "object", "properties": table, "required": [*table][:1]} for table in tables]
    root = {combinator: objects} if len(objects) > 1 else objects[0]
    return {**root, "$defs": {"a": {"type": "boolean"}}}, {name for table in tables for name in table}


SOUND_SCHEMAS = st.builds(
    _sound_schema,
    st.lists(st.dictionaries(KEYS, PARTS, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["anyOf", "allOf", "oneOf"]),
)


def check_arguments(name, schema, arguments):
    ArgumentChecker().check(Tool(name, "", schema, print), arguments)


def assert_fit_for_models(repaired):
    assert repaired["type"] == "object"
    assert isinstance(repaired["properties"], dict)
    assert not repaired.keys() & {"anyOf", "allOf", "$ref", "enum"}


@given(st.dictionaries(KEYS, VALUES), SOUND_SCHEMAS, st.dictionaries(KEYS, VALUES))
def test_any_schema_is_repaired_or_refused(odd, sound, arguments):
    """An odd schema may be refused. A sound one never is, keeps its fields, and judges as the reference does."""
    with contextlib.suppress(InvalidInput):
        assert_fit_for_models(for_models(odd))
        check_arguments("tool", odd, converted(odd, arguments))
    schema, fields = sound
    assert_fit_for_models(repaired := for_models(schema))
    assert repaired["properties"].keys() == fields
    is_valid = Draft202012Validator(schema).is_valid(arguments)
    with contextlib.nullcontext() if is_valid else pytest.raises(InvalidInput):
        check_arguments("tool", schema, arguments)


@given(st.sets(st.tuples(NAMES, NAMES), max_size=30))
def test_names_are_valid_and_unique(pairs):
    servers = {server for server, _ in pairs}
    names = {tool_name(server, tool, servers): server for server, tool in pairs}
    assert len(names) == len(pairs)
    assert all(VALID_NAME.fullmatch(name) and may_own(server, name) for name, server in names.items())


def test_a_root_reference_and_alternatives_are_flattened():
    shapes = [{"properties": {"kind": {"const": k}, k: {"type": "array"}}, "required": ["kind", k]} for k in "ab"]
    repaired = for_models({"$ref": "#/$defs/input", "$defs": {"input": {"oneOf": shapes}}})
    assert repaired["required"] == ["kind"]
    assert repaired["properties"]["kind"] == {"anyOf": [{"const": "a"}, {"const": "b"}]}
    assert repaired["properties"]["b"] == {"type": "array", "items": {}}


def test_keywords_of_the_wrong_type_reach_neither_a_provider_nor_the_check():
    share = {"minimum": 0, "exclusiveMinimum": True, "description": None}
    schema = {"properties": {"share": share, "description": {"maxLength": "3", "enum": None, "required": True}}}
    assert for_models(schema)["properties"] == {"share": {"minimum": 0}, "description": {"maxLength": 3}}
    check_arguments("tool", schema, {"share": 0.5, "description": "one"})
    with pytest.raises(InvalidInput, match="description is too long"):
        check_arguments("tool", schema, {"description": "four"})


def test_alternatives_that_multiply_are_refused_before_they_are_all_walked():
    with pytest.raises(InvalidInput, match="too many alternatives"):
        for_models({"anyOf": [{"$ref": "#"}] * 1000})


def test_a_reference_into_a_flattened_alternative_is_never_sent():
    first, second = {"properties": {"a": {"type": "string"}}}, {"properties": {"b": {"$ref": "#/anyOf/0/properties/a"}}}
    with pytest.raises(InvalidInput, match="refers to #/anyOf/0"):
        for_models({"anyOf": [first, second]})


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [(r"^(\w+\s?)*$", "two words", "a" * 5000 + "!"), (r"^\p{L}+$", "名é", "1"), (r"\d\/\d$", "on 3/5", "3/5\n")],
    ids=["runaway", "letters", "unanchored"],
)
def test_patterns_are_checked_in_linear_time(pattern, good, bad):
    schema = {"properties": {"text": {"pattern": pattern}}}
    check_arguments("tool", schema, {"text": good})
    with pytest.raises(InvalidInput, match="text must match the pattern"):
        check_arguments("tool", schema, {"text": bad})


def test_a_pattern_that_cannot_be_checked_spares_the_other_checks():
    schema = {"properties": {"name": {"pattern": r"^(?!-).+$"}, "rows": {"items": {"enum": ["甲", "乙"]}}}}
    check_arguments("tool", schema, {"name": "é"})
    with pytest.raises(InvalidInput, match=r'rows\.1 must be one of \["甲", "乙"\]'):
        check_arguments("tool", schema, {"name": "é", "rows": ["甲", "丙"]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, how are you?", []),
        ("Tell me something specific", []),
        ("What time is it in Tokyo?", ["get_current_time"]),
        ("List my open tasks", ["query_tasks"]),
        ("Make a note", ["note_0"]),
    ],
)
def test_a_weak_model_sees_only_the_tool_that_matches_best(text, expected):
    described = {"get_current_time": "Get the time in a specific zone.", "query_tasks": "Tasks by status."}
    described |= {f"note_{number}": "Writes." for number in range(5)}
    tools = [Tool(name, description, {"type": "object"}, print) for name, description in described.items()]
    assert chosen(tools, ModelProfile("local", "local", "", True, 8192, weak=True), 20_000, text) == expected


def test_no_request_has_more_tools_than_openai_takes():
    tools = [Tool(f"t{number}", "", {"type": "object"}, print) for number in range(200)]
    names = chosen(tools, ModelProfile("openai", "openai/m", "", False), 100_000)
    assert (len(names), names[-2:]) == (128, ["find_tools", "call_tool"])


def chosen(tools, profile, budget, text=""):
    definitions = {tool.name: Definitions().of(tool) for tool in tools}
    return Offer(definitions, [], [], Tool("find_tools", "", {}, print), profile, budget, text).choose()
