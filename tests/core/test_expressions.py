import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from edgewise_core.language.expressions import Expression
from edgewise_core.language.templates import Placeholder, parse_template, write_template
from edgewise_core.values import NodeFailure, cast_value
from edgewise_core.values.paths import NotationError, Path
from tests.core.support import evaluated

EXPRESSION = TypeAdapter(Expression)
INPUTS = {"n": 20.0, "none": None, "yes": True, "text": "{{ input.n }}", "items": [{"a b": [1, "x"]}]}

paths = st.builds(Path.of, st.just("input"), st.text(), st.text() | st.integers(0, 99))


def evaluate(expression):
    return evaluated(EXPRESSION.validate_python(expression), **INPUTS)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ({"value": {"path": "input.n"}}, {"path": "input.n"}),
        ({"path": "input.n"}, 20.0),
        ({"path": 'input.items[0]["a b"][0]'}, 1),
        ({"path": "input.none", "default": 5}, None),
        ({"path": "input.absent", "default": None}, None),
        ({"path": "input.items[3]", "default": 5}, 5),
        ({"path": "input.text[0]", "default": 5}, 5),
        ({"first": [{"path": "input.absent"}, {"path": "input.none"}, {"value": 1}]}, None),
        ({"first": [{"template": "{{ input.absent }}"}, {"value": 1}]}, 1),
        ({"object": {"b": {"array": [{"path": "input.yes"}]}, "a": {"value": 2}}}, {"b": [True], "a": 2}),
        ({"template": "{{input.yes}} {{ input.none }} {{ input.items }}"}, 'true null [{"a b": [1, "x"]}]'),
        ({"template": "{{ input.yes | python }} {{ input.items | python }}"}, "True [{'a b': [1, 'x']}]"),
        ({"template": '{{ input.n | format(".2f") }} {{{ input.n }}} {{ "{{" }}'}, "20.00 {20.0} {{"),
        ({"template": "<{{ input.none | optional }}{{ input.absent | optional }}>"}, "<>"),
        ({"template": "{{ input.yes | optional }}"}, "true"),
        ({"template": "says {{ input.text }}"}, "says {{ input.n }}"),
    ],
)
def test_evaluation(expression, expected):
    assert repr(evaluate(expression)) == repr(expected)
    assert EXPRESSION.dump_python(EXPRESSION.validate_python(expression)) == expression


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ({"path": "input.absent"}, "missing_value"),
        ({"path": "input.none.inner"}, "missing_value"),
        ({"first": [{"path": "input.a"}, {"path": "input.b"}]}, "missing_value"),
        ({"template": '{{ input.text | format(".1f") }}'}, "wrong_type"),
        ({"template": "{{ input.text }}" * 100}, "limit_exceeded"),
    ],
)
def test_failures_have_codes(expression, code):
    with pytest.raises(NodeFailure) as failure:
        evaluate(expression)
    assert failure.value.code == code


@pytest.mark.parametrize(
    "expression", [5, "input.n", {}, {"path": 1}, {"value": 1, "path": "input.n"}, {"first": []}]
)
def test_what_is_no_expression_is_refused(expression):
    with pytest.raises(ValidationError):
        EXPRESSION.validate_python(expression)


@pytest.mark.parametrize(
    "text", ["", "n", "inputs.n", "input.", "input.a b", "nodes", "state[0]", 'input["\\x"]']
)
def test_what_is_no_path_is_refused(text):
    with pytest.raises(NotationError):
        Path.parse(text)


@pytest.mark.parametrize("source", ["{{ 7 * 7 }}", "{{ input.n", '{{ input.n | format("999999999d") }}'])
def test_a_template_computes_nothing(source):
    with pytest.raises(NotationError):
        parse_template(source)


@given(paths)
def test_any_name_can_be_written_in_a_path(path):
    assert Path.parse(str(path)) == path


@given(st.text('{} "a'), paths, st.text('{} "a'))
def test_any_text_can_be_written_in_a_template(before, path, after):
    pieces = parse_template(write_template([before, Placeholder(path), after]))
    position = pieces.index(Placeholder(path))
    assert ("".join(pieces[:position]), "".join(pieces[position + 1 :])) == (before, after)


@pytest.mark.parametrize(
    ("value", "to", "expected"),
    [
        (7, "number", 7.0),
        (" 2.5", "number", 2.5),
        ("YES", "boolean", True),
        (1, "boolean", True),
        (1.0, "boolean", False),
        ('{"a": 1.0}', "json", {"a": 1.0}),
        ([1], "json", [1]),
        (True, "string", "true"),
        (True, "python_string", "True"),
        (None, "python_string", ""),
    ],
)
def test_casts(value, to, expected):
    assert repr(cast_value(value, to)) == repr(expected)


@pytest.mark.parametrize(
    ("value", "to"),
    [("many", "number"), ("nan", "number"), (None, "number"), ("{", "json"), ("1e999", "json")],
)
def test_a_cast_never_gives_what_json_cannot_hold(value, to):
    with pytest.raises(NodeFailure, match="cannot be cast"):
        cast_value(value, to)
