"""The three workloads as Edgewise canvases, with the answers that every contestant must give."""

from itertools import pairwise
from typing import Literal, TypeAlias

from edgewise_core.values import JsonObject

Workload: TypeAlias = Literal["W1", "W2", "W3"]

WORKLOADS: tuple[Workload, ...] = ("W1", "W2", "W3")
HIGHEST_RATIO = 0.4
ADDITIONS = 40
CALLS = 10


def question(workload: Workload, number: int) -> tuple[JsonObject, JsonObject]:
    """The inputs of a run, and its right output."""
    match workload:
        case "W1":
            debt, income = number % 80, 100
            return {"debt": debt, "income": income}, {"approved": debt / income < HIGHEST_RATIO}
        case "W2":
            return {"x": number}, {"x": number + ADDITIONS}
        case "W3":
            return {}, {"pong": True}


def canvas(workload: Workload, ping_url: str) -> JsonObject:
    match workload:
        case "W1":
            return _decision()
        case "W2":
            return chain_of_additions(ADDITIONS, {"path": "input.x"}, 1)
        case "W3":
            call = {"type": "http_request", "inputs": {"url": {"value": ping_url}}}
            calls = [{"id": f"n{number}", **call} for number in range(CALLS)]
            return _chain(calls, {"pong": {"path": f"nodes.n{CALLS - 1}.body.pong"}})


def chain_of_additions(size: int, first: JsonObject, addend: int) -> JsonObject:
    sources = [first, *({"path": f"nodes.n{number}.result"} for number in range(size))]
    nodes = [_calculation(f"n{number}", "add", sources[number], {"value": addend}) for number in range(size)]
    return _chain(nodes, {"x": sources[-1]})


def _decision() -> JsonObject:
    is_low = {"left": {"path": "nodes.ratio.result"}, "op": "lt", "right": {"value": HIGHEST_RATIO}}
    nodes = [
        _calculation("ratio", "divide", {"path": "input.debt"}, {"path": "input.income"}),
        {"id": "test", "type": "condition", "config": {"branches": [{"outcome": "yes", "when": is_low}]}},
        {"id": "approve", "type": "end", "inputs": {"approved": {"value": True}}},
        {"id": "decline", "type": "end", "inputs": {"approved": {"value": False}}},
    ]
    edges = [
        {"source": "ratio", "target": "test"},
        {"source": "test", "outcome": "yes", "target": "approve"},
        {"source": "test", "outcome": "otherwise", "target": "decline"},
    ]
    fields = {name: {"type": "number"} for name in ("debt", "income")}
    contract = {"input": {"type": "object", "properties": fields, "required": list(fields)}}
    return {"nodes": nodes, "edges": edges, "contract": contract}


def _calculation(node_id: str, operator: str, *operands: JsonObject) -> JsonObject:
    inputs = {"operands": {"array": list(operands)}}
    return {"id": node_id, "type": "calculation", "config": {"operator": operator}, "inputs": inputs}


def _chain(nodes: list[JsonObject], output: JsonObject) -> JsonObject:
    nodes = [*nodes, {"id": "done", "type": "end", "inputs": output}]
    return {"nodes": nodes, "edges": [{"source": a["id"], "target": b["id"]} for a, b in pairwise(nodes)]}
