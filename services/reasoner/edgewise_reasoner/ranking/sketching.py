"""From a canvas to its sketch."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas.marks import INPUTS
from edgewise_core.canvas.ports import Port, fits
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, canonical
from edgewise_reasoner.ranking.arrays import Array, floats, same
from edgewise_reasoner.ranking.sketch import Inputs, Sketch, Slots, Terms, Texts
from edgewise_reasoner.roles import is_nominal, may_follow, may_lead
from edgewise_reasoner.words import clauses, code, stems

_LONGEST_TITLE = 80
_LONGEST_DESCRIPTION = 300
_LONGEST_CHOICE = 32
_LEADING_WORDS = 8
_MOST_PORTS = 32
_FARTHEST = 1e6
_LONGEST_SETTINGS = 20_000
_QUOTED = re.compile(r"[(\[]\\?['\"]([^'\"\\]{1,80})")


def sketch(flow: Flow, steps: Sequence[TypedNode], goal: str) -> Sketch:
    index = {step.id: number for number, step in enumerate(steps)}
    edges, reads = np.zeros((2, len(steps), len(steps)), np.float32)
    named = {step.node.label: number for number, step in enumerate(steps)} | index
    for target, step in enumerate(steps):
        reads[[named[name] for name in _references(step) if name in named], target] = 1
    np.fill_diagonal(reads, 0)
    for edge in flow.canvas.edges:  # those that close a cycle too: a loop's last step is no dead end
        if edge.orders and edge.source != edge.target and edge.source in index and edge.target in index:
            edges[index[edge.source], index[edge.target]] = 1
    levels = np.array([code(flow.level_of[step.id] or "") for step in steps])
    allowed = np.outer([may_lead(step) for step in steps], [may_follow(step) for step in steps])
    ports = [list(step.ports.inputs.items())[:_MOST_PORTS] for step in steps]
    inputs, texts = _inputs(steps, ports), _texts(steps, goal)
    # A type is known by the last part of its name, so `x.httpRequest` is like `http_request`.
    types = [stems(step.node.type.rpartition(".")[2]) for step in steps]
    return Sketch(
        types=np.array([code(" ".join(words)) for words in types]),
        terms=_terms(steps, types, texts),
        is_origin=floats([not may_follow(step) for step in steps]),
        is_external=floats([step.type.kind == "external" for step in steps]),
        output_counts=floats([len(step.ports.outputs) for step in steps]),
        outcome_counts=floats([len(step.config.outcomes_needing_edges()) for step in steps]),
        inputs=inputs,
        slots=_slots(ports, inputs),
        texts=texts,
        allowed=allowed & (same(levels, levels) > np.eye(len(steps))),
        edges=edges,
        reads=reads,
        positions=floats([_position(step) for step in steps]),
        turns=_turns(flow, steps),
    )


def _references(step: TypedNode) -> list[str]:
    """A derived binding follows from the edges, so it is no evidence for them.

    Another tool's settings are not understood, but they quote the id or the label of a node that they read.
    """
    derived = step.node.derived or {}
    settings = str(step.node.config)[:_LONGEST_SETTINGS] if step.type.kind == "external" else ""
    return _QUOTED.findall(settings) + [
        source
        for source, places in step.feeds.items()
        if any(INPUTS + place.removeprefix("inputs.") not in derived for place in places)
    ]


def _position(step: TypedNode) -> list[float]:
    place = step.node.position
    return [max(-_FARTHEST, min(_FARTHEST, value)) for value in (place.x, place.y)] if place else [np.nan] * 2


def _turns(flow: Flow, steps: Sequence[TypedNode]) -> Array:
    """An editor adds each node to the end of the list. One that is sorted by id tells nothing of that."""
    ids = [node.id for node in flow.canvas.nodes]
    turns = {node_id: turn for turn, node_id in enumerate(ids)}
    ranks = np.argsort(np.argsort([turns[step.id] for step in steps]))
    return floats(ranks * np.nan if ids == sorted(ids) else ranks)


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


def _description(step: TypedNode) -> str:
    """Failing one, its short settings, which name its operation."""
    settings = (step.node.config or {}).items()
    choices = (f"{name} {value}" for name, value in settings if isinstance(value, str) and _is_choice(value))
    return (step.node.description or step.summary or " ".join(choices))[:_LONGEST_DESCRIPTION]


def _is_choice(value: str) -> bool:
    return len(value) <= _LONGEST_CHOICE and value.isidentifier()


def _texts(steps: Sequence[TypedNode], goal: str) -> Texts:
    titles = [(step.node.label or f"{step.type.title} {step.id}")[:_LONGEST_TITLE] for step in steps]
    spoken = [stems(clause) for clause in clauses(goal)]
    return Texts(
        titles=titles,
        labels=[stems(title) for title in titles],
        descriptions=[stems(_description(step)) for step in steps],
        inputs=[stems(" ".join([*step.ports.inputs, *step.node.inputs][:_MOST_PORTS])) for step in steps],
        outputs=[stems(" ".join(step.ports.outputs)) for step in steps],
        goal=[word for words in spoken for word in words],
        clauses=np.repeat(np.arange(len(spoken)), [len(words) for words in spoken]),
    )


def _terms(steps: Sequence[TypedNode], types: list[list[str]], texts: Texts) -> dict[str, Terms]:
    described: dict[str, list[Collection[str]]] = defaultdict(list)
    for at, (step, kind) in enumerate(zip(steps, types, strict=True)):
        label = [word for word in texts.labels[at] if not word.isdigit()]
        operation = texts.descriptions[at][:_LEADING_WORDS]
        sides = step.ports.inputs, step.ports.outputs
        described["type"].append([" ".join(kind)])
        described["ports"].append(
            [str([sorted({port.type_name for port in side.values()}) for side in sides])]
        )
        described["operation"].append([" ".join(kind + operation)])
        described["label"].append([" ".join(kind + label)])
        described["words"].append(
            {
                *kind,
                *label[:_LEADING_WORDS],
                *operation,
                f"^{label[:1]}",
                *(f"<{word}" for word in texts.inputs[at][: _LEADING_WORDS // 2]),
                *(f">{word}" for word in texts.outputs[at][: _LEADING_WORDS // 2]),
            }
        )
    return {view: _marked(documents) for view, documents in described.items()}


def _marked(documents: list[Collection[str]]) -> Terms:
    codes, columns = np.unique([code(term) for terms in documents for term in terms], return_inverse=True)
    marks = np.zeros((len(documents), len(codes)), np.float32)
    marks[np.repeat(np.arange(len(documents)), [len(terms) for terms in documents]), columns] = 1
    return Terms(codes, marks)
