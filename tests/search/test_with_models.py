import pytest

from tests.canvases import ANALYZE, SCAN, canvas, clone
from tests.installation import Installation, eventually
from tests.model_server import fails

pytestmark = pytest.mark.slow

PLAN = {"intent": "neighbours", "mentions": [{"text": "Scan"}], "direction": "upstream"}


def written(plan, *unread):
    return {"plan": plan, "unread": list(unread)}


@pytest.fixture
def ask(model_api):
    workflow = model_api.create(canvas([clone(), ANALYZE, SCAN]))
    return lambda query, **options: model_api.ok("POST", f"{workflow}/query", {"query": query, **options})


def test_the_model_writes_the_plan_when_asked(model, ask):
    assert (ask("what feeds Scan")["plan"]["read_by"], model.requests) == ("builtin", [])
    model.will(written(PLAN))
    reply = ask("qu'est-ce qui alimente Scan ?", planner="model")
    assert (reply["plan"]["read_by"], [each["source_node_id"] for each in reply["results"]]) == (
        "model",
        ["analyze"],
    )
    model.default = written(PLAN | {"intent": "path"})
    reply = ask("what feeds Scan", planner="model")
    assert (reply["plan"]["read_by"], reply["warnings"][0]["code"]) == ("builtin", "model_invalid_answer")


def test_the_model_reads_what_the_grammar_cannot_and_is_checked_alike(model, ask):
    question = "which steps are not about fetching"
    plan = {"select": {"of": "nodes", "where": {"none": [{"attribute": "id", "one_of": ["clone"]}]}}}
    model.will(
        written({"select": {"of": "nodes", "where": {"attribute": "does", "one_of": ["fetch"]}}}),
        written(plan),
    )
    reply = ask(question, planner="auto")
    assert (reply["plan"]["read_by"], [each["id"] for each in reply["results"]]) == (
        "model",
        ["analyze", "scan"],
    )
    model.will(written(plan, "about"))
    reply = ask(question, planner="auto")
    assert (reply["results"], reply["unread"]) == ([], ["about"])
    assert ask(question)["plan"]["read_by"] == "builtin"


def test_a_tenants_own_model_writes_plans(model_api, model):
    api = model_api
    api.ok("PUT", "/models/default", {"base_url": model.url, "model": "own"})
    workflow = api.create(canvas([clone(), ANALYZE, SCAN]))
    model.will(written(PLAN))
    reply = api.ok(
        "POST", f"{workflow}/query", {"query": "qu'est-ce qui alimente Scan ?", "planner": "model"}
    )
    assert (reply["plan"]["read_by"], reply["warnings"]) == ("model", [])
    assert [each["model"] for each in api.ok("GET", "/usage")["by_model"]] == ["default"]
    assert [each["source"] for each in api.ok("GET", "/usage")["by_source"]] == ["search"]


def test_the_model_can_cite_only_what_was_found(model, ask):
    model.will({"sentences": [{"text": "Analyze does [7].", "facts": [1]}]})
    reply = ask("what feeds Scan", answer=True)
    answer = reply["answer"]
    assert (answer["written_by"], "7" in answer["text"], answer["text"][-3:]) == ("model", False, "[1]")
    assert [citation["id"] for citation in answer["citations"]] == [reply["results"][0]["id"]]
    model.default = {"sentences": [{"text": "Something else does.", "facts": [2]}]}
    reply = ask("what feeds Scan", answer=True)
    assert (reply["answer"]["written_by"], reply["warnings"][0]["code"]) == (
        "wording",
        "model_invalid_answer",
    )


def test_the_index_moves_to_a_model_on_a_server(tmp_path, model):
    own = Installation(
        tmp_path,
        remote_embedding_model="far",
        remote_embedding_url=model.url,
        llm_api_key="chat",
        sweep_seconds=0.2,
    )
    question = {"query": "security vulnerabilities", "search_type": "entities"}
    with own:
        api = own.admin
        workflow = api.create(canvas([clone(), SCAN]))
        api.ok("POST", "/knowledge-bases", {"id": "notes", "name": "Notes"})
        api.ok("POST", "/knowledge-bases/notes/documents", b"locks and keys")
        api.await_index()
        for table, column in (
            ("texts", "model"),
            ("chunks", "model"),
            ("cursors", "embedded_by"),
            ("documents", "embedded_by"),
        ):
            own.sql(f"UPDATE graphrag.{table} SET {column} = 'the one before'")
        api.await_index()
        eventually(lambda: api.ok("GET", "/knowledge-bases/notes/documents")["items"][0]["is_embedded"])
        assert own.sql("SELECT model FROM graphrag.texts UNION SELECT model FROM graphrag.chunks") == [
            ("far",)
        ]
        reply = api.ok("POST", f"{workflow}/query", question)
        assert (reply["results"][0]["id"], reply["plan"]["matched_by"]) == ("scan", "meaning")
        assert "chat" not in str([request.headers for request in model.requests]).lower()

        model.will(fails(400))
        reply = api.ok("POST", f"{workflow}/query", question)
        assert (reply["results"][0]["id"], reply["plan"]["matched_by"]) == ("scan", "words")
        assert reply["warnings"][0]["code"] == "embedding_model_unavailable"
        assert api.ok("GET", "/index/status")["embedding_model"]["state"] == "failing"
