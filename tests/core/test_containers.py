import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_core.language.operators.calculations import calculate
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.values.limits import Limits
from tests.canvases import (
    ANALYZE,
    START,
    below,
    calculation,
    canvas,
    chain,
    clone,
    each_of,
    effect,
    end,
    fields,
    inside,
    node,
    on,
    path,
    state,
    value,
)
from tests.core.support import completed, diagnostics, run, walk

ITEM, INDEX = path("context.item"), path("context.index")
LOG = state(log={"default": [], "reducer": "append"})
INVERT = calculation("invert", "reciprocal", ITEM) | {"writes": {"state.log": ITEM}}


def output(container, *children, edges=(), items=None, limits=None):
    """The container's outputs and the log after it, or the failure."""
    done = end(got=path(f"nodes.{container['id']}"), log=path("state.log"))
    document = canvas(
        [container, *inside(container["id"], *children), done],
        [*chain(container["id"], "done"), *edges],
        state=LOG,
    )
    result = run(document, {"items": items}, limits).result
    return result if isinstance(result, Failed) else result.output["got"] | {"log": result.output["log"]}


def over_items(**config):
    return each_of("each", path("input.items"), **config)


@pytest.mark.parametrize("items", [[], [4], list(range(1, 1001))], ids=len)
def test_results_and_writes_are_in_item_order(items):
    got = output(over_items(collect=path("nodes.invert.result")), INVERT, items=items)
    assert got == {"results": [calculate("reciprocal", [item]) for item in items], "errors": [], "log": items}


def test_an_object_is_gone_through_by_key_and_lists_can_be_flattened():
    collect = {"array": [path("context.key"), ITEM, INDEX]}
    assert output(over_items(collect=collect, flatten=True), node("a"), items={"z": 1, "a": [2]})[
        "results"
    ] == ["z", 1, 0, "a", [2], 1]


@pytest.mark.parametrize(("mode", "seen"), [("isolated", [[1], [2]]), ("sequential", [[1], [1, 2]])])
def test_only_sequential_rounds_see_earlier_writes(mode, seen):
    got = output(over_items(mode=mode, collect=path("state.log")), INVERT, items=[1, 2])
    assert (got["results"], got["log"]) == (seen, [1, 2])


def test_a_failed_round_fails_the_node_or_is_skipped_or_collected():
    def with_policy(on_error):
        return output(
            over_items(on_error=on_error, collect=ITEM),
            node("first", writes={"state.log": INDEX}),
            INVERT,
            edges=chain("first", "invert"),
            items=[1, 0, 2],
        )

    assert with_policy("fail") == Failed(
        "calculation_failed", "In round 1 at invert: reciprocal of [0] divides by zero.", "each"
    )
    assert with_policy("skip") == {"results": [1, 2], "errors": [], "log": [0, 1, 2, 2]}
    assert [
        (error["index"], error["item"], error["node_id"]) for error in with_policy("collect")["errors"]
    ] == [(1, 0, "invert")]


@pytest.mark.parametrize(
    ("config", "rounds", "stopped_by"),
    [
        ({"max_rounds": 3}, 3, "max_rounds"),
        ({"while": {"left": INDEX, "op": "lt", "right": value(0)}}, 0, "while"),
        ({"until": {"left": path("state.log"), "op": "contains", "right": value(1)}}, 2, "until"),
        ({}, 6, "exit"),
    ],
)
def test_how_a_loop_stops(config, rounds, stopped_by):
    children = [
        below("test", "context.index", 5),
        node("more"),
        node("stop", "exit"),
        node("note", writes={"state.log": INDEX}),
    ]
    got = output(node("loop", "loop", config=config), *children, edges=on("test", yes="more", no="stop"))
    assert (got["rounds"], got["stopped_by"], got["log"]) == (rounds, stopped_by, list(range(rounds)))


def test_an_inner_container_starts_afresh_and_reads_the_rounds_and_nodes_around_it():
    product = calculation(
        "product", "multiply", ITEM, path("context.rounds.outer.index"), path("nodes.ten.result")
    )
    nodes = [
        calculation("ten", "add", value(5), value(5)),
        each_of("outer", value([[1, 2], [3, 4]]), collect=path("nodes.inner.results")),
        *inside("outer", each_of("inner", ITEM, collect=path("nodes.product.result"))),
        *inside("inner", product),
        end(got=path("nodes.outer.results")),
    ]
    ending = run(canvas(nodes, chain("ten", "outer", "done")))
    assert (ending.result.output["got"], ending.path) == ([[0, 0], [30, 40]], ["ten", "outer", "done"])


@pytest.mark.parametrize("container", [over_items(), node("each", "loop", config={"max_rounds": 3})])
def test_too_many_rounds_are_an_error_and_never_a_cut(container):
    assert "max_rounds" in output(container, node("a"), items=[1, 2, 3], limits=Limits(max_rounds=2)).message


@given(st.integers(1, 6), st.randoms(use_true_random=False))
def test_any_concurrency_and_finishing_order_gives_the_same_list(concurrency, random):
    container = each_of(
        "each", value(list("abcde")), collect=path("nodes.ask.output"), concurrency=concurrency
    )
    going = walk(
        canvas(
            [container, *inside("each", effect("ask", ITEM)), end(got=path("nodes.each.results"))],
            chain("each", "done"),
        )
    )
    assert [due.key for due in going.advance()] == [
        StepKey((), "ask", (index,)) for index in range(min(concurrency, 5))
    ]
    while going.pending:
        assert len(going.pending) <= concurrency
        due = random.choice(list(going.pending.values()))
        going.settle(due.key, Finished({"output": due.inputs["prompt"].upper()}))
        going.advance()
    assert going.ending.result.output == {"got": list("ABCDE")}


def test_a_failed_round_drops_the_others_and_takes_the_containers_error_edge():
    going = walk(
        canvas(
            [each_of("each", value([1, 2])), *inside("each", effect("ask")), end()], on("each", error="done")
        )
    )
    going.settle(going.advance()[1].key, Failed("down", "Down."))
    assert (going.advance(), going.pending, going.ending.path) == ([], {}, ["each", "done"])


def test_a_child_is_bound_to_an_ancestor_of_its_container():
    nodes = [clone("far"), clone("near"), each_of("each", value([1])), *inside("each", ANALYZE)]
    document = canvas(nodes, chain("far", "near", "each"))
    assert (completed(document)["nodes"][3]["inputs"], diagnostics(document)) == (
        {"path": path("nodes.near.path")},
        [],
    )


EACH = each_of("each", path("input.items"))
LOOP = node("each", "loop")
WRITE = node("w", writes={"state.x": value(1)})
READ = calculation("r", "abs", path("state.x"))
X = {"state": state(x={})}
FINDINGS = [
    ("empty_container", canvas([EACH])),
    ("nested_too_deep", canvas(inside("each", LOOP), [])),
    ("misplaced_node", canvas([EACH, *inside("each", START)], [])),
    ("misplaced_node", canvas([node("stop", "exit")])),
    ("edge_crosses_container", canvas([EACH, *inside("each", node("a"))])),
    ("unknown_entry", canvas([EACH, *inside("each", node("a"))], [], entry="a")),
    ("unknown_path", canvas([LOOP, *inside("each", calculation("a", "abs", ITEM))], [])),
    (
        "type_mismatch",
        canvas(
            [EACH, *inside("each", calculation("a", "abs", ITEM))],
            [],
            input=fields(items={"type": "array", "items": {"type": "string"}}),
        ),
    ),
    (
        "not_an_ancestor",
        canvas([EACH, *inside("each", node("a")), end(x=path("nodes.a"))], chain("each", "done")),
    ),
    ("may_be_missing", canvas([LOOP, *inside("each", WRITE), READ], chain("each", "r"), **X)),
    ("may_be_missing", canvas([LOOP, *inside("each", READ, WRITE)], chain("r", "w"), **X)),
]


@pytest.mark.parametrize(("code", "document"), FINDINGS, ids=[code for code, _ in FINDINGS])
def test_findings(code, document):
    assert code in {found.code for found in diagnostics(document)}


def test_a_containers_own_writes_see_those_of_its_rounds():
    container = over_items() | {"writes": {"state.log": {"array": [path("state.log")]}}}
    assert output(container, INVERT, items=[1, 2])["log"] == [1, 2, [1, 2]]


def keeping(new):
    return node("w", writes={"state.x": new})


TALLY = keeping({"formula": "state.x + 1"})


@pytest.mark.parametrize(
    ("nodes", "edges", "errors"),
    [
        (inside("each", TALLY), [], 1),
        (inside("each", keeping(ITEM)), [], 1),
        (inside("each", WRITE), [], 0),
        (inside("each", WRITE, keeping(value("other")) | {"id": "v"}), chain("w", "v"), 2),
        (inside("each", keeping(ITEM), node("stop", "exit")), chain("w", "stop"), 0),
    ],
)
def test_rounds_that_replace_a_field_are_refused_where_a_value_is_lost(nodes, edges, errors):
    def found(*after):
        links = [*edges, *chain("each", *(each["id"] for each in after))]
        document = canvas([EACH, *nodes, *after], links, state=state(x={"default": 0}))
        return [each.severity for each in diagnostics(document) if each.code == "racing_writes"]

    assert (found(READ), found()) == (["error"] * errors, [])


def test_concurrent_nodes_that_add_to_one_field_are_refused():
    edges = [*chain("start", "w"), *chain("start", "too")]
    document = canvas([START, TALLY, TALLY | {"id": "too"}], edges, state=state(x={"default": 0}))
    assert {(each.code, each.severity) for each in diagnostics(document)} >= {("racing_writes", "error")}
