"""From a canvas to its sketch."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas.marks import INPUTS
from edgewise_core.canvas.ports import Port, fits
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, canonical
from edgewise_reasoner.ranking.arrays import Array, floats, same, unit_rows
from edgewise_reasoner.ranking.sketch import Inputs, Sketch, Slots, Texts
from edgewise_reasoner.roles import is_nominal, may_follow, may_lead
from edgewise_reasoner.words import clauses, code, stems

Embed: TypeAlias = Callable[[Sequence[str]], Array]

_HASHED_WORDS = 256
_PORTS_WEIGHT = 0.6
_LONGEST_EMBEDDED = 160
_LONGEST_TITLE = 80
_LEADING_WORDS = 8
_MOST_PORTS = 32
_FARTHEST = 1e6


def embedded_text(step: TypedNode) -> str:
    description = step.node.description or step.summary
    return (f"{_label(step)}. {description}" if description else _label(step))[:_LONGEST_EMBEDDED]


def _label(step: TypedNode) -> str:
    return step.node.label or f"{step.type.title} {step.id}"


def sketch(flow: Flow, steps: Sequence[TypedNode], goal: str, embed: Embed, name: str = "") -> Sketch:
    index = {step.id: number for number, step in enumerate(steps)}
    edges, reads = np.zeros((2, len(steps), len(steps)), np.float32)
    for target, step in enumerate(steps):
        reads[[index[read] for read in _authored_reads(step) if read in index], target] = 1
    for edge in flow.canvas.edges:  # those that close a cycle too: a loop's last step is no dead end
        if edge.orders and edge.source != edge.target and edge.source in index and edge.target in index:
            edges[index[edge.source], index[edge.target]] = 1
    levels = np.array([code(flow.level_of[step.id] or "") for step in steps])
    allowed = np.outer([may_lead(step) for step in steps], [may_follow(step) for step in steps])
    ports = [list(step.ports.inputs.items())[:_MOST_PORTS] for step in steps]
    inputs = _inputs(steps, ports)
    return Sketch(
        name=name,
        types=np.array([code(step.node.type) for step in steps]),
        signatures=np.array([_signature(step) for step in steps]),
        is_origin=floats([not may_follow(step) for step in steps]),
        output_counts=floats([len(step.ports.outputs) for step in steps]),
        outcome_counts=floats([len(step.config.outcomes_needing_edges()) for step in steps]),
        inputs=inputs,
        slots=_slots(ports, inputs),
        texts=_texts(steps, goal, embed),
        allowed=allowed & (same(levels, levels) > np.eye(len(steps))),
        edges=edges,
        reads=reads,
        positions=_positions(steps),
    )


def _authored_reads(step: TypedNode) -> list[str]:
    """A derived binding follows from the edges, so it is no evidence for them."""
    derived = step.node.derived or {}
    return [
        source
        for source, places in step.feeds.items()
        if any(INPUTS + place.removeprefix("inputs.") not in derived for place in places)
    ]


def _signature(step: TypedNode) -> int:
    sides = step.ports.inputs, step.ports.outputs
    return code(str([sorted(port.type_name for port in side.values()) for side in sides]))


def _positions(steps: Sequence[TypedNode]) -> Array:
    places = [(place.x, place.y) for step in steps if (place := step.node.position)]
    bounded = [[max(-_FARTHEST, min(_FARTHEST, value)) for value in place] for place in places]
    return floats(bounded if len(places) == len(steps) else [])


def _inputs(steps: Sequence[TypedNode], ports: list[list[tuple[str, Port]]]) -> Inputs:
    schemas: dict[str, JsonObject] = {}
    givers: dict[str | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, step in enumerate(steps):
        for name, port in list(step.ports.outputs.items())[:_MOST_PORTS]:
            schemas[key := canonical(port.type)] = port.json_schema
            givers[name][key].append(number)
            givers[None][key].append(number)

    listed = [(owner, name, port) for owner, own in enumerate(ports) for name, port in own]
    owners, fit, typed_fit, named_fit = np.zeros((4, len(listed), len(steps)), np.float32)
    fitting: dict[str, list[str]] = {}
    for row, (owner, name, port) in enumerate(listed):
        if (wanted := canonical(port.type)) not in fitting:
            fitting[wanted] = [key for key, given in schemas.items() if fits(given, port.json_schema)]
        owners[row, owner] = 1
        for key in fitting[wanted]:
            fit[row, givers[None][key]] = 1
            named_fit[row, givers[name].get(key, [])] = 1
            if schemas[key] and port.json_schema:
                typed_fit[row, givers[None][key]] = 1
    required = floats([port.required for _, _, port in listed])
    return Inputs(owners, required, *((matrix * (1 - owners)).T for matrix in (fit, typed_fit, named_fit)))


def _slots(ports: list[list[tuple[str, Port]]], inputs: Inputs) -> Slots:
    of_pair = np.zeros((len(ports), len(ports)), np.int32)
    slots: list[tuple[int, int, int, float]] = []
    first_row = 0
    for node, own in enumerate(ports):
        groups: dict[str, list[int]] = {} if own else {"": []}
        is_split = all(is_nominal(port) for _, port in own)
        for row, (_, port) in enumerate(own, first_row):
            groups.setdefault(port.type_name if is_split else "", []).append(row)
        first_row += len(own)
        of_pair[:, node] = len(slots) + len(groups) - 1
        for kind, rows in reversed(groups.items()):  # a source that fits several belongs to the first
            of_pair[inputs.fit[:, rows].any(1), node] = len(slots)
            slots.append((node, code(kind), len(rows), inputs.required[rows].sum()))
    table = np.array(slots, np.int64).reshape(-1, 4)
    return Slots(table[:, 0], table[:, 1], floats(table[:, 2:]), of_pair)


def _hashed(documents: Sequence[set[str]]) -> Array:
    """Unit vectors. Each word has a sign, so that collisions tend to cancel out."""
    vectors = np.zeros((len(documents), _HASHED_WORDS), np.float32)
    for row, words in enumerate(documents):
        for number in map(code, words):
            vectors[row, number % _HASHED_WORDS] += 1 if number >> 20 & 1 else -1
    return unit_rows(vectors)


def _texts(steps: Sequence[TypedNode], goal: str, embed: Embed) -> Texts:
    labels = [stems(_label(step)[:_LONGEST_EMBEDDED]) for step in steps]
    descriptions = [stems((step.node.description or step.summary)[:300]) for step in steps]
    inputs = [stems(" ".join(step.ports.inputs)) for step in steps]
    outputs = [stems(" ".join(step.ports.outputs)) for step in steps]
    own_words = [
        {*label, f"^{label[:1]}", *stems(step.node.type.rpartition(".")[2]), *description[:_LEADING_WORDS]}
        for step, label, description in zip(steps, labels, descriptions, strict=True)
    ]
    port_words = [
        {*(f"<{word}" for word in takes[:_LEADING_WORDS]), *(f">{word}" for word in gives[:_LEADING_WORDS])}
        for takes, gives in zip(inputs, outputs, strict=True)
    ]
    vectors = embed([*map(embedded_text, steps), *clauses(goal)])
    return Texts(
        titles=[step.title[:_LONGEST_TITLE] for step in steps],
        labels=labels,
        descriptions=descriptions,
        inputs=inputs,
        outputs=outputs,
        goal=stems(goal),
        hashed=unit_rows(_hashed(own_words) + _PORTS_WEIGHT * _hashed(port_words)),
        vectors=vectors[: len(steps)],
        clause_vectors=vectors[len(steps) :],
    )
