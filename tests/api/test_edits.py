import pytest

from tests.canvases import (
    ANALYZE,
    START,
    below,
    calculation,
    canvas,
    chain,
    clone,
    each_of,
    end,
    fields,
    inside,
    links,
    loan,
    node,
    on,
    path,
    state,
    value,
)


def op(name, /, **arguments):
    return {"op": name, **arguments}


def edit(api, workflow, *operations, **options):
    return api.ok("POST", f"{workflow}/edits", {"operations": operations, **options})


def test_a_workflow_is_built_in_one_batch_with_temporary_ids(api):
    workflow = api.create({})
    double = calculation("", "multiply", path("input.n"), value(2))
    edited = edit(
        api,
        workflow,
        op("set_details", name="Double"),
        op("add_variable", name="n", schema={"type": "number"}),
        op("add_variable", scope="state", name="total", schema={"default": 1, "reducer": "add"}),
        op("add_variable", scope="output", name="total"),
        op("add_node", temp_id="a", node={key: double[key] for key in double.keys() - {"id"}}),
        op("add_node", temp_id="b", node={"type": "end", "config": {"outcome": "done"}}),
        op("add_edge", temp_id="e", edge={"source": "a", "target": "b"}),
        op("update_edge", id="e", set={"relation_label": "Finish"}),
        op("set_write", node_id="a", target="state.total", expression=path("nodes.a.result")),
        op("set_input", node_id="b", name="text", expression={"template": "is {{ nodes.a.result }}"}),
        op("update_node", id="b", set={"label": "Done"}),
        op("set_entry", entry="a"),
        op("set_outcomes", outcomes=["done"]),
        op("set_output_bindings", output_bindings={"total": path("state.total")}),
    )
    [edge] = edited["canvas"]["edges"]
    assert edited["ids"] == {"nodes": {"a": edge["source"], "b": edge["target"]}, "edges": {"e": edge["id"]}}
    assert (edited["version"], edited["diagnostics"], edge["source"]) == (2, [], "calculation_v2")
    run = api.run(workflow, {"n": 2})
    assert (run["outcome"], run["output"]) == ("done", {"text": "is 4.0", "total": 5.0})


@pytest.mark.parametrize(
    ("operation", "complaint"),
    [
        (
            op("add_edge", edge={"source": "start", "target": "raito"}),
            "no node 'raito'. Did you mean 'ratio'?",
        ),
        (op("add_node", node=node("low")), "already a node 'low'"),
        (op("add_node", node=node("new", lable="x")), "lable"),
        (op("update_node", id="low", set={"join": "some"}), "join"),
        (op("update_node", id="low", set={"derived": 5}), "derived"),
        (op("update_node", id="low", set={"id": "other"}), "rename_node"),
        (op("rename_node", id="low", new_id="ratio"), "already a node 'ratio'"),
        (op("remove_edge", id="none"), "no edge 'none'"),
        (op("set_input", node_id="low", name="x", expression=None), "no 'x'"),
        (op("add_variable", name="debt"), "already has a field"),
        (op("rename_variable", name="debt", new_name="income"), "already has a field"),
        (op("remove_variable", scope="state", name="debt"), "no field 'debt'"),
        (op("rename_outcome", node_id="low", outcome="yes", new_outcome="no"), "already has an outcome"),
        (op("rename_outcome", node_id="low", outcome="yes", new_outcome="error"), "reserved"),
        (op("rename_outcome", node_id="ratio", outcome="ok", new_outcome="fine"), "no branch"),
    ],
)
def test_a_batch_with_a_mistake_changes_nothing(api, operation, complaint):
    workflow = api.create(loan())
    body = {"operations": [op("set_details", name="New"), operation]}
    problem = api.refused(422, "invalid_edit", "POST", f"{workflow}/edits", body)
    assert (problem["errors"][0]["pointer"], complaint in problem["detail"]) == ("/operations/1", True), (
        problem
    )
    assert api.ok("GET", workflow)["version"] == 1


def test_a_malformed_operation_is_pointed_at(api):
    problem = api.refused(
        422, "invalid_request", "POST", f"{api.create({})}/edits", {"operations": [op("remove_node")]}
    )
    assert problem["errors"][0]["pointer"] == "/operations/0/id"


@pytest.mark.parametrize(
    ("removal", "broken"),
    [
        (op("remove_variable", name="debt"), [("ratio", "inputs.operands")]),
        (op("set_contract", input=fields(debt="number")), [("ratio", "inputs.operands")]),
        (op("remove_node", id="ratio"), [("low", "config"), (None, "contract.output_bindings.ratio")]),
        (op("remove_edge", id="middle"), [("low", "config")]),
        (op("update_edge", id="middle", set={"source": "start"}), [("low", "config")]),
        (op("update_variable", name="debt", schema={"type": "string"}), [("ratio", "inputs.operands")]),
    ],
)
def test_removing_what_is_in_use_lists_what_would_break_unless_forced(api, removal, broken):
    document = loan()
    document["contract"]["output_bindings"] = {"ratio": path("nodes.ratio.result")}
    document["edges"][1]["id"] = "middle"
    workflow = api.create(document)
    problem = api.refused(409, "in_use", "POST", f"{workflow}/edits", {"operations": [removal]})
    assert [(found["node_id"], found["field"]) for found in problem["diagnostics"]] == broken
    forced = edit(api, workflow, removal, force=True)
    assert (forced["version"], forced["diagnostics"][: len(broken)]) == (2, problem["diagnostics"])


def test_a_removal_passes_if_the_batch_or_the_server_mends_what_used_it(api):
    workflow = api.create(canvas([clone("far"), clone("near"), ANALYZE]))
    edited = edit(
        api, workflow, op("remove_node", id="near"), op("add_edge", edge=chain("far", "analyze")[0])
    )
    assert edited["canvas"]["nodes"][1]["inputs"] == {"path": path("nodes.far.path")}
    assert [(found["code"], found["node_id"]) for found in edited["diagnostics"]] == [("rebound", "analyze")]
    api.refused(409, "in_use", "POST", f"{workflow}/edits", {"operations": [op("remove_node", id="far")]})
    rebound = op("set_input", node_id="analyze", name="path", expression=value("/code"))
    assert edit(api, workflow, op("remove_node", id="far"), rebound)["diagnostics"] == []


@pytest.mark.parametrize(
    "operations",
    [
        [op("set_contract", input=None)],
        [op("remove_variable", name="a"), op("rename_variable", name="b", new_name="a")],
        [op("remove_variable", scope="output", name="x")],
        [op("remove_edge", id="first"), op("add_edge", edge=chain("start", "done")[0])],
    ],
)
def test_a_removal_is_caught_where_it_leaves_no_undeclared_name_behind(api, operations):
    nodes = [
        START,
        calculation("c", "abs", value(1)),
        end(x={"array": [path("input.a"), path("nodes.c.result")]}),
    ]
    edges = [{"id": "first", "source": "start", "target": "c"}, *chain("c", "done")]
    workflow = api.create(
        canvas(nodes, edges, input=fields(a="number", b="number"), output=fields(x="array"))
    )
    problem = api.refused(409, "in_use", "POST", f"{workflow}/edits", {"operations": operations})
    assert [(found["node_id"], found["field"]) for found in problem["diagnostics"]] == [("done", "inputs.x")]


def test_a_temporary_id_never_captures_another_node(api):
    new = op("add_node", temp_id="t", node={"type": "process"})
    renames = [op("rename_node", id="t", new_id="x"), op("rename_node", id="old", new_id="t")]
    edited = edit(api, api.create(canvas([node("old")])), new, *renames)
    assert ([each["id"] for each in edited["canvas"]["nodes"]], edited["ids"]["nodes"]) == (
        ["t", "x"],
        {"t": "x"},
    )
    edited = edit(api, api.create({}), new, op("remove_node", id="t"), op("add_node", node=node("t")))
    assert [each["id"] for each in edited["canvas"]["nodes"]] == ["t"]


def test_a_renamed_variable_is_followed_by_references_in_its_schema(api):
    workflow = api.create(canvas([START], input=fields(a="number", b={"$ref": "#/properties/a"})))
    renamed = edit(api, workflow, op("rename_variable", name="a", new_name="c"))
    assert renamed["canvas"]["contract"]["input"] == fields(c="number", b={"$ref": "#/properties/c"})


def test_an_unrelated_fault_does_not_hold_up_a_removal(api):
    workflow = api.create(
        canvas([each_of("each", path("nodes.gone.x")), *inside("each", node("a")), ANALYZE, node("b")], [])
    )
    assert len(edit(api, workflow, op("remove_node", id="b"))["canvas"]["nodes"]) == 3
    assert len(edit(api, workflow, op("remove_node", id="each"))["canvas"]["nodes"]) == 1


def test_a_renamed_node_keeps_its_edges_and_its_derived_bindings_stay_derived(api):
    workflow = api.create(canvas([clone(), ANALYZE]))
    renamed = edit(api, workflow, op("rename_node", id="clone", new_id="fetch"))
    assert (renamed["relation_updates"]["added"], links(renamed["relation_updates"]["modified"])) == (
        [],
        [("fetch", "analyze")],
    )
    assert renamed["canvas"]["nodes"][1]["inputs"] == {"path": path("nodes.fetch.path")}
    assert list(renamed["canvas"]["nodes"][1]["derived"]) == ["inputs.path"]
    assert "sorts_as" not in renamed["canvas"]["nodes"][0]


def test_renames_follow_what_the_batch_has_changed_and_keep_the_order(api):
    nodes = [START, each_of("a", value([1])), *inside("a", node("b")), node("c"), end()]
    workflow = api.create(canvas(nodes, chain("start", "a", "c", "done")))
    saved = edit(
        api,
        workflow,
        op("rename_node", id="a", new_id="x"),
        op("rename_node", id="c", new_id="a"),
        op("set_input", node_id="done", name="all", expression=path("nodes.x.results")),
        op("add_edge", edge={"source": "x", "target": "done"}),
        op("rename_node", id="x", new_id="c"),
        op("remove_node", id="a"),
    )["canvas"]
    placed = [(each["id"], each.get("parent")) for each in saved["nodes"]]
    assert placed == [("start", None), ("c", None), ("b", "c"), ("done", None)]
    assert links(saved["edges"]) == [("start", "c"), ("c", "done")]
    assert saved["nodes"][-1]["inputs"] == {"all": path("nodes.c.results")}


def test_a_renamed_branch_reaches_its_edges_handles_and_tests(api):
    came = below("came", "input.n", 0)
    came["config"]["branches"][0]["when"] = {
        "left": value("yes"),
        "op": "eq",
        "right": path('context["prior_outcome"]'),
    }
    nodes = [below("test", "input.n", 1), came, end("a", r=value("a")), end("b", r=value("b"))]
    edges = [
        {"source": "test", "sourceHandle": "yes", "target": "came"},
        *on("test", no="came"),
        *on("came", yes="a", no="b"),
    ]
    workflow = api.create(canvas(nodes, edges))
    renamed = edit(api, workflow, op("rename_outcome", node_id="test", outcome="yes", new_outcome="small"))
    assert {key: renamed["canvas"]["edges"][0][key] for key in ("outcome", "sourceHandle")} == {
        "outcome": "small",
        "sourceHandle": "small",
    }
    assert [api.run(workflow, {"n": n})["output"]["r"] for n in (0, 5)] == ["a", "b"]


def test_outputs_and_outcomes_of_the_workflow_are_renamed_too(api):
    done = end(total=value("2")) | {"config": {"cast": {"total": "number"}}}
    contract = {"output": fields(total="number"), "output_bindings": {"again": path("nodes.done.total")}}
    workflow = api.create(canvas([done], **contract))
    edit(
        api,
        workflow,
        op("rename_variable", scope="output", name="total", new_name="sum"),
        op("rename_outcome", outcome="ok", new_outcome="fine"),
    )
    run = api.run(workflow)
    assert (run["outcome"], run["output"]) == ("fine", {"sum": 2.0, "again": 2.0})


def test_unsaved_changes_can_be_validated(api):
    workflow = api.create(loan())
    assert api.ok("POST", f"{workflow}/validate")["valid"] is True
    tried = api.ok("POST", f"{workflow}/validate", {"edges": loan()["edges"][:3]})
    assert (tried["valid"], tried["diagnostics"][0]["code"], api.ok("GET", workflow)["version"]) == (
        False,
        "missing_branch",
        1,
    )


def test_the_inventory_has_nested_fields_and_says_why_one_may_be_missing(api):
    person = {
        "type": "object",
        "properties": {"age": {"type": "number"}, "nick name": {"type": "string"}},
        "required": ["age"],
    }
    schema = fields(people={"type": "array", "items": {"$ref": "#/$defs/person"}}, n="number") | {
        "$defs": {"person": person}
    }
    nodes = [
        below("test", "input.n", 1),
        calculation("maybe", "abs", path("input.n")) | {"writes": {"state.seen": value(1)}},
        each_of("each", path("input.people")),
        *inside("each", calculation("child", "abs", path("context.item.age"))),
        end(),
    ]
    edges = on("test", yes="maybe", no="each") + chain("maybe", "each", "done")
    workflow = api.create(canvas(nodes, edges, input=schema, state=state(seen={}, never={})))

    def inventory(**params):
        return api.ok("GET", f"{workflow}/contract", params=params)

    def sources(key="readable_sources", **params):
        return {entry["path"]: entry for entry in inventory(**params)[key]}

    child = sources(node_id="child")
    assert (child["context.item.age"]["availability"], child["context.item.age"]["schema"]) == (
        "available",
        {"type": "number"},
    )
    assert child["context.rounds.each.index"]["origin"] == "runtime_context"
    assert {
        text: child[text]["reason"]
        for text in ('context.item["nick name"]', "input.people[0].age", "state.seen", "nodes.maybe.result")
    } == {
        'context.item["nick name"]': "It may have no value: it is optional.",
        "input.people[0].age": "It may have no value: the list may be empty.",
        "state.seen": "It may have no value: it is written on some routes only.",
        "nodes.maybe.result": "It may have no value: maybe succeeds on some routes only.",
    }
    assert not {"context.item", "nodes.child.result", "state.never"} & sources(node_id="done").keys()
    assert "nodes.child.result" in sources("round_sources", node_id="each")
    assert {entry["origin"] for entry in sources().values()} == {
        "workflow_input",
        "workflow_state",
        "step_output",
    }

    at_maybe = inventory(node_id="maybe")
    listed = [
        [entry["path"] for entry in at_maybe[key]]
        for key in ("step_input_targets", "step_output_sources", "state_targets")
    ]
    assert listed == [["operands"], ["nodes.maybe.result"], ["state.seen", "state.never"]]
    assert [step["step_id"] for step in at_maybe["entry_steps"]] == ["test", "maybe", "each", "done"]
    assert (at_maybe["contract"]["input"], at_maybe["workflow_outcomes"]) == (schema, ["ok"])


def test_the_inventory_of_a_stale_version_is_a_conflict(api):
    workflow = api.create(canvas([START]))
    api.ok("PUT", workflow, {"name": "Newer"})
    assert (
        api.refused(409, "version_conflict", "GET", f"{workflow}/contract?version=1")["current_version"] == 2
    )
    api.refused(404, "node_not_found", "GET", f"{workflow}/contract?node_id=ghost")


def test_no_edit_hands_an_edge_to_another_branch_unasked(api):
    def config(**tests):
        return {"branches": [{"outcome": name, "when": {"formula": test}} for name, test in tests.items()]}

    def change(**tests):
        return op("update_node", id="size", set={"config": config(**tests)})

    size = node("size", "condition", config=config(heavy="input.n > 50", tiny="input.n > 1"))
    edges = on("size", heavy="freight", tiny="letter")
    workflow = api.create(canvas([size, end("freight"), end("letter")], edges, input=fields(n="number")))
    swap = {"operations": [change(tiny="input.n > 50", heavy="input.n > 1")]}
    problem = api.refused(409, "in_use", "POST", f"{workflow}/edits", swap)
    assert [found["code"] for found in problem["diagnostics"]] == ["edge_handed_over"] * 2

    rename = op("rename_outcome", node_id="size", outcome="tiny", new_outcome="heavy")
    takeover = {"operations": [change(tiny="input.n > 1"), rename]}
    assert "to freight" in api.refused(422, "invalid_edit", "POST", f"{workflow}/edits", takeover)["detail"]

    assert edit(api, workflow, change(heavy="input.n > 80", tiny="input.n > 50"))["changed"]
    assert edit(api, workflow, change(tiny="input.n > 80", heavy="input.n > 50"), force=True)["changed"]
