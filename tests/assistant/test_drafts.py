from tests.assistant.support import CHATS, Built, admission, decision, holder_of
from tests.model_server import fails
from tests.models.support import PNG

DRAFTS = "/assistant/drafts"


def uploaded(api, content=PNG):
    return {"file_id": api.ok("POST", "/files?filename=chart.png", content)["file_id"]}


def test_a_picture_becomes_a_draft_that_feedback_refines_and_only_acceptance_saves(model, model_api):
    api = model_api
    model.will(admission(16) | {"doubts": ["Is the limit 16 or 18?"]}, admission(18))
    draft = api.ok("POST", "/tools/analyze_workflow", uploaded(api))
    assert (draft["valid"], draft["doubts"]) == (True, ["Is the limit 16 or 18?"])
    revised = api.ok("POST", "/tools/analyze_workflow", {"session_id": draft["id"], "feedback": "It is 18."})
    assert (revised["revision"], revised["doubts"], revised["usage"]["total_tokens"]) == (2, [], 30)
    assert all(part in model.requests[1].text for part in ("data:image/png;base64,", "16 or 18", "It is 18."))
    assert api.ok("GET", "/workflows")["items"] == []

    saved = api.ok("POST", "/tools/publish_latest_analysis")
    assert saved["version_info"]["created_by"] == "assistant"
    assert api.run(f"/workflows/{saved['workflow_id']}", {"Age": 17})["output"] == {"result": "refuse"}
    api.refused(409, "draft_accepted", "POST", f"{DRAFTS}/{draft['id']}/accept")
    existing = Built(api)
    existing.use("publish_latest_analysis")
    assert existing.result(Age=18) == "admit"


def test_a_faulty_reading_is_sent_back_and_what_stays_invalid_is_shown(model, model_api):
    chart = admission()
    unfinished = chart | {"nodes": chart["nodes"][:3], "connections": chart["connections"][:2]}
    model.will(chart | {"nodes": [decision("Height", "gt", 1, id="d")]}, unfinished, chart)
    assert model_api.ok("POST", DRAFTS, uploaded(model_api, b"%PDF-1.7"))["valid"]
    assert "data:application/pdf;base64," in model.requests[0].text
    assert "no variable 'Height'" in model.requests[1].text
    assert "cannot run" in model.requests[2].text

    model.default = unfinished
    draft = model_api.ok("POST", DRAFTS, uploaded(model_api))
    assert (draft["valid"], draft["diagnostics"][0]["node_id"], len(model.requests)) == (False, "d", 6)
    model.default = fails(500)
    model_api.refused(
        503, "model_unavailable", "POST", f"{DRAFTS}/{draft['id']}/feedback", {"feedback": "Again"}
    )
    assert model_api.ok("GET", f"{DRAFTS}/{draft['id']}") == draft


def test_type_and_size_are_checked_before_the_model_is_asked(model, model_api):
    model_api.refused(422, "unsupported_image", "POST", DRAFTS, uploaded(model_api, b"<svg/>"))
    model_api.refused(413, "limit_exceeded", "POST", DRAFTS, uploaded(model_api, PNG + bytes(10_000_000)))
    assert model.requests == []


def test_a_draft_is_its_makers_alone(model, model_installation, model_api):
    model.will(admission())
    draft = f"{DRAFTS}/{model_api.ok('POST', DRAFTS, uploaded(model_api))['id']}"
    for other in (holder_of(model_installation, model_api, "editor"), model_installation.new_tenant()):
        other.refused(404, "draft_not_found", "POST", f"{draft}/accept")
    model_api.ok("DELETE", draft)
    model_api.refused(422, "draft_not_found", "POST", "/tools/publish_latest_analysis")


def test_a_key_shares_nothing_with_its_namesake(model, model_installation, model_api):
    model.default, once = admission(), {"Idempotency-Key": "1"}
    first, namesake = (holder_of(model_installation, model_api, "editor") for _ in range(2))
    for path, body in ((DRAFTS, uploaded(model_api)), (CHATS, {})):
        made, again, theirs = (
            who.ok("POST", path, body, headers=once)["id"] for who in (first, first, namesake)
        )
        assert made == again != theirs
        assert [each["id"] for each in namesake.ok("GET", path)["items"]] == [theirs]
        assert namesake.get(f"{path}/{made}").status_code == 404


def test_accepting_neither_empties_a_workflow_nor_makes_one_of_a_mistyped_id(model, model_api):
    model.will(admission() | {"nodes": [], "connections": [], "doubts": ["This is a cat."]}, admission())
    empty, drawn = (model_api.ok("POST", DRAFTS, uploaded(model_api))["id"] for _ in range(2))
    existing = {"workflow_id": Built(model_api).id}
    model_api.refused(409, "draft_empty", "POST", f"{DRAFTS}/{empty}/accept", existing)
    model_api.refused(404, "workflow_not_found", "POST", f"{DRAFTS}/{drawn}/accept", {"workflow_id": "typo"})


def test_with_no_model_the_refusal_names_the_setting(api):
    assert (
        "EDGEWISE_LLM_BASE_URL"
        in api.refused(409, "model_not_configured", "POST", DRAFTS, uploaded(api))["detail"]
    )
