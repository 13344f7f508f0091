"""What an author can choose from: the paths that can be read and written at one place on a canvas."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader, Source, Sources
from edgewise_core.canvas import ERROR
from edgewise_core.canvas.context import FAILURE_SCHEMA
from edgewise_core.canvas.ports import Port, ports_of
from edgewise_core.language.feel.rewriting import spelt_path
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.sub_workflow import output_of
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Path

_DEEPEST = 8
_MOST_ENTRIES = 20_000


class _Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class PathEntry(_Record):
    path: str
    """For a step's input or the workflow's output, just its name."""
    formula: str | None = None
    """The path as a formula writes it. Null where `path` is just a name."""
    label: str
    origin: str
    """`workflow_input`, `workflow_state`, `workflow_output`, `runtime_context`,
    `step_input` or `step_output`."""
    json_schema: JsonObject = Field(serialization_alias="schema", validation_alias="schema")
    """Without its properties, which are entries of their own."""
    required: bool
    availability: Literal["available", "conditional"] = "available"
    reason: str | None = None
    """Why it is conditional."""
    uses: list[str]
    """Of `step_input`, `step_output_source`, `state_target`, `workflow_output` and `rule`."""
    description: str | None = None

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)


class EntryStep(_Record):
    step_id: str
    label: str
    description: str | None
    outcomes: list[str] | None


class Inventory(_Record):
    readable_sources: list[PathEntry]
    """For the node's inputs and conditions; without a node, for the output bindings."""
    round_sources: list[PathEntry]
    """For a container's `collect` and `until`: what is readable at the end of each round."""
    rule_sources: list[PathEntry]
    """Without a node: what a rule about a finished run can read."""
    step_input_targets: list[PathEntry]
    step_output_sources: list[PathEntry]
    """The node's own outputs, which its writes may read."""
    step_outcomes: list[str] | None
    state_targets: list[PathEntry]
    workflow_output_targets: list[PathEntry]
    entry_steps: list[EntryStep]
    workflow_outcomes: list[str]
    warnings: list[str]


def inventory(flow: Flow, node_id: str | None) -> Inventory:
    sources, contract, warnings = Sources(flow), flow.canvas.contract, []
    node = flow.nodes[node_id] if node_id else None

    def capped(entries: Iterator[PathEntry]) -> list[PathEntry]:
        listed = list(islice(entries, _MOST_ENTRIES))
        if next(entries, None):
            warnings.append(
                f"A list was cut at {_MOST_ENTRIES:,} entries. Other paths can still be written by hand."
            )
        return listed

    use = "step_input" if node else "workflow_output"
    is_container = node is not None and node.type.kind == "container"
    own = _outputs(sources.typed(node)) if node else iter(())
    if node and node.outcomes is None:
        warnings.append(f"The outcomes of {node.title} are not known, and its ports may be incomplete.")
    return Inventory(
        readable_sources=capped(_readable(flow, sources, Reader(node_id), use)),
        round_sources=capped(_readable(flow, sources, Reader(node_id, "round_end"), use))
        if is_container
        else [],
        rule_sources=[] if node else capped(_for_rules(flow, sources)),
        step_input_targets=_targets(node.ports.inputs if node else {}, "step_input"),
        step_output_sources=capped(_found(own, sources, Reader(node_id, "finished"), "step_output_source")),
        step_outcomes=list(node.outcomes) if node and node.outcomes else None,
        state_targets=capped(
            _entry(path, label, "workflow_state", schema, "state_target", required=False)
            for path, label, schema in _fields(Path.of("state"), "", flow.state_schema, into_lists=False)
        ),
        workflow_output_targets=_targets(ports_of(contract.output), "workflow_output"),
        entry_steps=[
            EntryStep(
                step_id=step.id,
                label=step.title,
                description=step.node.description or None,
                outcomes=step.outcomes and list(step.outcomes),
            )
            for step in flow.steps_in[None]
        ],
        workflow_outcomes=contract.outcomes,
        warnings=warnings,
    )


def rule_paths(flow: Flow) -> tuple[list[str], bool]:
    """What a rule about a finished run can read, and whether there is more than is listed."""
    roots = {"output": output_of(flow.canvas), "input": flow.input_schema}
    fields = (field for root, schema in roots.items() for field in _fields(Path.of(root), "", schema))
    listed = list(islice(fields, _MOST_ENTRIES))
    deepest = (schema for path, _, schema in listed if len(path.parts) == _DEEPEST)
    is_cut = any(fields) or any(schemas.property_names(each) or schemas.items(each) for each in deepest)
    return ["outcome", *(str(path) for path, _, _ in listed)], is_cut


_ORIGINS = {
    "input": "workflow_input",
    "state": "workflow_state",
    "nodes": "step_output",
    "context": "runtime_context",
}
_Field = tuple[Path, str, JsonObject]


def _readable(flow: Flow, sources: Sources, reader: Reader, use: str) -> Iterator[PathEntry]:
    roots = {"input": flow.input_schema, "state": flow.state_schema}
    if reader.node_id:
        roots["context"] = sources.context(reader)
    for root, schema in roots.items():
        yield from _found(_fields(Path.of(root), "", schema), sources, reader, use)
    for node_id in flow.graph.members(sources.readable_nodes(reader)):
        yield from _found(_outputs(sources.typed(flow.nodes[node_id])), sources, reader, use)
        if flow.handles(node_id, ERROR):
            failure = {"properties": {ERROR: FAILURE_SCHEMA}}
            yield from _found(
                _fields(Path.of("nodes", node_id), flow.nodes[node_id].title, failure), sources, reader, use
            )


def _for_rules(flow: Flow, sources: Sources) -> Iterator[PathEntry]:
    outcome = {"type": "string", "enum": flow.canvas.contract.outcomes}
    groups = {
        "workflow_input": _fields(Path.of("input"), "", flow.input_schema),
        "workflow_output": chain(
            [(Path.of("outcome"), "Outcome", outcome)],
            _fields(Path.of("output"), "Output", output_of(flow.canvas)),
        ),
        "step_output": (field for step in flow.steps_in[None] for field in _outputs(sources.typed(step))),
    }
    for origin, fields in groups.items():
        for path, label, schema in fields:
            yield _entry(path, label, origin, schema, "rule", required=False)


def _outputs(node: TypedNode) -> Iterator[_Field]:
    outputs = {name: _described(port) for name, port in node.ports.outputs.items()}
    return _fields(Path.of("nodes", node.id), node.title, {"properties": outputs})


def _fields(at: Path, label: str, schema: JsonObject, *, into_lists: bool = True) -> Iterator[_Field]:
    """Every field inside a value, each followed by those inside it. A list is shown by its first item."""
    inner: list[tuple[str | int, JsonObject]] = [*schemas.properties(schema).items()]
    if into_lists and (item := schemas.items(schema)):
        inner.append((0, item))
    for part, field in inner if len(at.parts) < _DEEPEST else ():
        path = Path(at.root, (*at.parts, part))
        name = "first item" if isinstance(part, int) else str(field.get("title", part))
        inner_label = f"{label} \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} {name}" if label else name
        yield path, inner_label, field
        yield from _fields(path, inner_label, field, into_lists=into_lists)


def _found(fields: Iterator[_Field], sources: Sources, reader: Reader, use: str) -> Iterator[PathEntry]:
    """Asks the same question that validation does, so that nothing offered is then refused."""
    for path, label, schema in fields:
        if isinstance(source := sources.find(path, reader), Source):
            doubt = source.doubt or ("the list may be empty" if 0 in path.parts else None)
            entry = _entry(path, label, _ORIGINS[path.root], schema, use, required=not doubt)
            if doubt:
                entry.availability, entry.reason = "conditional", f"It may have no value: {doubt}."
            yield entry


def _targets(ports: Mapping[str, Port], origin: str) -> list[PathEntry]:
    return [
        PathEntry(
            path=name,
            label=name,
            origin=origin,
            json_schema=port.json_schema,
            required=port.required,
            uses=[origin],
            description=port.description or None,
        )
        for name, port in ports.items()
    ]


def _described(port: Port) -> JsonObject:
    return port.json_schema | ({"description": port.description} if port.description else {})


def _entry(path: Path, label: str, origin: str, schema: JsonObject, use: str, *, required: bool) -> PathEntry:
    description = schema.get("description")
    return PathEntry(
        path=str(path),
        formula=spelt_path(path),
        label=label,
        origin=origin,
        json_schema={keyword: value for keyword, value in schema.items() if keyword != "properties"},
        required=required,
        uses=[use],
        description=description if isinstance(description, str) else None,
    )
