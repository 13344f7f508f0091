"""Nodes that run the nodes inside them, round after round."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.conditions import Condition
from edgewise_core.language.expressions import Expression
from edgewise_core.nodes.declaration import Config, Moment, NodeType
from edgewise_core.nodes.markers import Marker

_RESULTS = Port(type="array", description="What was collected from each round, in order")


class Container(Config):
    collect: Expression | None = None
    """Read after each round, to give one of the `results`."""
    flatten: bool = False
    """Where a round gives a list, collect its items."""

    @property
    def is_sequential(self) -> bool:
        """Whether each round sees the writes of those before it."""
        return True

    def expressions(self) -> Iterator[tuple[Moment, Expression]]:
        if self.collect:
            yield "round_end", self.collect
        yield from super().expressions()


class Iteration(Container):
    mode: Literal["isolated", "sequential"] = "isolated"
    """Isolated rounds see none of each other's writes, which are merged afterwards in item order."""
    concurrency: int = Field(default=8, ge=1, le=1000)
    """How many isolated rounds may be under way at once."""
    on_error: Literal["fail", "skip", "collect"] = "fail"
    """A round that fails gives no result and writes nothing. With `collect` it is listed in `errors`."""

    @property
    def is_sequential(self) -> bool:
        return self.mode == "sequential"


class Loop(Container):
    max_rounds: int = Field(default=100, ge=1)
    """If you set it, the loop ends there. If you do not, a loop that would go on past it fails."""
    while_: Condition | None = Field(default=None, alias="while")
    """Checked before each round."""
    until: Condition | None = None
    """Checked after each round."""

    @property
    def has_own_limit(self) -> bool:
        return "max_rounds" in self.model_fields_set

    def conditions(self) -> Iterator[tuple[Moment, Condition]]:
        if self.while_:
            yield "round_start", self.while_
        if self.until:
            yield "round_end", self.until

    def summary(self) -> str:
        clauses = (
            f" while {self.while_}" if self.while_ else "",
            f" until {self.until}" if self.until else "",
        )
        return f"Repeats{''.join(clauses)}, at most {self.max_rounds} times."


ITERATION = NodeType(
    "iteration",
    "Iteration",
    "Runs the nodes inside it once for each item of a list or an object.",
    "container",
    Iteration,
    Ports(
        inputs={
            "items": Port(type={"type": ["array", "object"]}, required=True, description="What to go through")
        },
        outputs={
            "results": _RESULTS,
            "errors": Port(type="array", description="The index, item and failure of each round that failed"),
        },
    ),
)
LOOP = NodeType(
    "loop",
    "Loop",
    "Runs the nodes inside it again and again.",
    "container",
    Loop,
    Ports(
        outputs={
            "results": _RESULTS,
            "rounds": Port(type="integer", description="How many rounds ran"),
            "stopped_by": Port(type="string", description="while, until, exit or max_rounds"),
        }
    ),
)
EXIT = NodeType("exit", "Exit", "Makes this round the last of its container.", "exit", Marker)
