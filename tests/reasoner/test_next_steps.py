from tests.canvases import SCAN, START, canvas, chain, clone, end, fields, loan, node, path, pause, value


def next_types(api, workflow, after, **more):
    reply = api.ok("GET", f"{workflow}/reason/next-nodes", params={"after": after, **more})
    return {each["type"]: each["reason"] for each in reply["suggestions"]}


def bindings(api, workflow, node_id):
    return api.ok("GET", f"{workflow}/reason/bindings", params={"node_id": node_id})


def llm(node_id="write"):
    return node(node_id, "llm", inputs={"prompt": value("Hello")})


def test_the_next_node_follows_public_workflows_and_then_the_tenants_own(installation):
    api = installation.new_tenant()
    workflow = api.create(canvas([START, llm()], input=fields(sys_query="string")))
    assert next(iter(next_types(api, workflow, "write"))) == "answer"
    for _ in range(4):
        api.create(canvas([START, llm(), pause("ask")]))
    assert next(iter(next_types(api, workflow, "write").items())) == (
        "pause",
        "It follows a node of type “Language model” in 4 of your other workflows.",
    )


def test_an_activity_that_needs_an_output_comes_next(installation):
    api = installation.new_tenant()
    workflow = api.create(canvas([clone(), end()]))
    assert set(list(next_types(api, workflow, "clone"))[:2]) == {"analyze-code", "security-scan"}
    assert next_types(api, workflow, "done") == {}
    asking = f"{workflow}/reason/next-nodes"
    api.refused(404, "node_not_found", "GET", asking, params={"after": "ghost"})
    api.refused(422, "invalid_request", "GET", asking, params={"after": "clone", "outcome": "perhaps"})


def test_a_dropped_node_is_bound_by_the_replys_edits(api):
    workflow = api.create(canvas([START, llm(), node("say", "answer")], input=fields(topic="string")))
    reply = bindings(api, workflow, "say")
    assert reply["inputs"]["text"][0]["reason"].startswith("It comes from write, just before.")
    edited = api.ok("POST", f"{workflow}/edits", {"operations": reply["operations"]})
    assert edited["canvas"]["nodes"][2]["inputs"] == {"text": path("nodes.write.response")}
    assert bindings(api, workflow, "say")["inputs"] == {}


def test_a_source_with_the_inputs_name_comes_first(api):
    workflow = api.create(canvas([clone(), llm(), SCAN]))
    assert bindings(api, workflow, "scan")["inputs"]["path"][0]["path"] == "nodes.clone.path"


def test_a_formula_is_offered_the_result_before_it(api):
    document = loan()
    nodes = [*document["nodes"][:2], node("check", "condition")]
    workflow = api.create(document | {"nodes": nodes, "edges": chain("start", "ratio", "check")})
    assert bindings(api, workflow, "check")["fields"][0]["path"] == "nodes.ratio.result"


def test_each_suggested_expression_suits_its_input(api):
    schema = fields(count="integer", name="string") | {"required": ["count"]}
    nodes = [
        START,
        node("call", "http_request", inputs={"url": value("http://127.0.0.1:9/")}),
        node("ask", "llm"),
    ]
    workflow = api.create(canvas(nodes, input=schema))
    for index, port in ((1, "query"), (2, "prompt")):
        offered = bindings(api, workflow, nodes[index]["id"])["inputs"]
        assert "bearer_token" not in offered
        assert len(offered[port]) > 1
        for source in offered[port]:
            tried = [*nodes[:2], llm("ask")]
            tried[index] = tried[index] | {"inputs": tried[index]["inputs"] | {port: source["expression"]}}
            assert api.ok("POST", f"{workflow}/validate", {"nodes": tried})["valid"], source
