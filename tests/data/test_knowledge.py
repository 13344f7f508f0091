from tests.canvases import canvas, node, path

DOCUMENTS = {
    "leave": b"Staff get twenty-five days of paid holiday in each year.",
    "travel": b"Train tickets are refunded within a month of the journey.",
}


def retrieving(api, **config):
    step = node("n", "knowledge_retrieval", config=config, inputs={"query": path("input.question")})
    return api.create(canvas([step], output_bindings={"found": path("nodes.n")}))


def test_passages_of_several_knowledge_bases_are_ranked_together(api, installation):
    for name, text in DOCUMENTS.items():
        api.ok("POST", "/knowledge-bases", {"id": name, "name": name})
        api.ok("POST", f"/knowledge-bases/{name}/documents", text, params={"filename": f"{name}.txt"})
    workflow = retrieving(api, knowledge_base_ids=list(DOCUMENTS), top_k=1)
    found = api.run(workflow, {"question": "Are train tickets refunded?"})["output"]["found"]
    assert (found["context"], found["total_found"]) == (DOCUMENTS["travel"].decode(), 1)
    assert found["results"][0]["document_name"] == "travel.txt"
    assert api.run(workflow, {"question": " "})["output"]["found"]["results"] == []
    assert api.run(workflow, {"question": "train " * 700})["error"]["code"] == "limit_exceeded"

    stranger = installation.new_tenant()
    error = stranger.run(retrieving(stranger, knowledge_base_ids=["travel"]), {"question": "train"})["error"]
    assert error["code"] == "knowledge_base_not_found"
