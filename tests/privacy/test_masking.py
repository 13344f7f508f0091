import json

import pytest

from edgewise_core.values.sensitive import declared_in
from edgewise_platform.telemetry.logs import trace_of
from tests.assistant.test_mcp import over_http, over_stdio
from tests.canvases import (
    START,
    below,
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    node,
    on,
    path,
    post,
    state,
    value,
)
from tests.installation import eventually
from tests.outside import Reply

MASK = "[masked]"
SECRET = {"type": "string", "x-sensitive": True}
PERSON = fields(ssn=SECRET, town="string")
SCHEMA = fields(
    ssn=SECRET,
    income={"type": "number", "x-sensitive": True},
    town="string",
    people={"type": "array", "items": PERSON},
)
ANN = {
    "ssn": "900-12-3456",
    "income": 71234,
    "town": "Ely",
    "people": [{"ssn": "900-77-1111", "town": "Rye"}],
}
BEN = {"ssn": "xyz", "income": 85678, "town": "Ely", "people": [{"ssn": "abcde", "town": "Rye"}]}
_OWN_TO_A_RUN = {"id", "run_id", "at", "started_at", "finished_at", "seconds", "since"}


def formula(text):
    return {"formula": text}


def template(text):
    return {"template": text}


def compute(node_id, **inputs):
    return node(node_id, "compute", inputs=inputs)


@pytest.fixture
def viewer(installation, api):
    return installation.client(api.ok("POST", "/keys", {"name": "onlooker", "role": "viewer"})["api_key"])


def gist(part):
    if isinstance(part, dict):
        return {name: gist(each) for name, each in part.items() if name not in _OWN_TO_A_RUN}
    return [gist(each) for each in part] if isinstance(part, list) else part


def seen_by(viewer, run):
    return gist([viewer.ok("GET", f"/runs/{run['id']}"), viewer.steps(run), list(viewer.events(run))])


TABLE = {
    "hit_policy": "first",
    "inputs": [{"name": "Income", "formula": "input.income"}, {"name": "Town", "formula": "input.town"}],
    "outputs": [{"name": "band"}, {"name": "limit"}],
    "rules": [{"id": "a", "when": ["> 1000", "-"], "then": ['"high"', "input.income * 3"]}],
}
KEPT = state(kept={"default": {}}, other={"default": ""})
FLOWS = {
    "templates": (
        [end(a=template("Holder {{ input.ssn }}"), b=template("In {{ input.town }}"))],
        {"a": MASK, "b": "In Ely"},
    ),
    "formulas": (
        [
            compute(
                "c", n=formula("string length(input.ssn) + input.income"), t=formula("upper case(input.town)")
            ),
            end(n=path("nodes.c.n"), t=path("nodes.c.t")),
        ],
        {"n": MASK, "t": "ELY"},
    ),
    "parts of values": (
        [
            end(
                all=path("input.people"),
                towns=formula("input.people.town"),
                text=template("{{ input.people }}"),
            )
        ],
        {"all": [{"ssn": MASK, "town": "Rye"}], "towns": ["Rye"], "text": MASK},
    ),
    "loops in formulas": (
        [end(a=formula("for p in input.people return p.ssn"), b=formula("{x: input.ssn, y: x}.y"))],
        {"a": MASK, "b": MASK},
    ),
    "state": (
        [
            node("w", writes={"state.kept.n": path("input.ssn"), "state.other": path("input.town")}),
            end(kept=path("state.kept"), other=path("state.other")),
        ],
        {"kept": {"n": MASK}, "other": "Ely"},
    ),
    "jinja": (
        [
            node("j", "template", config={"source": "{{ n[::-1] }}"}, inputs={"n": path("input.ssn")}),
            end(all=path("nodes.j")),
        ],
        {"all": MASK},
    ),
    "tables": (
        [
            node("t", "decision_table", config=TABLE),
            end(band=path("nodes.t.band"), limit=path("nodes.t.limit")),
        ],
        {"band": "high", "limit": MASK},
    ),
    "answers": ([node("say", "answer", inputs={"text": path("input.people")})], {"answer": MASK}),
    "errors": ([end(n=formula("date(input.ssn)"))], None),
}


@pytest.mark.parametrize(("nodes", "output"), FLOWS.values(), ids=FLOWS)
def test_a_viewer_cannot_tell_two_people_apart(api, viewer, nodes, output):
    workflow = api.create(canvas([START, *nodes], input=SCHEMA, state=KEPT))
    runs = [api.run(workflow, person) for person in (ANN, BEN)]
    assert MASK not in json.dumps(runs)
    ann, ben = (seen_by(viewer, run) for run in runs)
    assert ann == ben
    assert (ann[0]["output"], ann[0]["masked"]) == (output, True)
    assert ann[0]["inputs"] == {
        "ssn": MASK,
        "income": MASK,
        "town": "Ely",
        "people": [{"ssn": MASK, "town": "Rye"}],
    }
    assert gist(viewer.ok("GET", f"{workflow}/runs")["items"]) == [ann[0], ben[0]]


def test_rounds_sub_workflows_and_calls_are_followed(api, viewer, outside):
    callee = canvas(
        [
            START,
            post("ask", f"{outside.url}/ask", path("input.n")),
            end(got=path("nodes.ask.body"), t=path("input.t")),
        ],
        input=fields(n="string", t="string"),
    )
    inner = call(
        "sub", api.create(callee).split("/")[-1], n=path("context.item.ssn"), t=path("context.item.town")
    )
    nodes = [
        START,
        each_of("each", path("input.people"), collect=path("nodes.sub")),
        end(r=path("nodes.each.results")),
    ]
    workflow = api.create(
        canvas([*nodes, *inside("each", inner)], chain("start", "each", "done"), input=SCHEMA)
    )
    ann, ben = (seen_by(viewer, api.run(workflow, person)) for person in (ANN, BEN))
    assert ann == ben
    assert ann[0]["output"] == {"r": [{"got": MASK, "t": "Rye"}]}


def test_a_caught_error_is_masked_where_it_is_read(api, viewer, outside):
    outside.script("/ask", *[lambda asked: Reply(400, asked.content)] * 2)
    nodes = [START, post("ask", f"{outside.url}/ask", path("input.ssn")), end(why=path("nodes.ask.error"))]
    workflow = api.create(canvas(nodes, [*chain("start", "ask"), *on("ask", error="done")], input=SCHEMA))
    ann, ben = (seen_by(viewer, api.run(workflow, person)) for person in (ANN, BEN))
    assert ann == ben
    assert ann[0]["output"]["why"]["message"] == MASK != ann[0]["output"]["why"]["code"]


def test_explanations_keep_all_but_the_sensitive_values(api, viewer):
    nodes = [START, node("t", "decision_table", config=TABLE), below("low", "input.income", 10), end()]
    edges = [*chain("start", "t", "low"), *on("low", yes="done", no="done")]
    _, table, condition, _ = viewer.steps(api.run(api.create(canvas(nodes, edges, input=SCHEMA)), ANN))
    assert table["tables"] == [{"inputs": {"Income": MASK, "Town": "Ely"}, "fired": ["a"], "nearest": None}]
    assert (condition["outcome"], condition["compared"][0]["text"]) == ("no", "income [masked] < 10")


def test_what_is_copied_into_a_sensitive_field_is_masked_at_its_source(api, viewer, outside):
    callee = api.create(canvas([START, end()], input=fields(n=SECRET))).split("/")[-1]
    outside.script("/ask", Reply(body={"diagnosis": "gout", "ward": 7}))
    nodes = [START, call("sub", callee, n=path("input.n")), post("ask", f"{outside.url}/ask")]
    nodes.append(end(d=path("nodes.ask.body.diagnosis")))
    run = api.run(
        api.create(canvas(nodes, input=fields(n="string"), output=fields(d=SECRET))), {"n": "900-1"}
    )
    seen = seen_by(viewer, run)
    assert "gout" not in str(seen)
    assert "900-1" not in str(seen)
    assert seen[1][-2]["outputs"]["body"] == {"diagnosis": MASK, "ward": 7}


def test_a_copy_is_followed_back_through_a_choice(api, viewer):
    chosen = end(n=formula('if input.known then input.n else "none"'))
    made = canvas([START, chosen], input=fields(n="string", known="boolean"), output=fields(n=SECRET))
    run = api.run(api.create(made), {"n": "900-1", "known": True})
    assert viewer.ok("GET", f"/runs/{run['id']}")["inputs"] == {"n": MASK, "known": True}


def test_waits_forms_callbacks_and_conversations(api, viewer, outside):
    asking = node(
        "ask",
        "pause",
        config={"mode": "variables", "form": fields(pin=SECRET), "notify_url": f"{outside.url}/told"},
        inputs={"prompt": template("Is it {{ input.ssn }}?"), "details": path("input.people")},
        writes={"state.pin": path("nodes.ask.pin"), "state.town": path("input.town")},
    )
    kept = state(**{name: {"default": "", "scope": "conversation"} for name in ("pin", "town")})
    workflow = api.create(canvas([START, asking], input=SCHEMA, state=kept))
    run = api.run(workflow, ANN, conversation_id="c", callback_url=f"{outside.url}/back")
    [wait], [masked] = (each.ok("GET", "/waits")["items"] for each in (api, viewer))
    assert wait["prompt"] == "Is it 900-12-3456?"
    assert (masked["prompt"], masked["details"]) == (MASK, [{"ssn": MASK, "town": "Rye"}])
    assert viewer.ok("GET", f"/runs/{run['id']}")["waiting"] == [masked]

    api.ok(
        "POST",
        f"/runs/{run['id']}/answers",
        {"waiting_id": wait["id"], "values": {"pin": "900-5"}, "wait": True},
    )
    eventually(lambda: outside.count("/told", "/back") == [1, 2])
    sent = [each.json for each in (*outside.calls["/told"], *outside.calls["/back"])]
    shown = str([gist(sent), seen_by(viewer, run)])
    assert "900-5" not in shown
    assert "900-12" not in shown

    # A later version no longer says where the pin came from.
    api.ok("PUT", workflow, canvas([START, end(pin=path("state.pin"))], state=kept))
    assert viewer.ok("GET", f"{workflow}/conversations/c")["state"] == {"pin": MASK, "town": "Ely"}
    later = api.run(workflow, conversation_id="c")
    assert (later["output"], seen_by(viewer, later)[0]["output"]) == ({"pin": "900-5"}, {"pin": MASK})


def test_marking_a_field_masks_earlier_runs_and_backtests(api, viewer):
    def version(schema, text):
        return canvas([START, end(a=template(text))], input=fields(ssn=schema))

    workflow = api.create(version("string", "{{ input.ssn }}"))
    run = api.run(workflow, {"ssn": "900-1"})
    assert viewer.ok("GET", f"/runs/{run['id']}") == run
    api.ok("PUT", workflow, version(SECRET, "No. {{ input.ssn }}"))
    assert viewer.ok("GET", f"/runs/{run['id']}")["output"] == {"a": MASK}
    test = api.ok("POST", f"{workflow}/backtests", {})
    assert test["runs"][0]["new_output"] == {"a": "No. 900-1"}
    [difference] = viewer.ok("GET", f"/backtests/{test['id']}")["runs"]
    assert difference["old_output"] == difference["new_output"] == {"a": MASK}


def test_models_and_events_get_masks_and_other_reads_are_recorded(api, viewer):
    workflow = api.create(canvas([START, end(a=path("input.ssn"))], input=SCHEMA))
    run, plain = api.run(workflow, ANN), api.run(api.create(canvas([START, end(a=value(1))])))
    there = f"/runs/{run['id']}"
    asked = {"workflow_id": run["workflow_id"], "input_values": ANN}
    told = [
        api.ok("POST", "/tools/get_run", {"run_id": run["id"]}),
        api.ok("POST", "/tools/execute_workflow", asked),
    ]
    assert [each["output"] for each in told] == [{"a": MASK}] * 2
    batch = api.ok(
        "POST", f"{workflow}/runs/batch", {"runs": [{"inputs": ANN}]}, headers={"Edgewise-Masked": "true"}
    )
    assert batch["items"][0]["output"] == {"a": MASK}
    assert "900-12" not in api.ok("GET", f"{there}/events")
    assert "900-12" not in viewer.ok("GET", f"{there}/events?unmasked=true")
    viewer.ok("GET", there)
    api.ok("GET", f"/runs/{plain['id']}")

    for route in (there, f"{there}/steps", f"{there}/events?unmasked=true", f"{workflow}/runs"):
        assert "900-12" in str(api.ok("GET", route))
    reads = [each["action"] for each in api.ok("GET", "/audit")["items"] if each["details"].get("sensitive")]
    assert reads == ["list_runs", "follow_run", "list_steps", "get_run"]


@pytest.mark.parametrize(
    ("field", "marks"),
    [
        ({"$ref": "#/$defs/person"}, {"ssn": True}),
        ({"anyOf": [{"type": "null"}, SECRET]}, True),
        ({"items": {"allOf": [{"$ref": "#/$defs/person"}]}}, {"ssn": True}),
        ({"additionalProperties": SECRET}, True),
        ({"patternProperties": {"^a": {"$ref": "#/$defs/person"}}}, True),
        ({"$ref": "#/$defs/family"}, {"ssn": True, "kin": True}),
        ({"x-sensitive": "true"}, True),
        ({"x-sensitive": False, "default": {"x-sensitive": True}}, False),
    ],
)
def test_a_mark_is_found_however_the_schema_is_written(field, marks):
    family = fields(ssn=SECRET, kin={"$ref": "#/$defs/family"})
    found = declared_in(fields(a=field) | {"$defs": {"person": PERSON, "family": family}})
    assert found == (marks and {"a": marks})


def test_a_viewer_cannot_read_the_files_of_sensitive_fields(api, viewer):
    given, plain = (
        api.post("/files", params={"filename": name}, content="x").json() for name in ("ann.txt", "a.txt")
    )
    saving = node("save", "archive-results", inputs={"results": path("input")})
    schema = fields(scan={"x-sensitive": True}, other={})
    api.run(api.create(canvas([START, saving], input=schema)), {"scan": given, "other": plain})
    made, *uploaded = viewer.ok("GET", "/files")["items"]
    assert [file["name"] for file in (made, *uploaded)] == [MASK] * 3
    for file in (made, given):
        viewer.refused(403, "forbidden", "GET", f"/files/{file['file_id']}/content")
        api.ok("GET", f"/files/{file['file_id']}/content")


def test_a_streamed_reply_is_held_back(api, viewer, own_model):
    own_model.will("Your number is 900-12-3456, as you said.")
    asking = node("ask", "llm", config={"stream": True}, inputs={"prompt": path("input.ssn")})
    nodes = [START, asking, node("say", "answer", inputs={"text": path("nodes.ask.response")})]
    run = api.run(api.create(canvas(nodes, input=SCHEMA)), ANN)
    assert [event["text"] for event in viewer.events(run) if "text" in event] == [MASK]
    assert "event: token" in api.ok("GET", f"/runs/{run['id']}/events?unmasked=true")


@pytest.mark.parametrize("connect", [over_http, pytest.param(over_stdio, marks=pytest.mark.slow)])
async def test_an_mcp_client_gets_masks(api, connect):
    typed = canvas([START, end(n=path("input.income"))], input=SCHEMA, output=fields(n="number"))
    api.ok("PUT", "/workflows/pay", typed)
    api.ok("POST", "/workflows/pay/publish", {"version": 1})
    async with connect(api) as client:
        reply = await client.call_tool("run_pay", ANN)
    assert reply.structured_content["masked_output"] == {"n": MASK}
    assert "900-12" not in str(reply)


def test_the_log_of_a_sensitive_run_has_no_messages():
    with pytest.raises(ValueError, match="900") as raised:
        int(ANN["ssn"])
    trace = trace_of(ExceptionGroup(ANN["ssn"], [raised.value]), is_sensitive=True)
    assert "ValueError" in trace
    assert ANN["ssn"] not in trace


def test_a_run_on_a_branch_is_masked_as_the_branch_says(api, viewer):
    kept = state(n={"default": "", "scope": "conversation"})
    noting = node("note", writes={"state.n": path("input.ssn")})
    workflow = api.create(canvas([START, end(a=value(1))], input=fields(ssn="string")))
    api.run(workflow, {"ssn": "900-1"})
    api.ok("POST", f"{workflow}/branches", {"name": "b"})
    changed = canvas([START, noting, end(a=path("input.ssn"))], input=fields(ssn=SECRET), state=kept)
    api.ok("PUT", f"{workflow}?branch=b", changed)
    asked = {"inputs": {"ssn": "900-2"}, "reference": "r", "conversation_id": "c"}
    run = api.ok("POST", f"{workflow}/runs?branch=b", asked)
    assert "900-2" not in str([seen_by(viewer, run), viewer.ok("GET", f"{workflow}/runs?branch=b")])
    test = api.ok("POST", f"{workflow}/backtests?branch=b", {})
    assert viewer.ok("GET", f"/backtests/{test['id']}")["runs"][0]["new_output"] == {"a": MASK}
    erased = api.ok("DELETE", "/runs", params={"reference": "r", "workflow_id": run["workflow_id"]})
    assert (erased["run_ids"], erased["conversations"]) == ([run["id"]], 1)


def test_where_fields_are_marked_a_viewer_reads_only_the_files_of_plain_runs(api, viewer):
    upload = api.post("/files", params={"filename": "ann.txt"}, content="x").json()
    assert viewer.ok("GET", f"/files/{upload['file_id']}/content") == "x"
    api.create(canvas([START, end()], input=fields(scan={"x-sensitive": True})))
    viewer.refused(403, "forbidden", "GET", f"/files/{upload['file_id']}/content")
    api.run(api.create(canvas([START, node("save", "archive-results", inputs={"results": value({"n": 1})})])))
    made, _ = viewer.ok("GET", "/files")["items"]
    assert viewer.ok("GET", f"/files/{made['file_id']}/content") == {"n": 1}


def test_a_later_mark_covers_files_and_outlasts_its_field(api, viewer):
    scan, plain = (
        api.post("/files", params={"filename": name}, content="x").json() for name in ("ann.txt", "a.txt")
    )
    nodes = [START, node("save", "archive-results", inputs={"results": path("input")})]
    workflow = api.create(canvas(nodes, input=fields(scan={}, other={})))
    run = api.run(workflow, {"scan": scan, "other": plain, "odd": "\0"})
    assert MASK not in str(viewer.ok("GET", "/files"))
    for schema in (fields(scan={"x-sensitive": True}, other={}), fields(other={})):
        api.ok("PUT", workflow, canvas(nodes, input=schema))
    assert viewer.ok("GET", f"/runs/{run['id']}")["inputs"]["scan"] == MASK
    viewer.refused(403, "forbidden", "GET", f"/files/{scan['file_id']}/content")
    assert [file["name"] for file in viewer.ok("GET", "/files")["items"]] == [MASK] * 3
    assert "masked" not in viewer.ok("GET", f"/runs/{api.run(workflow, {'other': 1})['id']}")


def test_a_file_is_masked_if_it_is_passed_on_to_a_sensitive_field(api, viewer):
    scan = api.post("/files", params={"filename": "ann.txt"}, content="x").json()
    callee = api.create(canvas([START, end()], input=fields(n={"x-sensitive": True}))).split("/")[-1]
    api.run(api.create(canvas([START, call("sub", callee, n=path("input.scan"))])), {"scan": scan})
    assert viewer.ok("GET", f"/files/{scan['file_id']}")["name"] == MASK


def test_the_rows_of_a_data_set_are_a_sensitive_read(api):
    workflow = api.create(canvas([START, end()], input=fields(ssn=SECRET)))
    api.ok("PUT", workflow, canvas([START, end()], input=fields(town="string")))
    test = api.ok("POST", f"{workflow}/backtests?compare_to=1&by=ssn", b"ssn,town\n900-1,Ely")
    there, masks = f"/backtests/{test['id']}", {"Edgewise-Masked": "true"}
    assert api.ok("GET", there, headers=masks)["data_set"] is None
    api.refused(403, "forbidden", "GET", f"{there}/rows", headers=masks)
    assert "900-1" in api.ok("GET", f"{there}/rows")
    assert api.ok("GET", "/audit")["items"][0]["details"] == {"sensitive": True}
