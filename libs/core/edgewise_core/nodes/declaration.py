"""A node type is declared once. The catalog, validator, reasoner, index and walk all read the declaration."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from edgewise_core.canvas import OK, Node
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.canvas.ports import Ports
from edgewise_core.language.conditions import Comparison, Condition
from edgewise_core.language.expressions import Expression
from edgewise_core.language.scope import Scope
from edgewise_core.language.tree import Literal as Constant
from edgewise_core.language.tree import Table, Tree
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model

Kind: TypeAlias = Literal[
    "entry", "step", "end", "answer", "call", "container", "exit", "activity", "note", "external", "unknown"
]
Moment: TypeAlias = Literal["start", "finished", "round_start", "round_end"]
"""When one of a node's expressions is read. A container reads some around each of its rounds."""


@dataclass(slots=True)
class Finished:
    outputs: JsonObject = field(default_factory=dict)
    outcome: str = OK


@dataclass(slots=True)
class Excused(Finished):
    """Finished in spite of errors, which became null as the DMN standard asks."""

    errors: tuple[str, ...] = ()


class Meaning(NamedTuple):
    """What a pure node does, as trees in which each input is a name. The outputs are evaluated first."""

    outputs: Mapping[str, Tree] | Tree
    """Each by itself, or as one object."""
    outcome: Tree = Constant(OK)


class Config(Model):
    """A node's settings, and what follows from them. Pure nodes also say what they do."""

    def outcomes(self) -> tuple[str, ...] | None:
        """For a type whose outcomes depend on its settings."""
        return None

    def outcomes_needing_edges(self) -> tuple[str, ...]:
        return ()

    def ports(self, declared: Ports) -> Ports:
        """The type's ports, as these settings narrow them."""
        return declared

    def takes_any_input(self) -> bool:
        """For a type that does so only with some settings."""
        return False

    def passes_on_inputs(self) -> bool:
        """Whether each input is an output too, with its name and type."""
        return False

    def optional_outputs(self) -> Collection[str]:
        """Those that a successful node may lack."""
        return ()

    def conditions(self) -> Iterator[tuple[Moment, Condition]]:
        yield from ()

    def comparisons(self) -> Iterator[tuple[Moment, Comparison]]:
        for moment, condition in self.conditions():
            yield from ((moment, test) for test in condition.tests() if isinstance(test, Comparison))

    def expressions(self) -> Iterator[tuple[Moment, Expression]]:
        for moment, condition in self.conditions():
            yield from (
                (moment, expression) for test in condition.tests() for expression in test.expressions()
            )

    def tables(self) -> Iterator[Table]:
        """The decision tables in these settings. They are read when the node starts."""
        yield from ()

    def writes(self, _node_id: str) -> Mapping[str, Expression]:
        """By state path, what these settings store besides the node's own `writes`."""
        return {}

    @classmethod
    def with_outcome_renamed(cls, _config: JsonObject, _old: str, _new: str) -> JsonObject | None:
        """None unless the settings name that outcome. They are as stored, and may be incomplete."""
        return None

    def findings(self, _node: Node) -> Iterator[Diagnostic]:
        """Mistakes that only this type knows about."""
        yield from ()

    def summary(self) -> str:
        """What this node does, in words."""
        return ""

    def explain_outcomes(self) -> Mapping[str, str]:
        """When each outcome is taken, in words."""
        return {}


class PureConfig(Config):
    """The settings of a node that the walk computes by itself."""

    @property
    def is_pure(self) -> bool:
        """A type may override this, if some of its settings make it an effect."""
        return True

    def meaning(self, _inputs: Collection[str]) -> Meaning | None:
        """Given the names of the bound inputs. With this, the node runs, exports and is seen by proofs."""
        return None

    def run(self, inputs: JsonObject, scope: Scope) -> Finished:
        """For a type that has no meaning as a tree, since it needs a library. Raises NodeFailure."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class NodeType:
    name: str
    title: str
    description: str
    kind: Kind
    config: type[Config] = Config
    ports: Ports = field(default_factory=Ports)
    takes_any_input: bool = False
    gives_any_output: bool = False
    fixed_outcomes: tuple[str, ...] | None = (OK,)
    """None if they depend on the settings."""
    refusals: tuple[str, ...] = ()
    """Outcomes that, like `error`, take only edges that name them, and fail the run if there are none."""
    setbacks: tuple[str, ...] = ()
    """Statuses that take only edges that name them. With no such edge, one is a failure like any other."""
    transforms: bool = False
    """Its job is to reshape a value for the next node."""
    reveals_inputs: bool = False
    """Its inputs are shown to a person or a model, so they may hold no secret."""
    streams: str | None = None
    """The output whose text arrives piece by piece."""
    file_inputs: tuple[str, ...] | None = ()
    """The inputs that take files. None if every input does, whatever its name."""

    @property
    def is_effect(self) -> bool:
        return not issubclass(self.config, PureConfig) and self.kind not in ("call", "container", "note")
