"""No run contradicts a proof, on random graphs."""

import copy
from itertools import product
from random import Random

import pytest

from edgewise_core.language.operators import calculations
from edgewise_core.running.program import InvalidCanvas
from edgewise_core.running.rehearsal import rehearse
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values.limits import Limits
from tests.canvases import (
    calculation,
    call,
    canvas,
    chain,
    end,
    fields,
    node,
    on,
    path,
    pause,
    post,
    state,
    value,
)
from tests.foresight.support import program_of, proof_of, when

SEEDS = range(12)
NUMBERS = [-2, 0, 0.1, 0.3, 0.5, 1, 1.0, 2, 3, 10]
ANYTHING = [None, True, "a", "A", "", 1, 1.0, [], [1], {}]
OPERATIONS = ["add", "subtract", "multiply", "divide", "max", "abs", "round", "modulo", "sqrt", "ln"]
CHILD = canvas(
    [when("sign", path("input.n"), "gt", 0), end("up", n=path("input.n")), end("down", n=value(0))],
    on("sign", yes="up", no="down"),
    input=fields(n={"type": "number", "maximum": 3}),
)
CONTRACT = {
    "input": fields(x="number", y={"type": "integer", "minimum": 0}, z={}) | {"required": ["x", "y"]},
    "state": state(total={"type": "number", "default": 0, "reducer": "add"}),
    "output_bindings": {"total": path("state.total")},
}


def random_node(random, node_id, numbers):
    """Returns it, its ways out, and the number that it gives if any."""

    def number():
        return path(random.choice(numbers)) if random.random() < 0.75 else value(random.choice(NUMBERS))

    kind = random.choice(
        ["calculate", "calculate", "compare", "compare", "compare", "probe", "write", "other"]
    )
    if kind == "calculate":
        operator = random.choice(OPERATIONS)
        operands = [
            number() for _ in range(calculations.operand_count(calculations.calculation(operator)) or 2)
        ]
        return calculation(node_id, operator, *operands), [None, None, "error"], "result"
    if kind == "compare":
        op = random.choice(["lt", "lte", "gt", "gte", "eq", "neq"])
        return when(node_id, path(random.choice(numbers)), op, random.choice(NUMBERS)), ["yes", "no"], None
    if kind == "probe":
        op, *right = random.choice(
            [["is_empty"], ["exists"], ["is_true"], ["eq", random.choice(ANYTHING)], ["contains", 1]]
        )
        return (
            when(node_id, path("input.z"), op, *right, ignore_case=random.random() < 0.5),
            ["yes", "no", "error"],
            None,
        )
    if kind == "write":
        return node(node_id, writes={"state.total": number()}), [None], None
    return random.choice(
        [
            (call(node_id, "child", n=number()), [None, "error"], "n"),
            (pause(node_id), [None, "rejected", "error"], None),
            (post(node_id, "https://example.com", number()), [None, "error"], "status_code"),
        ]
    )


def random_canvas(random):
    nodes, edges, ways, numbers = (
        [node("n0", "start")],
        [],
        {"n0": [None]},
        {"n0": ["input.x", "input.y", "state.total"]},
    )
    for node_id in (f"n{place}" for place in range(1, random.randint(5, 9))):
        parents = random.sample(list(ways)[-3:], min(len(ways), random.choice([1, 1, 2])))
        edges += [
            {"source": each, "outcome": random.choice(ways[each]), "target": node_id} for each in parents
        ]
        readable = sorted({name for each in parents for name in numbers[each]})
        made, ways[node_id], output = random_node(random, node_id, readable)
        numbers[node_id] = readable + ([f"nodes.{node_id}.{output}"] if output else [])
        nodes.append(made | {"join": random.choice(["any", "all"])})
    last = nodes[-1]["id"]
    return canvas(
        [*nodes, end(got=path(random.choice(numbers[last])))], edges + chain(last, "done"), **CONTRACT
    ) | {"numbers": random.choice(["decimal", "binary"])}


def edited(random, document):
    document = copy.deepcopy(document)
    victim = random.choice(document["nodes"])
    if victim["type"] == "condition":
        victim["config"]["branches"][0]["when"]["op"] = random.choice(["lt", "lte", "neq"])
    elif victim["type"] == "calculation":
        victim["inputs"]["operands"]["array"].reverse()
    else:
        victim["join"] = "any" if victim.get("join") == "all" else "all"
    return document


def valid(make):
    while True:
        try:
            return (document := make()), program_of(document, child=CHILD)
        except InvalidCanvas:
            continue


def trials(random, document):
    for x, y in product(NUMBERS, [0, 1, 2, 10]):
        stand_ins = {
            each["id"]: StandIn(outcome=random.choice(["approved", "approved", "rejected"]))
            if each["type"] == "pause"
            else StandIn(
                outcome=random.choice(["ok", "ok", "error"]), outputs={"status_code": random.choice([0, 2])}
            )
            for each in document["nodes"]
            if each["type"] in ("pause", "http_request")
        }
        yield {"x": x, "y": y} | random.choice([{}, *({"z": z} for z in ANYTHING)]), stand_ins


@pytest.mark.parametrize("seed", SEEDS)
def test_no_input_reaches_an_unreachable_node_or_separates_equal_versions(seed):
    random = Random(seed)
    document, program = valid(lambda: random_canvas(random))
    other, other_program = valid(lambda: edited(random, document))
    proof = proof_of(document, other, seconds=2, child=CHILD)

    def run(which, inputs, stand_ins):
        return rehearse(which, inputs, stand_ins, Limits())

    for example in proof.examples:
        assert example.node_id in run(program, example.inputs, example.stand_ins).reached
    for inputs, stand_ins in trials(random, document):
        one, two = run(program, inputs, stand_ins), run(other_program, inputs, stand_ins)
        assert one.reached.isdisjoint(proof.unreachable), inputs
        if proof.comparison.verdict == "same":
            assert (one.result.equals(two.result), one.trace.calls()) == (True, two.trace.calls()), inputs
