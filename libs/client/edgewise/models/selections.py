"""The algebra of exact questions: a set, a condition on its members, and perhaps the top few."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self, TypeAlias, get_args

from pydantic import Discriminator, Field, Tag, model_validator

from edgewise.models.common import AS_RFC3339, Body, Label, Moment, Prose
from edgewise_core.values.model import is_empty, is_none

SetName: TypeAlias = Literal["workflows", "nodes", "edges", "fields", "changes", "publications", "runs"]
Attribute: TypeAlias = Literal[
    "workflow", "id", "name", "tag", "state", "trigger", "type", "does", "service", "model", "host",
    "scheme", "method", "secret", "feature", "relation_type", "outcome", "role", "action", "part",
    "setting", "author", "status", "timeout", "attempts", "rollout",
]  # fmt: skip
Relation: TypeAlias = Literal[
    "workflow", "nodes", "edges", "fields", "changes", "publications", "runs", "failures", "callers",
    "callees", "duplicates", "earlier", "later", "incoming", "outgoing", "source", "target", "from_fields",
    "to_fields", "from_nodes", "to_nodes",
]  # fmt: skip
Figure: TypeAlias = Literal[
    "count",
    "tokens",
    "seconds",
    "mean_seconds",
    "failure_rate",
    "success_rate",
    "time",
    "timeout",
    "attempts",
]
Operator: TypeAlias = Literal["eq", "ne", "lt", "lte", "gt", "gte"]
Ability: TypeAlias = Literal[
    "start", "start_on_webhook", "start_on_schedule", "start_by_hand", "start_on_form", "start_on_chat",
    "start_on_error", "start_on_call", "call_http", "call_model", "call_workflow", "act_as_agent",
    "embed_text", "remember", "search_knowledge", "run_code", "run_command", "send_email", "send_message",
    "send_sms", "use_email", "use_database", "use_spreadsheet", "use_file_storage", "read", "write",
    "delete", "wait", "wait_for_person", "decide", "loop", "merge", "set_values", "answer", "end",
]  # fmt: skip
"""The values of `does`."""
Feature: TypeAlias = Literal[
    "retries", "timeout", "error_handling", "authentication", "disabled", "in_loop", "branch", "mismatch"
]
Instant: TypeAlias = Annotated[Moment, AS_RFC3339]

ATTRIBUTES: Mapping[SetName, tuple[Attribute, ...]] = {
    "workflows": ("workflow", "name", "tag", "state", "trigger", "rollout"),
    "nodes": (
        *("workflow", "id", "name", "type", "does", "service", "model"),
        *("host", "scheme", "method", "secret", "feature", "timeout", "attempts", "trigger"),
    ),
    "edges": ("workflow", "id", "relation_type", "outcome", "feature"),
    "fields": ("workflow", "id", "name", "role"),
    "changes": ("workflow", "action", "part", "setting", "author", "state"),
    "publications": ("workflow", "state", "author"),
    "runs": ("workflow", "status", "outcome", "author"),
}
_LINEAGE: Mapping[Relation, SetName] = {
    "from_fields": "fields",
    "to_fields": "fields",
    "from_nodes": "nodes",
    "to_nodes": "nodes",
}
RELATIONS: Mapping[SetName, Mapping[Relation, SetName]] = {
    "workflows": {
        "nodes": "nodes",
        "edges": "edges",
        "fields": "fields",
        "changes": "changes",
        "publications": "publications",
        "runs": "runs",
        "callers": "workflows",
        "callees": "workflows",
        "duplicates": "workflows",
    },
    "nodes": {
        "workflow": "workflows",
        "earlier": "nodes",
        "later": "nodes",
        "incoming": "edges",
        "outgoing": "edges",
        "callees": "workflows",
        "changes": "changes",
        "runs": "runs",
        "failures": "runs",
        **_LINEAGE,
    },
    "edges": {"workflow": "workflows", "source": "nodes", "target": "nodes", "runs": "runs"},
    "fields": {"workflow": "workflows", **_LINEAGE},
    "changes": {"workflow": "workflows", "nodes": "nodes"},
    "publications": {"workflow": "workflows"},
    "runs": {"workflow": "workflows"},
}
"""From each set: where each relation leads."""
EVENTS: tuple[SetName, ...] = ("changes", "publications", "runs")
LIMITS = ("timeout", "attempts")
"""The attributes of a node that are figures too."""
RATES = {"failure_rate": "failed", "success_rate": "succeeded"}
"""Each is the share of the runs that have ended which have this status."""
SharedAttribute: TypeAlias = Literal["model", "host", "secret", "service"]
SHARED: tuple[SharedAttribute, ...] = get_args(SharedAttribute)
_OF_RUNS = ("tokens", "seconds", "mean_seconds", *RATES)
_MOST_CONDITIONS = 60
_MOST_STEPS = 50


class AllMet(Body):
    all: list["Criterion"]


class AnyMet(Body):
    any: list["Criterion"]


class NoneMet(Body):
    none: list["Criterion"]


class Is(Body):
    """An attribute has one of these values, or one that contains this text. With neither, any will do."""

    attribute: Attribute
    one_of: list[Label] = Field(default_factory=list, max_length=5000, exclude_if=is_empty)
    contains: Label | None = Field(default=None, exclude_if=is_none)


class Like(Body):
    """A node that these words describe. They are linked by name, then by words, then by meaning."""

    like: Prose


class During(Body):
    """A change, publication or run after `since`, and not after `until`."""

    since: Instant | None = Field(default=None, exclude_if=is_none)
    until: Instant | None = Field(default=None, exclude_if=is_none)


class InVersions(Body):
    """A change, publication or run of these versions."""

    first: int | None = Field(default=None, ge=0, le=2**31, exclude_if=is_none)
    last: int | None = Field(default=None, ge=0, le=2**31, exclude_if=is_none)
    newest: int | None = Field(default=None, ge=1, lt=2**31, exclude_if=is_none)
    """This many of each workflow's newest."""


class Has(Body):
    """The relation leads to something that meets `where`."""

    has: Relation
    where: "Criterion | None" = Field(default=None, exclude_if=is_none)
    within: int | None = Field(default=None, ge=1, le=_MOST_STEPS, exclude_if=is_none)
    """For `earlier`, `later`, `callers` and `callees`: in at most this many steps."""
    avoiding: "Criterion | None" = Field(default=None, exclude_if=is_none)
    """For `earlier` and `later`: by a route with no such node in between."""


class Same(Body):
    """A node has a value of this attribute that another node has too, which meets `where`."""

    same: SharedAttribute
    where: "Criterion | None" = Field(default=None, exclude_if=is_none)
    elsewhere: bool = False
    """The other node must be in another workflow."""
    differs: bool = False
    """Instead, it has a value that no such node has."""


class Measure(Body):
    figure: Figure = "count"
    of: Has | None = Field(default=None, exclude_if=is_none)
    """What is counted or added up. Without it, the member's own figure."""
    distinct: Attribute | None = Field(default=None, exclude_if=is_none)
    """Count the different values of this attribute of nodes."""


class Compare(Body):
    measure: Measure
    op: Operator
    value: float = Field(allow_inf_nan=False)


_TAGS = {"since": "during", "until": "during"} | dict.fromkeys(("first", "last", "newest"), "versions")
_TAGS |= {key: key for key in ("all", "any", "none", "attribute", "like", "has", "same", "measure")}


def _tag(value: object) -> str | None:
    keys = type(value).model_fields if isinstance(value, Body) else value if isinstance(value, dict) else ()
    return next((_TAGS[key] for key in keys if key in _TAGS), None)


Criterion: TypeAlias = Annotated[
    Annotated[AllMet, Tag("all")]
    | Annotated[AnyMet, Tag("any")]
    | Annotated[NoneMet, Tag("none")]
    | Annotated[Is, Tag("attribute")]
    | Annotated[Like, Tag("like")]
    | Annotated[During, Tag("during")]
    | Annotated[InVersions, Tag("versions")]
    | Annotated[Has, Tag("has")]
    | Annotated[Same, Tag("same")]
    | Annotated[Compare, Tag("measure")],
    Discriminator(
        _tag,
        custom_error_type="unknown_condition",
        custom_error_message=f"Should be an object with one of the keys {', '.join(_TAGS)}",
    ),
]


class Top(Body):
    """Members that tie with the last are kept."""

    by: Measure
    order: Literal["most", "least"] = "most"
    count: int | None = Field(default=1, ge=1, le=1000)
    """Null keeps them all, in order."""


class Selection(Body):
    of: SetName
    where: Criterion | None = Field(default=None, exclude_if=is_none)
    top: Top | None = Field(default=None, exclude_if=is_none)
    tally: Attribute | None = Field(default=None, exclude_if=is_none)
    """Also count the members by each value of this attribute."""

    @model_validator(mode="after")
    def _check_types(self) -> Self:
        parts = list(self.parts())
        if len(parts) > _MOST_CONDITIONS:
            raise ValueError(f"A selection may have at most {_MOST_CONDITIONS} conditions")
        for name, part in [*parts, *([(self.of, Is(attribute=self.tally))] if self.tally else ())]:
            if fault := _fault(name, part):
                raise ValueError(fault)
        return self

    def parts(self) -> Iterator[tuple[SetName, "Criterion | Measure"]]:
        """Each condition and measure, with the set that it is about."""
        yield from _parts(self.of, self.where)
        yield from _parts(self.of, self.top.by if self.top else None)


def _parts(name: SetName, part: Criterion | Measure | None) -> Iterator[tuple[SetName, Criterion | Measure]]:
    if part is None:
        return
    yield name, part
    match part:
        case AllMet(all=items) | AnyMet(any=items) | NoneMet(none=items):
            for item in items:
                yield from _parts(name, item)
        case Has() if part.has in RELATIONS[name]:
            yield from _parts(RELATIONS[name][part.has], part.where)
            yield from _parts("nodes", part.avoiding)
        case Compare(measure=inner) | Measure(of=inner) | Same(where=inner):
            yield from _parts(name, inner)


def _fault(name: SetName, part: Criterion | Measure) -> str | None:  # noqa: PLR0911
    match part:
        case Is() if part.attribute not in ATTRIBUTES[name]:
            return f"The attributes of {name} are {', '.join(ATTRIBUTES[name])}, not {part.attribute}"
        case Has() if part.has not in RELATIONS[name]:
            return f"The relations of {name} are {', '.join(RELATIONS[name])}, not {part.has}"
        case Has() if part.avoiding and part.has not in ("earlier", "later"):
            return "Only earlier and later take avoiding"
        case Has() if part.within and part.has not in ("earlier", "later", "callers", "callees"):
            return "Only earlier, later, callers and callees take within"
        case Like() if name != "nodes":
            return f"Only nodes can be like something, not {name}"
        case Same() if name != "nodes":
            return f"Only nodes can have the same {part.same}, not {name}"
        case During() | InVersions() if name not in EVENTS:
            return f"Only changes, publications and runs have a time and a version, not {name}"
        case Compare() if part.measure.figure == "time":
            return "A time is compared with since and until"
        case Measure():
            return _fault_of_measure(name, part)
    return None


def _fault_of_measure(name: SetName, measure: Measure) -> str | None:  # noqa: PLR0911
    measured = RELATIONS[name].get(measure.of.has) if measure.of else name
    if measure.figure == "count" and not measure.of:
        return "A count needs `of`: what to count"
    if measure.figure in LIMITS and (name != "nodes" or measure.of):
        return f"Only a node has its own {measure.figure}"
    if name == "changes" and measure.of:
        return "Nothing is counted for a change"
    if measure.figure in _OF_RUNS and measured != "runs":
        return f"Only runs have {measure.figure}"
    if measure.figure in ("tokens", "seconds", "mean_seconds") and name == "edges":
        return f"An edge takes no {measure.figure}"
    if measure.figure == "time" and measured not in EVENTS:
        return "Only changes, publications and runs have a time"
    if measure.distinct and (measure.figure, name, measured) != ("count", "workflows", "nodes"):
        return "Only a count of a workflow's nodes takes distinct"
    if measure.distinct and measure.distinct not in ATTRIBUTES["nodes"][2:-1]:
        return f"Nodes cannot be counted by {measure.distinct}"
    return None


def all_of(*criteria: Criterion | None) -> Criterion | None:
    """Without needless nesting. None if there is nothing to meet."""
    items = [item for each in criteria if each for item in (each.all if isinstance(each, AllMet) else [each])]
    return AllMet(all=items) if items[1:] else next(iter(items), None)


def any_of(*criteria: Criterion) -> Criterion:
    return criteria[0] if len(criteria) == 1 else AnyMet(any=list(criteria))


def is_(attribute: Attribute, *values: str) -> Is:
    return Is(attribute=attribute, one_of=list(values))


for _model in (AllMet, AnyMet, NoneMet, Has, Same, Measure, Compare):
    _model.model_rebuild()
