from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.models.reasoning import ReasonOptions
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.changes.editing.batch import apply_batch
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, Catalog
from edgewise_core.running.program import VersionRef
from edgewise_core.values.limits import Limits
from edgewise_reasoner.learning.models import Ranker
from edgewise_reasoner.learning.vectors import no_vectors
from edgewise_reasoner.learning.verdicts import Verdicts
from edgewise_reasoner.ranking.beliefs import Scores, chances
from edgewise_reasoner.ranking.questions import Question
from edgewise_reasoner.ranking.sketching import sketch
from edgewise_reasoner.ranking.training import count
from edgewise_reasoner.suggestions.reasoning import Case, Deliberation
from tests.canvases import below, canvas, node


@st.composite
def canvases(draw):
    kinds = draw(
        st.lists(st.sampled_from([*sorted(BUILT_IN_TYPES), "branch", "unknown"]), min_size=2, max_size=7)
    )
    nodes = [
        below(f"n{i}", "nodes.n0.result", 1) if kind == "branch" else node(f"n{i}", kind)
        for i, kind in enumerate(kinds)
    ]
    ids = st.sampled_from([each["id"] for each in nodes])
    pairs = draw(
        st.lists(st.tuples(ids, ids).filter(lambda pair: pair[0] < pair[1]), max_size=4, unique=True)
    )
    return Canvas.model_validate(canvas(nodes, [{"source": a, "target": b} for a, b in pairs]))


@settings(max_examples=60)
@given(canvases(), canvases(), st.sampled_from([None, "n1"]))
def test_suggestions_and_repairs_always_apply_and_close_no_cycle(drawn, earlier, node_id):
    catalog, past = Catalog(), Flow(earlier, Catalog())
    remembered = sketch(past, past.steps, "", no_vectors) if past.steps else None
    ranker = Ranker(count([remembered]), no_vectors) if remembered and remembered.edges.any() else None
    options = ReasonOptions(node_id=node_id, topologies=0 if node_id else 3)
    reply = Deliberation(
        Case(drawn, catalog, options, VersionRef("w", 1), "", Limits(), Verdicts(drawn), ranker)
    ).reply()
    assert all(0 <= edge.confidence < 1 for edge in reply.suggested_edges)

    mending = [operation for repair in reply.repairs for operation in repair.operations]
    for batches in ([reply.operations, mending], *([topology.operations] for topology in reply.topologies)):
        saved = complete(drawn, catalog)
        for batch in batches:
            saved = complete(apply_batch(saved, batch, 2).draft.canvas(), catalog, saved)
        assert not Flow(saved, catalog).graph.back_links
        assert len({edge.route for edge in saved.edges}) == len(saved.edges)


def test_beliefs_are_exact_where_the_groups_form_no_loop():
    random = np.random.default_rng(0)
    groups = {"nodes": np.array([0, 1, 2, 3, 3]), "slots": np.array([0, 0, 0, 0, 1]), "gaps": np.arange(5)}
    scores = Scores(random.normal(size=5), {name: random.normal(size=(5, 4)) for name in groups})
    worlds = np.array(list(product((0, 1), repeat=5)))
    weights = np.exp(
        [
            world @ scores.edges
            + sum(
                scores.degrees[name][range(5), np.bincount(own, world, 5).clip(0, 3).astype(int)].sum()
                for name, own in groups.items()
            )
            for world in worlds
        ]
    )
    unused = dict.fromkeys(("pairs", "nodes", "slots", "gaps", "targets", "truth"))
    question = Question(sources=groups["nodes"], into=groups["slots"], across=groups["gaps"], **unused)
    assert np.allclose(chances(scores, question, 4).edges, weights @ worlds / weights.sum())
