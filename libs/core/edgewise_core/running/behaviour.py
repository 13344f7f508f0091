"""What a run did, in a form that can be compared with what another version does."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from edgewise_core.canvas import ERROR
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished, NodeType
from edgewise_core.running.results import Ending, Failed, StepKey, Succeeded
from edgewise_core.values import Json, JsonObject, canonical


class Result(NamedTuple):
    status: str
    outcome: str | None = None
    output: JsonObject | None = None

    @classmethod
    def of(cls, ending: Ending) -> "Result":
        if isinstance(ending.result, Succeeded):
            return cls("succeeded", ending.result.outcome, ending.result.output)
        return cls("failed" if ending.result else "cancelled")

    def equals(self, other: "Result") -> bool:
        """Unlike `==`, tells 1 from 1.0 and from true."""
        return canonical(self) == canonical(other)


def call_of(node: TypedNode, inputs: JsonObject | None) -> str:
    """Two effects with the same text make the same call."""
    return node.settings + json.dumps(inputs, sort_keys=True, default=_marked)


def _marked(value: Json) -> Json:
    """No value is NaN or infinite, so none can be taken for a long number or the handle of a secret."""
    return [math.inf, str(value)] if isinstance(value, Decimal) else [math.nan, value.secret]


def ended_alike(one: Ending, other: Ending) -> bool:
    """What a conversation remembers counts too, as its next run depends on that."""
    kept = [canonical(each.result.remembered) for each in (one, other) if isinstance(each.result, Succeeded)]
    return Result.of(one).equals(Result.of(other)) and len(set(kept)) <= 1


@dataclass(slots=True)
class Trace:
    """An observer that keeps what each step was given, and what came of it."""

    began_with: dict[StepKey, tuple[TypedNode, JsonObject | None]] = field(default_factory=dict)
    results: dict[StepKey, Finished | Failed] = field(default_factory=dict)
    """In the order in which they came."""
    firings: list[tuple[StepKey, Firing]] = field(default_factory=list)

    def began(self, key: StepKey, node: TypedNode, inputs: JsonObject | None) -> None:
        self.began_with[key] = node, inputs

    def consulted(self, key: StepKey, firings: Sequence[Firing]) -> None:
        self.firings += ((key, firing) for firing in firings)

    def ended(self, key: StepKey, result: Finished | Failed | None) -> None:
        if result:
            self.results[key] = result

    def skipped(self, key: StepKey, node: TypedNode) -> None:
        pass

    def calls(self, besides: NodeType | None = None) -> Counter[str]:
        """The effects that were seen through."""
        steps = (self.began_with[key] for key in self.results)
        return Counter(
            call_of(node, inputs)
            for node, inputs in steps
            if node.is_effect and node.type is not besides and inputs is not None
        )

    def first_difference(self, earlier: "Trace") -> StepKey | None:
        """A step that both have and that went otherwise; failing that, one that only one of them has."""
        for key, result in self.results.items():
            if key in earlier.results and canonical(_gist(result)) != canonical(_gist(earlier.results[key])):
                return key
        only_here = (key for key in self.results if key not in earlier.results)
        return next(only_here, None) or next(
            (key for key in earlier.results if key not in self.results), None
        )


def _gist(result: Finished | Failed) -> Json:
    return [ERROR, result.code] if isinstance(result, Failed) else [result.outcome, result.outputs]
