import json

from edgewise_authoring.formats.n8n import N8N
from edgewise_core.values.limits import Limits
from tests.canvases import links


def step(name, kind, **fields):
    return {"name": name, "type": f"n8n-nodes-base.{kind}", "position": [0, 20], "parameters": {}, **fields}


def to(*names):
    return [{"node": name, "type": "main", "index": 0} for name in names]


HEADERS = [{"name": "Authorization", "value": "Bearer hunter2"}, {"name": "Accept", "value": "text/csv"}]
FILE = {
    "id": 7,
    "tags": [{"name": "billing"}],
    "nodes": [
        step("Fetch", "httpRequest", id="f", onError="continueErrorOutput", parameters={"headers": HEADERS}),
        step("Paid?", "if"),
        step("Write", "agent", parameters={"password": "={{ $json.password }}"}),
        step("Model", "lmChatOpenAi"),
        step("Note", "stickyNote", parameters={"content": "Ask finance first"}),
    ],
    "connections": {
        "Fetch": {"main": [to("Paid?", "Gone"), to("Write")]},
        "Paid?": {"main": [None, to("Fetch")]},
        "Model": {"ai_languageModel": [to("Write")]},
    },
}


def test_nodes_and_links_are_kept_and_what_is_not_is_listed(api):
    reply = api.ok("POST", "/imports", json.dumps(FILE).encode())
    canvas = reply["canvas"]
    assert (reply["format"], canvas["tags"]) == ("n8n", ["billing"])
    assert links(canvas["edges"]) == [("f", "Paid?"), ("f", "Write"), ("Paid?", "f"), ("Model", "Write")]
    assert [edge.get("outcome") for edge in canvas["edges"]] == [None, "error", "false", None]
    assert [loss["code"] for loss in reply["losses"]] == ["does_not_run", "dangling_edge", "secret_stored"]
    fetch, _, write, _, note = canvas["nodes"]
    key, accept = (header["value"] for header in fetch["config"]["headers"])
    assert accept == "text/csv"
    assert key["secret"] in [each["name"] for each in api.ok("GET", "/secrets")["items"]]
    assert "hunter2" not in json.dumps(reply)
    assert (write["config"], list(write["ports"]["inputs"])) == (
        {"password": "={{ $json.password }}"},
        ["items", "language_model"],
    )
    assert (note["type"], note["config"]) == ("comment", {"text": "Ask finance first"})
    api.refused(422, "invalid_workflow", "POST", f"/workflows/{reply['workflow_id']}/runs", {})


def test_a_refused_import_leaves_no_secret(api):
    api.ok("PUT", "/workflows/taken", {"name": "Taken"})
    api.refused(
        409, "version_conflict", "POST", "/imports?workflow_id=taken", FILE, headers={"If-Match": '"7"'}
    )
    assert api.ok("GET", "/secrets")["items"] == []


def test_only_a_literal_credential_is_set_aside():
    parameters = {"AppKey": "a", "My API Key": "=b", "password": "", "nodeCredentialType": "slackApi"}
    made = N8N.translate(
        {"nodes": [step("Ask", "slack", parameters=parameters)], "connections": {}}, Limits()
    )
    config = made.canvas.nodes[0].config
    assert [made.secrets[config[name]["secret"]] for name in ("AppKey", "My API Key")] == ["a", "b"]
    assert (config["password"], config["nodeCredentialType"]) == ("", "slackApi")


def test_pinned_data_and_settings_are_listed_as_lost():
    file = FILE | {"pinData": {"Fetch": [{"json": {}}]}, "staticData": None, "settings": {"timezone": "UTC"}}
    assert [
        each.message for each in N8N.translate(file, Limits()).losses if each.code == "setting_ignored"
    ] == [
        "Not kept: the workflow's pinned data.",
        "Not kept: the workflow's settings.",
    ]


def test_an_edge_says_which_input_of_a_merge_it_enters():
    connections = {"A": {"main": [to("Both")]}, "B": {"main": [[{"node": "Both", "index": 1}]]}}
    file = {"nodes": [step("A", "set"), step("B", "set"), step("Both", "merge")], "connections": connections}
    assert [edge.data for edge in N8N.translate(file, Limits()).canvas.edges] == [None, {"inputs": [1]}]


def test_the_order_of_keys_does_not_change_the_canvas():
    resaved = FILE | {"connections": dict(reversed(FILE["connections"].items()))}
    assert N8N.translate(resaved, Limits()) == N8N.translate(FILE, Limits())


def test_a_name_that_two_nodes_have_is_listed():
    file = {"nodes": [step("A", "set", id="one"), step("A", "set", id="two")], "connections": {}}
    assert [(each.node_id, each.code) for each in N8N.translate(file, Limits()).losses[1:]] == [
        ("two", "value_changed")
    ]


def test_a_list_of_one_workflow_is_read(api):
    assert api.ok("POST", "/imports/inspect", json.dumps([FILE]).encode())["format"] == "n8n"


def test_a_broken_file_is_refused_at_the_fault(api):
    broken = json.dumps(FILE | {"nodes": [{"type": "x"}]}).encode()
    assert (
        api.refused(422, "invalid_file", "POST", "/imports", broken)["errors"][0]["pointer"]
        == "/nodes/0/name"
    )
