"""Questions that the graph and its history answer."""

from datetime import UTC, datetime

import pytest

from tests.canvases import ANALYZE, REPORT, SCAN, canvas, chain, clone, node, on

STEPS = [clone(), ANALYZE, SCAN | {"label": "SecurityScan"}, REPORT]


@pytest.fixture
def review(api):
    workflow = api.create(canvas(STEPS[:1]))
    api.ok("PUT", workflow, canvas(STEPS[:2]) | {"user_id": "ada@example.com"})
    api.ok("PUT", workflow, canvas(STEPS) | {"user_id": "grace"})
    return workflow


def ask(api, workflow, query="", **options):
    return api.ok("POST", f"{workflow}/query", {"query": query, "search_type": "edges", **options})


def found(api, workflow, query="", **options):
    """As in `clone>analyze` for an edge, and its id for anything else."""
    return " ".join(
        f"{each['source_node_id']}>{each['target_node_id']}" if each["kind"] == "edge" else each["id"]
        for each in ask(api, workflow, query, **options)["results"]
    )


def test_neighbours_and_paths(api, review):
    for question, expected in {
        "Which activities receive data from CloneRepo?": "clone>analyze",
        "what feeds security_scan": "analyze>scan",
        "what does secuirty scan feed": "scan>report",
        "what is connected to Analyze": "clone>analyze analyze>scan",
        "everything upstream of Report": "scan>report analyze>scan clone>analyze",
        "What's the data flow from Analyze to Report?": "analyze>scan scan>report",
        "how does code analysis flow into security scanning": "analyze>scan",
        "how are Report and Analyze connected": "analyze>scan scan>report",
        "how does data get from Report to Clone": "",
        "what follows Analyze in version 2": "",
        "what is two steps after Clone": "clone>analyze analyze>scan",
        "what comes after the repository download": "clone>analyze",
    }.items():
        assert (question, found(api, review, question)) == (question, expected)
    assert (
        found(api, review, "path from Clone to SecurityScan", search_type="entities") == "clone analyze scan"
    )
    assert found(api, review, "everything after Clone", relation_type="data-flow") == "clone>analyze"


def test_a_node_that_is_not_there_finds_nothing_and_is_named(api, review):
    for question, options in (
        ("what comes after the payroll export", {}),
        ("what feeds Report", {"version": 2}),
    ):
        answer = ask(api, review, question, **options)
        assert (answer["results"], [warning["code"] for warning in answer["warnings"]]) == (
            [],
            ["unknown_node"],
        )


def test_a_path_is_every_route_and_no_side_branch(api):
    edges = (
        chain("intake", "check", "slow", "slower", "pay", "log")
        + chain("check", "pay")
        + chain("slow", "drop")
    )
    names = dict.fromkeys(end for edge in edges for end in edge.values())
    workflow = api.create(canvas([node(name) for name in names], edges + on("log", again="intake")))
    answer = ask(api, workflow, "trace intake to pay", find_paths=True, max_path_depth=4)
    assert (
        found(api, workflow, plan=answer["plan"])
        == "intake>check check>pay check>slow slow>slower slower>pay"
    )
    assert [route["distance"] for routes in answer["paths"] for route in routes["paths_found"]] == [2, 4]


def test_changes_by_version_time_and_author(api, review):
    api.ok("PUT", review, canvas([*STEPS[:2], STEPS[2] | {"description": "Deep"}]) | {"user_id": "grace"})
    since = api.ok("GET", f"{review}?at_version=3")["version_info"]["created_at"]
    for question, expected in {
        "Which relations were added in version 3?": ["analyze>scan", "scan>report"],
        "what did Ada change": ["clone>analyze"],
        "what was removed by grace": ["scan>report"],
        "what changed in the last version": ["scan>report"],
        "what changed between v1 and v2": ["clone>analyze"],
        f"what was removed since {since}": ["scan>report"],
        f"what changed before {datetime.now(UTC).year - 1}-01-01": [],
        "who added the edge from Clone to Analyze": ["clone>analyze"],
        "compare v1 with v2": ["clone>analyze"],
        "what was changed by nobody": [],
        "what was added in version 9": [],
    }.items():
        assert (question, sorted(found(api, review, question).split())) == (question, expected)
    history = ask(api, review, "who changed SecurityScan", search_type="entities")["results"]
    assert [
        (each["change"]["action"], each["version"], each["change"]["changed_by"]) for each in history
    ] == [
        ("modified", 4, "grace"),
        ("added", 3, "grace"),
    ]
    [removed] = ask(api, review, "when was Report removed", search_type="entities")["results"]
    assert (removed["version"], removed["change"]["version"]) == (3, 4)
    unread = ask(api, review, "what changed since 3/1/2026")
    assert [warning["code"] for warning in unread["warnings"]] == ["time_not_understood"]
    assert unread["results"] == []
    assert found(api, review, "which nodes were not changed in v3", search_type="all") == "analyze clone"
    kinds = ask(api, review, "which nodes were added in v3", search_type="all")["results"]
    assert [each["kind"] for each in kinds] == ["node", "node"]


def test_a_name_may_be_shortened_or_spelt_out(api):
    labels = {"split": "Split & sort", "format": "Format SerpAPI organic results", "send": "Send"}
    workflow = api.create(canvas([node(key, "process", label=label) for key, label in labels.items()]))
    assert found(api, workflow, "what does split and sort feed") == "split>format"
    assert found(api, workflow, "what comes after format serpapi results") == "format>send"


def test_questions_about_all_workflows(api, review):
    odd = [node("llm", "llm-inference"), node("deploy", "deployment-check")]
    mixed = api.create(canvas([*STEPS[:2], *odd], chain("clone", "analyze") + chain("llm", "deploy")))
    gated = api.create(canvas([clone(), SCAN, node("gate", "approve-workflow", label="Sign off")]))
    api.await_index()
    ids = {path.split("/")[2]: path for path in (review, mixed, gated)}
    for question, expected in {
        "Find workflows with Security Scan that require approval": [gated],
        "workflows with a security scan but no approval": [review],
        "which workflows use Kafka": [],
        "workflows with Kafka or an approval": [gated],
        "workflows without Kafka or a security scan": [mixed],
        "where is approve workflow used": [gated],
        "which workflows have type mismatches": [mixed],
        "which workflows did grace change": [review],
    }.items():
        assert (
            question,
            [ids[each] for each in found(api, "", question, search_type="workflows").split()],
        ) == (
            question,
            expected,
        )
    assert found(api, mixed, "Show me all type-mismatched connections") == "llm>deploy"
    assert found(api, "", "which nodes have type mismatches", search_type="entities") == "deploy"
    latest = found(api, "", "which nodes were added in the last version", search_type="all").split()
    assert ("report" in latest, latest.count("clone")) == (True, 2)
    assert sorted(found(api, "", "what follows SecurityScan").split()) == ["scan>gate", "scan>report"]


def test_a_caller_may_pass_the_plan(api, review):
    plan = {"intent": "neighbours", "mentions": [{"node_ids": ["clone"]}], "depth": 2}
    assert (found(api, review, plan=plan), ask(api, review, plan=plan)["plan"]["read_by"]) == (
        "clone>analyze analyze>scan",
        "caller",
    )
    for body in ({}, {"query": " "}, {"plan": {"intent": "path"}}, {"query": "scan", "cursor": "nonsense"}):
        api.refused(422, "invalid_request", "POST", f"{review}/query", body)


def test_an_answer_cites_its_results(api, review):
    reply = ask(api, review, "what follows Analyze", answer=True)
    [result], name = reply["results"], reply["workflow_id"]
    assert reply["answer"] == {
        "text": "Analyze must complete before SecurityScan. [1]",
        "citations": [{"number": 1, "workflow_id": name, "version": 3, "kind": "edge", "id": result["id"]}],
        "written_by": "wording",
    }
    assert ask(api, review, "what follows Report", answer=True)["answer"]["citations"] == []
    unplanned = ask(api, review, "what follows Analyze", planner="model")
    assert (unplanned["results"], unplanned["warnings"][0]["code"]) == ([result], "model_not_configured")


def test_only_what_an_author_changed_is_modified(api, review, installation):
    api.await_index()
    # As if a release or the catalog had changed what is derived.
    tenant = api.ok("GET", "/me")["customer_id"]
    installation.sql("UPDATE graphrag.facts SET fingerprint = 'other' WHERE tenant_id = $1", tenant)
    api.ok("PUT", review, canvas([*STEPS[:2], STEPS[2] | {"label": "Audit"}, REPORT]))
    assert found(api, review, "what changed in version 4", search_type="all") == "scan"
    assert ask(api, review, "what feeds Report")["results"][0]["source_name"] == "Audit"


@pytest.mark.parametrize("is_library", [False, True])
def test_an_index_of_another_format_is_rebuilt(api, review, installation, is_library):
    api.await_index()
    where, tenant = "" if is_library else review, api.ok("GET", "/me")["customer_id"]
    before = ask(api, where, "what changed")["results"]
    installation.sql(
        """WITH spoilt AS (UPDATE graphrag.facts SET detail = '{}' WHERE tenant_id = $1)
        UPDATE graphrag.cursors SET format = 0 WHERE tenant_id = $1""",
        tenant,
    )
    ask(api, where, "what changed")
    api.await_index()
    assert ask(api, where, "what changed")["results"] == before


def test_every_page_has_the_routes_to_every_end(api):
    nodes = [node("intake"), node("check"), node("card", label="Pay"), node("cash", label="Pay")]
    workflow = api.create(canvas(nodes, chain("intake", "check", "card") + chain("check", "cash")))
    for question in ("path from intake to Pay", "how are Pay and intake connected"):
        cursor = None
        for _ in range(3):
            page = ask(api, workflow, question, find_paths=True, top_k=1, cursor=cursor)
            ends = sorted((routes["source_id"], routes["target_id"]) for routes in page["paths"])
            assert ends == [("intake", "card"), ("intake", "cash")]
            cursor = page["next_cursor"]
