"""The export against the engine, on every entry of the table and every construct of the tree."""

import random
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest

from edgewise_authoring.formats.python.expressions import Reading
from edgewise_authoring.formats.python.module import export_python
from edgewise_core.canvas import Canvas
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import parse_formula
from edgewise_core.language.kinds import Function, Range
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.types import ANY
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.running.program import VersionRef, compile_program
from edgewise_platform.refusals import Invalid
from tests.canvases import canvas, end, fields, node, path
from tests.formats.random_formulas import Formulas
from tests.formats.support import expected, exported, in_python, load, program_of
from tests.language.samples import calls_of
from tests.language.support import INPUTS, faults, giving
from tests.language.test_formulas import RESULTS

pytestmark = pytest.mark.slow


def choosing(cases):
    """A workflow that gives the value of one of some trees, in the arithmetic that goes with it.

    Its node type is one that the export has never heard of.
    """

    class Probe(PureConfig):
        def meaning(self, _inputs):
            chosen = t.Name("case")
            branches = (
                (t.Apply("comparison:eq", (chosen, t.Literal(n))), each) for n, each in enumerate(cases)
            )
            return Meaning({"result": t.If(tuple(branches), t.NULL)})

    probe = NodeType("probe", "Probe", "", "step", Probe, takes_any_input=True, gives_any_output=True)
    nodes = [node("p", "probe", inputs={"case": path("input.case")}), end(result=path("nodes.p.result"))]
    document = canvas(nodes, input=fields(case="integer", n="number"))
    catalog = Catalog(activities={"probe": probe})
    return [
        compile_program(VersionRef("top", 1), Canvas.model_validate(document | more), catalog, None)
        for more in ({}, {"numbers": "binary"})
    ]


def compared(cases, programs, numbers=(0,)):
    """Counts the cases that had a value, and those that failed."""
    endings = Counter()
    for program in programs:
        module = load(export_python(program))
        for inputs in ({"case": case, "n": n} for case in range(len(cases)) for n in numbers):
            endings[(wanted := expected(program, inputs)).startswith("{")] += 1
            assert in_python(module, inputs) == wanted, (
                cases[inputs["case"]],
                inputs,
                program.flow.canvas.numbers,
            )
    return endings


def tree_of(value):
    match value:
        case Range():
            ends = tree_of(value.start), tree_of(value.end)
            return t.RangeOf(*ends, value.start_included, value.end_included, value.sign)
        case Function():
            return t.Lambda((("a", ANY), ("b", ANY)), t.Apply("!=", (t.Name("a"), t.Name("b"))))
        case list():
            return t.ListOf(tuple(map(tree_of, value)))
    return t.Literal(value)


def applying(call):
    arguments = tuple(map(tree_of, call.arguments))
    if call.name.startswith("calculation:"):
        operands = arguments[0] if call.entry.parameters[0].type.item else t.ListOf(arguments)
        return t.Calculate(call.name.removeprefix("calculation:"), operands)
    if call.name.startswith("."):
        return t.Formula("", t.Member(arguments[0], call.name[1:]))
    applied = t.Apply(call.name, arguments, call.settings)
    if call.entry.result.kinds == {"range"}:
        applied = t.Apply("string", (applied,))
    return applied if ":" in call.name else t.Formula("", applied)


@pytest.mark.parametrize("name", OPERATORS)
def test_every_entry_agrees_in_a_module_of_its_own(name):
    calls = [call for entry in OPERATORS[name].entries for call in calls_of(name, entry, count=12)]
    if name.rpartition(":")[2] in ("matches", "replace", "split"):  # a pattern must be a literal
        calls = [
            call
            for call in calls
            if not any(isinstance(each, list | Range | Function) for each in call.arguments[1:])
        ]
    cases = list(map(applying, calls))
    assert compared(cases, choosing(cases)).total() >= 10


def test_every_construct_of_the_tree_has_a_form():
    constructs = {each for each in vars(t).values() if isinstance(each, type) and issubclass(each, t.Tree)}
    expanded_first = {t.Table, t.Row, t.Column}
    assert constructs - vars(Reading)["_code"].dispatcher.registry.keys() == {t.Tree, *expanded_first}


@pytest.mark.parametrize("is_lenient", [False, True])
def test_random_formulas_agree(is_lenient):
    chance, endings = random.Random(int(is_lenient)), Counter()
    for wildness in (0, 0.1):
        formulas = Formulas(chance, wildness=wildness)
        sources = [formulas.whole(chance.choice(["number", "test", "list", "any"]), 3) for _ in range(40)]
        cases = [t.Formula(each, parse_formula(each).tree, is_lenient=is_lenient) for each in sources]
        endings += compared(cases, choosing(cases), [0, 0.1, Decimal("2.00000000000000000001")])
    assert endings[True] > 150
    assert is_lenient or endings[False] > 40


@pytest.mark.parametrize("source", RESULTS)
def test_a_formula_agrees(source):
    program = program_of(giving(source))
    assert in_python(load(export_python(program)), INPUTS) == expected(program, INPUTS)


def test_the_whole_table_loads_with_the_standard_library_alone():
    cases = [applying(next(calls_of(name, each.entries[0]))) for name, each in OPERATORS.items()]
    cases = [
        each for each in cases if not any(word in repr(each) for word in ("matches", "'replace", "split"))
    ]
    zoned = 'replace(string(@"2026-03-29T01:30:00@Europe/Paris" + @"PT1H"), "\\\\d{4}-", "")'
    source = export_python(choosing([t.Formula(zoned, parse_formula(zoned).tree), *cases])[0])
    script = f"{source}\nprint(run({{'case': 0, 'n': 0}})['result'])"
    command = [sys.executable, "-I", "-S", "-W", "error", "-"]
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("03-29T03:30:00@Europe/Paris\n", "")


@pytest.mark.parametrize(
    "nesting",
    [
        "({} + 1)",
        "[{}]",
        "{{a: {}, b: a}}.b",
        "(for x in [1] return {})[1]",
        "(function() {})()",
        "[1][item = {}]",
    ],
)
def test_the_deepest_formula_that_can_be_saved_runs(nesting):
    sources = ["input.amount"]
    while not faults(deeper := nesting.format(sources[-1])):
        sources.append(deeper)
    program = program_of(giving(sources[-1]))
    ending = in_python(load(export_python(program)), INPUTS)
    assert expected(program, INPUTS) in (ending, "limit_exceeded")


def test_a_tree_too_deep_for_python_is_refused():
    tree = t.NULL
    for _ in range(108):
        tree = t.Member(tree, "a")
    with pytest.raises(Invalid, match="Python cannot nest this deeply"):
        export_python(choosing([t.Formula("", tree, is_lenient=True)])[0])


@pytest.mark.parametrize(
    "source", ['matches("a", input.name)', 'split("a", "\\\\p{Greek}")', '{f: matches, a: f("a", "a")}.a']
)
def test_a_pattern_that_python_may_read_otherwise_is_refused(source):
    with pytest.raises(Invalid, match="pattern"):
        exported(giving(source))
