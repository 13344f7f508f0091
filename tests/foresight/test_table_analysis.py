"""Gaps, overlaps and rules that never fire."""

import time
from itertools import combinations, product
from random import Random

import pytest

from edgewise_core.running.rehearsal import rehearse
from edgewise_core.values.limits import Limits
from edgewise_reasoner.proofs.prover import Prover
from edgewise_reasoner.proofs.table_analysis import analyse_tables
from tests.canvases import START, canvas, chain, end, fields, node, on, path
from tests.core.tables import PRICES, grid, table_canvas
from tests.foresight.support import program_of, proof_of, when
from tests.formats import dmn

WHOLE = PRICES | {"d": ("< 600", "-", "0.149")}


def analysis(document, **options):
    (found,) = proof_of(document, **options).tables
    return found


def findings(found):
    assert found.unsettled == []
    return len(found.gaps), [each.rules for each in found.overlaps], found.never_fire


def test_a_sound_table_has_no_findings_and_each_fault_has_inputs():
    assert findings(analysis(table_canvas(grid(WHOLE)))) == (0, [], [])
    faults = {"b": (">= 700", "> 37", "1"), "d": ("<= 600", "-", "2"), "e": ("(5..6)", "-", "3")}
    found = analysis(table_canvas(grid(WHOLE | faults)))
    assert findings(found) == (1, [["c", "d"]], ["e"])
    assert (found.gaps[0].inputs["months"], found.overlaps[0].inputs["score"]) == (37, 600)


def test_texts_and_dates_are_analysed():
    rules = {
        "old": ('< @"2000-01-01"', "-", "1"),
        "north": ('> @"2000-01-01"', '"North"', "2"),
        "rest": ('>= @"2000-01-01"', 'not("North")', "3"),
        "south": ('>= @"2010-05-05"', '"South"', "4"),
        "none": ('(@"1990-01-01"..@"1990-01-02")', "-", "5"),
    }
    found = analysis(table_canvas(grid(rules, ["born", "region"])))
    assert findings(found) == (1, [["rest", "south"]], ["none"])
    assert (found.gaps[0].inputs["born"], found.gaps[0].inputs["region"]) == ("2000-01-01", "North")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"hit_policy": "first"}, (1, [], ["b", "c"])),
        ({"hit_policy": "priority"}, (1, [], ["b"])),
        ({"hit_policy": "any"}, (1, [["a", "c"], ["b", "c"]], [])),
        ({"hit_policy": "collect"}, (0, [], [])),
    ],
)
def test_the_hit_policy_says_what_is_a_fault(settings, expected):
    rules = {"a": ("> 0", "5"), "b": ("> 10", "5"), "c": ("> 20", "20")}
    config = grid(rules, ["score"], [{"name": "rate", "allowed": "20, 5"}], **settings)
    assert findings(analysis(table_canvas(config))) == expected


def test_what_an_earlier_node_rules_out_never_fires_and_is_no_gap():
    rules = {"low": ("< 500", "1"), "high": (">= 600", "2")}
    nodes = [
        START,
        when("good", path("input.score"), "gte", 600),
        node("price", "decision_table", config=grid(rules, ["score"])),
        end(),
    ]
    edges = [*chain("start", "good"), *on("good", yes="price"), *chain("price", "done")]
    assert findings(analysis(canvas(nodes, edges, input=fields(score="integer")))) == (0, [], ["low"])


def test_what_is_not_settled_says_so():
    column = {"name": "Growth", "formula": "count(for n in [input.score] return n)"}
    found = analysis(table_canvas(grid({"a": (">= 0", "1"), "b": ("< 0", "2")}, [column])))
    assert [(each.about, each.rules) for each in found.unsettled] == [("never_fire", ["b"])]
    hurried = analysis(table_canvas(grid(WHOLE)), seconds=1e-6)
    assert {each.about for each in hurried.unsettled} == {"gaps", "overlaps", "never_fire"}


def test_a_long_list_says_that_it_is_cut_short():
    found = analysis(table_canvas(grid({f"r{at}": (f"> {at}", "1") for at in range(16)}, ["score"])))
    assert (len(found.overlaps), [each.about for each in found.unsettled]) == (100, ["overlaps"])


@pytest.mark.parametrize("seed", range(6))
def test_the_findings_are_those_of_trying_every_input(seed):
    random, policy = Random(seed), ["unique", "first"][seed % 2]
    cells = ["-", "-", "< 2", ">= 2", "[1..3)", "0, 4", "not(1, 2)", "(2..3)", "null", "? + 1 > 3", "!= 0"]
    rules = {f"r{at}": (random.choice(cells), random.choice(cells), "1") for at in range(5)}
    document, small = (
        table_canvas(grid(rules, hit_policy=policy)),
        {"type": "integer", "minimum": 0, "maximum": 4},
    )
    document["contract"]["input"] = fields(score=small, months=small)
    program = program_of(document)
    runs = (
        rehearse(program, {"score": a, "months": b}, {}, Limits()) for a, b in product(range(5), repeat=2)
    )
    fired = [[row.id for row in firing.fired] for run in runs for _, firing in run.trace.firings]
    gaps, overlaps, never_fire = findings(analysis(document))
    assert bool(gaps) == ([] in fired)
    assert set(map(tuple, overlaps)) == {pair for ids in fired for pair in combinations(ids, 2)}
    assert set(never_fire) == rules.keys() - {each for ids in fired for each in ids}


def test_a_table_from_a_dmn_file_is_analysed():
    rules = [("< 18", '"a"', "1"), (">= 18", '"a"', "2"), ("[60..70]", "-", "3"), ("-", 'not("a")', "4")]
    logic = dmn.table(["Age", "Kind"], [*rules, ("(5..5)", "-", "5")])
    parts = (
        dmn.given("Age", "number"),
        dmn.given("Kind", "string"),
        dmn.decision("Band", logic, "Age", "Kind"),
    )
    program = dmn.Model(dmn.file(*parts)).program()
    (found,) = analyse_tables(Prover([program], Limits(), time.monotonic() + 60), program.flow)
    ids = [row.id for row in program.flow.nodes[found.node_id].config.rules]
    assert [each.rules for each in found.overlaps] == [ids[1:3], ids[2:4]]
    assert (found.never_fire, {each.about for each in found.unsettled} - {"gaps"}) == (ids[4:], set())
    assert found.gaps


def test_a_table_in_a_container_is_analysed():
    rules = {"a": ("<= 5", "1"), "b": (">= 5", "2"), "c": ("(7..7)", "3")}
    config = grid(rules, [{"name": "Item", "formula": "context.item"}])
    each = node(
        "each",
        "iteration",
        inputs={"items": path("input.scores")},
        config={"collect": path("nodes.price.rate")},
    )
    nodes = [START, each, node("price", "decision_table", parent="each", config=config), end()]
    scores = {"type": "array", "items": {"type": "number"}}
    found = analysis(canvas(nodes, chain("start", "each", "done"), input=fields(scores=scores)))
    assert findings(found) == (0, [["a", "b"]], ["c"])
    assert 5 in found.overlaps[0].inputs["scores"]


@pytest.mark.parametrize(
    ("columns", "tests", "missing"),
    [
        (["score", "months"], [(">= 700", "<= 36"), (">= 700", "> 36"), ("[600..700)", "-")], ["< 600", "-"]),
        (
            ["score", "months"],
            [(">= 700", "<= 36"), (">= 700", "> 48"), ("< 700", "-")],
            [">= 700", "(36..48]"],
        ),
        (["score"], [("< 5",), ("> 5",)], ["5"]),
        (["region"], [('"North", "South"',), ('"East"',)], ['not("East", "North", "South")']),
        (["region"], [('not("North", "South")',), ('"South"',)], ['"North"']),
        (["born"], [('<= @"2000-01-01"',), ("null",)], ['> @"2000-01-01"']),
    ],
)
def test_a_gap_has_the_tests_of_the_missing_rule(columns, tests, missing):
    rules = {f"r{at}": (*cells, "1") for at, cells in enumerate(tests)}
    assert [gap.when for gap in analysis(table_canvas(grid(rules, columns))).gaps] == [missing]


@pytest.mark.parametrize("seed", range(4))
def test_the_missing_rules_fill_a_table_and_overlap_nothing(seed):
    boxes = product(["< 2", "2", "(2..7)", ">= 7"], ['"a"', '"b", "c"', 'not("a", "b", "c")'])
    rules = {f"r{at}": (*cells, "1") for at, cells in enumerate(Random(seed).sample(list(boxes), 5))}
    for _ in range(6):
        found = analysis(table_canvas(grid(rules, ["score", "region"])))
        assert findings(found)[1:] == ([], [])
        if not found.gaps:
            break
        rules |= {str(gap.when): (*gap.when, "1") for gap in found.gaps}
    assert not found.gaps
