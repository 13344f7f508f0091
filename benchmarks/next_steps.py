"""Fits and measures the suggestions of next nodes and bindings, by replaying workflows node by node.

Each fold is asked with weights that were fitted without it. With --ship, the weights are instead fitted on
the whole corpus and written into the reasoner.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path as FilePath
from statistics import fmean
from typing import NamedTuple

from drawn_graphs import Drawn, read_corpus
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, Catalog, TypedNode
from edgewise_core.values.paths import Path
from edgewise_reasoner.next_steps.choices import WEIGHTS_FILE, Habit, Weights
from edgewise_reasoner.next_steps.following import kind_of, next_nodes, successions_in, type_options
from edgewise_reasoner.next_steps.reading import Readable, readings_in, slot_of, source_of

FOLDS = 4
MEASURED, ALSO_FITTED = "dify files", "LEMON files"
_SMALLEST_WEIGHT = 0.15
_MEMORY = Path.of("state", "memory")

_Example = tuple[list[str], bool]


class Succession(NamedTuple):
    before: Flow
    after: TypedNode
    outcome: str | None
    following: str


class Reading(NamedTuple):
    readable: Readable
    slot: str
    read: set[Path]


@dataclass
class Replay:
    source: str
    family: int
    habits: set[Habit]
    successions: list[Succession] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)


def replay(drawn: Drawn) -> Replay:
    """At each step the canvas has only the earlier nodes, and a dropped node has no settings or bindings."""
    imported = Flow(drawn.canvas, Catalog())
    flow = Flow(_as_drawn(imported), Catalog())
    found = Replay(drawn.source, drawn.family, {*successions_in(flow), *readings_in(flow)})
    placed: list[Node] = []
    for step in _in_order(flow, None):
        if ways_in := flow.incoming[step.id]:
            edge = max(ways_in, key=lambda each: flow.graph.rank[each.source])
            before = _part(flow, placed)
            found.successions.append(
                Succession(before, before.nodes[edge.source], edge.outcome, step.node.type)
            )
        dropped = _part(flow, [*placed, Node(id=step.id, type=step.node.type, parent=step.node.parent)])
        readable, bare = Readable(dropped, dropped.nodes[step.id]), dropped.nodes[step.id]
        read: dict[str, set[Path]] = defaultdict(set)
        for place, path in _reads(imported, imported.nodes[step.id]):
            read[slot_of(bare, place)].add(path)
        found.readings += (Reading(readable, slot, paths) for slot, paths in read.items())
        placed.append(step.node)
    return found


def _is_helper(node_id: str) -> bool:
    """Added by the import, and so no author's choice."""
    return "." in node_id or node_id == "remember"


def _as_drawn(flow: Flow) -> Canvas:
    """With no helpers, and with native nodes for external ones, whose ports would tell what is read later."""

    def targets(node_id: str) -> Iterator[str]:
        if _is_helper(node_id):
            for child in flow.graph.children[node_id]:
                yield from targets(child)
        else:
            yield node_id

    kept = [step.node for step in flow.steps if not _is_helper(step.id)]
    nodes = [node.model_copy(update={"ports": None, "config": {}}) if node.ports else node for node in kept]
    edges = [
        Edge(source=node.id, outcome=edge.outcome, target=target)
        for node in kept
        for edge in flow.outgoing[node.id]
        for target in targets(edge.target)
    ]
    return flow.canvas.model_copy(update={"nodes": nodes, "edges": edges})


def _reads(flow: Flow, step: TypedNode) -> Iterator[tuple[str, Path]]:
    """Through helpers. Left out are the import's chat memory, and a container's reads of its rounds."""
    for place, (path, _) in step.reads:
        if place.startswith("writes.") or (place == "config" and step.type.kind == "container"):
            continue
        if path.root == "nodes" and _is_helper(path.head) and path.head in flow.nodes:
            yield from ((place, inner) for _, inner in _reads(flow, flow.nodes[path.head]))
        elif source_of(path) != _MEMORY:
            yield place, source_of(path)


def _in_order(flow: Flow, level: str | None) -> Iterator[TypedNode]:
    for step in flow.steps_in.get(level, ()):
        yield step
        yield from _in_order(flow, step.id)


def _part(flow: Flow, nodes: list[Node]) -> Flow:
    ids = {node.id for node in nodes}
    edges = [edge for edge in flow.canvas.edges if edge.source in ids and edge.target in ids]
    return Flow(flow.canvas.model_copy(update={"nodes": list(nodes), "edges": edges}), Catalog())


def fit(replays: list[Replay]) -> Weights:
    successions = [each for replay in replays for each in replay.successions]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in successions:
        counts[kind_of(each.after)][each.following] += 1
    followed = {each.following for each in successions}  # any other type needs one weight
    following = (
        (option.traits if name in followed else option.traits[:2], name == each.following)
        for each in successions
        for name, option in type_options(each.before, each.after, each.outcome, BUILT_IN_TYPES).items()
    )
    reading = (
        (option.traits, path in each.read)
        for replay in replays
        for each in replay.readings
        for path, option in each.readable.options(each.slot).items()
    )
    return Weights(following=_regressed(following), reading=_regressed(reading), successions=counts)


def _regressed(examples: Iterable[_Example]) -> dict[str, float]:
    traits, chosen = zip(*examples, strict=True)
    columns = DictVectorizer()
    rows = columns.fit_transform(dict.fromkeys(each, 1) for each in traits)
    model = LogisticRegression(C=0.5, fit_intercept=False, max_iter=1000).fit(rows, chosen)
    weights = zip(columns.feature_names_, model.coef_[0].tolist(), strict=True)
    return {trait: round(weight, 2) for trait, weight in weights if abs(weight) >= _SMALLEST_WEIGHT}


def measure(replays: list[Replay]) -> None:
    hits: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for fold in range(FOLDS):
        seen = [each for each in replays if each.family % FOLDS != fold]
        weights = fit(seen)
        history = Counter(habit for each in seen if each.source == MEASURED for habit in each.habits)
        unseen = [each for each in replays if each.family % FOLDS == fold and each.source == MEASURED]
        for name, habits in (("None", Counter[Habit]()), ("The other folds", history)):
            for figure, is_hit in (hit for each in unseen for hit in _hits(each, weights, habits)):
                hits[figure, name].append(is_hit)
    print("| Figure | History | Right | Of |\n|---|---|---|---|")
    for (figure, name), each in sorted(hits.items()):
        print(f"| {figure} | {name} | {fmean(each):.3f} | {len(each):,} |")


def _hits(replay: Replay, weights: Weights, habits: Counter[Habit]) -> Iterator[tuple[str, bool]]:
    for before, after, outcome, following in replay.successions:
        types = next_nodes(before, after, outcome, activities={}, weights=weights, habits=habits)
        for most in (1, 3, 5):
            yield f"Next type among {most}", following in [each.type for each in types[:most]]
    for readable, slot, read in replay.readings:
        paths = [Path.parse(each.path) for each in readable.suggested(slot, weights, habits)]
        yield "Source first", not read.isdisjoint(paths[:1])
        yield f"Source first, {'declared inputs' if slot else 'fields'}", not read.isdisjoint(paths[:1])
        yield "Source among 3", not read.isdisjoint(paths[:3])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=FilePath)
    parser.add_argument("--ship", action="store_true")
    given = parser.parse_args()
    replayed = [replay(each) for each in read_corpus(given.corpus) if each.source in (MEASURED, ALSO_FITTED)]
    if given.ship:
        WEIGHTS_FILE.write_text(fit(replayed).model_dump_json() + "\n")
    else:
        measure(replayed)
