"""The nodes at which care is called for, and whether it was taken."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from hashlib import sha256
from operator import or_

from edgewise.models.advice import FindingKind
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.canvas import ERROR
from edgewise_core.language.expressions import Expression
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.pause import APPROVED, Pause
from edgewise_core.nodes.tenant_activity import TenantActivity
from edgewise_core.values.paths import NotationError, Part, Path
from edgewise_platform.profiles import profiles_in
from edgewise_platform.profiles.profile import Profile

_READING_METHODS = {"GET", "HEAD", "OPTIONS"}
_NO_PROSE = {"usage", "finish_reason", ERROR}
"""The outputs of a model's node that the model does not word."""


@dataclass(frozen=True, slots=True)
class Check:
    kind: FindingKind
    node_id: str
    subject: str
    """What the node has in common with those of other workflows that it is compared to."""
    is_met: bool
    message: str
    """For when it is not."""
    paths: tuple[Path, ...] = ()
    """What a person should be shown."""

    @property
    def id(self) -> str:
        return f"{self.kind}-{sha256(self.node_id.encode(errors='replace')).hexdigest()[:10]}"


def checks_of(flow: Flow) -> list[Check]:
    """The gravest kind first."""
    profiles = profiles_in(flow)
    return [*_approvals(flow, profiles), *_guards(flow, profiles), *_readers(flow, profiles)]


def acts(step: TypedNode, profile: Profile) -> bool:
    """Whether it may change something outside, so that doing it twice is not like doing it once."""
    return _sends(step, profile) or ("act_as_agent" in profile.does)


def _sends(step: TypedNode, profile: Profile) -> bool:
    is_unknown = (isinstance(step.type, TenantActivity) and not profile.methods) or step.node.type == "tool"
    return is_unknown or bool(
        profile.methods - _READING_METHODS or profile.does & {"send_message", "send_email"}
    )


def _guards(flow: Flow, profiles: dict[str, Profile]) -> Iterator[Check]:
    for step in flow.steps:
        profile = profiles[step.id]
        calls = sorted(profile.does & {"call_http", "call_model"})
        if calls or _sends(step, profile) or step.node.type == "clone-repo":
            around = (profiles[each].features for each in flow.containers_around(step.id))
            is_met = bool(profile.features & {"retries", "error_handling"}) or any(
                "error_handling" in features for features in around
            )
            message = f"{step.title} has no retry and no error route, so one failed call fails the run."
            yield Check("unguarded_call", step.id, calls[0] if calls else step.node.type, is_met, message)


def _approvals(flow: Flow, profiles: dict[str, Profile]) -> Iterator[Check]:
    graph, words = flow.graph, _ModelWords(flow, profiles)
    gates = {
        step.id: _not_approved_by(flow, step)
        for step in flow.steps
        if isinstance(step.config, Pause) and APPROVED in step.config.answers
    }
    for step in (step for step in flow.steps if _sends(step, profiles[step.id])):
        sent = {
            path: words.at(path, step.id) for field, (path, _) in step.reads if field.startswith("inputs.")
        }
        if not (models := reduce(or_, sent.values(), 0)):
            continue
        place = graph.set_of((step.id, *flow.containers_around(step.id)))
        sure = flow.certainty.ancestors(step.id) if gates else 0
        for gate, bypassing in gates.items():
            if sure & graph.bit(gate) and not place & bypassing:
                models &= ~_before(flow, gate, models)
        author = flow.nodes[next(graph.members(models), step.id)].title
        message = f"{step.title} sends out what {author} wrote, and no person approves it first."
        paths = tuple(path for path, authors in sent.items() if authors)
        yield Check("unapproved_output", step.id, step.node.type, not models, message, paths)


def _not_approved_by(flow: Flow, gate: TypedNode) -> NodeSet:
    """The nodes that a rejection or a time-out leads to."""
    found = 0
    for edge in flow.outgoing[gate.id]:
        found |= flow.graph.onward[edge.target] if flow.is_refusal(gate.id, edge.outcome) else 0
    return found


def _before(flow: Flow, gate: str, nodes: NodeSet) -> NodeSet:
    graph, earlier = flow.graph, flow.ancestors(gate)
    return graph.set_of(
        each for each in graph.members(nodes) if earlier & graph.set_of((each, *flow.containers_around(each)))
    )


class _ModelWords:
    """Follows what models wrote through outputs, the state and the items of containers."""

    def __init__(self, flow: Flow, profiles: dict[str, Profile]) -> None:
        self._flow = flow
        # A classifier only picks one of the author's own words.
        self._models = {
            key for key, each in profiles.items() if "call_model" in each.does and "decide" not in each.does
        }
        self._held: dict[tuple[Part, ...], NodeSet] = defaultdict(int)
        carriers = [step for step in flow.steps if not _is_answered_from_outside(step, profiles[step.id])]
        known = None
        while self._models and known != (known := dict(self._held)):
            for step in carriers:
                self._pass_through(step)
            for step in flow.steps:
                for _, target, expression in step.writes:
                    for path in _paths_in(expression):
                        self._held["state", target.head] |= self.at(path, step.id)

    def at(self, path: Path, reader: str) -> NodeSet:
        """The models whose words may be there."""
        if path.root == "context":
            around = self._flow.containers_around(reader) if "item" in path.parts else ()
            return reduce(or_, (self._held["items", container] for container in around), 0)
        if path.root == "nodes" and path.head in self._models:
            return 0 if _NO_PROSE.intersection(path.parts[1:2]) else self._flow.graph.bit(path.head)
        node = self._flow.nodes.get(path.head) if path.root == "nodes" else None
        depth = 2 if node and node.config.passes_on_inputs() else 1
        return self._held[path.root, *path.parts[:depth]]

    def _pass_through(self, step: TypedNode) -> None:
        for field, (path, _) in step.reads:
            if not field.startswith("writes.") and (models := self.at(path, step.id)):
                self._held["nodes", step.id] |= models
                self._held["nodes", step.id, field.removeprefix("inputs.")] |= models
                if field == "inputs.items":
                    self._held["items", step.id] |= models


def _is_answered_from_outside(step: TypedNode, profile: Profile) -> bool:
    return _sends(step, profile) or bool(
        profile.does & {"wait_for_person", "search_knowledge", "call_http", "decide"}
    )


def _paths_in(expression: Expression) -> list[Path]:
    with suppress(NotationError):  # validation reports it
        return [read.path for read in expression.reads()]
    return []


def _readers(flow: Flow, profiles: dict[str, Profile]) -> Iterator[Check]:
    paths = [read.path for step in flow.steps for _, read in step.reads]
    paths += (path for each in flow.canvas.contract.output_bindings.values() for path in _paths_in(each))
    read = {path.head for path in paths if path.root == "nodes"}
    for step in flow.steps:
        if _is_only_for_its_result(flow, step, profiles[step.id]):
            message = f"Nothing reads the result of {step.title}."
            yield Check("unread_result", step.id, step.node.type, step.id in read, message)


def _is_only_for_its_result(flow: Flow, step: TypedNode, profile: Profile) -> bool:
    """The parts of a DMN model are left out, as they read each other by name."""
    if step.type.kind not in ("step", "activity") or "dmn" in step.node.config or not step.ports.outputs:
        return False
    chooses = len(step.outcomes or ()) != 1 or flow.handles(step.id, ERROR)
    return not (chooses or step.writes or acts(step, profile))
