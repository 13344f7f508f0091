"""Whatever text a parser is given, it reads it or says what is wrong, and raises nothing else."""

from contextlib import suppress
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from edgewise_authoring.versions.preconditions import base_of
from edgewise_core.language.expressions import Expression, describe
from edgewise_core.language.templates import parse_template, write_template
from edgewise_core.nodes.models.json_path import JsonPath
from edgewise_core.values import NodeFailure
from edgewise_core.values.paths import NotationError, Path
from edgewise_platform.refusals import Invalid
from tests.canvases import path, value
from tests.core.support import evaluated
from tests.fuzz.effort import tries
from tests.fuzz.mutants import mutants

EXPRESSION = TypeAdapter(Expression)
DATA = {"a": [1, {"b": None}], "n": 10**30, "x": -1.5, "s": "é", "t": True}


def spliced(*pieces):
    """Text made mostly of a notation's own pieces, which random characters would never spell."""
    piece = st.one_of(*[st.sampled_from(pieces)] * 5, st.text(max_size=2))
    return st.lists(piece, max_size=7).map("".join)


def joined(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map("".join)


ROOTS = st.sampled_from(["input", "input", "state", "nodes", "context", ""])
PARTS = (
    ".a",
    ".b",
    "[1]",
    "[01]",
    "[-1]",
    '["a.b"]',
    '["[0]"]',
    '["\\ud800"]',
    '["\\""]',
    '[""]',
    ".²",
    "[",
    '"',
)
PATHS = joined(ROOTS, spliced(*PARTS))
SPECS = spliced("<", "0", "999", ",", "_", ".2", "#", "z", "+", "d", "f", "%", "x", "s", "{", "\\u0000")
FILTERS = st.sampled_from(["", " | python", "|optional", " | "]) | joined(' | format("', SPECS, '")')
PLACEHOLDERS = joined("{{ ", PATHS | st.sampled_from([f"input.{name}" for name in DATA]), FILTERS, " }}")
TEMPLATES = st.lists(PLACEHOLDERS | spliced("{", "}}", '{{ "{{" }}', '{{"', "\n"), max_size=3).map("".join)


def evaluate(document):
    with suppress(ValidationError, NotationError, NodeFailure):
        expression = EXPRESSION.validate_python(document)
        assert describe(expression) is not None
        assert all(isinstance(read.path, Path) for read in expression.reads())
        evaluated(expression, **DATA)


@tries(200)
@given(PATHS)
def test_a_path_that_is_read_is_written_so_that_it_reads_the_same(text):
    try:
        parsed = Path.parse(text)
    except NotationError:
        return
    assert Path.parse(str(parsed)) == parsed


@tries(200)
@given(TEMPLATES)
def test_a_template_that_is_read_is_written_so_that_it_reads_the_same(source):
    def merged(pieces):
        runs = groupby(pieces, lambda piece: isinstance(piece, str))
        return ["".join(run) if is_text else list(run) for is_text, run in runs]

    try:
        pieces = parse_template(source)
    except NotationError:
        return
    assert merged(parse_template(write_template(pieces))) == merged(pieces)
    evaluate({"template": source})


@tries(200)
@given(
    mutants(
        {"first": [path("input.gone"), {"path": "input.a[5]", "default": 1}]},
        {"object": {"all": {"array": [value([1]), {"template": "{{ input.x }}"}, {"secret": "token"}]}}},
    )
)
def test_an_expression_gives_a_value_or_fails_its_node(document):
    evaluate(document)


@tries(150)
@given(
    joined(
        "$",
        spliced(
            ".a",
            "..",
            "*",
            "[0]",
            "[::0]",
            "[-1:]",
            "[?@.b",
            "==1e999",
            "]",
            "[?match(@,'(')]",
            "[?length(",
            ")",
        ),
    )
)
def test_a_json_path_finds_a_list(text):
    try:
        query = JsonPath(text)
    except ValueError as error:
        assert "is not a JSONPath query" in str(error)  # noqa: PT017
        return
    with suppress(NodeFailure):
        assert isinstance(query.find(DATA), list)


@tries(100)
@given(st.lists(spliced('"2"', '"', "W/", ",", " ", "*", "7", "9" * 30), min_size=1, max_size=2))
def test_if_match_names_only_versions_that_can_exist(lines):
    with suppress(Invalid):
        assert all(0 < version < 2**31 for version in base_of(None, lines).versions or ())
