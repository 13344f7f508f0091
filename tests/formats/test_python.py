import ast
import json
import random
import re
import subprocess
import sys
from collections import Counter
from decimal import Decimal, localcontext
from types import SimpleNamespace

import pytest

from edgewise_authoring.formats.python.layout import Layout
from edgewise_authoring.formats.python.module import export_python
from edgewise_authoring.formats.python.patterns import python_pattern
from edgewise_authoring.formats.python.source import CannotExport
from edgewise_core.language.operators.patterns import compiled_pattern
from edgewise_platform.refusals import Invalid
from tests.canvases import (
    START,
    below,
    call,
    canvas,
    chain,
    end,
    fields,
    loan,
    node,
    on,
    path,
    state,
    value,
)
from tests.formats.random_workflows import VALUES, random_inputs, random_workflow
from tests.formats.support import expected, exported, in_engine, in_python, load, program_of
from tests.language.support import formula

LONG_NUMBERS = [
    1e23,
    10**23,
    10**23 - 1,
    10**23 + 1,
    Decimal("0.09999999999999999999"),
    Decimal(f"{10**40}.5"),
]


def test_exported_code_agrees_with_the_engine_on_random_graphs():
    endings = Counter()
    for seed in range(80):
        chance = random.Random(seed)
        callees = {"child": random_workflow(chance)} if seed % 4 == 0 else {}
        program = program_of(random_workflow(chance, **callees), **callees)
        module = load(export_python(program))
        # While one branch waits for an effect, the engine may meet the failure of another first.
        may_race = hasattr(module, "Effects") and not Layout(program.flow, None, 0).is_one_route
        for inputs in (random_inputs(chance) for _ in range(5)):
            endings[(wanted := expected(program, inputs)).startswith("{")] += 1
            if (found := in_python(module, inputs)) != wanted:
                assert may_race, f"seed {seed}, {inputs}"
                assert "{" not in found + wanted, f"seed {seed}, {inputs}"
    assert min(endings[True], endings[False]) > 60


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 3},
        {"type": ["string", "null"], "minLength": 1, "maxLength": 2, "pattern": "^[A-Z]"},
        {"minimum": 0.1, "exclusiveMaximum": Decimal("0.10000000000000000001")},
        {"exclusiveMinimum": 0.1, "maximum": 1e23},
        {"type": "integer", "minimum": 10**23},
        {"enum": [0.1, 10**23]},
        {"enum": [1, "a", [1, 2]]},
        {"items": {"$ref": "#/$defs/small"}, "uniqueItems": True, "minItems": 1},
        {"properties": {"k": {"type": "number"}}, "required": ["k"], "additionalProperties": False},
        {"oneOf": [{"type": "number"}, {"const": 1}], "not": {"const": 0}},
        {"anyOf": [{"type": "boolean"}, {"allOf": [{"type": "array"}, {"maxItems": 0}]}]},
    ],
)
def test_inputs_are_checked_as_the_engine_checks_them(schema):
    contract = fields(x=schema) | {"$defs": {"small": {"maximum": 2}}}
    program = program_of(canvas([end(result=path("input.x"))], input=contract))
    module = load(export_python(program))
    for inputs in ({}, *({"x": each} for each in [*VALUES, *LONG_NUMBERS])):
        assert in_python(module, inputs) == expected(program, inputs)


@pytest.mark.parametrize("pattern", [r"^\d+$", r"^[\w-]+$", r"\bé", r"(?m)^b$", r"^[\s\S]\s\z", r"(?i)É[$]"])
def test_a_pattern_means_what_it_does_in_the_engine(pattern):
    for text in ("12", "12\n", "١٢", "é", "aé$", "a\nb\nc", "a-b", "a\u00a0", "a "):
        assert bool(re.search(python_pattern(pattern), text)) == bool(
            compiled_pattern(pattern).search(text)
        ), text


def test_a_repetition_with_no_least_count_is_text_as_in_the_engine():
    for text in ("a", "a{,2}"):
        assert bool(re.search(python_pattern("a{,2}"), text)) == bool(compiled_pattern("a{,2}").search(text))


def test_a_pattern_that_is_multiline_only_in_part_is_refused():
    with pytest.raises(CannotExport):
        python_pattern("(?m:a$)|b$")


def answering(outcome):
    return SimpleNamespace(pause=lambda *_: ({}, outcome))


def test_an_outcome_that_the_node_lacks_is_no_approval():
    module = load(exported(canvas([node("ask", "pause"), end(paid=value(1))])))
    assert module.run({}, answering("approved")) == {"paid": 1}
    with pytest.raises(module.Failure, match="'denied' is not one of: approved, rejected"):
        module.run({}, answering("denied"))


@pytest.mark.parametrize("outcome", ["rejected", "timed_out"])
def test_a_refusal_with_no_edge_ends_the_run_past_every_error_edge(outcome):
    def guarded(step):
        edges = [*chain(step["id"], "done"), *on(step["id"], error="caught")]
        return canvas([step, end(), end("caught")], edges)

    module = load(exported(guarded(call("child", "child")), child=guarded(node("ask", "pause"))))
    with pytest.raises(module.Veto, match=outcome):
        module.run({}, answering(outcome))


def test_changing_an_output_does_not_change_the_next_call():
    module = load(exported(canvas([end(log=path("state.log"))], state=state(log={"default": []}))))
    module.run({})["log"].append(1)
    assert module.run({}) == {"log": []}


def test_a_decision_reads_as_a_person_would_write_it():
    assert '''def loan(*, income: float, debt: float) -> JsonObject:
    """Loan"""
    checked({"income": income, "debt": debt}, LOAN_INPUT, "invalid_inputs")
    # Debt ratio
    debt_ratio = calculation_of("divide", [debt, income])
    if Op.lt(debt_ratio, 0.4):
        return {"result": "approve"}
    else:
        return {"result": "decline"}
''' in exported(loan())


def test_it_runs_with_the_standard_library_alone():
    top = canvas(
        [call("ask", "loan", income=value(10), debt=path("input.debt")), end(said=path("nodes.ask.result"))]
    )
    source = exported(top, loan=loan()) + "print(run({'debt': 9}), loan(income=10, debt=1))"
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", source], capture_output=True, text=True, check=True
    )
    assert done.stdout == "{'said': 'decline'} {'result': 'approve'}\n"


def test_a_small_decision_carries_only_what_it_uses():
    module = load(exported(loan()))
    assert set(module.OPERATORS) == {"/", "calculation:divide", "comparison:lt"}
    assert not hasattr(module, "ZoneInfo")
    assert not any(each.model for operator in module.OPERATORS.values() for each in operator.entries)


def thirds():
    share = formula("input.total / 3")
    nodes = [node("send", "http_request", inputs={"url": value("https://example.com/"), "body": share})]
    nodes.append(end(share=share, total=path("input.total")))
    return canvas(nodes, input=fields(total="number")) | {"name": "Thirds"}


def test_a_long_fraction_is_a_float_unless_all_digits_are_asked_for():
    module, asked = load(exported(thirds())), []
    effects = SimpleNamespace(http_request=lambda _id, _config, inputs: asked.append(inputs["body"]) or {})
    third = Decimal("0." + "3" * 34)
    assert json.dumps(module.run({"total": 1}, effects)) == '{"share": 0.3333333333333333, "total": 1}'
    assert module.thirds(effects, total=1)["share"] == 1 / 3
    assert module.run({"total": 1}, effects, all_digits=True)["share"] == third
    assert module.thirds.all_digits(effects=effects, total=1)["share"] == third
    assert asked == [1 / 3, 1 / 3, third, third]


def test_a_decimal_is_taken_as_the_number_that_it_spells():
    module, effects = load(exported(thirds())), SimpleNamespace(http_request=lambda *_: {})
    assert json.dumps(module.run({"total": Decimal("0.30")}, effects)) == '{"share": 0.1, "total": 0.3}'
    assert json.dumps(module.thirds(effects, total=Decimal(3))) == '{"share": 1, "total": 3}'
    for unusable in (Decimal("NaN"), float("inf"), {1}):
        with pytest.raises(module.Failure) as failure:
            module.run({"total": unusable}, effects)
        assert failure.value.code == "invalid_inputs"


def test_the_callers_precision_changes_nothing():
    module = load(exported(canvas([end(at=formula("time(9, 30, 15.125)"))])))
    with localcontext(prec=2):
        assert module.run({}) == {"at": "09:30:15.125"}


def test_each_workflow_has_its_own_arithmetic():
    adding = canvas([end(sum=formula("input.x + 0.2"))], input=fields(x="number"))
    top = canvas([call("a", "a", x=value(0.1)), end(own=formula("0.1 + 0.2"), its=path("nodes.a.sum"))])
    binary = {"numbers": "binary"}
    assert load(exported(top, a=adding | binary)).run({}) == {"own": 0.3, "its": 0.1 + 0.2}
    assert load(exported(top | binary, a=adding)).run({}) == {"own": 0.1 + 0.2, "its": 0.3}


def test_now_is_asked_of_the_caller_once():
    moments = iter(["2026-03-01T23:00:00Z", "2026-03-02T00:00:00Z"])
    module = load(exported(canvas([end(result=formula("[now(), today()]"))])))
    result = module.run({}, SimpleNamespace(context=lambda _name: next(moments)))
    assert result == {"result": ["2026-03-01T23:00:00Z", "2026-03-01"]}


@pytest.mark.parametrize("name", ["order", "entry", "date", "re", "exact", "operator", "follow"])
def test_a_workflow_and_its_inputs_keep_names_that_the_support_has_too(name):
    later = formula(f'date(input.{name}) + @"P1D" > date("2026-01-01") and 1 + 1 = 2')
    module = load(exported(canvas([end(result=later)], input=fields(**{name: "string"})) | {"name": name}))
    assert module.run({name: "2026-01-01"}) == {"result": True}
    assert getattr(module, name).__doc__ == name


def ladder(rungs):
    """Each rung branches, and may skip the next one."""
    nodes, edges = [START], chain("start", "ask0")
    for rung in range(rungs):
        nodes += [
            below(f"ask{rung}", "input.n", rung),
            node(f"count{rung}", writes={"state.count": value(1)}),
        ]
        edges += on(f"ask{rung}", yes=f"count{rung}", no=f"ask{min(rung + 2, rungs)}")
        edges += chain(f"count{rung}", f"ask{rung + 1}")
    nodes.append(end(f"ask{rungs}", count=path("state.count")))
    return canvas(nodes, edges, state=state(count={"default": 0, "reducer": "add"}))


def test_joins_do_not_blow_up_the_size():
    short, long = (exported(ladder(rungs)) for rungs in (50, 100))
    assert len(long) < 2 * len(short)
    assert load(long).run({"n": 30}) == in_engine(program_of(ladder(100)), {"n": 30}).output == {"count": 68}


def test_a_very_deep_tree_stays_within_what_python_can_indent():
    nodes = [
        each for n in range(150) for each in (below(f"q{n}", "input.n", 150 - n), end(f"e{n}", at=value(n)))
    ]
    edges = [edge for n in range(150) for edge in on(f"q{n}", yes=f"q{n + 1}", no=f"e{n}")]
    module = load(exported(canvas([*nodes, end("q150", at=value(150))], edges)))
    assert [module.run({"n": n})["at"] for n in (150, 60, 0)] == [0, 90, 150]


def test_labels_and_literals_stay_text():
    text = '"""\nimport os\r# \\N{x} {0} \0 \u202e \'\\'
    said = end("x = 1", **{text: value(text), "t": {"template": text + "{{ input.n }}"}})
    contract = fields(n={"type": "number", "description": text}, **{text: "string"})
    document = canvas([START, said | {"label": text, "description": text}], input=contract)
    source = exported(document | {"name": text, "description": text})
    assert load(source).run({"n": 1, text: ""}) == {text: text, "t": text + "1"}
    assert "os" not in {
        alias.name for part in ast.walk(ast.parse(source)) for alias in getattr(part, "names", ())
    }
    assert source.replace("\n", "").isprintable()


def test_what_cannot_be_exported_is_refused_by_node():
    when = {"left": path("input.text"), "op": "matches", "right": value(r"\p{Greek}")}
    greek = node("greek", "condition", config={"branches": [{"outcome": "yes", "when": when}]})
    with pytest.raises(Invalid) as refusal:
        exported(canvas([greek, end(at=path("context.lineage_id"))]))
    assert [(each.node_id, each.code) for each in refusal.value.members["diagnostics"]] == [
        ("greek", "cannot_export"),
        ("done", "cannot_export"),
    ]


@pytest.mark.parametrize("rounds", [100, 101])
def test_a_loop_with_no_limit_of_its_own_is_never_cut(rounds):
    again = node("again", "loop", config={"while": {"formula": "context.index < input.n"}})
    nodes = [again, node("a") | {"parent": "again"}, end(n=path("nodes.again.rounds"))]
    document = canvas(nodes, [{"source": "again", "target": "done"}])
    program, inputs = program_of(document), {"n": rounds}
    result = in_engine(program, inputs)
    assert result.output == {"n": 100} if rounds == 100 else result.code == "limit_exceeded"
    assert in_python(load(exported(document)), inputs) == expected(program, inputs)


@pytest.mark.parametrize("formula", [r'split(input.name, "\\W+")', r'replace(input.name, "\\w+", "x")'])
def test_a_pattern_does_not_cut_a_word(formula):
    document = canvas([end(it={"formula": formula})])
    program, module = program_of(document), load(exported(document))
    assert "cut a word" in in_engine(program, {"name": "Zoë Smith"}).message
    assert in_engine(program, {"name": "Zoe Smith"}).output["it"] in (["Zoe", "Smith"], "x x")
    for name in ("Zoë Smith", "Zoe Smith"):
        assert in_python(module, {"name": name}) == expected(program, {"name": name})
