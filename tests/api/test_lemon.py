import json

import pytest

from edgewise_authoring.migrations.r0004_binary_flowcharts import MARK_AS_BINARY
from tests.canvases import links

AGE = {"id": "var_age_number", "name": "Age in years", "type": "number", "range": {"min": 0, "max": 120}}
NOTE = {"id": "var_note_string", "name": "Note.v2", "type": "string"}
START = {"id": "s", "type": "start", "label": "Start"}
ADULT = {
    "id": "d",
    "type": "decision",
    "condition": {"input_id": AGE["id"], "comparator": "gte", "value": 18},
}


def finish(node_id="e", **fields):
    return {"id": node_id, "type": "end", "label": node_id, **fields}


def calculate(node_id, name, operator, *operands):
    listed = [
        {"kind": "variable", "ref": o} if isinstance(o, str) else {"kind": "literal", "value": o}
        for o in operands
    ]
    return {
        "id": node_id,
        "type": "calculation",
        "calculation": {"output": {"name": name}, "operator": operator, "operands": listed},
    }


def record(nodes, *edges, variables=(AGE,), **fields):
    """Each edge is "from to", or "from to label"."""
    listed = [dict(zip(("from", "to", "label"), edge.split(maxsplit=2), strict=False)) for edge in edges]
    return {"nodes": [START, *nodes], "edges": listed, "inputs": list(variables), **fields}


def load(api, document):
    imported = api.ok("POST", "/imports", json.dumps(document).encode())
    assert imported["format"] == "lemon"
    return imported


def result(api, imported, age=30, **inputs):
    run = api.run(f"/workflows/{imported['id']}", {AGE["name"]: age, **inputs})
    return run["output"]["result"] if run["output"] else run["error"]["code"]


def losses(imported):
    return [(loss["node_id"], loss["code"]) for loss in imported["losses"]]


STORED = record([ADULT, finish("Adult"), finish("Minor")], "s d", "d Minor No", "d Adult Yes", name="Age")
EXPORT = {
    "id": "draft",
    "metadata": {"name": "Age"},
    "variables": [AGE],
    "flowchart": {k: STORED[k] for k in ("nodes", "edges")},
}
LEAVES = [
    finish("Adult", type="output", edge_label="18 or more"),
    finish("Minor", type="output", edge_label="under 18"),
]
TREE = {
    "_meta": {"title": "Age"},
    "inputs": [AGE],
    "tree": {"start": START | {"children": [ADULT | {"children": LEAVES}]}},
}


@pytest.mark.parametrize("document", [STORED, EXPORT, TREE], ids=["stored", "export", "tree"])
def test_all_three_shapes_run_alike(api, document):
    imported = load(api, document)
    assert (imported["canvas"]["name"], imported["losses"], imported["diagnostics"]) == ("Age", [], [])
    assert (result(api, imported, 18), result(api, imported, 17)) == ("Adult", "Minor")
    assert api.run(f"/workflows/{imported['id']}", {AGE["name"]: 3})["path"] == ["s", "d", "Minor"]
    api.refused(
        422, "invalid_inputs", "POST", f"/workflows/{imported['id']}/runs", {"inputs": {AGE["name"]: 121}}
    )


@pytest.mark.parametrize(
    ("output_type", "fields", "expected"),
    [
        ("string", {"output_variable": "Twice", "output_value": "unused"}, "60.0"),
        ("string", {"output_value": None, "output_template": "unused"}, ""),
        ("string", {"output_value": True}, "True"),
        (
            "string",
            {"output_template": "{Note.v2}: {Age in years}, {var_calc_twice_number:.1f} {{x}}"},
            "{Twice}: 30, 60.0 {x}",
        ),
        ("string", {"output_template": "{Twice.__class__}"}, "{Twice.__class__}"),
        ("number", {"output_template": "{Age in years}"}, 30.0),
        ("number", {"label": "{Twice} units"}, "60.0 units"),
        ("number", {"output_value": "many"}, "cast_failed"),
        ("bool", {"output_value": "Yes"}, True),
        ("json", {"output_template": '{{"age": {Age in years}}}'}, {"age": 30}),
    ],
)
def test_ends_print_and_cast_as_lemon_does(api, output_type, fields, expected):
    nodes = [calculate("c", "Twice", "multiply", AGE["id"], 2), finish(**fields)]
    imported = load(api, record(nodes, "s c", "c e", variables=[AGE, NOTE], output_type=output_type))
    assert repr(result(api, imported, **{NOTE["name"]: "{Twice}"})) == repr(expected)


def test_the_latest_write_on_the_route_taken_wins(api):
    name = AGE["name"]
    nodes = [
        ADULT,
        calculate("a", name, "add", name, 100),
        calculate("b", name, "negate", name),
        finish(output_variable=name),
    ]
    imported = load(api, record(nodes, "s d", "d a true", "d e false", "a b", "b e", output_type="number"))
    assert (result(api, imported, 20), result(api, imported, 5), imported["diagnostics"]) == (-120.0, 5.0, [])


def test_a_variable_that_is_set_on_one_route_fails_only_the_other(api):
    nodes = [ADULT, calculate("c", "Dose", "add", 1, 2), finish(output_variable="Dose")]
    imported = load(api, record(nodes, "s d", "d c true", "d e false", "c e"))
    assert (result(api, imported, 20), result(api, imported, 5)) == ("3.0", "missing_value")


def test_booleans_count_in_a_score(api):
    smoker = {"id": "var_smoker_bool", "name": "Smoker", "type": "bool"}
    nodes = [calculate("c", "Score", "add", "Smoker", 1), finish(output_variable="Score")]
    assert result(api, load(api, record(nodes, "s c", "c e", variables=[smoker])), Smoker=True) == "2.0"


def test_one_token_follows_one_edge_and_the_rest_are_listed(api):
    imported = load(api, record([finish("a"), finish("b")], "s a", "s b", "a b", "s gone"))
    assert (links(imported["canvas"]["edges"]), result(api, imported)) == ([("s", "a")], "a")
    assert losses(imported) == [(None, "dangling_edge"), ("s", "edge_never_taken"), ("a", "edge_never_taken")]


def test_a_step_that_the_token_never_reaches_sets_nothing(api):
    nodes = [ADULT, calculate("c", "Dose", "add", 1, 2), finish(), finish("dose", output_variable="Dose")]
    imported = load(api, record(nodes, "s d", "s c", "c dose", "d e true", "d dose false"))
    assert (result(api, imported, 20), result(api, imported, 5)) == ("e", "missing_value")


def test_a_route_that_reaches_no_end_fails(api):
    imported = load(
        api, record([ADULT, {"id": "p", "type": "process"}, finish()], "s d", "d e true", "d p false")
    )
    assert result(api, imported, 5) == "invalid_output"


def test_an_undeclared_variable_is_expected_from_the_caller(api):
    imported = load(api, {"flowchart": EXPORT["flowchart"]})
    assert losses(imported) == [("d", "undeclared_variable")]
    assert (result(api, imported), result(api, imported, var_age_number=40)) == ("missing_value", "Adult")


def test_what_cannot_run_becomes_a_draft_that_says_why(api):
    nodes = [{"id": "d", "type": "decision"}, {"id": "m", "type": "magic", "spell": 1}, finish()]
    imported = load(api, record(nodes, "s d", "d m", "m e", doubts=["Is this right?"]))
    assert {code for _, code in losses(imported)} == {
        "missing_condition",
        "unknown_node_type",
        "unknown_key",
        "doubt",
    }
    assert {found["code"] for found in imported["diagnostics"]} == {"invalid_config", "external_node"}
    assert imported["canvas"]["nodes"][2]["config"]["spell"] == 1


SHARED = {"id": "p", "type": "action", "children": [finish(type="output")]}


@pytest.mark.parametrize(
    ("children", "ids"),
    [
        ([SHARED, SHARED], ["p", "e"]),
        ([{"id": "p", "type": "action"}, SHARED], ["p", "e"]),
        ([finish(output_value="e"), finish()], ["e", "e~2"]),
    ],
)
def test_a_tree_may_repeat_a_step_where_routes_merge(api, children, ids):
    imported = load(
        api, {"inputs": [AGE], "tree": {"start": START | {"children": [ADULT | {"children": children}]}}}
    )
    assert [each["id"] for each in imported["canvas"]["nodes"]] == ["s", "d", *ids]
    assert result(api, imported, 5) == result(api, imported, 50) == "e"


def test_an_input_that_one_route_overwrites_is_still_there_on_the_other(api):
    last = finish(output_variable=AGE["name"])
    root = ADULT | {"children": [calculate("c", AGE["name"], "add", 1, 2) | {"children": [last]}, last]}
    imported = load(api, {"inputs": [AGE], "tree": {"start": root}})
    assert (result(api, imported, 50), result(api, imported, 5)) == ("3.0", "5")


def test_a_childs_boolean_counts_in_a_score(api):
    load(api, record([finish(output_value=True)], "s e", variables=[], id="wf_yes", output_type="bool"))
    call = {"id": "p", "type": "subprocess", "subworkflow_id": "wf_yes", "output_variable": "Yes"}
    nodes = [call, calculate("c", "Score", "add", "Yes", 1), finish(output_variable="Score")]
    assert result(api, load(api, record(nodes, "s p", "p c", "c e"))) == "2.0"


def test_a_call_finds_the_child_that_was_last_imported_with_its_id(api):
    years = {"id": "var_years_number", "name": "Years", "type": "number"}

    def child(factor):
        nodes = [calculate("c", "Out", "multiply", "Years", factor), finish(output_variable="Out")]
        return record(nodes, "s c", "c e", variables=[years], id="wf_child", output_type="number")

    call = {"id": "p", "type": "subprocess", "subworkflow_id": "wf_child", "output_variable": "Months"}
    nodes = [
        call | {"input_mapping": {AGE["name"]: "Years"}},
        finish(output_template="{var_sub_months_number} months"),
    ]
    parent = record(nodes, "s p", "p e")
    early = load(api, parent)
    assert [found["code"] for found in early["diagnostics"]] == ["unknown_workflow"]
    load(api, child(12))
    assert result(api, early, 2) == "24.0 months"
    load(api, child(10))
    assert (result(api, load(api, parent), 2), result(api, early, 2)) == ("20.0 months", "24.0 months")


def test_recorded_comparisons_agree_with_lemon(api, corpus):
    rows = json.loads((corpus / "lemon/recorded/_comparators.json").read_text())
    kinds = {bool: "bool", str: "string"}
    for row in rows:
        condition = {"input_id": "x", **{key: row.get(key) for key in ("comparator", "value", "value2")}}
        variable = {"id": "x", "name": "x", "type": kinds.get(type(row["actual"]), "number")}
        nodes = [ADULT | {"condition": condition}, finish("True"), finish("False")]
        imported = load(api, record(nodes, "s d", "d True true", "d False false", variables=[variable]))
        assert result(api, imported, x=row["actual"]) == str(row.get("result", "wrong_type")), row
    assert rows


def test_an_import_is_binary_until_its_author_says_otherwise(api):
    imported = api.ok("POST", "/imports", json.dumps(record([finish()], "s e", variables=())).encode())
    workflow = f"/workflows/{imported['workflow_id']}"
    api.ok("PUT", workflow, {"name": "Renamed"})
    api.ok("POST", f"{workflow}/edits", {"operations": [{"op": "set_details", "description": "Edited"}]})
    copy = api.ok("POST", "/imports", api.get(f"{workflow}/export").content)
    assert (copy["canvas"]["numbers"], api.run(workflow)["numbers"]) == ("binary", "binary")

    api.ok("POST", f"{workflow}/edits", {"operations": [{"op": "set_details", "numbers": "decimal"}]})
    [change] = api.ok("GET", f"{workflow}/diff")["details"]
    assert (change["pointer"], change["old"], change["new"]) == ("/numbers", "binary", "decimal")
    assert [api.run(workflow, version=each)["numbers"] for each in (1, 4)] == ["binary", "decimal"]


def test_the_migration_marks_every_version_of_earlier_imports_and_nothing_else(installation, api):
    document = json.dumps(record([finish(label="nul \0")], "s e", variables=())).encode()
    flowchart = api.ok("POST", "/imports", document)["workflow_id"]
    api.ok("PUT", f"/workflows/{flowchart}", {"numbers": None})
    native = api.ok("POST", "/imports", api.get(f"/workflows/{flowchart}/export").content)["workflow_id"]
    ours = "workflow_id IN ($1, $2)"
    unmark = (
        """UPDATE authoring.versions SET canvas = replace(canvas::text, '"numbers":"binary",', '')::json"""
    )
    installation.sql(f"{unmark} WHERE {ours}", flowchart, native)

    def stored():
        query = f"SELECT canvas FROM authoring.versions WHERE {ours} ORDER BY created_at"
        return [json.loads(text) for (text,) in installation.sql(query, flowchart, native)]

    first, second, other = stored()
    assert "numbers" not in first | second | other
    installation.sql(f"{MARK_AS_BINARY} AND {ours}", flowchart, native)
    assert stored() == [first | {"numbers": "binary"}, second | {"numbers": "binary"}, other]
