from collections.abc import Collection, Iterator, Mapping
from typing import Self

from pydantic import model_validator

from edgewise_core.canvas import ERROR
from edgewise_core.language import tree as t
from edgewise_core.language.conditions import Condition
from edgewise_core.nodes.declaration import Meaning, Moment, NodeType, PureConfig
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model, Name

_OTHERWISE = "otherwise"


class Branch(Model):
    outcome: Name
    when: Condition


class Choice(PureConfig):
    branches: list[Branch]
    """Tried in order."""
    otherwise: Name = _OTHERWISE
    """The outcome when no branch holds."""
    may_end: bool = False
    """An outcome with no edge ends the route here, and is no mistake."""

    @model_validator(mode="after")
    def _check_branches(self) -> Self:
        if not self.branches:
            raise ValueError("There is no branch yet; add one with an outcome and a condition")
        if ERROR in self.outcomes():
            raise ValueError(f"The outcome {ERROR!r} is reserved for failures")
        return self

    def outcomes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(branch.outcome for branch in self.branches), self.otherwise]))

    def outcomes_needing_edges(self) -> tuple[str, ...]:
        return () if self.may_end else self.outcomes()

    def conditions(self) -> Iterator[tuple[Moment, Condition]]:
        yield from (("start", branch.when) for branch in self.branches)

    @classmethod
    def with_outcome_renamed(cls, config: JsonObject, old: str, new: str) -> JsonObject | None:
        renamed = dict(config)
        if config.get("otherwise", _OTHERWISE) == old:
            renamed["otherwise"] = new
        if isinstance(branches := config.get("branches"), list):
            renamed["branches"] = [
                branch | {"outcome": new}
                if isinstance(branch, dict) and branch.get("outcome") == old
                else branch
                for branch in branches
            ]
        return None if renamed == config else renamed

    def summary(self) -> str:
        return f"Checks whether {', or '.join(str(branch.when) for branch in self.branches)}."

    def explain_outcomes(self) -> Mapping[str, str]:
        reasons: dict[str, list[str]] = {outcome: [] for outcome in self.outcomes()}
        for branch in self.branches:
            reasons[branch.outcome].append(f"if {branch.when}")
        only = self.branches[0].when if len(self.branches) == 1 else None
        reasons[self.otherwise].append(f"unless {only}" if only else "if no branch holds")
        return {outcome: ", or ".join(cases) for outcome, cases in reasons.items()}

    def meaning(self, _inputs: Collection[str]) -> Meaning:
        branches = tuple((branch.when.tree, t.Literal(branch.outcome)) for branch in self.branches)
        return Meaning({}, t.If(branches, t.Literal(self.otherwise)))


CONDITION = NodeType(
    "condition",
    "Condition",
    "Takes the first branch whose condition holds.",
    "step",
    Choice,
    fixed_outcomes=None,
)
