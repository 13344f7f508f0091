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


def test_a_part_of_a_text_without_spaces_is_found(api):
    texts = {
        "leave": "员工每年享有二十五天带薪假期。",
        "parts": "型号AB123的保修期为两年。",
        "other": "Trains.",
    }
    api.ok("POST", "/knowledge-bases", {"id": "zh", "name": "zh"})
    for name, text in texts.items():
        api.ok("POST", "/knowledge-bases/zh/documents", text.encode(), params={"filename": f"{name}.txt"})
    for query, name in (
        ("假期", "leave"),
        ("带薪假期有多少天", "leave"),
        ("保修", "parts"),
        ("ab123", "parts"),
    ):
        found = api.ok("POST", "/knowledge-bases/zh/search", {"query": query, "mode": "fulltext"})
        assert [each["document_name"] for each in found["results"]] == [f"{name}.txt"]
