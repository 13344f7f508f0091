"""What the names on a canvas refer to: node types, and the workflows that it calls."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import ValidationError

from edgewise_core.canvas import ERROR, Canvas, Node
from edgewise_core.canvas.ports import Port, Ports, ports_of
from edgewise_core.language.expressions import Expression, Read, describe, reads_in
from edgewise_core.nodes.activities import ACTIVITIES
from edgewise_core.nodes.answer import ANSWER
from edgewise_core.nodes.calculation import CALCULATION
from edgewise_core.nodes.compute import COMPUTE
from edgewise_core.nodes.condition import CONDITION
from edgewise_core.nodes.containers import EXIT, ITERATION, LOOP
from edgewise_core.nodes.data.types import DATA_TYPES
from edgewise_core.nodes.decision_table import DECISION_TABLE
from edgewise_core.nodes.declaration import Config, Moment, NodeType, PureConfig
from edgewise_core.nodes.dmn.decision import DMN_DECISION, DMN_INPUT, DMN_KNOWLEDGE
from edgewise_core.nodes.dmn.service import DMN_SERVICE
from edgewise_core.nodes.end import END
from edgewise_core.nodes.everyday import CLOCK, WEB_PAGE
from edgewise_core.nodes.http_request import HTTP_REQUEST
from edgewise_core.nodes.markers import COMMENT, PROCESS, START
from edgewise_core.nodes.models import MODEL_TYPES, tool_types
from edgewise_core.nodes.pause import PAUSE
from edgewise_core.nodes.sub_workflow import SUB_WORKFLOW, Call, output_of
from edgewise_core.nodes.tenant_activity import TenantActivity
from edgewise_core.nodes.trigger import TRIGGER
from edgewise_core.values import JsonObject, canonical
from edgewise_core.values.model import faults
from edgewise_core.values.paths import NotationError, Part, Path, state_target
from edgewise_core.values.wire import as_plain

BUILT_IN_TYPES: Mapping[str, NodeType] = {
    node_type.name: node_type
    for node_type in (
        START,
        TRIGGER,
        PROCESS,
        CONDITION,
        DECISION_TABLE,
        COMPUTE,
        CALCULATION,
        SUB_WORKFLOW,
        ITERATION,
        LOOP,
        EXIT,
        PAUSE,
        HTTP_REQUEST,
        WEB_PAGE,
        CLOCK,
        ANSWER,
        END,
        COMMENT,
        *DATA_TYPES,
        DMN_INPUT,
        DMN_DECISION,
        DMN_KNOWLEDGE,
        DMN_SERVICE,
        *MODEL_TYPES,
        *ACTIVITIES,
    )
}


@dataclass(frozen=True)
class TypedNode:
    """A node together with what its type says about it."""

    node: Node
    type: NodeType
    ports: Ports
    config: Config = field(default_factory=Config)
    outcomes: tuple[str, ...] | None = None
    """None if they are not known, as for an external node."""
    config_faults: tuple[tuple[list[Part], str], ...] = ()
    callee_output: JsonObject | None = None
    tools: tuple[NodeType, ...] = ()
    """The tenant's activities that it may call."""

    @cached_property
    def id(self) -> str:
        return self.node.id

    @property
    def title(self) -> str:
        return self.node.title

    @cached_property
    def pure_config(self) -> PureConfig | None:
        """Its settings, if the walk computes it by itself."""
        return self.config if isinstance(self.config, PureConfig) and self.config.is_pure else None

    @property
    def is_effect(self) -> bool:
        if isinstance(self.config, PureConfig):
            return not self.config.is_pure
        return self.type.is_effect

    @property
    def summary(self) -> str:
        """What it does, in words. For a node that passes on its inputs, what each of them is."""
        inputs = self.node.inputs.items() if self.config.passes_on_inputs() else ()
        return self.config.summary() or "; ".join(f"{name} = {describe(each)}" for name, each in inputs)

    def expressions(self) -> Iterator[tuple[str, Moment, Expression]]:
        """Every expression of the node, with the field that holds it and when it is read."""
        for port, expression in self.node.inputs.items():
            yield f"inputs.{port}", "start", expression
        for moment, expression in self.config.expressions():
            yield "config", moment, expression
        for target, expression in self.node.writes.items():
            yield f"writes.{target}", "finished", expression

    @cached_property
    def reads(self) -> list[tuple[str, Read]]:
        """Every path that the node reads, with the field that reads it."""
        found: list[tuple[str, Read]] = []
        for place, _, expression in self.expressions():
            with suppress(NotationError):  # validation reports it
                found += ((place, read) for read in expression.reads())
        for table in self.config.tables():
            found += (("config", read) for read in dict.fromkeys(reads_in(table)))
        return found

    @cached_property
    def feeds(self) -> dict[str, dict[str, list[str]]]:
        """By the node that is read, then by the field that reads it: the names of the outputs."""
        found: dict[str, dict[str, list[str]]] = {}
        for place, (path, _) in self.reads:
            if path.root == "nodes":
                output = str(path.parts[1]) if path.parts[1:] else "everything"
                found.setdefault(path.head, {}).setdefault(place, []).append(output)
        return found

    @cached_property
    def output_schema(self) -> JsonObject:
        """Of all its outputs as one object."""
        if self.callee_output is not None:
            return self.callee_output
        if self.type.gives_any_output and not self.ports.outputs:
            return {}
        ends: JsonObject | None = {name: {} for name in self.node.inputs} if self.type.kind == "end" else None
        outputs = ends or {name: port.json_schema for name, port in self.ports.outputs.items()}
        optional = self.config.optional_outputs()
        return {"properties": outputs, "required": [name for name in outputs if name not in optional]}

    @cached_property
    def settings(self) -> str:
        """All that decides what the node does with its inputs. A setting left out counts as its default."""
        stated = self.node.model_dump(include={"type", "retry", "timeout_seconds"})
        own = (each.endpoint for each in (self.type, *self.tools) if isinstance(each, TenantActivity))
        return canonical([stated, as_plain(self.config), [each and each.model_dump() for each in own]])

    @cached_property
    def outcome_reasons(self) -> Mapping[str, str]:
        return {ERROR: "if it fails", **self.config.explain_outcomes()}

    @cached_property
    def writes(self) -> list[tuple[str, Path, Expression]]:
        """The well-formed writes, each with its target as written. They apply in this order."""
        found = []
        for target, expression in (*self.node.writes.items(), *self.config.writes(self.id).items()):
            with suppress(NotationError):  # validation reports it
                found.append((target, state_target(target), expression))
        return sorted(found, key=lambda write: write[1].parts)


@dataclass(frozen=True)
class Catalog:
    workflows: Mapping[str, Canvas] = field(default_factory=dict)
    """Those that the canvas calls, all the way down."""
    activities: Mapping[str, NodeType] = field(default_factory=dict)
    """The tenant's own. They come first, so that a built-in type added later never captures a node."""

    versions: Mapping[str, int] = field(default_factory=dict)
    """Of the workflows."""
    scopes: Mapping[str, "Catalog"] = field(default_factory=dict)
    """By sub-workflow, for those whose names were published to mean something else."""
    _outputs: dict[str, JsonObject] = field(default_factory=dict, init=False, repr=False)

    def within(self, workflow_id: str) -> "Catalog":
        return self.scopes.get(workflow_id, self)

    def resolve(self, node: Node) -> TypedNode:
        if node.ports is not None:
            return TypedNode(node, NodeType(node.type, node.type, "", "external"), node.ports)
        node_type = self.activities.get(node.type) or BUILT_IN_TYPES.get(node.type)
        if node_type is None:
            unknown = NodeType(
                node.type, node.type, "", "unknown", takes_any_input=True, gives_any_output=True
            )
            return TypedNode(node, unknown, unknown.ports)
        try:
            config = node_type.config.model_validate(node.config)
        except ValidationError as error:
            return TypedNode(node, node_type, node_type.ports, config_faults=tuple(faults(error.errors())))
        if not isinstance(config, Call):
            outcomes = config.outcomes() or node_type.fixed_outcomes
            tools = tuple(
                self.activities[name] for name in sorted(tool_types(node)) if name in self.activities
            )
            ports = config.ports(node_type.ports)
            if config.passes_on_inputs():
                ports = Ports(inputs=ports.inputs, outputs=dict.fromkeys(node.inputs, Port()))
            return TypedNode(node, node_type, ports, config, outcomes, tools=tools)
        if config.workflow_id not in self.workflows:
            return TypedNode(node, node_type, node_type.ports, config)
        callee = self.workflows[config.workflow_id]
        if config.workflow_id not in self._outputs:
            self._outputs[config.workflow_id] = output_of(callee)
        output = self._outputs[config.workflow_id]
        ports = Ports(inputs=ports_of(callee.contract.input), outputs=ports_of(output))
        return TypedNode(
            node, node_type, ports, config, tuple(callee.contract.outcomes), callee_output=output
        )
