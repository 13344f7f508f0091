import json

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
    assert [loss["code"] for loss in reply["losses"]] == ["does_not_run", "dangling_edge", "secret_removed"]
    fetch, _, write, _, note = canvas["nodes"]
    assert [header["value"] for header in fetch["config"]["headers"]] == ["", "text/csv"]
    assert (write["config"], list(write["ports"]["inputs"])) == (
        {"password": "={{ $json.password }}"},
        ["items", "language_model"],
    )
    assert (note["type"], note["config"]) == ("comment", {"text": "Ask finance first"})
    api.refused(422, "invalid_workflow", "POST", f"/workflows/{reply['workflow_id']}/runs", {})


def test_a_broken_file_is_refused_at_the_fault(api):
    broken = json.dumps(FILE | {"nodes": [{"type": "x"}]}).encode()
    assert (
        api.refused(422, "invalid_file", "POST", "/imports", broken)["errors"][0]["pointer"]
        == "/nodes/0/name"
    )
