"""Proofs, and the checks that publishing must pass."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, TypeAdapter, model_validator

from edgewise.models.common import Body, Label, Reply, Timestamp, VersionNumber, example
from edgewise.models.history import Diff
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.language.conditions import Condition
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import Name, is_empty, is_none

_CONDITION: TypeAdapter[Condition] = TypeAdapter(Condition)
_READABLE = ("input", "output", "outcome")
_RULES_EXAMPLE = [
    {"name": "Adults only", "node_id": "admit", "requires": {"node_id": "adult", "outcome": "yes"}},
    {"name": "Says something", "always": {"left": {"path": "output.result"}, "op": "exists"}},
]


def _under_input(part: Json) -> Json:
    if isinstance(part, list):
        return list(map(_under_input, part))
    if not isinstance(part, dict) or ("value" in part and len(part) == 1):
        return part
    if "template" in part or "secret" in part or "object" in part:
        raise ValueError("A rule compares paths, values and arrays only")
    if "path" in part:
        return part | {"path": f"input.{part['path']}"}
    return {key: _under_input(inner) for key, inner in part.items()}


class Requirement(Body):
    node_id: Name
    outcome: Name


class Rule(Body):
    """Either `node_id` never runs unless what it `requires` came first, or a condition `always` holds."""

    name: Label
    node_id: Name | None = Field(default=None, exclude_if=is_none)
    requires: Requirement | None = Field(default=None, exclude_if=is_none)
    always: Condition | None = Field(default=None, exclude_if=is_none)
    """Of every run that succeeds. Its paths start with `input`, `output` or `outcome`."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.node_id is None) != (self.requires is None) or (self.node_id is None) == (
            self.always is None
        ):
            raise ValueError("A rule has either node_id and requires, or always")
        for comparison in self.condition.comparisons() if self.condition else ():
            try:
                heads = {read.path.head for side in comparison.expressions() for read in side.reads()}
            except ValueError:
                heads = {""}
            if not heads <= set(_READABLE):
                raise ValueError("A rule reads paths such as input.age, output.result and outcome")
        return self

    @property
    def condition(self) -> Condition | None:
        """`always`, as a condition on an input whose fields are the three things that a rule can read."""
        return self.always and _CONDITION.validate_python(_under_input(self.always.model_dump()))


class ProofRequest(Body):
    model_config = example({"version": 1, "rules": _RULES_EXAMPLE})

    version: VersionNumber | None = None
    """By default, the latest. It is pinned as publishing would pin it now."""
    rules: list[Rule] = Field(default_factory=list, max_length=100)
    compare_to: VersionNumber | None = None
    """If that version is the published one, it is taken as it was published."""
    explore: bool = True
    """Whether to look for examples, unreachable nodes and failures."""
    seconds: float = Field(default=20, gt=0, le=100)
    """What is not settled by then is unknown."""


class Witness(Reply):
    """It has been confirmed on the real walk. A dry run with these fields shows it."""

    inputs: JsonObject
    stand_ins: dict[str, StandIn] = Field(default_factory=dict)
    """What it assumes that effects give, and that people answer."""


class Example(Witness):
    node_id: str


class Failure(Witness):
    node_id: str | None
    code: str
    message: str


class _Judgement(Reply):
    inputs: JsonObject | None = None
    """Of a confirmed counterexample."""
    stand_ins: dict[str, StandIn] = Field(default_factory=dict)
    reason: str | None = None
    """Why it is unknown or vacuous."""
    ignores_rounding: bool = False
    """It is proved for exact arithmetic. Floating point might break it at a boundary."""


class RuleResult(_Judgement):
    name: str
    verdict: str
    """`holds`, `broken`, `unknown`, or `vacuous` if it holds only because it can never apply."""


class Equivalence(_Judgement):
    verdict: str
    """`same`, `different` or `unknown`."""


class Proof(Reply):
    workflow_id: str
    version: int
    examples: list[Example] = Field(default_factory=list)
    """One for each node that is known to be reachable."""
    unreachable: list[str] = Field(default_factory=list)
    unreachable_ignoring_rounding: list[str] = Field(default_factory=list)
    """Those of the unreachable nodes that floating point might reach at a boundary."""
    unknown: list[str] = Field(default_factory=list)
    failures: list[Failure] = Field(default_factory=list)
    """Inputs that the contract allows, and that fail a run although no effect fails and nobody says no."""
    rules: list[RuleResult] = Field(default_factory=list)
    comparison: Equivalence | None = None


class Expectation(Body):
    status: Literal["succeeded", "failed"] = "succeeded"
    outcome: Name | None = Field(default=None, exclude_if=is_none)
    output: JsonObject = Field(default_factory=dict, exclude_if=is_empty)
    """Fields that the output must have, with these values. It may have others."""
    reaches: list[Name] = Field(default_factory=list, exclude_if=is_empty)
    """Nodes that must run."""


class Case(Body):
    """It is tried as a dry run."""

    name: Label
    inputs: JsonObject = Field(default_factory=dict)
    stand_ins: dict[str, StandIn] = Field(default_factory=dict, exclude_if=is_empty)
    expect: Expectation = Field(default_factory=Expectation)


class Checks(Body):
    model_config = example(
        {
            "rules": _RULES_EXAMPLE,
            "cases": [
                {"name": "Just of age", "inputs": {"age": 18}, "expect": {"output": {"result": "admit"}}}
            ],
        }
    )

    rules: Annotated[list[Rule], Field(max_length=100)] = Field(default_factory=list)
    cases: Annotated[list[Case], Field(max_length=1000)] = Field(default_factory=list)


class KeptChecks(Reply):
    workflow_id: str
    rules: list[Rule]
    cases: list[Case]


class CheckList(Reply):
    rules: list[Rule] = Field(default_factory=list)
    cases: list[Case] = Field(default_factory=list)


class CheckChange(Reply):
    """A check that was changed is in both lists."""

    number: int
    changed_at: Timestamp | None
    changed_by: str | None
    """Null, like the time, for the checks that release 0.1.0 stored."""
    key_id: UUID | None
    added: CheckList
    removed: CheckList


class CheckRequest(Body):
    model_config = example({"version": 1})

    version: VersionNumber | None = None
    """By default, the latest."""


class CaseResult(Reply):
    name: str
    passed: bool
    reason: str | None
    """How it went otherwise."""


class CheckReport(Reply):
    workflow_id: str
    version: int
    passed: bool
    """Whether it may be published: it is valid, every rule holds and every case passes."""
    diagnostics: list[Diagnostic]
    rules: list[RuleResult]
    cases: list[CaseResult]
    lacks: Diff | None = None
    """The live changes that publishing it would drop. If there are any, publishing takes `force`."""
