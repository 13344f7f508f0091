"""The canvas: a workflow's contract, nodes and edges."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import ConfigDict, Field, ValidationError, WithJsonSchema, model_validator
from pydantic.functional_validators import PlainValidator
from pydantic_core import InitErrorDetails, PydanticCustomError

from edgewise_core.canvas.ports import Ports
from edgewise_core.language.expressions import Expression
from edgewise_core.values import Json, JsonObject, is_number
from edgewise_core.values.model import Model, Name, is_empty, is_none
from edgewise_core.values.paths import Part

OK = "ok"
ERROR = "error"

RelationType: TypeAlias = Literal["data-flow", "dependency", "conditional", "parallel", "transformation"]


def _number(value: Json) -> Json:
    if not (is_number(value) or isinstance(value, float)):  # the client has a kind of float
        raise ValueError("Input should be a number")
    return value


Number: TypeAlias = Annotated[Json, PlainValidator(_number), WithJsonSchema({"type": "number"})]
"""Unlike `float`, leaves 20 as 20."""


class Extensible(Model):
    """Keeps unknown keys, so that a save warns of them and loses nothing."""

    model_config = ConfigDict(extra="allow")


class Position(Model):
    x: Number
    y: Number


class Retry(Model):
    max_attempts: int = Field(ge=1, le=100)
    backoff_seconds: float = Field(default=1.0, ge=0)
    """The wait before the second attempt. It doubles for each further one."""
    any_failure: bool = Field(default=False, exclude_if=lambda is_set: not is_set)
    """Also try again after a failure that is unlikely to pass, such as a 404 or an exception in code."""


class Node(Extensible):
    id: Name
    type: Name
    label: str | None = Field(default=None, exclude_if=is_none)
    description: str = Field(default="", exclude_if=is_empty)
    position: Position | None = Field(default=None, exclude_if=is_none)
    parent: Name | None = Field(default=None, exclude_if=is_none)
    """The container that holds this node."""
    config: JsonObject = Field(default_factory=dict, exclude_if=is_empty)
    """The settings of this node's type. The catalog has their schema."""
    inputs: dict[str, Expression] = Field(default_factory=dict, exclude_if=is_empty)
    writes: dict[str, Expression] = Field(default_factory=dict, exclude_if=is_empty)
    """By state path, what to store once the node has succeeded. These may read its own outputs."""
    join: Literal["any", "all"] | None = Field(default=None, exclude_if=is_none)
    """With `all`, the node is skipped unless every incoming edge was taken."""
    retry: Retry | None = Field(default=None, exclude_if=is_none)
    timeout_seconds: float | None = Field(default=None, gt=0, exclude_if=is_none)
    ports: Ports | None = Field(default=None, exclude_if=is_none)
    """Makes the node external: it is versioned, reasoned about and searched, but cannot run."""
    sorts_as: Name | None = Field(default=None, exclude_if=is_none)
    """Stands in for the id in the fixed order. A rename sets it, where the new id would change that order."""
    derived: dict[str, str] | None = Field(default=None, exclude_if=is_none)
    """Fingerprints of the fields that the server filled in. Send it back as it came."""

    # React Flow's own fields, kept as sent.
    data: JsonObject | None = Field(default=None, exclude_if=is_none)
    parent_id: Name | None = Field(default=None, alias="parentId", exclude_if=is_none)
    style: JsonObject | None = Field(default=None, exclude_if=is_none)
    width: Number | None = Field(default=None, exclude_if=is_none)
    height: Number | None = Field(default=None, exclude_if=is_none)
    measured: JsonObject | None = Field(default=None, exclude_if=is_none)

    @property
    def title(self) -> str:
        return self.label or self.id


class Wording(Extensible):
    """An edge in words."""

    verb: str | None = Field(default=None, exclude_if=is_none)
    source_output: str | None = Field(default=None, exclude_if=is_none)
    target_input: str | None = Field(default=None, exclude_if=is_none)
    connection_type: str | None = Field(default=None, exclude_if=is_none)
    """`direct-map`, `bundle`, `branch`, `sequence` or `requires-transformer` when derived."""
    confidence: float | None = Field(default=None, ge=0, le=1, exclude_if=is_none)
    notes: str | None = Field(default=None, exclude_if=is_none)


class Edge(Extensible):
    id: Name | None = Field(default=None, exclude_if=is_none)
    """Stable across versions. Every stored edge has one."""
    source: Name
    outcome: Name | None = Field(default=None, exclude_if=is_none)
    """The outcome of the source that takes this edge. With none, any success does."""
    target: Name
    relation_type: RelationType | None = Field(default=None, exclude_if=is_none)
    relation_label: str | None = Field(default=None, exclude_if=is_none)
    relation_wording: Wording | None = Field(default=None, exclude_if=is_none)
    metadata: JsonObject | None = Field(default=None, exclude_if=is_none)
    derived: dict[str, str] | None = Field(default=None, exclude_if=is_none)
    """Fingerprints of the fields that the server filled in. Send it back as it came."""

    # React Flow's own fields, kept as sent.
    label: str | None = Field(default=None, exclude_if=is_none)
    type: str | None = Field(default=None, exclude_if=is_none)
    data: JsonObject | None = Field(default=None, exclude_if=is_none)
    source_handle: str | None = Field(default=None, alias="sourceHandle", exclude_if=is_none)
    target_handle: str | None = Field(default=None, alias="targetHandle", exclude_if=is_none)
    style: JsonObject | None = Field(default=None, exclude_if=is_none)

    @property
    def route(self) -> tuple[str, str | None, str]:
        return self.source, self.outcome, self.target

    @property
    def orders(self) -> bool:
        """A parallel relation only describes."""
        return self.relation_type != "parallel"


class Contract(Model):
    input: JsonObject | None = Field(default=None, exclude_if=is_none)
    """JSON Schema of a run's inputs. Defaults of top-level properties are filled in."""
    state: JsonObject | None = Field(default=None, exclude_if=is_none)
    """JSON Schema of the state. A property may have a `default`, a `reducer` and a `scope`."""
    output: JsonObject | None = Field(default=None, exclude_if=is_none)
    """JSON Schema of a run's output."""
    output_bindings: dict[str, Expression] = Field(default_factory=dict, exclude_if=is_empty)
    """Output fields that are read when the run ends."""
    outcomes: list[Name] = Field(default_factory=lambda: [OK], min_length=1)
    entry: Name | None = Field(default=None, exclude_if=is_none)


class CanvasFields(Extensible):
    """The parts of a canvas, not yet checked against each other."""

    schema_version: Literal[1] = 1
    name: str = ""
    description: str = ""
    domain: str = ""
    tags: list[str] = Field(default_factory=list)
    numbers: Literal["decimal", "binary"] | None = Field(default=None, exclude_if=is_none)
    """Calculations are exact decimals, unless this is `binary`, which asks for IEEE doubles."""
    contract: Contract = Field(default_factory=Contract)
    nodes: list[Node] = Field(default_factory=list)
    edges: list[Edge] = Field(default_factory=list)


class Canvas(CanvasFields):
    """A well-formed canvas: its ids are unique and its edges join its nodes. It may still be invalid."""

    @model_validator(mode="after")
    def _refuse_malformed(self) -> Self:
        errors = [
            InitErrorDetails(
                type=PydanticCustomError("malformed_canvas", "{why}", {"why": why}), loc=location, input=None
            )
            for location, why in self._malformations()
        ]
        if errors:
            raise ValidationError.from_exception_data("Canvas", errors)
        return self

    def _malformations(self) -> Iterator[tuple[tuple[Part, ...], str]]:
        for kind in ("nodes", "edges"):
            seen = set()
            for index, part in enumerate(getattr(self, kind)):
                if part.id and part.id in seen:
                    yield (kind, index, "id"), f"The id {part.id!r} is used twice; give each its own"
                seen.add(part.id)
        node_ids = {node.id for node in self.nodes}
        for index, edge in enumerate(self.edges):
            for end, node_id in (("source", edge.source), ("target", edge.target)):
                if node_id not in node_ids:
                    yield ("edges", index, end), f"There is no node {node_id!r}; add it or remove this edge"
