"""Proofs, and the checks that publishing must pass."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, TypeAdapter, model_validator

from edgewise.models.common import Body, Label, OfLine, Pins, Reply, Timestamp, VersionNumber, example
from edgewise.models.history import Diff
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.language import tree as t
from edgewise_core.language.conditions import Condition
from edgewise_core.language.feel.lowering import STARTED_AT
from edgewise_core.language.feel.parser import Vocabulary, parse_formula
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json, JsonObject, preview
from edgewise_core.values.model import Name, is_empty, is_none
from edgewise_core.values.paths import NotationError, Path

_CONDITION: TypeAdapter[Condition] = TypeAdapter(Condition)
_READABLE = ("input", "output", "outcome", "nodes")
RULE_VOCABULARY = Vocabulary(roots=_READABLE)
_ONLY_READABLE = "A rule reads paths such as input.age, nodes.price.rate, output.result and outcome"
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
        raise ValueError("A rule compares paths, values, arrays and formulas only")
    if "path" in part:
        return part | {"path": f"input.{part['path']}"}
    return {key: _under_input(inner) for key, inner in part.items()}


def tree_of(condition: Condition) -> t.Tree:
    """For a part of `Rule.condition`. In the tree, `input`, `nodes`, `output` and `outcome` are roots."""

    def rerooted(part: t.Tree) -> t.Tree:
        if isinstance(part, t.Formula):
            return replace(part, body=parse_formula(part.source, RULE_VOCABULARY).tree)
        if isinstance(part, t.Read):
            return t.Read(Path(part.path.head, part.path.parts[1:]))
        return t.with_children(part, rerooted)

    try:
        return rerooted(condition.tree)
    except FormulaError:
        raise
    except NotationError:
        raise ValueError(_ONLY_READABLE) from None


class Requirement(Body):
    node_id: Name
    outcome: Name


def _field_at(text: str, *roots: str) -> Path:
    with suppress(NotationError):
        root, *parts = Path.parse(f"input.{text}").parts
        if root in roots and parts and (root != "input" or all(isinstance(part, str) for part in parts)):
            return Path(str(root), tuple(parts))
    like = text if text.isidentifier() and text not in roots else "amount"
    raise ValueError(
        f"{preview(text)} is not the path of a field of {' or '.join(roots)}, such as {roots[0]}.{like[:64]}"
    )


class Monotonic(Body):
    """Of two successful runs that differ only in `input`, the output of the one in which that is higher."""

    input: str
    """The path of a number, a date or a boolean, such as `input.score`."""
    output: str
    """Such as `output.rate` or `nodes.price.rate`."""
    direction: Literal["never_rises", "never_falls"]

    @property
    def paths(self) -> list[Path]:
        return [_field_at(self.input, "input"), _field_at(self.output, "output", "nodes")]


class Rule(Body):
    """One of: `node_id` with what it `requires`, `always`, `monotonic`, `ignores` or `never_fails`."""

    name: Label
    node_id: Name | None = Field(default=None, exclude_if=is_none)
    requires: Requirement | None = Field(default=None, exclude_if=is_none)
    always: Condition | None = Field(default=None, exclude_if=is_none)
    """Of every run that succeeds. Its paths and formulas read `input`, `nodes`, `output` or `outcome`."""
    monotonic: Monotonic | None = Field(default=None, exclude_if=is_none)
    ignores: list[str] | None = Field(default=None, min_length=1, max_length=100, exclude_if=is_none)
    """Paths of inputs. Two runs that differ only in these end alike, and make the same calls."""
    never_fails: Literal[True] | None = Field(default=None, exclude_if=is_none)
    """Every run succeeds, whatever its effects give and even if they fail."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        kinds = (self.requires, self.always, self.monotonic, self.ignores, self.never_fails)
        if (self.node_id is None) != (self.requires is None) or sum(each is not None for each in kinds) != 1:
            raise ValueError(
                "A rule has just one of: node_id and requires, always, monotonic, ignores, never_fails"
            )
        if any(path.root not in _READABLE and path != STARTED_AT for path in self.paths):
            raise ValueError(_ONLY_READABLE)
        return self

    @property
    def paths(self) -> list[Path]:
        """All that it reads."""
        read = (part.path for part in t.parts_in(self.tree) if isinstance(part, t.Read))
        return [*read, *self.ignored, *(self.monotonic.paths if self.monotonic else ())]

    @property
    def ignored(self) -> list[Path]:
        return [_field_at(text, "input") for text in self.ignores or ()]

    @property
    def tree(self) -> t.Tree:
        """Of `always`."""
        return tree_of(self.condition) if self.condition else t.TRUE

    @property
    def condition(self) -> Condition | None:
        """`always`, as a condition on an input whose fields are the things that a rule can read."""
        return self.always and _CONDITION.validate_python(_under_input(self.always.model_dump()))


class ProofRequest(Body):
    model_config = example({"version": 1, "rules": _RULES_EXAMPLE})

    version: VersionNumber | None = None
    """By default, the latest. It is pinned as publishing would pin it now."""
    renew_pins: bool = False
    """A version that was live before is pinned afresh too, as by publishing with `renew_pins`."""
    taking_up: dict[str, VersionNumber] = Field(default_factory=dict, max_length=100, exclude_if=is_empty)
    """Versions of its sub-workflows, by id. It is pinned afresh, as if those had been published."""
    rules: list[Rule] = Field(default_factory=list, max_length=100)
    compare_to: VersionNumber | None = None
    """A version of the main line. If it is the published one, it is taken as it was published."""
    explore: bool = True
    """Whether to look for examples, unreachable nodes and failures, and to analyse tables."""
    seconds: float = Field(default=20, gt=0, le=100)
    """What is not settled by then is unknown."""


class Witness(Reply):
    """It has been confirmed on the real walk. A dry run with these fields shows it."""

    inputs: JsonObject
    stand_ins: dict[str, StandIn] = Field(default_factory=dict)
    """What it assumes that effects give, and that people answer."""
    started_at: str | None = None
    """When it assumes that the run starts, if a run that starts now does not show it."""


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
    started_at: str | None = None
    reason: str | None = None
    """Why it is unknown or vacuous."""


class RuleResult(_Judgement):
    name: str
    verdict: str
    """`holds`, `broken`, `unknown`, or `vacuous` if it holds only because it can never apply."""
    other_inputs: JsonObject | None = None
    """Of the second run, if `monotonic` or `ignores` is broken."""
    other_stand_ins: dict[str, StandIn] = Field(default_factory=dict)


class Equivalence(_Judgement):
    verdict: str
    """`same`, `different` or `unknown`."""


class Gap(Witness):
    when: list[str]
    """The tests of a rule that would fill the gap around these inputs."""


class Overlap(Witness):
    rules: list[str]
    """The ids of two rules that both match."""


class Unsettled(Reply):
    about: str
    """The list that may lack something: `gaps`, `overlaps` or `never_fire`."""
    rules: list[str] = Field(default_factory=list)
    """The rules in question, if it is only about some."""
    reason: str


class TableAnalysis(Reply):
    """An empty list is a proof that there are none, unless `unsettled` names that list."""

    node_id: str
    gaps: list[Gap] = Field(default_factory=list)
    """Inputs for which no rule matches, so that the table has no answer."""
    overlaps: list[Overlap] = Field(default_factory=list)
    """Those that the hit policy forbids: all under `unique`, and those that disagree under `any`."""
    never_fire: list[str] = Field(default_factory=list)
    """The ids of the rules that fire in no run."""
    unsettled: list[Unsettled] = Field(default_factory=list)


class Proof(OfLine):
    version: int
    examples: list[Example] = Field(default_factory=list)
    """One for each node that is known to be reachable."""
    unreachable: list[str] = Field(default_factory=list)
    unknown: list[str] = Field(default_factory=list)
    reasons: dict[str, str] = Field(default_factory=dict)
    """For each unknown node, why it is unknown."""
    failures: list[Failure] = Field(default_factory=list)
    """Inputs that the contract allows, and that fail a run although no effect fails and nobody says no."""
    rules: list[RuleResult] = Field(default_factory=list)
    comparison: Equivalence | None = None
    tables: list[TableAnalysis] = Field(default_factory=list)
    """One for each decision table, unless `explore` is false."""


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
    version: int = 0
    """How often the checks have changed. It has nothing to do with the workflow's versions."""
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


class CallerReport(Reply):
    """How a published caller's rules would do, if it were published again with the version in question."""

    workflow_id: str
    version: int
    rules: list[RuleResult]


class CheckReport(OfLine):
    version: int
    passed: bool
    """Whether it may be published: it is valid, every rule holds and every case passes."""
    diagnostics: list[Diagnostic]
    rules: list[RuleResult]
    cases: list[CaseResult]
    pins: Pins = Field(default_factory=Pins)
    needs_approval: bool = False
    """The review policy demands an approval that it lacks. Not said of a branch."""
    lacks: Diff | None = None
    """The live changes that publishing it would drop. If there are any, publishing takes `force`."""
    callers: list[CallerReport] = Field(default_factory=list)
    """Only from `POST /workflows/{id}/check`. Callers are pinned, so they do not stop publishing."""
