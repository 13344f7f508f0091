"""The prover allows whatever the engine does: for each entry that has a model, and for random formulas."""

import os
import sys
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest
import z3

from edgewise_core.language.operators.calculations import calculate
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.running.rehearsal import CONTEXT, rehearse
from edgewise_core.values import MissingValue, NodeFailure, is_number
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.applying import Operators
from edgewise_reasoner.proofs.prover import Model
from edgewise_reasoner.proofs.terms import Mode
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.witnesses import Reading
from tests.canvases import canvas, end, fields
from tests.foresight.support import program_of
from tests.language.samples import calls_of

EFFORT = int(os.environ.get("MODEL_TEST_EFFORT", "1"))
"""Raise it after changing a model."""
MODELLED = [(name, entry) for name, each in OPERATORS.items() for entry in each.entries if entry.model]


@pytest.fixture(autouse=True)
def _long_integers():
    """As in the prover's worker."""
    most = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    yield
    sys.set_int_max_str_digits(most)


def is_allowed(theory, *claims):
    """After all that the prover would learn from its own models. None if the solver cannot tell."""
    for _ in range(4):
        theory.terms.finish()
        solver = z3.Solver()
        solver.set(rlimit=100_000, timeout=20_000)
        solver.add(z3.And(*theory.terms.facts, *claims))
        if (verdict := solver.check()) != z3.sat:
            return False if verdict == z3.unsat else None
        reading = Reading(solver.model(), theory)
        if not (learnt := reading.lemmas() + [fact for _, fact in reading.corrections(theory.terms.doubts)]):
            break
        theory.terms.facts += learnt
    return True


def stands_for(terms, term, value):
    if isinstance(value, NodeFailure):
        return v.is_a(term, "missing" if isinstance(value, MissingValue) else "broken")
    if isinstance(value, list | dict):
        return v.is_a(term, "list" if isinstance(value, list) else "context")
    literal = terms.literal(value)
    if not is_number(value):
        return term == literal
    places = range(3 if Fraction(value).denominator == 1 else 2)  # only a whole Decimal is written otherwise
    return z3.And(
        v.is_a(term, "number"), *(v.field(term, "number", n) == v.field(literal, "number", n) for n in places)
    )


def hidden(terms, value, random, *, is_rich):
    """A term that only the solver knows to be this value, so that the real code is not asked."""
    if isinstance(value, list) and random.random() < 0.8:
        return terms.array([hidden(terms, item, random, is_rich=is_rich) for item in value])
    literal = terms.literal(value)
    kinds = v.kinds_of(literal) | set(random.sample(sorted(v.PRESENT if is_rich else v.JSON), 2))
    term = terms.unknown(f"argument {random.random()}", [], kinds | {v.RICH} if is_rich else kinds)
    terms.facts.append(term == literal)
    for index, item in enumerate(value) if isinstance(value, list) else ():
        terms.facts.append(terms.part(term, index) == terms.literal(item))
    return term


def outcome_of(compute):
    try:
        return compute()
    except NodeFailure as failure:
        return failure


def both_ways(call, random, *, is_binary):
    """The theory, the prover's term for a call, and what the engine makes of it."""
    theory, name, arguments = Theory(Mode.PROOF, Limits()), call.name, call.arguments
    terms, is_rich = theory.terms, ":" not in name
    operators = Operators(theory, is_binary, is_in_formula=is_rich)
    if name.startswith("calculation:") and call.entry.parameters[0].type.item:
        arguments = arguments[0] if isinstance(arguments[0], list) else arguments
    given = [
        terms.literal(each)
        if place and random.random() < 0.6
        else hidden(terms, each, random, is_rich=is_rich)
        for place, each in enumerate(arguments)
    ]
    if name.startswith("calculation:"):
        name, options = name.removeprefix("calculation:"), {"counts_booleans": random.random() < 0.5}
        found = operators.calculate(name, terms.array(given), **options)
        return theory, found, outcome_of(lambda: calculate(name, arguments, is_binary=is_binary, **options))
    found, settings = operators.apply(name, given, call.settings), call.settings | {"is_binary": is_binary}
    return theory, found, outcome_of(lambda: OPERATORS[name].apply(arguments, settings))


@pytest.mark.parametrize(("name", "entry"), MODELLED, ids=[f"{n} {e.function.__name__}" for n, e in MODELLED])
def test_a_model_allows_what_its_entry_does(name, entry):
    random, verdicts = Random(name), []
    for number, call in enumerate(calls_of(name, entry, count=4 * EFFORT)):
        theory, found, real = both_ways(call, random, is_binary=bool(number % 2))
        verdicts.append(is_allowed(theory, stands_for(theory.terms, found, real)))
        assert verdicts[-1] is not False, (call.arguments, call.settings, real, f"binary: {number % 2}")
    assert any(verdicts)


def test_a_wrong_model_is_caught():
    theory = Theory(Mode.PROOF, Limits())
    given = [hidden(theory.terms, each, Random(each), is_rich=True) for each in (0.1, 0.2)]
    for is_binary, wrong in ((False, 0.1 + 0.2), (True, 0.3)):
        found = Operators(theory, is_binary, is_in_formula=True).apply("+", given)
        assert (
            is_allowed(theory, v.is_a(found, "number"), v.amount(found) == theory.terms.real(wrong)) is False
        )


CONTRACT = fields(
    money={"type": "number", "minimum": 0, "maximum": 10**9, "multipleOf": 0.01},
    count={"type": "integer"},
    free={"type": "number"},
    maybe={"type": ["number", "null"]},
    grade={"enum": ["A", "B"]},
    born={"type": "string", "format": "date"},
    at={"type": "string", "format": "date-time"},
) | {"required": []}
INPUTS = {
    "money": [0, 0.01, 19.99, 2.5, 1100.1, 10**9],
    "count": [0, 1, -3, 7.0, 2**53 + 1, 10**40 + 1],
    "free": [0.1, -2.5, 3, 1.0, 1e308, Decimal("0." + "9" * 40), Decimal("1e-999")],
    "maybe": [None, 0.5],
    "grade": ["A", "B"],
    "born": ["1980-02-29", "2008-01-01", "2025-12-31"],
    "at": ["2026-01-01T01:00:00+02:00", "2016-12-31T23:59:60Z", "2024-02-29T12:00:00Z"],
}
GRAMMAR = {
    "N": [
        *(
            "input.money",
            "input.count",
            "input.free",
            "input.money",
            "0.1",
            "3",
            "get or else(input.maybe, 2)",
        ),
        *(
            "(<N> + <N>)",
            "(<N> - <N>)",
            "(<N> * <N>)",
            "(<N> / <N>)",
            "(<N> * 0.07)",
            "(<N> / 3)",
            "(<N> ** 2)",
        ),
        *(
            "decimal(<N>, 2)",
            "floor(<N>)",
            "round half up(<N>, 1)",
            "modulo(<N>, 7)",
            "abs(<N>)",
            "sum([<N>, <N>])",
        ),
        *(
            "min(<N>, <N>)",
            "(if <B> then <N> else <N>)",
            "{a: <N>, b: a + 1}.b",
            "<D>.month",
            "(<D> - <D>).days",
        ),
        *("years and months duration(<D>, <D>).years", "[<N>, 2][1]", "count([<N>])"),
    ],
    "D": [
        *("input.born", "today()", 'date("2026-02-28")', "date(input.at)", '(<D> + duration("P1Y1M"))'),
        '(<D> - duration("P30D"))',
    ],
    "B": [
        *('input.grade = "A"', "input.maybe = null", "is defined(input.free)", "input.at < now()"),
        *("<N> < <N>", "<N> = <N>", "<N> in [0.1..3)", "<N> in [1, 3]", "<D> <= <D>", "not(<B>)"),
        *("(<B> and <B>)", "(<B> or <B>)", "(some x in [<N>] satisfies x > 1)"),
    ],
}


def random_formula(random, kind, depth):
    options = [
        each for each in GRAMMAR[kind] if any(f"<{inner}>" in each for inner in GRAMMAR) == (depth > 0)
    ]
    text = random.choice(options)
    for inner in GRAMMAR:
        while f"<{inner}>" in text:
            text = text.replace(f"<{inner}>", random_formula(random, inner, random.randrange(depth)), 1)
    return text


def test_the_prover_allows_what_random_formulas_give():
    verdicts = [verdict for seed in range(16 * EFFORT) for verdict in verdicts_on_a_formula(seed)]
    assert verdicts.count(True) >= 0.8 * len(verdicts)


def verdicts_on_a_formula(seed):
    random = Random(seed)
    formula = random_formula(random, random.choice("NNNBBD"), 3)
    document = canvas([end(got={"formula": formula})], input=CONTRACT)
    program = program_of(document | {"numbers": ("decimal", "binary")[seed % 2]})
    model = Model(Theory(Mode.PROOF, Limits()), [program], CONTEXT)
    terms, ending, verdicts = model.terms, model.first.ending, []
    for _ in range(2):
        inputs = {name: random.choice(options) for name, options in INPUTS.items()}
        result = rehearse(program, inputs, {}, Limits()).result
        claims = [terms.part(model.given, name) == terms.literal(value) for name, value in inputs.items()]
        if (clock := model.theory.times.clock) is not None:
            claims.append(clock == terms.literal(CONTEXT["started_at"]))
        if result.output:
            claims.append(stands_for(terms, ending.fields["got"], result.output["got"]))
        verdicts.append(
            is_allowed(model.theory, model.first.top.accepts, ending.fails == (not result.output), *claims)
        )
        assert verdicts[-1] is not False, (formula, inputs, result)
    return verdicts
