"""Whatever a formula says, it gives JSON or a clear failure, and a rename leaves its meaning alone."""

import random

import pytest

from edgewise_core.changes.editing.rewriting import replacing
from edgewise_core.language import tree as t
from edgewise_core.language.checking import check
from edgewise_core.language.closures import evaluate
from edgewise_core.language.feel.lowering import function_names
from edgewise_core.language.feel.parser import parse_formula, parse_tests
from edgewise_core.language.feel.rewriting import with_paths_rewritten
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.resolving import resolve
from edgewise_core.language.scope import Given
from edgewise_core.language.types import ANY
from edgewise_core.values import NodeFailure, check_shape
from edgewise_core.values.codec import read_json, write_json
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import Path

TRIES = 1000
VALUES = [
    *("0", "1", "-1", "2.5", "-0.0", "1e300", "1e-900", "10 ** 999", "1 / 3", "null", "true", "false"),
    *('""', '"a"', '"(a"', '"1"', '"P1D"', '"2026-01-31"', '"[1..2]"', '"\\U01F40E"', '","', '"i"'),
    *(
        '@"2024-02-29"',
        '@"-999999999-01-01"',
        '@"23:59:59.9Z"',
        '@"10:00:00@Asia/Tokyo"',
        '@"P1Y"',
        '@"-PT1S"',
    ),
    *('@"2026-03-29T02:30:00@Europe/Paris"', '@"9999-12-31T23:00:00@America/Lima"', '@"0001-01-01T00:00:00"'),
    *(
        "[]",
        "[1, 2.5]",
        '["a", null]',
        "[[1], {}]",
        "{}",
        '{key: "a", value: 1}',
        "[1..2)",
        "(< 3)",
        "(!= true)",
    ),
    *(
        "abs",
        "(function(a, b) a < b)",
        "(function(a: number) a)",
        "input.x",
        "input.x.a",
        "input.y",
        "input",
        "item",
    ),
]
FORMS = [
    *(f"$ {sign} $" for sign in ("+", "-", "*", "/", "**", "=", "!=", "<", ">=", "and", "or", "in")),
    *(
        "-$",
        "$[$]",
        "($)($)",
        "($)(a: $)",
        "[$, $]",
        "[$..$]",
        "{a: $, b: a}",
        "$ between $ and $",
        "$ in ($, $)",
    ),
    *("if $ then $ else $", "for item in $ return $", "for i in $..$ return i", "some item in $ satisfies $"),
    *("$ instance of list<number>", "$ instance of range<date>", "($).a"),
    *(f"($){name}" for name in OPERATORS if name.startswith(".")),
    *(f"{name}({', '.join('$' * count)})" for name in function_names() for count in (1, 2, 3)),
]
PIECES = [*"()[]{}.,:`\"@?-<=' \n", "..", "/*", "in", "if", "function", "of", "\\u", "\ud800", "²", "\x00"]
INPUTS = {"x": {"a": 0.1}, "y": [3, 1]}


def random_formula(chance, depth):
    if not depth or chance.random() < 0.2:
        return chance.choice(VALUES)
    first, *rest = chance.choice(FORMS[:30] if chance.random() < 0.4 else FORMS).split("$")
    return f"({first}{''.join(random_formula(chance, depth - 1) + text for text in rest)})"


def result_of(source, inputs, *, is_binary=False, is_lenient=False):
    tree = resolve(t.Formula(source, parse_formula(source).tree, is_lenient=is_lenient), lambda _: ANY)
    check(tree, lambda _: ANY)
    scope = Given({"input": inputs}, is_binary, Meter(Limits(max_formula_steps=3000)))
    try:
        result = evaluate(tree, scope)
    except NodeFailure as failure:
        return "failed", failure.code
    check_shape(result, max_nesting=64)
    assert read_json(write_json(result)) == result
    return "gave", result


@pytest.mark.parametrize("mode", [{}, {"is_binary": True}, {"is_lenient": True}], ids=str)
def test_a_formula_gives_json_or_fails_its_node(mode):
    chance = random.Random(str(mode))
    sources = [random_formula(chance, chance.choice([1, 1, 2, 3])) for _ in range(TRIES)]
    results = [result_of(source, INPUTS, **mode) for source in sources]
    assert sum(ended == "gave" and result is not None for ended, result in results) > TRIES / 10
    if mode.get("is_lenient"):
        assert {code for ended, code in results if ended == "failed"} <= {"limit_exceeded"}


def test_mangled_text_is_read_or_refused_with_a_position():
    chance = random.Random(0)
    for _ in range(TRIES):
        source = random_formula(chance, 2)
        for _ in range(chance.randint(1, 3)):
            place = chance.randint(0, len(source))
            source = (
                source[:place] + chance.choice([*PIECES, "", ""]) + source[place + chance.randint(0, 3) :]
            )
        for parse in (parse_formula, parse_tests):
            try:
                position = max(part.at for part in t.parts_in(parse(source).tree))
            except FormulaError as error:
                position = error.at
            assert 0 <= position <= len(source), source


@pytest.mark.parametrize("name", ["Total debt", "in", "a and b", "item", "x-1", "end", "it's", "if", "a  b"])
def test_a_rename_keeps_the_result(name):
    chance = random.Random(name)
    for _ in range(100):
        source = chance.choice(FORMS[:28]).replace("$", "input.y", 1).replace("$", chance.choice(VALUES[:-2]))
        renamed = with_paths_rewritten(source, replacing(Path.of("input", "y"), name))
        assert result_of(renamed, {"x": INPUTS["x"], name: INPUTS["y"]}) == result_of(source, INPUTS), renamed
