import json
import threading

import pytest

from tests.assistant.support import CHATS, Built, Talk, admission, holder_of, operations
from tests.assistant.tasks import TASKS
from tests.canvases import canvas, post
from tests.installation import eventually
from tests.model_server import Says, fails
from tests.models.support import PNG

pytestmark = pytest.mark.slow


def calls(built, *listed):
    return Says(calls=[(tool, {"workflow_id": built.id, **arguments}) for tool, arguments in listed])


def results(request):
    """What the model was last told by its tools."""
    messages = request.body["messages"]
    last = max(index for index, message in enumerate(messages) if message["role"] == "assistant")
    assert [m["tool_call_id"] for m in messages[last + 1 :]] == [
        c["id"] for c in messages[last]["tool_calls"]
    ]
    return [json.loads(message["content"]) for message in messages[last + 1 :]]


def codes(request):
    return [result.get("error", {}).get("code") for result in results(request)]


@pytest.fixture
def built(model_api):
    made = Built(model_api, Age="number")
    made.ids = made.batch(operations(admission()))
    return made


def relabel(built, label):
    return "modify_node", {"node_id": built.ids["y"], "label": label}


def test_real_runs_are_allowed_for_one_message_at_a_time(model, model_api, outside):
    named = {
        "workflow_id": model_api.ok("POST", "/workflows", canvas([post("pay", f"{outside.url}/pay")]))["id"]
    }
    talk = Talk(model_api)
    for allowed, refusal, paid in ((False, "not_allowed", 0), (True, None, 2), (False, "not_allowed", 2)):
        model.will(
            Says(calls=[("execute_workflow", named), ("execute_workflow", named | {"dry_run": False})]),
            "Done.",
        )
        talk.turn(allow_runs=allowed)
        assert (
            [(result.get("error") or {}).get("code") for result in results(model.requests[-1])],
            outside.count("/pay"),
        ) == ([None, refusal], [paid])


def test_a_message_can_open_a_workflow(model, model_api, built):
    talk = Talk(model_api)
    unknown = {"text": "Go", "workflow_id": "nowhere"}
    model_api.refused(404, "workflow_not_found", "POST", f"{talk.path}/messages", unknown)
    model.will("Seen.")
    talk.turn(workflow_id=built.id)
    assert '"label":"refuse"' in model.requests[-1].text
    assert model_api.ok("GET", talk.path)["workflow_id"] == built.id


def test_a_turn_builds_a_workflow_and_streams_all_that_it_does(model, model_api):
    def build(request):
        made = {"workflow_id": results(request)[0]["workflow_id"]}
        variable, batch = {"name": "Age", "type": "number"}, {"operations": operations(admission())}
        return Says(calls=[("add_workflow_input", made | variable), ("batch_edit_workflow", made | batch)])

    model.will(
        Says("On it.", calls=[("create_workflow", {"name": "Door", "output_type": "string"})]),
        build,
        "Built.",
    )
    talk = Talk(model_api)
    events = list(talk.events("Admit adults"))
    turn = events[-1]["turn"]
    assert "".join(e["text"] for e in events if e["type"] == "text") == turn["reply"] == "On it.\n\nBuilt."
    assert [e["version"] for e in events if e["type"] == "canvas"] == [1, 2, 3]
    assert [e["tool"] for e in events if e["type"] == "tool"] == turn["tools"]
    assert (turn["status"], turn["usage"]["total_tokens"], talk.turns()) == ("succeeded", 45, [turn])
    [edit] = turn["edits"]
    assert (edit["from_version"], edit["to_version"], edit["valid"]) == (None, 3, True)
    workflow = f"/workflows/{edit['workflow_id']}"
    assert model_api.run(workflow, {"Age": 18})["output"] == {"result": "admit"}
    info = model_api.ok("GET", workflow)["version_info"]
    assert (info["created_by"], info["written_by"]) == ("assistant", model_api.ok("GET", "/me")["user"])

    talk.turn("What did you do?")
    assert all(part in model.requests[-1].text for part in ("Admit adults", "Built.", '"label":"refuse"'))
    chat = model_api.ok("GET", talk.path)
    assert (chat["title"], chat["workflow_id"], chat["usage"]["total_tokens"]) == (
        "Admit adults",
        edit["workflow_id"],
        60,
    )


def test_bad_calls_are_answered_and_the_good_one_beside_them_is_made(model, model_api, built):
    good = calls(built, relabel(built, "welcome"), ("publish_workflow", {"version": 3})).calls
    model.will(
        Says(calls=[("add_node", '{"type": '), ("add_node", "[]"), ("fly", {}), ("add_node", {}), *good])
    )
    turn = Talk(model_api, workflow_id=built.id).turn()
    assert codes(model.requests[1]) == [
        "invalid_json",
        "invalid_arguments",
        "tool_not_found",
        "invalid_arguments",
        None,
        "tool_not_found",
    ]
    assert model.requests[1].body["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert (turn["status"], built.result(Age=20)) == ("succeeded", "welcome")


def test_invalid_work_is_sent_back_for_repair_and_one_restore_undoes_the_turn(model, model_api, built):
    way = {"from_node_id": built.ids["d"], "to_node_id": built.ids["n"]}
    model.will(
        calls(built, relabel(built, "in"), ("delete_connection", way)),
        "Done.",
        calls(built, ("add_connection", way)),
        "Mended.",
    )
    talk = Talk(model_api, workflow_id=built.id)
    [edit] = talk.turn()["edits"]
    assert "automatic check" in model.requests[2].body["messages"][-1]["content"]
    assert (edit["from_version"], edit["to_version"], edit["valid"]) == (3, 6, True)
    model_api.ok("POST", f"{built.path}/restore", {"version": edit["from_version"], "base_version": 6})
    assert built.result(Age=20) == "admit"

    model.will(calls(built, ("delete_connection", way)), "Done.", "It stays open, as you asked.")
    turn = talk.turn()
    assert (turn["status"], turn["edits"][0]["valid"], len(model.requests)) == ("succeeded", False, 7)


def test_a_colleagues_edit_must_be_read_before_it_is_built_on(model, model_api, built):
    mine, read = relabel(built, "mine"), ("get_current_workflow", {})

    def meanwhile(_request):
        built.use("modify_node", node_id=built.ids["n"], label="theirs")
        return calls(built, mine)

    claiming = (mine[0], mine[1] | {"base_version": 5})
    model.will(
        calls(built, mine, read),
        calls(built, relabel(built, "first")),
        meanwhile,
        calls(built, read, claiming),
        calls(built, mine),
    )
    turn = Talk(model_api).turn()
    assert [codes(request) for request in model.requests[1:]] == [
        ["not_read", None],
        [None],
        ["version_conflict"],
        [None, "version_conflict"],
        [None],
    ]
    assert [(edit["from_version"], edit["to_version"]) for edit in turn["edits"]] == [(3, 4), (5, 6)]
    assert [built.result(Age=age) for age in (20, 1)] == ["mine", "theirs"]


def test_the_assistant_has_only_the_rights_that_the_person_has_now(
    model, model_installation, model_api, built
):
    model.will(calls(built, relabel(built, "x")))
    viewer = holder_of(model_installation, model_api, "viewer")
    talk = Talk(viewer, workflow_id=built.id)
    assert (talk.turn()["edits"], codes(model.requests[1])) == ([], ["forbidden"])
    for other in (model_api, model_installation.new_tenant()):
        other.refused(404, "conversation_not_found", "POST", f"{talk.path}/messages", {"text": "Hi"})

    def revoke(_request):
        model_api.ok("DELETE", f"/keys/{viewer.ok('GET', '/me')['key_id']}")
        return calls(built, ("validate_workflow", {}))

    model.will(revoke)
    assert talk.turn()["error"]["code"] == "invalid_key"


def test_a_loop_that_will_not_stop_is_stopped(model, model_api):
    model.default = Says(calls=[("list_workflows_in_library", {})])
    turn = Talk(model_api).turn()
    assert (turn["status"], turn["error"]["code"], len(model.requests)) == ("failed", "too_many_rounds", 20)


def test_tokens_are_counted_for_the_tenant_and_rationed(model, model_installation, model_api):
    talk, tenant_id = Talk(model_api), model_api.ok("GET", "/me")["customer_id"]
    model.will("Hello.", Says(calls=[("list_workflows_in_library", {})]), "Never asked for.")
    used = talk.turn()["usage"]["total_tokens"]
    [counted] = model_api.ok("GET", "/usage")["by_source"]
    assert (counted["source"], counted["calls"], counted["total_tokens"]) == ("assistant", 1, used)

    nearly_all = "UPDATE assistant.model_usage SET total_tokens = 9999999 WHERE tenant_id = $1"
    model_installation.sql(nearly_all, tenant_id)
    assert talk.turn()["error"]["code"] == "limit_exceeded"
    refusal = model_api.refused(429, "limit_exceeded", "POST", f"{talk.path}/messages", {"text": "More"})
    assert (refusal["limit"], len(model.requests)) == ("max_assistant_tokens_per_day", 2)


def test_a_user_inherits_nothing_from_an_earlier_one_of_that_name(installation, api):
    def ada():
        user = api.ok("POST", "/users", {"name": "ada", "password": "correct horse", "role": "editor"})
        key = api.ok("POST", "/keys", {"name": "hers", "role": "editor", "user_id": user["id"]})
        return user["id"], installation.client(key["api_key"])

    user_id, first = ada()
    talk = Talk(first)
    api.ok("DELETE", f"/users/{user_id}")
    _, second = ada()
    assert (second.ok("GET", CHATS)["items"], second.get(talk.path).status_code) == ([], 404)


def test_a_cut_stream_keeps_what_was_said_and_makes_no_half_call(model, model_api, built):
    talk = Talk(model_api, workflow_id=built.id)
    model.will(Says("Let me", calls=calls(built, relabel(built, "x")).calls, cut_after=5))
    turn = talk.turn()
    assert (turn["error"]["code"], turn["reply"], turn["tools"]) == ("model_interrupted", "Let me", [])
    model.will(fails(401))
    assert talk.turn()["error"]["code"] == "model_unauthorized"
    assert talk.turn()["status"] == "succeeded"


def test_cancelling_keeps_what_was_said_and_done(model, model_api, built):
    talk, never = Talk(model_api, workflow_id=built.id), threading.Event()
    model.will(
        calls(built, relabel(built, "kept")),
        Says("Now", calls=calls(built, relabel(built, "x")).calls, until=never),
    )
    events = talk.events()
    next(event for event in events if event["type"] == "text")
    model_api.refused(409, "turn_in_progress", "POST", f"{talk.path}/messages", {"text": "Hurry"})
    turn = model_api.ok("POST", f"{talk.path}/cancel")
    never.set()
    assert (turn["status"], turn["reply"], list(events)[-1]["turn"]) == ("cancelled", "Now", turn)
    assert built.result(Age=20) == "kept"


def test_a_turn_outlives_its_listener_but_not_its_process(model, model_installation, model_api):
    talk, later = Talk(model_api), threading.Event()
    model.will(Says("Still here", until=later))
    events = talk.events()
    next(events)
    events.close()
    later.set()
    assert (
        eventually(lambda: [t for t in talk.turns() if t["status"] == "succeeded"])[0]["reply"]
        == "Still here"
    )

    model_installation.sql(
        "UPDATE assistant.turns SET held_until = '2020-01-01' WHERE conversation_id::text = $1",
        talk.path.rpartition("/")[2],
    )
    assert talk.turns()[0]["error"]["code"] == "interrupted"
    assert talk.turn()["number"] == 2
    model_api.ok("DELETE", talk.path)
    assert model_api.ok("GET", CHATS)["items"] == []


def test_a_draft_is_saved_only_in_a_turn_after_the_person_saw_it(model, model_api):
    picture = {"file_id": model_api.ok("POST", "/files", PNG)["file_id"]}
    talk, accept = Talk(model_api), ("publish_latest_analysis", {})
    model.will(
        Says(calls=[("analyze_workflow", picture), accept]), admission(), "Accept it?", Says(calls=[accept])
    )
    assert talk.turn(**picture)["edits"] == []
    assert picture["file_id"] in model.requests[0].text
    assert codes(model.requests[2]) == [None, "not_accepted"]
    assert talk.turn("Yes")["edits"][0]["valid"]


def test_the_command_talks_and_undoes(model, model_installation, model_api, built):
    model.will(calls(built, relabel(built, "welcome")), "It says \x1b[31mwelcome.")
    done = model_installation.command(
        "chat", "-w", built.id, stdin="Be kind\n/undo\n", EDGEWISE_API_KEY=model_api.key
    )
    assert done.stdout == f"It says \ufffd[31mwelcome.\n{built.id} is again as it was at version 3.\n", (
        done.stderr
    )
    assert f"modify_node: {built.id} is now at version 4" in done.stderr
    assert built.result(Age=20) == "admit"


def test_with_no_model_a_message_is_refused_with_the_setting(api):
    refusal = api.refused(409, "model_not_configured", "POST", f"{Talk(api).path}/messages", {"text": "Hi"})
    assert "EDGEWISE_LLM_MODEL" in refusal["detail"]


def test_the_status_names_the_model_if_there_is_one(api, model_api):
    assert api.ok("GET", "/assistant/status") == {"model": None}
    assert model_api.ok("GET", "/assistant/status") == {"model": "scripted"}


@pytest.mark.parametrize(("limit", "faults"), [(18, 0), (19, 1)])
def test_a_task_is_judged_by_running_what_was_built(model, model_api, limit, faults):
    built = Built(model_api, Age="number")
    batch = "batch_edit_workflow", {"operations": operations(admission(limit))}
    model.will(calls(built, ("get_current_workflow", {})), calls(built, batch))
    assert len(TASKS["threshold"].attempt(model_api)) == faults


def test_the_tenants_default_model_comes_before_the_installations(model, model_api):
    model_api.ok("PUT", "/models/default", {"base_url": model.url, "model": "own", "api_key": "own-key"})
    assert model_api.ok("GET", "/assistant/status") == {"model": "own"}
    assert Talk(model_api).turn()["reply"] == "scripted reply"
    (request,) = model.requests
    assert (request.body["model"], request.headers["authorization"]) == ("own", "Bearer own-key")
    (used,) = model_api.ok("GET", "/usage")["by_model"]
    assert (used["model"], used["is_shared"]) == ("default", False)
