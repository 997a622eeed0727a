"""Arguments as models write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from pillion.tools.conversion import converted

TEXT, WHOLE, SWITCH = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
ROW = {"type": "object", "properties": {"n": WHOLE, "note": TEXT}}


def convert(shape, value, **more):
    return converted({"properties": {"x": shape}, "$defs": {"row": ROW}, **more}, {"x": value})


@pytest.mark.parametrize(
    ("shape", "written", "meant"),
    [
        (SWITCH, "true", True),
        (SWITCH, "False", False),
        (WHOLE, " 5", 5),
        (WHOLE, "5.0", 5),
        (WHOLE, 5.0, 5),
        ({"type": "number"}, "-0.5", -0.5),
        ({"enum": [1, 2]}, "2", 2),
        ({"anyOf": [WHOLE, {"type": "null"}]}, "7", 7),
        ({"type": ["integer", "null"]}, "null", None),
        ({"type": "array", "items": WHOLE}, '[1, "2"]', [1, 2]),
        ({"type": "array", "items": {"$ref": "#/$defs/row"}}, ['{"n": "1", "note": null}'], [{"n": 1}]),
        ({"type": "object", "additionalProperties": SWITCH}, {"a": "true"}, {"a": True}),
    ],
)
def test_a_value_that_leaves_no_doubt_is_converted(shape, written, meant):
    assert json.dumps(convert(shape, written)) == json.dumps({"x": meant})


@pytest.mark.parametrize(
    ("shape", "written"),
    [
        (TEXT, "true"),
        (TEXT, "[1]"),
        (TEXT, 3.10),
        ({}, "5"),
        ({"type": ["string", "integer"]}, "5"),
        ({"anyOf": [WHOLE, {}]}, "5"),
        (WHOLE, "007"),
        (WHOLE, "5.5"),
        (WHOLE, "true"),
        ({"type": "number"}, "NaN"),
        ({"type": "number"}, "1e999"),
        (SWITCH, "1"),
        ({"type": "array"}, "a, b"),
        ({"type": ["string", "null"]}, None),
        ({"type": "object"}, {"clears": None}),
        ({"$ref": "#/properties/x"}, "5"),
    ],
)
def test_a_doubtful_value_stays_as_written(shape, written):
    assert json.dumps(convert(shape, written)) == json.dumps({"x": written})


def test_null_leaves_out_an_optional_field_alone():
    assert convert(TEXT, None) == {}
    assert convert(TEXT, None, required=["x"]) == {"x": None}


SHAPES = st.recursive(
    st.sampled_from([TEXT, WHOLE, SWITCH, {"type": "null"}, {"type": "number"}, {}]),
    lambda inner: st.one_of(
        inner.map(lambda items: {"type": "array", "items": items}),
        inner.map(lambda part: {"type": "object", "properties": {"x": part}}),
        st.lists(inner, min_size=1, max_size=3).map(lambda parts: {"anyOf": parts}),
    ),
)
VALUES = st.recursive(
    st.sampled_from(["5", "true", "null", "[1]", 5, 0.5, True, None]),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"x": inner}),
)


@given(SHAPES, VALUES)
def test_valid_arguments_are_never_changed(shape, value):
    once = convert(shape, value)
    assert converted({"properties": {"x": shape}}, once) == once
    assert once == {"x": value} or not Draft202012Validator(shape).is_valid(value)
