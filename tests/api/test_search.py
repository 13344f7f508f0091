import pytest

from tests.canvases import ANALYZE, REPORT, SCAN, below, canvas, chain, clone, effect, loan, node, value
from tests.installation import eventually


@pytest.fixture
def review(api):
    workflow = api.create(canvas([clone(), ANALYZE]) | {"name": "Code review", "tags": ["security"]})
    api.ok("PUT", workflow, canvas([clone(), ANALYZE, SCAN, REPORT]))
    return workflow


def ask(api, workflow, query, **options):
    return api.ok("POST", f"{workflow}/query", {"query": query, "search_type": "edges", **options})


def pairs(answer):
    return [(result["source_node_id"], result["target_node_id"]) for result in answer["results"]]


def texts(installation, api):
    tenant = api.ok("GET", "/me")["customer_id"]
    return dict(installation.sql("SELECT text, xmin::text FROM graphrag.texts WHERE tenant_id = $1", tenant))


def test_a_save_is_found_at_once_and_by_meaning(api, review):
    answer = ask(
        api, review, "hunting for exploitable weaknesses", search_type="entities", include_reasoning=True
    )
    best = answer["results"][0]
    assert (best["id"], best["kind"], answer["plan"]["matched_by"], answer["warnings"][0]["code"]) == (
        "scan",
        "node",
        "meaning",
        "ranked_by_meaning",
    )
    assert best["metadata"] == {"source": f"canvas://{answer['workflow_id']}:v2", "tags": ["security"]}
    assert (answer["version"], answer["indexed_version"], "meaning" in best["reasoning"]) == (2, 2, True)
    assert pairs(ask(api, review, "which step measures the fetched repository"))[0] == ("clone", "analyze")


@pytest.mark.usefixtures("review")
def test_the_stream_alone_brings_a_version_to_the_index(installation, api):
    api.await_index()
    rows = installation.sql(
        "SELECT DISTINCT model, vector_dims(embedding) FROM graphrag.texts WHERE model IS NOT NULL"
    )
    assert rows == [("Xenova/all-MiniLM-L6-v2", 384)]
    assert len(api.ok("POST", "/query", {"query": "scan for security holes"})["results"]) > 1
    eventually(lambda: installation.sql("SELECT count(*) FROM authoring.outbox") == [(0,)])


def test_each_version_is_searched_as_it_was(api, review):
    api.ok("PUT", review, canvas([clone(), SCAN]))
    then = api.ok("GET", f"{review}?at_version=1")["version_info"]["created_at"]
    assert pairs(ask(api, review, "source code")) == [("clone", "scan")]
    assert pairs(ask(api, review, "source code", version=1)) == [("clone", "analyze")]
    assert pairs(ask(api, review, "source code", as_of=then)) == [("clone", "analyze")]
    past = ask(api, "", "source code", as_of=then)
    assert (pairs(past), past["results"][0]["version"]) == ([("clone", "analyze")], 1)


def test_filters_apply_before_the_cut(api, review):
    question = "clone the repository and analyze the source code"
    assert pairs(ask(api, review, question, top_k=1, relation_type="dependency")) == [("analyze", "scan")]
    assert pairs(ask(api, review, question, confidence_floor=0.9)) == [("clone", "analyze")]
    cut = api.ok(
        "POST", f"{review}/query/semantic/edges", {"query": "scan code for vulnerabilities", "top_k": 1}
    )
    assert (len(cut["results"]), cut["total_count"], cut["has_more"], cut["search_type"]) == (
        1,
        3,
        True,
        "edges",
    )


def test_an_unrelated_question_finds_nothing(api, review):
    questions = (
        "recipe for banana pancakes",
        "Where do we book a taxi?",
        "where is the code uploaded to Dropbox",
    )
    assert [ask(api, review, question)["results"] for question in questions] == [[]] * 3


def test_paths_lead_from_the_results_to_a_target(api, review):
    answer = ask(
        api, review, "security scan of the code", find_paths=True, target_node_id="scan", max_path_depth=1
    )
    [routes] = answer["paths"]
    assert routes["paths_found"] == [
        {
            "node_ids": ["analyze", "scan"],
            "relation_types": ["dependency"],
            "distance": 1,
            "total_confidence": 0.85,
        }
    ]


def test_path_search_ends_on_a_dense_graph(api):
    ids = [f"step {n:02}" for n in range(30)]
    edges = [
        edge for n, source in enumerate(ids) for target in ids[n + 1 :] for edge in chain(source, target)
    ]
    workflow = api.create(canvas([node(node_id) for node_id in ids], edges))
    api.await_index()
    found = ask(api, workflow, "step", find_paths=True, target_node_id=ids[-1], max_path_depth=20)["paths"]
    assert {routes["shortest_distance"] for routes in found} == {1}


def test_the_library_is_searched_for_whole_workflows(api, review):
    lending = api.create(loan())
    api.await_index()
    for question, expected in (("is this borrower's debt too high", lending), ("audit a codebase", review)):
        best = ask(api, "", question, search_type="workflows")["results"][0]
        assert f"/workflows/{best['workflow_id']}" == expected


def test_an_edit_embeds_only_what_it_changed(installation, api, review):
    api.await_index()
    before = texts(installation, api)
    api.ok("PUT", review, canvas([clone(), ANALYZE, SCAN, REPORT | {"label": "Summary"}]))
    api.await_index()
    after = texts(installation, api)
    assert before.items() <= after.items()
    # The node's heading and description, its edge, and the workflow.
    assert ["Summary" in text for text in after.keys() - before.keys()] == [True] * 4


def test_what_a_node_does_is_indexed_and_no_credential(installation, api):
    key = "zz-live-9f8A7b6C5d4E3f2G1h0J"  # a save refuses only what is sure to be a credential
    inputs = {
        "url": value(f"https://user:hunter@billing.example.com/hooks/opensesame?k={key}"),
        "headers": value({"X-Subject": "swordfish"}),
        "body": {"object": {"password": value("letmein"), "message": {"secret": "BILLING_KEY"}}},
    }
    prompt = value(f"Translate the complaint into Portuguese. Use {key}. The password is trustnoone")
    nodes = [
        node("one", "http_request", inputs=inputs),
        effect("two", prompt),
        below("three", "input.age", 18),
    ]
    workflow = api.create(canvas(nodes))
    for query, expected in (
        ("billing.example.com", "one"),
        ("foreign language", "two"),
        ("age under 18", "three"),
    ):
        assert ask(api, workflow, query, search_type="entities")["results"][0]["id"] == expected
    tenant = api.ok("GET", "/me")["customer_id"]
    facts = installation.sql("SELECT facts::text FROM graphrag.facts WHERE tenant_id = $1", tenant)
    stored = f"{texts(installation, api)} {facts}"
    secrets = ("9f8A7", "hunter", "opensesame", "swordfish", "letmein", "trustno")
    assert [secret for secret in secrets if secret in stored] == []


def test_an_authors_wording_is_searched(api):
    edges = chain("a", "b", "c")
    edges[1]["relation_wording"] = {"notes": "Required by the banking regulator"}
    workflow = api.create(canvas([node("a"), node("b"), node("c")], edges))
    assert pairs(ask(api, workflow, "financial compliance rules"))[0] == ("b", "c")


def test_ranking_profiles(api):
    def notice(number, confidence):
        edge = {
            "source": f"order{number}",
            "target": f"mail{number}",
            "relation_wording": {"confidence": confidence},
        }
        return [node(f"order{number}", label="Order"), node(f"mail{number}", label="Email the buyer")], [edge]

    (first, sure), (second, unsure) = notice(1, 0.9), notice(2, 0.4)
    workflow = api.create(canvas(first, sure))
    api.ok("PUT", workflow, canvas(first + second, sure + unsure))

    def ranked(profile, query="write to the customer"):
        return [source for source, _ in pairs(ask(api, workflow, query, ranking_profile=profile))]

    assert (ranked("confidence"), ranked("recent")) == (["order1", "order2"], ["order2", "order1"])
    assert (ranked("keywords"), len(ranked("keywords", "buyers")), len(ranked("semantic"))) == ([], 2, 2)


def test_reindexing_gives_the_same_answers(installation, api, review):
    questions = ("look for weaknesses", "what was added in version 2", "what follows Analyze")
    before = [ask(api, review, question)["results"] for question in questions]
    stored = texts(installation, api)
    done = installation.command("reindex", EDGEWISE_API_KEY=api.key)
    assert (done.returncode, done.stdout) == (0, "The index is rebuilt, with Xenova/all-MiniLM-L6-v2.\n")
    rebuilt = texts(installation, api)
    assert (rebuilt.keys(), rebuilt.items() & stored.items()) == (stored.keys(), set())
    assert [ask(api, review, question)["results"] for question in questions] == before


@pytest.mark.parametrize(
    "query",
    [
        "'; -- \\ & | !(a:*",
        "?",
        "%_",
        "日本語の質問",
        "x" * 4000,
        "what follows " * 300,
        "changes since 9999-12-31",
    ],
)
def test_any_text_can_be_asked(api, review, query):
    for path in (review, ""):
        assert ask(api, path, query, search_type="all", answer=True)["query"] == query


def test_a_workflow_that_cannot_be_indexed_is_reported_and_holds_up_no_other(installation, api):
    installation.sql(
        "ALTER TABLE graphrag.facts ADD CONSTRAINT poisoned CHECK (workflow_id <> 'poison') NOT VALID"
    )
    try:
        api.ok("PUT", "/workflows/poison", loan())
        for _ in range(3):
            assert ask(api, "/workflows/poison", "debt")["warnings"][0]["code"] == "index_behind"
        assert pairs(ask(api, api.create(loan()), "debt ratio"))
        status = api.ok("GET", "/index/status")
        assert (status["pending"], [failure["workflow_id"] for failure in status["failing"]]) == (
            1,
            ["poison"],
        )
    finally:
        installation.sql("ALTER TABLE graphrag.facts DROP CONSTRAINT poisoned")
    assert pairs(ask(api, "/workflows/poison", "debt ratio"))
    assert api.ok("GET", "/index/status")["failing"] == []


def test_a_question_about_the_library_counts_what_was_just_saved(api):
    for count in range(1, 4):
        api.create(loan())
        assert ask(api, "", "how many workflows are there", search_type="all")["total_count"] == count


def test_an_exact_question_is_refused_while_the_index_lacks_what_it_is_about(installation, api):
    how_many = {"query": "how many nodes are there"}
    sound = api.create(loan())
    installation.sql(
        "ALTER TABLE graphrag.facts ADD CONSTRAINT poisoned CHECK (workflow_id <> 'poison') NOT VALID"
    )
    try:
        api.ok("PUT", "/workflows/poison", loan())
        for path in ("", "/workflows/poison"):
            problem = api.refused(503, "index_behind", "POST", f"{path}/query", how_many)
            assert "poison" in problem["detail"]
        count = api.ok("POST", f"{sound}/query", how_many)["total_count"]
        assert count == len(loan()["nodes"])
        assert ask(api, "", "debt ratio")["warnings"][0]["code"] == "index_behind"
        api.ok("DELETE", "/workflows/poison")
        assert api.ok("POST", "/query", how_many)["total_count"] == count
    finally:
        installation.sql("ALTER TABLE graphrag.facts DROP CONSTRAINT poisoned")


def test_a_workflow_is_found_by_its_name_alone(api):
    for name in ("Arrears", "Refund handling"):
        api.create(loan() | {"name": name})
    api.await_index()
    for query in ("arrears", "Arrears", '"Arrears"', "refund", "refund handling", "Refund handling"):
        first = api.ok("POST", "/query", {"query": query})["results"][0]
        assert query.strip('"').lower() in first["workflow_name"].lower()
