"""A draft or a plan as one thing: steps, and the routes between them."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from edgewise.formats.building import refuse_repeated, validated
from edgewise.intake import refuse_oversized
from edgewise_authoring.formats.lda import records
from edgewise_authoring.formats.lda.records import Input, Record, Step, Use
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import Name
from edgewise_core.values.paths import Part, follow
from edgewise_platform.refusals import Invalid

_IN_BOTH: dict[str, type[Step]] = {
    "foreach": records.Foreach,
    "interrupt": records.Interrupt,
    "subgraph": records.Subgraph,
    "join": Step,
    "end": records.End,
}
_IN_A_DRAFT: dict[str, type[Step]] = _IN_BOTH | {
    "use": Use,
    "when": records.When,
    "choose": records.Choose,
    "match": records.Choose,
}
_IN_A_PLAN: dict[str, type[Step]] = _IN_BOTH | {"node": Use, "condition": records.When}


class Route(Record):
    source: Name = records.either("from", "from_", default=...)
    outcome: Name = "ok"
    to: Name


class Listed(Record):
    """A plan's node."""

    id: Name
    type: str


class Definition(Record):
    name: str
    input_schema: JsonObject = Field(default_factory=dict)
    retry: int | None = Field(default=None, ge=0, lt=100)
    timeout_seconds: float | None = Field(default=None, gt=0)


class Document(Record):
    name: str = ""
    description: str = ""
    input_schema: JsonObject = Field(default_factory=dict)
    state_schema: JsonObject = Field(default_factory=dict)
    output_schema: JsonObject = Field(default_factory=dict)
    outcomes: list[Name] = Field(default=["ok"], min_length=1)
    output: list[Input] = Field(default_factory=list)
    start: str = ""
    steps: dict[Name, JsonObject] = Field(default_factory=dict)
    routes: dict[Name, dict[Name, Name]] = Field(default_factory=dict)
    nodes: list[Listed] = Field(default_factory=list)
    edges: list[Route] = Field(default_factory=list)
    node_defs: list[Definition] = Field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Plan:
    origin_id: str | None
    document: Document
    steps: dict[str, Step]
    routes: list[tuple[str, str, str]]
    """Each is a step, one of its outcomes, and a target."""
    version: int | None
    """That of a saved artifact."""


def _wrapper(file: JsonObject) -> list[Part]:
    """A workspace holds its draft under a key, as a saved artifact does its plan."""
    return next(([key] for key in ("draft", "plan") if isinstance(file.get(key), dict)), [])


def recognises(file: JsonObject) -> bool:
    document = follow(file, _wrapper(file))
    has_steps = isinstance(document.get("steps"), dict) or isinstance(document.get("nodes"), list)
    return (
        has_steps
        and "start" in document
        and not {"input_schema", "state_schema", "routes"}.isdisjoint(document)
    )


def read_plan(file: JsonObject, limits: Limits) -> Plan:
    at = _wrapper(file)
    written = follow(file, at)
    refuse_oversized(
        written | ({"nodes": list(steps)} if isinstance(steps := written.get("steps"), dict) else {}), limits
    )
    document = validated(Document, written, at)
    refuse_repeated([*document.steps, *(each.id for each in document.nodes), records.END])
    steps = dict(_steps(document, at))
    routes = [(edge.source, edge.outcome, edge.to) for edge in document.edges]
    for step_id in sorted(steps.keys() | document.routes.keys()):
        inline = steps[step_id].inline_routes() if step_id in steps else {}
        ways = inline | document.routes.get(step_id, {})
        routes += ((step_id, outcome, target) for outcome, target in sorted(ways.items()))
    saved_as = file.get("id") if at == ["plan"] else None
    origin_id = saved_as if isinstance(saved_as, str) else document.name or None
    version = file.get("version") if at == ["plan"] else None
    return Plan(origin_id, document, steps, routes, version if type(version) is int else None)


def _steps(document: Document, at: list[Part]) -> Iterator[tuple[str, Step]]:
    for step_id, fields in sorted(document.steps.items()):
        kinds = sorted(_IN_A_DRAFT.keys() & {key for key, value in fields.items() if value is not None})
        if len(kinds) != 1:
            detail = f"The step {step_id!r} should have exactly one of: {', '.join(sorted(_IN_A_DRAFT))}."
            raise Invalid("invalid_file", detail)
        inside = [] if kinds == ["use"] else kinds
        step = validated(_IN_A_DRAFT[kinds[0]], follow(fields, inside), [*at, "steps", step_id, *inside])
        step.desc = step.desc or str(fields.get("desc") or "")
        yield step_id, step
    for index, node in enumerate(document.nodes):
        if node.type not in _IN_A_PLAN:
            detail = f"The type of {node.id!r} should be one of: {', '.join(sorted(_IN_A_PLAN))}."
            raise Invalid("invalid_file", detail)
        yield node.id, validated(_IN_A_PLAN[node.type], node.model_extra, [*at, "nodes", index])
