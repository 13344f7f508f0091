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
from edgewise_reasoner.learning.history import memory_of
from edgewise_reasoner.learning.verdicts import Verdicts
from edgewise_reasoner.ranking.features.contest import _arborescence
from edgewise_reasoner.ranking.features.precedent import Precedent
from edgewise_reasoner.ranking.prior import shipped_prior
from edgewise_reasoner.ranking.questions import Evidence
from edgewise_reasoner.ranking.sketching import sketch
from edgewise_reasoner.suggestions.reasoning import Case, Deliberation
from tests.canvases import below, canvas, loan, node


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
    catalog, memory = Catalog(), memory_of([Flow(earlier, Catalog())])
    options = ReasonOptions(node_id=node_id, topologies=0 if node_id else 3)
    reply = Deliberation(
        Case(drawn, catalog, options, VersionRef("w", 1), "", Limits(), Verdicts(drawn), memory)
    ).reply()
    assert all(0 <= edge.confidence < 1 for edge in reply.suggested_edges)

    mending = [operation for repair in reply.repairs for operation in repair.operations]
    for batches in ([reply.operations, mending], *([topology.operations] for topology in reply.topologies)):
        saved = complete(drawn, catalog)
        for batch in batches:
            saved = complete(apply_batch(saved, batch, 2).draft.canvas(), catalog, saved)
        assert not Flow(saved, catalog).graph.back_links
        assert len({edge.route for edge in saved.edges}) == len(saved.edges)


def test_the_chances_in_a_random_tree_are_exact():
    weights, roots = np.random.default_rng(0).random((4, 4)) * (1 - np.eye(4)), np.full(4, 2.0)
    total, drawn = 0, np.zeros((4, 4))
    for parents in product(range(4), repeat=4):  # a root is its own parent
        ends = list(range(4))
        for _ in range(4):
            ends = [parents[end] for end in ends]
        if all(parents[end] == end for end in ends):
            weight = np.prod([0.201 if parents[at] == at else weights[parents[at], at] for at in range(4)])
            total += weight
            drawn[parents, range(4)] += weight
    assert np.allclose(_arborescence(weights, roots), drawn / total * (1 - np.eye(4)), atol=1e-6)


def test_the_shipped_ranker_was_trained_on_these_features():
    flow, prior = Flow(Canvas.model_validate(loan()), Catalog()), shipped_prior()
    drawn = sketch(flow, flow.steps, "")
    assert Evidence(Precedent(drawn, prior.memory, None)).question(drawn.edges).names() == prior.features
