"""A merge keeps what either side did, or says that it cannot."""

import json
from itertools import count
from random import Random

import pytest

from edgewise_core.analysis.completion import complete
from edgewise_core.canvas import Canvas
from edgewise_core.changes.merging.canvases import Conflicting, merge
from edgewise_core.changes.merging.values import OwnValue, ResolutionError
from edgewise_core.nodes.catalog import Catalog
from tests.canvases import START, below, canvas, end, fields, loan, node, path, value
from tests.core.tables import PRICES, grid, table_canvas
from tests.core.test_diffs import edited, rename, saved


def merged(base, ours, theirs, resolutions=None):
    return complete(merge(base, ours, theirs, resolutions or {}).canvas, Catalog())


def conflicts(base, ours, theirs):
    with pytest.raises(Conflicting) as raised:
        merge(base, ours, theirs, {})
    return {each.pointer: (each.base, each.ours, each.theirs) for each in raised.value.conflicts}


def sides(document, ours, theirs):
    base = saved(document)
    return base, edited(base, *ours), edited(base, *theirs, version=3)


def by_id(found):
    return {each.id: each for each in found.nodes}


def add(new, source, outcome=None):
    edge = {"source": source, "target": new["id"], "outcome": outcome}
    return [{"op": "add_node", "node": new}, {"op": "add_edge", "edge": edge}]


def bind(expression, node_id="approve", name="result"):
    return {"op": "set_input", "node_id": node_id, "name": name, "expression": expression}


def test_a_conflict_names_the_field_and_takes_a_side_or_a_value():
    base = saved(loan())
    three = base, edited(saved(loan(0.3), base), rename("low", "fits")), saved(loan(0.5), base)
    at = "/nodes/fits/config/branches/0/when/right/value"
    assert conflicts(*three) == {at: (0.4, 0.3, 0.5)}
    for resolution, limit in (("ours", 0.3), ("theirs", 0.5), (OwnValue(value=0.45), 0.45)):
        expected = edited(saved(loan(limit), base), rename("low", "fits"))
        assert merged(*three, {at: resolution}) == expected
    with pytest.raises(ResolutionError, match="no conflict at /name"):
        merged(*three, {at: "ours", "/name": "ours"})


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize(
    "renaming",
    [
        rename("ratio", "burden"),
        {"op": "rename_variable", "name": "debt", "new_name": "owed"},
        {"op": "rename_outcome", "node_id": "low", "outcome": "no", "new_outcome": "too much"},
    ],
)
def test_what_one_side_adds_follows_a_rename_by_the_other(renaming, is_swapped):
    adding = add(node("log", inputs={"a": path("nodes.ratio.result"), "b": path("input.debt")}), "low", "no")
    base, *both = sides(loan(), [renaming], adding)
    assert merged(base, *(both[::-1] if is_swapped else both)) == edited(both[1], renaming)


def test_a_variable_that_only_takes_the_place_of_another_is_no_rename():
    document = canvas([START, end()], input=fields(age="number"))
    replacing = [
        {"op": "remove_variable", "name": "age"},
        {"op": "add_variable", "name": "income", "schema": {"type": "number"}},
    ]
    found = merged(*sides(document, replacing, [bind(path("input.age"), "done")]))
    assert by_id(found)["done"].inputs["result"].path == "input.age"


def test_expressions_of_different_kinds_are_not_blended():
    three = sides(loan(), [bind(path("input.debt"))], [bind({"formula": "1 + 1"})])
    assert list(conflicts(*three)) == ["/nodes/approve/inputs/result"]


@pytest.mark.parametrize(
    "theirs", [[bind(value("yes"))], [rename("approve", "accept")], add(node("log"), "approve")]
)
def test_removing_what_the_other_side_worked_on_is_a_conflict(theirs):
    base, ours, other = three = sides(loan(), [{"op": "remove_node", "id": "approve"}], theirs)
    [at] = conflicts(*three)
    assert merged(*three, {at: "theirs"}) == other
    assert by_id(merged(*three, {at: "ours"})).keys() - {"log"} == by_id(ours).keys()
    with pytest.raises(ResolutionError, match="no value of your own"):
        merged(base, ours, other, {at: OwnValue(value=1)})


def test_dragging_is_never_a_conflict():
    def drag(node_id, x):
        return {"op": "update_node", "id": node_id, "set": {"position": {"x": x, "y": 0}}}

    ours = [drag("low", 1), {"op": "remove_node", "id": "approve"}]
    base, kept, other = sides(loan(), ours, [drag("low", 2), drag("approve", 2)])
    assert merged(base, kept, other) == kept


def test_two_names_for_a_node_and_two_nodes_for_a_name():
    three = sides(loan(), [rename("ratio", "a")], [rename("ratio", "b")])
    assert conflicts(*three) == {"/nodes/ratio/id": ("ratio", "a", "b")}
    assert merged(*three, {"/nodes/ratio/id": "theirs"}) == three[2]

    three = sides(loan(), [rename("ratio", "a")], add(node("a", label="New"), "start"))
    assert list(conflicts(*three)) == ["/nodes/a/id"]
    found = by_id(merged(*three, {"/nodes/a/id": "theirs"}))
    assert (found["a"].label, found["a_2"].label) == ("New", "Debt ratio")
    assert "nodes.a_2.result" in str(found["low"].config)


def test_edges_that_both_added_are_told_by_their_ends():
    def link(edge_id, target):
        return {"op": "add_edge", "edge": {"id": edge_id, "source": "start", "target": target}}

    found = merged(
        *sides(loan(), [link("x", "low"), link("y", "approve")], [link("z", "low"), link("y", "decline")])
    )
    assert sorted(edge.target for edge in found.edges if edge.source == "start") == [
        "approve",
        "decline",
        "low",
        "ratio",
    ]


def table(operation, **given):
    return {"op": operation, "node_id": "price", **given}


def new_rule(rule_id, before=None, score="< 600"):
    return table("add_rule", rule={"id": rule_id, "when": [score, "> 9"], "then": ["1"]}, before=before)


def config_of(found):
    return by_id(found)["price"].config


PRICING = table_canvas(grid(PRICES, hit_policy="first"))


@pytest.mark.parametrize(
    ("ours", "theirs", "order"),
    [
        ([new_rule("x")], [new_rule("y", score="[600..700]")], "abcxy"),
        ([table("move_rule", id="c", before="a")], [new_rule("y")], "caby"),
        ([table("remove_rule", id="b")], [new_rule("y", "b")], "ayc"),
        ([new_rule("x")], [new_rule("y"), new_rule("x")], "abcyx"),
    ],
)
def test_rules_keep_their_places(ours, theirs, order):
    assert "".join(rule["id"] for rule in config_of(merged(*sides(PRICING, ours, theirs)))["rules"]) == order


@pytest.mark.parametrize("score", ["<= 599", "-", "> input.months"])
def test_new_neighbours_that_can_both_match_need_an_order(score):
    three, place = (
        sides(PRICING, [new_rule("x")], [new_rule("y", score=score)]),
        "/nodes/price/config/rules/y",
    )
    assert conflicts(*three).keys() == {place}
    assert [rule["id"] for rule in config_of(merged(*three, {place: "theirs"}))["rules"]] == list("abcyx")


def rows(**rules):
    cells = {name.strip("_"): (f"{score}", "-", f"{rate}") for name, (score, rate) in rules.items()}
    return saved(table_canvas(grid(cells)))


def rates(found):
    return {rule["id"]: (int(rule["when"][0]), int(rule["then"][0])) for rule in config_of(found)["rules"]}


def test_new_rules_with_one_id_are_both_kept_and_a_later_merge_tells_them_apart():
    branch = rows(a=(1, 0), b=(3, 5))
    main = merged(rows(a=(1, 0)), rows(a=(1, 0), b=(2, 5)), branch)
    assert rates(merged(branch, main, rows(a=(1, 0), b=(3, 6)))) == {"a": (1, 0), "b": (2, 5), "b_2": (3, 6)}


def test_a_rule_that_both_added_is_there_once_or_a_conflict():
    base, ours = rows(a=(1, 0)), rows(a=(1, 0), b=(2, 5))
    found = merged(base, ours, rows(a=(1, 0), b=(3, 6), c=(2, 5)))
    assert sorted(rates(found).values()) == [(1, 0), (2, 5), (3, 6)]
    assert list(conflicts(base, ours, rows(a=(1, 0), b=(2, 6)))) == ["/nodes/price/config/rules/b"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_follows_its_rule_when_the_other_side_renumbers(order):
    base = rows(_1=(10, 0), _2=(20, 0), _3=(30, 0))
    both = rows(_1=(5, 0), _2=(10, 0), _3=(20, 0), _4=(30, 0)), rows(_1=(10, 0), _2=(20, 9), _3=(30, 0))
    assert rates(merged(base, *both[::order])) == {"1": (5, 0), "2": (10, 0), "3": (20, 9), "4": (30, 0)}


def test_bands_that_move_up_stay_the_same_rules():
    three = rows(a=(10, 1), b=(20, 2)), rows(a=(20, 1), b=(30, 2)), rows(a=(10, 1), b=(20, 9))
    assert rates(merged(*three)) == {"a": (20, 1), "b": (30, 9)}


def test_a_split_rule_whose_result_the_other_side_changed_is_a_conflict():
    halves = {"c": ("[650..700)", "-", "0.089"), "d": ("[600..650)", "-", "0.089")}
    changes = {}, halves, {"c": ("[600..700)", "-", "0.099")}
    three = [
        complete(Canvas.model_validate(table_canvas(grid(PRICES | each))), Catalog()) for each in changes
    ]
    [place] = conflicts(*three)
    rules = config_of(merged(*three, {place: "theirs"}))["rules"]
    assert {rule["when"][0]: rule["then"] for rule in rules[2:]} == {
        "[650..700)": ["0.099"],
        "[600..650)": ["0.099"],
    }


def test_orders_that_contradict_are_a_conflict():
    three = sides(PRICING, [table("move_rule", id="b", before="a")], [table("move_rule", id="c", before="b")])
    assert conflicts(*three) == {"/nodes/price/config/rules": (list("abc"), list("bac"), list("acb"))}
    assert merged(*three, {"/nodes/price/config/rules": "theirs"}) == three[2]


def test_a_new_rule_and_a_new_output_leave_a_cell_to_fill():
    adding = table("add_column", side="outputs", column={"name": "fee"}, cell="5")
    three = sides(PRICING, [adding], [new_rule("x")])
    [at] = conflicts(*three)
    assert at == "/nodes/price/config/rules/x/then/fee"
    assert config_of(merged(*three, {at: OwnValue(value="7")}))["rules"][-1]["then"] == ["1", "7"]


def test_a_column_that_the_other_side_filled_in_is_not_dropped():
    three = sides(PRICING, [table("remove_column", column="Months")], [new_rule("x")])
    [at] = conflicts(*three)
    assert merged(*three, {at: "theirs"}) == three[2]
    assert config_of(merged(*three, {at: "ours"}))["rules"][-1]["when"] == ["< 600"]


class Design(dict):
    """A workflow as facts, each under a key that names what it is about. Here a merge is plain to see."""

    def having(self, kind):
        return [key[1] for key in self if key[0] == kind]

    def edit(self, random, tokens):
        token, pick = next(tokens), random.choice
        step, rule, column = (pick(self.having(kind)) for kind in ("step", "rule", "column"))
        changes = [
            {("step", step): f"n{token}"},
            {("label", step): f"l{token}"},
            {("input", step, pick("pq")): f"i{token}"},
            {("reads", step): pick(self.having("step"))},
            {("step", token): f"n{token}", ("label", token): f"l{token}", ("edge", token): step},
            {("variable", pick("uv")): f"v{token}"},
            {("tag", token): f"t{token}"},
            {("limit", pick(self.having("limit"))): f"b{token}"},
            {("limit", token): f"b{token}"},
            {("cell", rule, column): f'"c{token}"'},
            {("rule", token): f"r{token}", ("cell", token, column): f'"c{token}"'},
            {("column", column): f"k{token}"},
            {("column", token): f"k{token}"},
        ]
        doomed = pick([step, rule, column])
        if random.random() > 0.15:
            self.update(pick(changes))
        elif not doomed.endswith("0") and doomed not in self.values():
            for key in [key for key in self if doomed in key]:
                del self[key]

    def drawn(self):
        def name(step):
            return self["step", step]

        steps, columns = self.having("step"), self.having("column")
        nodes = [START, below("gate", f"input.{self['variable', 'u']}", 0)]
        nodes[1]["config"]["branches"] = [
            {"outcome": each, "when": {"formula": f'input.{self["variable", "u"]} = "{self["limit", each]}"'}}
            for each in self.having("limit")
        ]
        rules = {
            self["rule", rule]: (*(self.get(("cell", rule, each), "-") for each in columns), "1")
            for rule in self.having("rule")
        }
        inputs = [{"name": self["column", each], "formula": f'"{each}"'} for each in columns]
        nodes.append(node("price", "decision_table", config=grid(rules, inputs)))
        nodes.append(end(given=path(f"input.{self['variable', 'v']}")))
        for step in steps:
            bound = {key[2]: value(each) for key, each in self.items() if key[:2] == ("input", step)}
            if ("reads", step) in self:
                bound["read"] = path(f"nodes.{name(self['reads', step])}.p")
            nodes.append(node(name(step), label=self["label", step], inputs=bound))
        edges = [
            {"id": step, "source": name(source) if source else "start", "target": name(step)}
            for step in steps
            for source in [self["edge", step]]
        ]
        variables = fields(**{self["variable", each]: "string" for each in "uv"})
        tags = [self["tag", each] for each in self.having("tag")]
        return saved(canvas(nodes, edges, input=variables) | {"tags": tags})


def first_design():
    design = Design({("variable", "u"): "u", ("variable", "v"): "v"})
    for at in range(4):
        design |= {("step", f"s{at}"): f"s{at}_", ("label", f"s{at}"): f"Step {at}", ("edge", f"s{at}"): None}
        design |= {("rule", f"r{at}"): f"r{at}_", ("column", f"k{at}"): f"k{at}_", ("limit", f"b{at}"): "old"}
        design |= {("cell", f"r{at}", f"k{at}"): '"old"'}
    return design


def expected_of(base, ours, theirs):
    """None if they changed the same fact, or one removed what the other built on."""
    changes = [
        {key: side.get(key, ...) for key in base | side if side.get(key, ...) != base.get(key, ...)}
        for side in (ours, theirs)
    ]
    for own, other in (changes, changes[::-1]):
        gone = {key[1] for key, now in own.items() if now is ... and key[0] in ("step", "rule", "column")}
        if any(
            own.get(key, now) != now or (now is not ... and gone & {*key, now}) for key, now in other.items()
        ):
            return None
    return Design({key: now for key, now in (base | changes[0] | changes[1]).items() if now is not ...})


def test_nothing_of_either_side_is_lost_in_random_edits():
    base, kinds = first_design(), []
    drawn = base.drawn()
    for seed in range(200):
        random, tokens = Random(seed), (f"x{number}y" for number in count())
        designs = Design(base), Design(base)
        for design in designs:
            for _ in range(random.randint(1, 7)):
                design.edit(random, tokens)
        three = drawn, *(design.drawn() for design in designs)
        expected = expected_of(base, *designs)
        kinds.append(expected is None)
        if expected is not None:
            try:
                found = merged(*three)
            except Conflicting as raised:
                ties = [each for each in raised.conflicts if each.reason.startswith("Both added one here")]
                found = merged(*three, {each.pointer: "ours" for each in ties})
            assert found == expected.drawn(), seed
            continue
        found = conflicts(*three)
        for side in ("ours", "theirs"):
            shown = merged(*three, dict.fromkeys(found, side)).model_dump_json() + json.dumps(found)
            written = {now.strip('"') for each in designs for now in each.values() if now and "y" in now}
            assert {each for each in written if each not in shown} == set(), seed
    assert min(kinds.count(True), kinds.count(False)) > 30
