"""Proofs see into DMN decisions, and allow whatever those really give."""

import tarfile
from collections import Counter
from functools import cache
from random import Random

import pytest

from edgewise_core.running.rehearsal import CONTEXT, rehearse
from edgewise_core.values.codec import read_json
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs.prover import Model as Translation
from edgewise_reasoner.proofs.terms import Mode
from edgewise_reasoner.proofs.theory import Theory
from tests.foresight.support import proof_of
from tests.foresight.test_models import EFFORT, _long_integers, is_allowed, stands_for  # noqa: F401
from tests.formats.dmn import Model, decision, file, given, literal, table
from tests.formats.test_dmn_corpus import as_sent


def allows(program, inputs):
    """Whether the prover thinks the real result possible. None if the solver cannot tell."""
    model = Translation(Theory(Mode.PROOF, Limits()), [program], CONTEXT)
    terms, ending = model.terms, model.first.ending
    output = rehearse(program, inputs, {}, Limits()).result.output
    claims = [ending.fails == (output is None)]
    for name, value in inputs.items():
        claims += parts_are(terms, terms.part(model.given, name), value)
    if (clock := model.theory.times.clock) is not None:
        claims.append(clock == terms.literal(CONTEXT["started_at"]))
    claims += [stands_for(terms, ending.fields[name], value) for name, value in (output or {}).items()]
    return is_allowed(model.theory, model.first.top.accepts, *claims)


def parts_are(terms, term, value):
    yield term == terms.literal(value)
    if isinstance(value, list | dict):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from parts_are(terms, terms.part(term, key), part)


TYPES = ["Any", "number", "number", "string", "boolean", "date"]
VALUES = [None, 0, 1, 2.5, -7, 700, "a", "2020-02-29", True, False, [3], [], {"n": 1}]
FORMS = [
    *("{} + {}", "{} - {}", "{} * {}", "{} / {}", "-{}", "{} < {}", "{} = {}", "{} != {}", "{} and {}"),
    *("{} or {}", "not({})", "if {} then {} else {}", "{} between {} and {}", "{} in (1, 2.5, null)"),
    *("[{}, {}]", "[{}]", "{{n: {}}}", "{}.n", "{}[1]", "min({}, {})", "sum([{}, {}])", "floor({})"),
    *("{} instance of number", "{}.year", '{} + @"P1D"', "string({})", "decimal({}, 1)"),
]
CELLS = ["-", "< 1", ">= 1", "[0..3)", '"a"', "true", "null", "not(1)", "0, 700", '> @"2020-01-01"']
POLICIES = ["UNIQUE", "FIRST", "ANY", "COLLECT", "RULE ORDER"]


def random_formula(random, names, depth):
    if not depth:
        return random.choice([*names, *names, "1", "0", "null", '"a"', "true", '@"2020-03-01"'])
    form = random.choice(FORMS)
    return form.format(*(f"({random_formula(random, names, random.randrange(depth))})" for _ in range(3)))


def random_model(random):
    names = ["x", "y"]
    parts = [given(name, random.choice(TYPES)) for name in names]
    for name in ("p", "q", "r"):
        if random.random() < 0.4:
            rules = [(*random.choices(CELLS, k=2), random_formula(random, names, 1)) for _ in range(3)]
            logic = table(random.sample(names, 2), rules, random.choice(POLICIES))
        else:
            logic = literal(random_formula(random, names, 2))
        variable = f'<variable name="{name}" typeRef="{random.choice(["Any", "Any", *TYPES])}"/>'
        parts.append(decision(name, variable + logic, *names))
        names = [*names, name]
    return Model(file(*parts))


def test_the_prover_allows_what_random_models_give():
    verdicts = []
    for seed in range(12 * EFFORT):
        model = random_model(random := Random(seed))
        for _ in range(2):
            inputs = {name: random.choice(VALUES) for name in "xy"}
            verdicts.append(allows(model.program(), inputs))
            assert verdicts[-1] is not False, (seed, inputs, model.run(inputs))
    assert verdicts.count(True) >= 0.8 * len(verdicts)


@pytest.mark.slow
def test_the_prover_allows_what_the_models_of_the_test_kit_give(corpus):
    with tarfile.open(corpus / "dmn" / "tck" / "models.tar.xz") as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}

    @cache
    def model(*names):
        return Model(files[names[-1]], *(model(*names[:end]) for end in range(1, len(names))))

    tried, verdicts = Counter(), {}
    for case in map(read_json, (corpus / "dmn" / "tck" / "cases.jsonl").read_text().splitlines()):
        if case["inputs"] and tried[case["model"]] < EFFORT:
            tried[case["model"]] += 1
            program = model(*case["imports"], case["model"]).program(case["service"])
            verdicts[case["id"]] = allows(program, as_sent(case["inputs"]))
    assert [case for case, verdict in verdicts.items() if verdict is False] == []
    assert list(verdicts.values()).count(True) >= 20  # the solver's budget is too small for large models


def pricing(top_rate):
    rates = table(["Score"], [("< 600", "0.15"), ("[600..700)", "0.1"), (">= 700", top_rate)])
    cost = literal("if Member then Rate - 0.01 else Rate")
    inputs = given("Score", "number"), given("Member", "boolean")
    return Model(file(*inputs, decision("Rate", rates, "Score"), decision("Cost", cost, "Rate", "Member")))


@pytest.mark.parametrize(("top_rate", "verdict"), [("0.05", "holds"), ("0.11", "broken")])
def test_a_rule_is_proved_through_a_table_and_a_formula(top_rate, verdict):
    falls = {"input": "input.Score", "output": "output.Cost", "direction": "never_rises"}
    document = pricing(top_rate).canvas.model_dump(mode="json")
    proof = proof_of(document, rules=[{"name": "Fair", "monotonic": falls}], explore=False)
    assert proof.rules[0].verdict == verdict
