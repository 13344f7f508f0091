"""Questions to train the ranker on: a drawn workflow with some edges hidden, and memories that lack it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np
from drawn_graphs import Drawn

from edgewise_core.analysis.flow import Flow
from edgewise_core.nodes.catalog import Catalog
from edgewise_reasoner.ranking.arrays import Array, closure, floats
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.questions import Evidence, Question
from edgewise_reasoner.ranking.sketch import Sketch
from edgewise_reasoner.ranking.sketching import sketch

_FOLDS = 10
_TURNS = {"n8n": 4, "n8n files": 1, "dify": 8, "dify files": 6, "taskbench": 7, "LEMON files": 8}
"""How often each workflow is asked about, so that no source drowns the others."""
_MOST_DROPPED = 4
_MOST_STEPS_NAMED = 15
_LONGEST_DRAWN_HISTORY = 24


@dataclass(frozen=True, slots=True)
class Example:
    source: str
    family: int
    sketch: Sketch
    memory: Memory
    beginning: Sketch
    """Its first few steps, as when it was being made."""

    @classmethod
    def of(cls, drawn: Drawn) -> "Example":
        flow = Flow(drawn.canvas, Catalog())
        own = sketch(flow, sorted(flow.steps, key=lambda step: step.id), drawn.canvas.description)
        random, steps = np.random.default_rng(drawn.family), sorted(flow.steps, key=lambda step: step.id)
        chosen = [closure(own.edges).sum(1).argmax()]
        for _ in range(random.integers(2, 7)):
            onward = np.setdiff1d(np.flatnonzero(own.edges[chosen].any(0)), chosen)
            chosen += list(random.permutation(onward)[:1])
        beginning = sketch(flow, [steps[at] for at in sorted(chosen)], "")
        return cls(drawn.source, drawn.family, own, Memory.of(own), beginning)

    @property
    def tool(self) -> str:
        return self.source.partition(" ")[0]


def public_memory(examples: Sequence[Example]) -> Memory:
    """An n8n file has the same nodes as its graph. A Dify file has ours."""
    return Memory.summed([each.memory for each in examples if each.source != "n8n files"], 4, 2)


def exercises(examples: Sequence[Example]) -> Iterator[tuple[str, Example, Question]]:
    """Each has its kind: `canvas` or `node`."""
    random = np.random.default_rng(0)
    for fold in range(_FOLDS):
        others = [each for each in examples if each.family % 97 % _FOLDS != fold]
        memories = _Memories(others, random)
        for example in (each for each in examples if each.family % 97 % _FOLDS == fold):
            asked = [example.sketch] * _TURNS[example.source]
            for whole in asked + [example.beginning] * (0 if example.source == "taskbench" else 2):
                for kind, question in _questions(whole, *memories.draw(example), random):
                    if len(question.sources):
                        yield kind, example, question


class _Memories:
    """A tenant's types may be ones that the public workflows lack, and it may have a history."""

    def __init__(self, others: Sequence[Example], random: np.random.Generator) -> None:
        self._others, self._random = others, random
        self._public = cache(lambda without: public_memory([each for each in others if each.tool != without]))
        self._long_history = cache(self._history)

    def draw(self, example: Example) -> tuple[Memory, Memory | None]:
        random = self._random
        is_foreign = random.random() < 0.25
        public = self._public(example.tool if is_foreign else None)
        if random.random() < (0.3 if is_foreign else 0.6):
            return public, None
        if random.random() < 0.5:
            return public, self._long_history(example.source, int(random.choice([80, 1000])))
        # People copy their own workflows, and the corpus was cleared of such copies.
        copies = [example] if random.random() < 0.15 else []
        return public, self._history(example.source, int(random.integers(1, _LONGEST_DRAWN_HISTORY)), copies)

    def _history(self, source: str, most: int, more: Sequence[Example] = ()) -> Memory:
        own = [each for each in self._others if each.source == source]
        chosen = [own[at] for at in self._random.permutation(len(own))[:most]]
        return Memory.summed([each.memory for each in (*chosen, *more)], 2)


def _questions(
    whole: Sketch, public: Memory, own: Memory | None, random: np.random.Generator
) -> Iterator[tuple[str, Question]]:
    def some_edges() -> Array:
        return floats(whole.edges * (random.random(whole.edges.shape) < 1.15 * random.random()))

    seen = _with_less_drawing(whole, random)
    if len(whole) <= _MOST_STEPS_NAMED and random.random() < (0.1 if whole.texts.goal else 0.25):
        seen = _with_steps_named(seen, random)
    evidence = Evidence(Precedent(seen, public, own))
    yield "canvas", evidence.question(whole.edges * 0)
    if random.random() < 0.5:
        yield "canvas", evidence.question(some_edges())
    for node in random.permutation(len(whole))[:_MOST_DROPPED]:
        edges = some_edges() if random.random() < 0.1 else whole.edges.copy()
        edges[node] = edges[:, node] = 0
        is_new = seen.reads.any() and random.random() < 0.5
        asked = Evidence(Precedent(_just_added(seen, node), public, own)) if is_new else evidence
        yield "node", asked.question(edges, node)


def _with_less_drawing(whole: Sketch, random: np.random.Generator) -> Sketch:
    if np.isnan(whole.positions).all():
        return whole
    has_references, has_positions, has_turns = random.random(3) < (0.7, 0.6, 0.8)
    turns = whole.turns if has_turns else whole.turns * np.nan
    if not has_positions and random.random() < 0.5:  # as when it is written in a file, from start to end
        turns = floats(np.argsort(_in_running_order(whole, random)))
    positions = whole.positions if has_positions else whole.positions * np.nan
    return replace(whole, reads=whole.reads * has_references, positions=positions, turns=turns)


def _with_steps_named(seen: Sketch, random: np.random.Generator) -> Sketch:
    """Authors are asked for a goal that names the steps in order. Few public workflows have one."""
    order = [
        node for node in _in_running_order(seen, random) if not seen.is_origin[node] or random.random() < 0.5
    ]
    spoken = [seen.texts.labels[node] + ["then", "the"][: random.integers(3)] for node in order]
    clauses = np.repeat(np.arange(len(spoken)), [len(words) for words in spoken])
    return replace(seen, texts=replace(seen.texts, goal=[*chain(*spoken)], clauses=clauses))


def _in_running_order(whole: Sketch, random: np.random.Generator) -> Array:
    return np.argsort(closure(whole.edges).sum(0) + random.random(len(whole)) * 1.3)


def _just_added(seen: Sketch, node: int) -> Sketch:
    reads, turns = seen.reads.copy(), seen.turns - (seen.turns > seen.turns[node])
    reads[node] = reads[:, node] = 0
    turns[node] = len(seen) - 1 + 0 * turns[node]
    return replace(seen, reads=reads, turns=turns)
