"""Arranges one level of a canvas as nested blocks, with each node written once.

A node goes into the block that is entered exactly when the node runs. Where there is none, as at a join of
only some branches, its edges set a variable and a later `if` tests it. So the code grows as the canvas does.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import Level
from edgewise_core.canvas import ERROR
from edgewise_core.nodes.catalog import TypedNode

_DEEPEST = 40
"""Python allows 100 levels of indentation, and containers need some of them."""


@dataclass(eq=False)
class Block:
    outer: "Block | None" = None
    holder: "Placed | Guarded | None" = None
    depth: int = 0
    statements: list["Placed | Guarded"] = field(default_factory=list)

    def outwards(self) -> Iterator["Block"]:
        block: Block | None = self
        while block:
            yield block
            block = block.outer

    @property
    def is_last(self) -> bool:
        """Whether nothing that is placed so far runs after it."""
        return all(block.outer.statements[-1] is block.holder for block in self.outwards() if block.outer)


@dataclass(eq=False)
class Arm:
    """The outcomes of a node that lead to the same nodes."""

    outcomes: list[str]
    targets: tuple[str, ...]
    block: Block


@dataclass(eq=False)
class Placed:
    node: TypedNode
    arms: list[Arm] = field(default_factory=list)
    """If there is only one, its block is the node's own."""


@dataclass(eq=False)
class Guarded:
    """A block that runs if a node's edges were taken."""

    node_id: str
    edges_needed: int
    block: Block = field(default_factory=Block)


class Layout:
    def __init__(self, flow: Flow, level: Level, depth: int) -> None:
        self.root = Block(depth=depth)
        self.guards: dict[str, Guarded] = {}
        self._flow = flow
        steps = [step for step in flow.steps_in[level] if step.id in flow.reachable]
        ways = {step.id: _ways_out(flow, step) for step in steps}
        self.is_one_route = len(flow.entries[level]) == 1 and not any(
            len(set(targets)) > 1 for each in ways.values() for targets in each
        )
        """Otherwise branches are concurrent, and their nodes must be written in the fixed order."""
        self._arms_into: dict[str, list[Arm]] = defaultdict(list)
        for step in steps:
            block = self.root if step.id in flow.entries[level] else self._block_for(step)
            block.statements.append(placed := Placed(step))
            for targets, outcomes in ways[step.id].items():
                own = Block(block, placed, block.depth + 1) if len(ways[step.id]) > 1 else block
                placed.arms.append(arm := Arm(outcomes, targets, own))
                for target in targets:
                    self._arms_into[target].append(arm)

    def _block_for(self, step: TypedNode) -> Block:
        arms, edges = self._arms_into[step.id], self._flow.incoming[step.id]
        needed = len(edges) if step.node.join == "all" else 1
        blocks = {arm.block for arm in arms}
        if needed == 1:
            exact = _union(blocks)
        else:
            is_one_arm_each = len(arms) == needed and len({edge.source for edge in edges}) == needed
            is_one_arm_each &= all(edge.source in self._flow.reachable for edge in edges)
            exact = _innermost(blocks) if is_one_arm_each else None
        if exact and self._has_room(exact):
            return exact
        around = (block for block in arms[0].block.outwards() if all(block in b.outwards() for b in blocks))
        outer = next(filter(self._has_room, around), self.root)
        self.guards[step.id] = guard = Guarded(step.id, needed)
        guard.block = Block(outer, guard, outer.depth + 1)
        outer.statements.append(guard)
        return guard.block

    def _has_room(self, block: Block) -> bool:
        return block is self.root or (block.depth < _DEEPEST and (self.is_one_route or block.is_last))

    def drop_needless_guards(self) -> None:
        """For a level whose ends return: a guard is needless if every route that gets to it has set it."""
        for node_id, guard in list(self.guards.items()):
            before = guard.block.outer.statements if guard.block.outer else []
            if guard.edges_needed == 1 and self.always_leaves(before[: before.index(guard)], node_id):
                del self.guards[node_id]

    def always_leaves(self, statements: list[Placed | Guarded], towards: str | None = None) -> bool:
        """Whether every route through these comes to an end, or takes an edge to this node."""
        for each in statements:
            if isinstance(each, Guarded):
                leaves = each.node_id not in self.guards and self.always_leaves(
                    each.block.statements, towards
                )
            else:
                leaves = each.node.type.kind == "end" or all(
                    towards in arm.targets
                    or (each.arms[1:] and self.always_leaves(arm.block.statements, towards))
                    for arm in each.arms
                )
            if leaves:
                return True
        return False


def _ways_out(flow: Flow, step: TypedNode) -> dict[tuple[str, ...], list[str]]:
    """The outcomes after which a run goes on, by the nodes that they lead to."""
    ways = defaultdict(list)
    for outcome in (*(step.outcomes or ()), ERROR):
        if not flow.is_refusal(step.id, outcome) or flow.handles(step.id, outcome):
            targets = sorted(edge.target for edge in flow.outgoing[step.id] if flow.takes(edge, outcome))
            ways[tuple(targets)].append(outcome)
    return ways


def _union(blocks: set[Block]) -> Block | None:
    """The block that is entered whenever any of these is, and only then."""
    found, pending = set(blocks), list(blocks)
    while pending:
        block = pending.pop()
        is_whole = isinstance(block.holder, Placed) and all(arm.block in found for arm in block.holder.arms)
        if block.outer and is_whole and block.outer not in found:
            found.add(block.outer)
            pending.append(block.outer)
    outermost = min(found, key=lambda block: block.depth)
    return outermost if all(outermost in block.outwards() for block in found) else None


def _innermost(blocks: set[Block]) -> Block | None:
    """The one that is inside all the others."""
    deepest = max(blocks, key=lambda block: block.depth)
    return deepest if blocks <= set(deepest.outwards()) else None
