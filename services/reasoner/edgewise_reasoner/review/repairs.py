"""A batch of edits for each finding. Each is tried on the canvas before it is offered."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from edgewise.models.advice import Remedy
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import ERROR
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.changes.editing.batch import BatchError, apply_batch
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.pause import APPROVED
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Path
from edgewise_platform.profiles import profiles_in
from edgewise_reasoner.review.checks import Check, acts

_ATTEMPTS = 3
_FAILED = "failed"
_LONGEST_NAME = 200
_BESIDE = 120

_Proposals = Iterator[tuple[str, list[JsonObject]]]
"""Descriptions with their edits, best first."""


class Repairs:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._profiles = profiles_in(flow)

    def of(self, check: Check) -> Remedy | None:
        step = self._flow.nodes[check.node_id]
        proposals = {
            "unapproved_output": self._approving(step, check.paths),
            "unguarded_call": self._guarding(step),
            "unread_result": self._using(step),
        }[check.kind]
        remedies = (Remedy(description=words, operations=edits) for words, edits in proposals)
        return next(filter(self._adds_no_error, remedies), None)

    @cached_property
    def _errors(self) -> Counter[tuple[str, str | None]]:
        return _errors_of(self._flow)

    def _adds_no_error(self, remedy: Remedy) -> bool:
        canvas, catalog = self._flow.canvas, self._flow.catalog
        try:
            edited = apply_batch(canvas, remedy.operations, 0).draft.canvas()
        except BatchError:
            return False
        return not _errors_of(Flow(complete(edited, catalog, canvas), catalog)) - self._errors

    def _guarding(self, step: TypedNode) -> _Proposals:
        warning = ""
        if acts(step, self._profiles[step.id]):
            warning = " The receiver must use the idempotency key to tell a repeat, or it may act twice."
            if self._flow.level_of[step.id] is None:
                yield self._error_route(step)
        yield (
            f"Try {step.title} up to {_ATTEMPTS} times if the failure looks temporary.{warning}",
            [{"op": "update_node", "id": step.id, "set": {"retry": {"max_attempts": _ATTEMPTS}}}],
        )

    def _error_route(self, step: TypedNode) -> tuple[str, list[JsonObject]]:
        end = self._beside(step, _FAILED, _BESIDE) | {"type": "end", "config": {"outcome": _FAILED}}
        end["inputs"] = {"failure": {"path": str(Path.of("nodes", step.id, ERROR, "message"))}}
        outcomes = list(dict.fromkeys((*self._flow.canvas.contract.outcomes, _FAILED)))
        return (
            f"If {step.title} fails, end the run with the outcome {_FAILED} and the cause under failure.",
            [
                {"op": "set_outcomes", "outcomes": outcomes},
                {"op": "add_node", "node": end},
                {"op": "add_edge", "edge": {"source": step.id, "outcome": ERROR, "target": end["id"]}},
            ],
        )

    def _approving(self, step: TypedNode, paths: tuple[Path, ...]) -> _Proposals:
        pause = self._beside(step, "approval", -_BESIDE) | {"type": "pause", "join": step.node.join}
        pause["inputs"] = {
            "prompt": {"value": f"May {step.title} send this?"},
            "details": {"object": {str(path): {"path": str(path), "default": None} for path in paths}},
        }
        edits: list[JsonObject] = [
            *_keeping_bindings(step),
            {"op": "add_node", "node": pause},
            *(
                {"op": "update_edge", "id": edge.id, "set": {"target": pause["id"]}}
                for edge in self._flow.incoming[step.id]
            ),
            {"op": "add_edge", "edge": {"source": pause["id"], "outcome": APPROVED, "target": step.id}},
        ]
        if self._flow.canvas.contract.entry == step.id:
            edits.append({"op": "set_entry", "entry": pause["id"]})
        yield f"Ask a person before {step.title}, and show them the text. A rejection fails the run.", edits

    def _using(self, step: TypedNode) -> _Proposals:
        """A last step is most likely what the workflow is for, and one on the way is left over."""
        flow = self._flow
        is_last = all(flow.nodes[edge.target].type.kind == "end" for edge in flow.outgoing[step.id])
        ways = [self._returning(step), self._removing(step)]
        for way in ways if is_last else reversed(ways):
            yield from way

    def _returning(self, step: TypedNode) -> _Proposals:
        flow, contract = self._flow, self._flow.canvas.contract
        given = (name for each in flow.steps if each.type.kind == "end" for name in each.node.inputs)
        name = _free(step.id, {*given, *contract.output_bindings, *flow.output_schema.get("properties", ())})
        # The first of several outputs is the main one, unless the author named them all.
        is_named = step.node.type in ("code", "compute", "decision_table", "parameter_extractor")
        outputs = [] if is_named and len(step.ports.outputs) > 1 else list(step.ports.outputs)[:1]
        bindings = {key: each.model_dump() for key, each in contract.output_bindings.items()}
        bindings[name] = {"path": str(Path.of("nodes", step.id, *outputs)), "default": None}
        declaring = {"op": "add_variable", "scope": "output", "name": name, "schema": {}, "required": False}
        yield (
            f"Add the result of {step.title} to the run's output, as {name}.",
            [
                *([declaring] if contract.output else []),
                {"op": "set_output_bindings", "output_bindings": bindings},
            ],
        )

    def _removing(self, step: TypedNode) -> _Proposals:
        flow = self._flow
        ways_in, onward = flow.incoming[step.id], [flow.nodes[each] for each in flow.graph.children[step.id]]
        if ways_in[1:] and any(each.node.join == "all" for each in (step, *onward)):
            return  # no edges without it would say the same
        routes = {(edge.source, edge.outcome, each.id): None for edge in ways_in for each in onward}
        drawn = {edge.route for edge in flow.canvas.edges}
        edits: list[JsonObject] = [edit for each in onward for edit in _keeping_bindings(each)]
        edits.append({"op": "remove_node", "id": step.id})
        edits += (
            {"op": "add_edge", "edge": {"source": source, "outcome": outcome, "target": target}}
            for source, outcome, target in routes
            if (source, outcome, target) not in drawn
        )
        yield f"Remove {step.title}, and join the nodes before it to those after it.", edits

    def _beside(self, step: TypedNode, purpose: str, below: int) -> JsonObject:
        at = step.node.position
        return {
            "id": _free(f"{step.id[:_LONGEST_NAME]}_{purpose}", set(self._flow.nodes)),
            "label": f"{step.title[:_LONGEST_NAME]}: {purpose}",
            "parent": step.node.parent,
            "position": at and {"x": at.x, "y": at.y + below},
        }


def _keeping_bindings(step: TypedNode) -> list[JsonObject]:
    """Those that a save derived would follow the node's new parents."""
    return [{"op": "update_node", "id": step.id, "set": {"derived": {}}}] if step.node.derived else []


def _free(name: str, taken: set[str]) -> str:
    name = name[: _LONGEST_NAME + 20]
    return next(each for n in count(1) if (each := name if n == 1 else f"{name}_{n}") not in taken)


def _errors_of(flow: Flow) -> Counter[tuple[str, str | None]]:
    return Counter((found.code, found.node_id) for found in errors_in(validate(flow)))
