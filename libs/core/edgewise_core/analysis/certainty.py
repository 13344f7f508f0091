"""What is sure to have happened by the time a node runs, and what may be happening beside it.

The answers err on the safe side: whatever is called certain is, though a little more may be.
"""

from collections import defaultdict
from functools import cached_property, reduce
from itertools import chain
from operator import and_, or_

from edgewise_core.analysis.graph import Level, NodeSet
from edgewise_core.analysis.topology import Topology
from edgewise_core.canvas import ERROR


class Certainty:
    def __init__(self, flow: Topology) -> None:
        self._flow = flow
        self._graph = flow.graph

    def ancestors(self, node_id: str) -> NodeSet:
        """The ancestors that have succeeded whenever this node runs."""
        around = (node_id, *self._flow.containers_around(node_id))
        return reduce(or_, (self._given_start[each] & self._graph.ancestors[each] for each in around))

    def follows_from(self, node_id: str) -> NodeSet:
        """The nodes of its level that run whenever this one succeeds."""
        return self._given_start[node_id] | self._consequences[node_id][1][None]

    @cached_property
    def in_every(self) -> dict[Level, NodeSet]:
        """The nodes that succeed in every run, or every round of a container, that succeeds."""
        return {
            level: reduce(or_, (self._consequences[entry][0] for entry in entries), 0)
            for level, entries in self._flow.entries.items()
        }

    @cached_property
    def state_writers(self) -> dict[str, NodeSet]:
        """By state field: the nodes that write it, and the containers around them."""
        writers: dict[str, NodeSet] = defaultdict(int)
        for field, nodes in self._sure_writers.items():
            around = (self._flow.containers_around(node_id) for node_id in self._graph.members(nodes))
            writers[field] = nodes | self._graph.set_of(chain.from_iterable(around))
        return dict(writers)

    def is_written_before(self, field: str, node_id: str) -> bool:
        around = (node_id, *self._flow.containers_around(node_id))
        return bool(self._sure_writers.get(field, 0) & self.ancestors(node_id)) or any(
            self._field_flags.get(field, 0) & self._written_before[each] for each in around
        )

    def is_written_in(self, field: str, level: Level) -> bool:
        """Whether every run, or every round of a container, writes a state field."""
        writers = self._sure_writers.get(field, 0)
        if not writers or level not in self.in_every:
            return False
        return bool(writers & self.in_every[level]) or all(
            writers & self._graph.bit(last) or self.is_written_before(field, last)
            for last in self._last_steps[level]
        )

    @cached_property
    def _sure_writers(self) -> dict[str, NodeSet]:
        """By state field: the nodes that write it whenever they succeed. A container may have no round."""
        writers: dict[str, NodeSet] = defaultdict(int)
        for node in self._flow.steps:
            for _, target, _ in node.writes:
                writers[target.head] |= self._graph.bit(node.id)
        return dict(writers)

    @cached_property
    def _last_steps(self) -> dict[Level, list[str]]:
        return {
            level: [
                step.id for step in steps if step.id in self._flow.reachable and self._may_stop_at(step.id)
            ]
            for level, steps in self._flow.steps_in.items()
        }

    @cached_property
    def beside(self) -> dict[str, NodeSet]:
        """By node: those that can be in the same run with neither waiting for the other."""
        flow, onward = self._flow, self._graph.onward
        forked: dict[str, NodeSet] = defaultdict(int)
        for entries in flow.entries.values():
            forked |= dict.fromkeys(entries, reduce(or_, (onward[entry] for entry in entries), 0))
        for node_id in self._graph.order:
            forked[node_id] &= ~(onward[node_id] | self._graph.ancestors[node_id])
            leads_to: dict[str | None, NodeSet] = defaultdict(int)
            for edge in flow.outgoing[node_id]:
                leads_to[edge.outcome] |= onward[edge.target]
            successes = reduce(or_, (n for o, n in leads_to.items() if not flow.is_refusal(node_id, o)), 0)
            for edge in flow.outgoing[node_id]:
                plain = 0 if flow.is_refusal(node_id, edge.outcome) else leads_to[None]
                siblings = leads_to[edge.outcome] | plain if edge.outcome else successes
                forked[edge.target] |= forked[node_id] | siblings
        return dict(forked)

    def _may_stop_at(self, node_id: str) -> bool:
        named = {edge.outcome for edge in self._flow.outgoing[node_id]}
        outcomes = self._flow.nodes[node_id].outcomes
        return None not in named and (outcomes is None or not named.issuperset(outcomes))

    @cached_property
    def _consequences(self) -> dict[str, tuple[NodeSet, dict[str | None, NodeSet]]]:
        """By node: what is sure to succeed once it starts, and once it takes an edge with each outcome."""
        flow = self._flow
        found: dict[str, tuple[NodeSet, dict[str | None, NodeSet]]] = {}
        for node_id in reversed(self._graph.order):
            started: dict[str | None, NodeSet] = defaultdict(int)
            for edge in flow.outgoing[node_id]:
                waits_for_others = (
                    flow.nodes[edge.target].node.join == "all" and flow.incoming[edge.target][1:]
                )
                started[edge.outcome] |= 0 if waits_for_others else found[edge.target][0]
            itself = self._graph.bit(node_id)
            # Where the outcomes are not known, the empty one stands for any that no edge names.
            successes = [o for o in flow.nodes[node_id].outcomes or ("",) if not flow.is_refusal(node_id, o)]
            after: dict[str | None, NodeSet] = {
                outcome: started.get(outcome, 0)
                | (0 if outcome == ERROR else itself)
                | (0 if flow.is_refusal(node_id, outcome) else started.get(None, 0))
                for outcome in [*successes, *filter(None, started)]
            }
            after[None] = reduce(and_, [after[outcome] for outcome in successes] or [itself])
            found[node_id] = reduce(and_, after.values()), after
        return found

    @cached_property
    def _given_start(self) -> dict[str, NodeSet]:
        """By node: the nodes that succeed, before or after it, in every successful run that reaches it."""
        certain: dict[str, NodeSet] = {}
        for node_id in self._graph.order:
            routes = [
                certain[edge.source] | self._consequences[edge.source][1][edge.outcome]
                for edge in self._flow.live_incoming[node_id]
            ]
            from_the_start = self.in_every.get(self._flow.level_of[node_id], 0)
            certain[node_id] = self._joined(node_id, routes) if routes else from_the_start
        return certain

    @cached_property
    def _field_flags(self) -> dict[str, int]:
        return {field: 1 << index for index, field in enumerate(self._sure_writers)}

    @cached_property
    def _written_before(self) -> dict[str, int]:
        """By node: flags of the state fields that every route to it writes, each perhaps at another node."""
        before: dict[str, int] = {}
        own: dict[str, int] = {}
        for node_id in self._graph.order:
            routes = [
                before[edge.source] | (0 if edge.outcome == ERROR else own[edge.source])
                for edge in self._flow.live_incoming[node_id]
            ]
            before[node_id] = self._joined(node_id, routes) if routes else 0
            writes = self._flow.nodes[node_id].writes
            own[node_id] = reduce(or_, (self._field_flags.get(target.head, 0) for _, target, _ in writes), 0)
        return before

    def _joined(self, node_id: str, routes: list[int]) -> int:
        return reduce(or_ if self._flow.nodes[node_id].node.join == "all" else and_, routes)
