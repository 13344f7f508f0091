"""A table's index changes nothing but the work: its expansion gives the same, also where that fails."""

import random
from decimal import Decimal

import pytest

from edgewise_core.language.closures import compile_tree
from edgewise_core.language.feel.parser import Vocabulary
from edgewise_core.language.scope import Given
from edgewise_core.language.tables.expansion import expanded
from edgewise_core.language.tables.grid import Grid, lower_table
from edgewise_core.values import NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.times import Date, parse_temporal
from tests.core.support import run
from tests.core.tables import grid, table_canvas

pytestmark = pytest.mark.slow

NAMES = ["x", "y", "z"]
CONSTANTS = {
    "number": ["-1", "0", "0.1", "1", "1.0", "2", "3"],
    "text": ['"a"', '"b"', '"c"', '""'],
    "date": ['@"2026-01-01"', 'date("2026-01-02")', '@"2026-01-03"'],
    "instant": ['@"2026-01-01T12:00:00Z"', '@"2026-01-01T13:00:00+01:00"', '@"2026-01-01T12:00:00"'],
    "boolean": ["true", "false"],
}
VALUES = {
    "number": [-2, -1, 0, 0.1, Decimal("0.1"), 1, 1.0, 1.5, 2, 3, 10**40],
    "text": ["", "a", "ab", "b", "c", "d"],
    "date": [Date.parse(f"2026-01-0{day}") for day in range(1, 5)],
    "instant": [parse_temporal(f"2026-01-01T{time}") for time in ("12:00:00Z", "14:00:00+01:00", "12:00:00")],
    "boolean": [True, False],
    "odd": [None, [1], {"a": 1}],
}
SHAPES = ["-", "-", "{}", "{}", "{}, {}", "not({}, {})", "!= {}", "null", "not(null)", "null, {}", "[{}, {}]"]
ORDERED = ["< {}", "<= {}", "> {}", ">= {}", "[{}..{}]", "({}..{})", "[{}..{}), > {}", "not([{}..{}])"]
ORDERED += ["? > {} and ? != {}", "< {}, >= {}", "{} < ?", "> x"]
POLICIES = [
    (name, None) for name in ("unique", "first", "priority", "any", "collect", "rule_order", "output_order")
]
POLICIES += [("collect", name) for name in ("sum", "min", "max", "count")]


def random_table(rng, kinds, hit_policy, aggregation):
    def mostly(usual, others):
        return usual if rng.random() < 0.95 else rng.choice(list(others))

    def cell(kind):
        shape = rng.choice(SHAPES + ORDERED * mostly(kind != "boolean", [True]))
        return mostly(
            shape.format(*(rng.choice(CONSTANTS[mostly(kind, CONSTANTS)]) for _ in range(3))), ["<", "-"]
        )

    inputs = [
        {"name": name, "formula": name, "allowed": mostly(None, [cell(kind)])}
        for name, kind in zip(NAMES, kinds, strict=False)
    ]
    default = rng.choice([None, None, "2", "x"])
    outputs = [
        {"name": name, "default": default, "allowed": rng.choice([None, "3, 1, 2", "> 2, 2"])}
        for name in ["p", "q"][: rng.randint(1, 2)]
    ]
    rules = {
        f"r{number}": [
            *map(cell, kinds),
            *(mostly(rng.choice("2231"), ["x", "1/0", '"t"', "null"]) for _ in outputs),
        ]
        for number in range(rng.randint(0, 7))
    }
    return Grid.model_validate(grid(rules, inputs, outputs, hit_policy=hit_policy, aggregation=aggregation))


def tried(closure, names):
    scope = Given()
    try:
        return closure(scope, dict(names)), None, {each for each in scope.errors if each.startswith("In ")}
    except NodeFailure as failure:
        return failure.code, failure, set()


@pytest.mark.parametrize("is_lenient", [False, True])
@pytest.mark.parametrize(("hit_policy", "aggregation"), POLICIES)
def test_the_index_gives_what_the_expansion_gives(hit_policy, aggregation, is_lenient):
    rng, seen = random.Random(f"{hit_policy}{aggregation}{is_lenient}"), set()
    for _ in range(25):
        kinds = rng.choices(list(CONSTANTS), [4, 2, 1, 1, 1], k=rng.randint(1, 3))
        written = random_table(rng, kinds, hit_policy, aggregation)
        table = lower_table(written, Vocabulary(roots=(), names=NAMES), is_lenient=is_lenient)
        indexed, plain = compile_tree(table), compile_tree(expanded(table))
        for _ in range(20):
            chosen = [kind if rng.random() < 0.9 else rng.choice(list(VALUES)) for kind in kinds]
            names = {name: rng.choice(VALUES[kind]) for name, kind in zip(NAMES, chosen, strict=False)}
            (result, failure, errors), (right, right_failure, right_errors) = (
                tried(indexed, names),
                tried(plain, names),
            )
            assert (result, errors) == (right, right_errors), (written, names)
            # An aggregation that fails quotes its list, which the expansion pads.
            if failure and not failure.message.startswith(f"{aggregation}("):
                assert failure.message.startswith(right_failure.message), (written, names)
            seen.add(bool(failure or errors))
    assert seen == {True, False}


def test_a_large_table_of_overlapping_ranges_is_right_at_every_bound():
    rng = random.Random(1)
    ranges = [(low := rng.randrange(3000), low + rng.randrange(1, 20)) for _ in range(1500)]
    rules = {f"r{at}": (f"[{low}..{high})", str(at)) for at, (low, high) in enumerate(ranges)}
    decide = compile_tree(lower_table(Grid.model_validate(grid(rules, ["score"], hit_policy="collect"))))
    for score in range(-1, 3030, 3):
        found = decide(Given({"input": {"score": score}}), {})
        assert found == [at for at, (low, high) in enumerate(ranges) if low <= score < high]


def test_the_work_of_a_run_does_not_grow_with_the_rules():
    rules = {f"r{at}": (f"[{at}..{at + 1})", str(at)) for at in range(3000)}
    ending = run(table_canvas(grid(rules, ["score"])), {"score": 2998}, Limits(max_formula_steps=30))
    assert ending.result.output == {"rate": 2998}
