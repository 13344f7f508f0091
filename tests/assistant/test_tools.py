import json
import runpy
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgewise_core.values.schemas import Checker
from edgewise_gateway.accounts import delegation
from tests.assistant.support import Built, admission, chain, decision, holder_of, operations


def calculation(name, operator, *operands):
    listed = [
        {"kind": "variable", "ref": each} if isinstance(each, str) else {"kind": "literal", "value": each}
        for each in operands
    ]
    return {
        "type": "calculation",
        "calculation": {"output": {"name": name}, "operator": operator, "operands": listed},
    }


@pytest.fixture
def built(api):
    made = Built(api, Age="number")
    made.ids = made.batch(operations(admission()))
    return made


def test_the_tools_have_plain_schemas_that_take_what_the_tools_do(api):
    tools = {tool["name"]: tool for tool in api.ok("GET", "/tools")["items"]}
    assert "$ref" not in json.dumps(tools)
    assert all(tool["description"] and tool["input_schema"]["type"] == "object" for tool in tools.values())
    batch = Checker(tools["batch_edit_workflow"]["input_schema"])
    assert batch.violations({"workflow_id": "w", "operations": operations(admission())}) == []
    assert batch.violations({"workflow_id": "w", "operations": [{"op": "paint"}]}) != []


def test_a_flowchart_is_built_one_call_at_a_time(api):
    built = Built(api)
    built.use("add_workflow_input", name="Risk level", type="enum", enum_values=["Low", "High"])
    start, risky, high, low = (
        built.use("add_node", **node)["ids"]["nodes"]["new"]
        for node in (
            {"type": "start", "label": "Start", "x": 1, "y": 2},
            decision("var_risk_level_enum", "enum_eq", "high"),
            {"type": "end", "label": "Refer: {Risk level} {{risk}}"},
            {"type": "end", "label": "Done", "output_value": 7},
        )
    )
    assert not built.use("validate_workflow")["valid"]
    for source, target in ((start, risky), (risky, high), (risky, low)):
        built.use("add_connection", from_node_id=source, to_node_id=target)
    assert built.use("validate_workflow")["valid"]
    assert [built.result(**{"Risk level": level}) for level in ("High", "Low")] == ["Refer: High {risk}", "7"]
    assert built.use("get_current_workflow") == api.ok("GET", built.path)


def test_calculations_and_subprocesses_set_variables_that_can_be_renamed(api):
    bmi = Built(api, "number", kg="number", m="number")
    bmi.batch(
        chain(
            calculation("m2", "square", "m"),
            calculation("BMI", "divide", "kg", "var_calc_m2_number"),
            {"type": "end", "output_variable": "BMI"},
        )
    )
    report = Built(api, Weight="number", Height="number")
    call = {"type": "subprocess", "subworkflow_id": bmi.id, "input_mapping": {"Weight": "kg", "Height": "m"}}
    report.batch(
        chain(call | {"output_variable": "Index"}, {"type": "end", "output_template": "BMI {Index:.1f}"})
    )
    report.use("modify_workflow_input", name="Index", new_name="Body mass")
    assert report.result(Weight=81, Height=2) == "BMI 20.2"
    assert list(report.use("list_workflow_variables")["contract"]["state"]["properties"]) == ["Body mass"]


def test_nodes_and_connections_are_changed_and_removed(built):
    ids = built.ids
    tests = [
        {"input_id": "Age", "comparator": "within_range", "value": 21, "value2": 30},
        {"input_id": "Age", "comparator": "eq", "value": 5},
    ]
    built.use(
        "modify_node", node_id=ids["d"], type="decision", condition={"operator": "or", "conditions": tests}
    )
    built.use("modify_node", node_id=ids["y"], label="welcome")
    assert [built.result(Age=age) for age in (5, 20, 30)] == ["welcome", "refuse", "welcome"]
    built.use("delete_connection", from_node_id=ids["d"], to_node_id=ids["y"])
    built.use("delete_node", node_id=ids["y"])
    built.use("add_connection", from_node_id=ids["d"], to_node_id=ids["n"])
    assert built.result(Age=30) == "refuse"
    built.use("restore_version", version=3)
    assert built.result(Age=30) == "admit"


def test_simultaneous_changes_to_one_node_are_all_kept(api):
    made = Built(api)
    node_id = made.batch(chain({"type": "end"}))["n1"]

    def bind(number):
        made.use("modify_node", node_id=node_id, inputs={f"field_{number}": {"value": number}})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(bind, range(6)))
    inputs = api.ok("GET", made.path)["canvas"]["nodes"][1]["inputs"]
    assert inputs.keys() >= {f"field_{number}" for number in range(6)}


def test_variables_and_the_output_are_changed(built):
    built.use("modify_workflow_variable", name="Age", range_min=0)
    built.refused(422, "invalid_inputs", "execute_workflow", input_values={"Age": -1})
    assert built.ids["d"] in built.refused(409, "in_use", "remove_workflow_variable", name="Age")
    assert built.use("remove_workflow_input", name="Age", force=True)["diagnostics"]
    output = built.use("set_workflow_output", name="Fee", type="number")["canvas"]["contract"]["output"]
    assert output["properties"] == {"result": {"type": "number", "title": "Fee"}}


def test_a_catalog_node_takes_its_own_fields(api):
    assert "list_operator" in [kind["type"] for kind in api.ok("POST", "/tools/browse_catalog")["items"]]
    [entry] = api.ok("POST", "/tools/browse_catalog", {"types": ["calculation"]})["items"]
    assert "operands" in entry["inputs"]
    built = Built(api, "number", x="number")
    negate = {
        "type": "calculation",
        "config": {"operator": "negate"},
        "inputs": {"operands": {"array": [{"path": "input.x"}]}},
    }
    ids = built.batch(chain(negate, {"type": "end", "output_variable": "nodes.n1.result"}))
    built.use("modify_node", node_id=ids["n1"], config={"operator": "square"})
    built.use("apply_operations", operations=[{"op": "rename_node", "id": ids["n1"], "new_id": "squared"}])
    assert built.result(x=3) == 9


def test_a_refusal_says_how_to_correct_the_call_and_changes_nothing(api, built):
    decider, end = built.ids["d"], built.ids["y"]
    no_expression = {"type": "end", "inputs": {"result": "Age"}}
    for code, tool, arguments, hint in [
        ("invalid_arguments", "add_node", {"kind": "start"}, "add_node takes: workflow_id"),
        ("invalid_arguments", "add_node", {"type": "decision"}, "needs its condition"),
        ("invalid_arguments", "add_node", decision("Age", "within_range", 1), "needs value2"),
        ("invalid_arguments", "add_node", {"type": "start", "output_value": 1}, "is for the type end"),
        ("unknown_variable", "add_node", decision("age", "gt", 1), "The variables are: 'Age'"),
        ("invalid_edit", "modify_node", {"node_id": decider + "x"}, decider),
        (
            "invalid_edit",
            "add_connection",
            {"from_node_id": decider, "to_node_id": end, "label": "?"},
            "true, false",
        ),
        (
            "invalid_edit",
            "batch_edit_workflow",
            {"operations": chain(calculation("y", "abs", 1), no_expression)},
            "Operation 2 ",
        ),
        ("invalid_arguments", "add_workflow_variable", {"name": "x", "type": "enum"}, "enum_values"),
    ]:
        assert hint in built.refused(422, code, tool, **arguments)
    assert "add_node" in built.refused(404, "tool_not_found", "add_nodes")
    built.refused(409, "version_conflict", "add_node", type="process", base_version=2)
    assert api.ok("GET", built.path)["version"] == 3


def test_an_edit_that_cannot_be_translated_is_pointed_at(built):
    listed = [{"op": "add_node", "type": "end"}, {"op": "modify_node", "node_id": "ghost"}]
    reply = built.api.post("/tools/batch_edit_workflow", json={"workflow_id": built.id, "operations": listed})
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, "/operations/1")


def test_an_end_with_a_malformed_cast_can_be_mended(built):
    assert built.use("modify_node", node_id=built.ids["y"], config={"cast": "string"})["diagnostics"]
    built.use("modify_node", node_id=built.ids["y"], output_value=7)
    assert built.result(Age=30) == "7"


def test_an_overlong_search_is_refused(api):
    for field in ("search_query", "domain"):
        api.refused(
            422, "invalid_arguments", "POST", "/tools/list_workflows_in_library", {field: "x" * 70_000}
        )


def test_the_library_is_searched_compared_and_published(api, built):
    built.use("save_workflow_to_library", domain="Venues", tags=["door"])
    listed = api.ok("POST", "/tools/list_workflows_in_library", {"domain": "venues"})["items"]
    assert [(each["workflow_id"], each["name"]) for each in listed] == [(built.id, "Built")]
    assert len(built.use("diff_versions", from_version=2)["nodes"]["added"]) == 4
    assert built.use("suggest_edges")["workflow_id"] == built.id
    built.use("publish_workflow", version=4)
    built.use("modify_node", node_id=built.ids["y"], output_value="draft")
    run = built.use("execute_workflow", input_values={"Age": 40})
    assert api.ok("POST", "/tools/get_run", {"run_id": run["id"]})["output"] == {"result": "draft"}


def test_the_compiled_module_gives_what_a_run_does(built, tmp_path):
    (file := tmp_path / "door.py").write_text(built.use("compile_python")["code"], encoding="utf-8")
    assert runpy.run_path(str(file))["run"]({"Age": 17}) == {"result": built.result(Age=17)}


def test_a_call_that_is_repeated_with_its_key_runs_once(api, built):
    body, once = {"workflow_id": built.id, "input_values": {"Age": 1}}, {"Idempotency-Key": "k"}
    first, again = (api.ok("POST", "/tools/execute_workflow", body, headers=once) for _ in range(2))
    assert first["id"] == again["id"]


def test_a_tool_has_its_callers_rights_and_name(installation, api, built):
    on_it = {"workflow_id": built.id}
    viewer = holder_of(installation, api, "viewer")
    assert viewer.ok("POST", "/tools/validate_workflow", on_it)["valid"]
    viewer.refused(403, "forbidden", "POST", "/tools/add_node", on_it | {"type": "process"})
    runner = holder_of(installation, api, "runner")
    assert (
        runner.post("/tools/execute_workflow", json=on_it | {"input_values": {"Age": 1}}).status_code == 403
    )
    installation.new_tenant().refused(404, "workflow_not_found", "POST", "/tools/validate_workflow", on_it)

    login = {"name": "Zoë", "password": "correct horse battery"}
    api.ok("POST", "/users", login | {"role": "editor"})
    browser = installation.client()
    proof = browser.ok("POST", "/login", login | {"customer_id": api.ok("GET", "/me")["customer_id"]})[
        "csrf_token"
    ]
    edited = browser.ok(
        "POST", "/tools/add_node", on_it | {"type": "process"}, headers={"X-CSRF-Token": proof}
    )
    assert edited["version_info"]["written_by"] == "Zoë"


def test_a_delegation_holds_only_as_signed_and_for_a_while(monkeypatch):
    credential = delegation.Credential("key", b"digest")
    token = delegation.delegate(credential, "secret")
    assert delegation.credential_in(token, "secret") == credential
    assert delegation.credential_in(token, "another") is None
    assert delegation.credential_in(token.replace("key", "login"), "secret") is None
    monkeypatch.setattr(delegation, "_SECONDS", -1)
    assert delegation.credential_in(delegation.delegate(credential, "secret"), "secret") is None


def test_a_flowchart_is_written_in_formulas(api):
    built = Built(api, "number", **{"Monthly debt": "number", "Income": "number"})
    share = {"ratio": {"formula": "input.Monthly debt / input.Income"}}
    built.batch(
        [
            {"op": "add_node", "id": "s", "type": "start"},
            {"op": "add_node", "id": "c", "type": "compute", "inputs": share},
            {
                "op": "add_node",
                "id": "d",
                "type": "decision",
                "condition": {"formula": "nodes.c.ratio < 0.4"},
            },
            {"op": "add_node", "id": "y", "type": "end", "output_formula": "decimal(nodes.c.ratio, 2)"},
            {"op": "add_node", "id": "n", "type": "end", "output_value": -1},
            {"op": "add_connection", "from": "s", "to": "c"},
            {"op": "add_connection", "from": "c", "to": "d", "label": "then"},
            {"op": "add_connection", "from": "d", "to": "y", "label": "true"},
            {"op": "add_connection", "from": "d", "to": "n", "label": "false"},
        ]
    )
    built.use("modify_workflow_variable", name="Income", new_name="Pay in hand")
    assert [built.result(**{"Monthly debt": debt, "Pay in hand": 3}) for debt in (1, 2)] == [0.33, -1]


def test_the_library_is_listed_page_by_page(api):
    for name in "abc":
        api.ok("POST", "/tools/create_workflow", {"name": name})
    first = api.ok("POST", "/tools/list_workflows_in_library", {"limit": 2})
    last = api.ok("POST", "/tools/list_workflows_in_library", {"cursor": first["next_cursor"]})
    assert ([each["name"] for each in first["items"] + last["items"]], last["next_cursor"]) == (
        list("cba"),
        None,
    )
