import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise import Client
from edgewise_graphrag.knowledge.chunking import chunks_of

HANDBOOK = b"""\
# Handbook

## Holidays

Everyone has 25 days a year. Unused days lapse in March.

## Expenses

Keep the receipt of every train ticket and hotel stay, and hand in form ZX-417 within a month.

```sh
# not a heading
```
"""


@pytest.fixture
def handbook(api):
    api.ok("POST", "/knowledge-bases", {"id": "handbook", "name": "Handbook"})
    api.ok("POST", "/knowledge-bases/handbook/documents?filename=handbook.md", HANDBOOK)
    return "/knowledge-bases/handbook"


def found(api, base, query, **options):
    return [
        each["chunk_index"]
        for each in api.ok("POST", f"{base}/search", {"query": query, **options})["results"]
    ]


def test_passages_are_found_by_meaning_and_by_words(api, handbook):
    assert found(api, handbook, "how much vacation do I get")[0] == 0
    assert found(api, handbook, "reimbursement for travel", mode="vector", top_k=1) == [1]
    assert found(api, handbook, "reimbursement for travel", mode="fulltext") == []
    assert found(api, handbook, "ZX-417", mode="fulltext") == found(api, handbook, "ZX-417", top_k=1) == [1]
    assert (
        found(api, handbook, "vacation", threshold=0.99)
        == found(api, handbook, "quantum chromodynamics")
        == []
    )


def test_a_knowledge_base_is_its_tenants_alone(installation, api, handbook):
    stranger = installation.new_tenant()
    [document] = api.ok("GET", f"{handbook}/documents")["items"]
    for method, path, body in (
        ("GET", "", None),
        ("DELETE", "", None),
        ("GET", "/documents", None),
        ("POST", "/documents", b"text"),
        ("DELETE", f"/documents/{document['id']}", None),
        ("POST", "/search", {"query": "days"}),
    ):
        stranger.refused(404, "knowledge_base_not_found", method, handbook + path, body)
    stranger.ok("POST", "/knowledge-bases", {"id": "handbook", "name": "Theirs"})
    assert found(stranger, handbook, "holidays") == []


def test_bad_requests_store_nothing(api, handbook):
    api.refused(409, "knowledge_base_exists", "POST", "/knowledge-bases", {"id": "handbook", "name": "Again"})
    api.refused(422, "invalid_request", "POST", "/knowledge-bases", {"name": "x", "chunk_overlap": 700})
    api.refused(422, "empty_document", "POST", f"{handbook}/documents", b" \n")
    api.refused(422, "unsupported_document", "POST", f"{handbook}/documents", b"\x89PNG\r\n\x1a\n\0\0")
    assert [base["document_count"] for base in api.ok("GET", "/knowledge-bases")["items"]] == [1]


def test_a_repeated_request_creates_one(api):
    once = {"Idempotency-Key": "once"}
    [base] = {
        api.ok("POST", "/knowledge-bases", {"id": "one", "name": "x"}, headers=once)["id"] for _ in range(2)
    }
    path = f"/knowledge-bases/{base}/documents"
    assert len({api.ok("POST", path, b"Some text.", headers=once)["id"] for _ in range(2)}) == 1


async def test_the_client_uploads_lists_and_deletes(api):
    async with Client(api.url, api.key) as client:
        base = await client.create_knowledge_base("Notes", chunk_size=100)
        kept = await client.add_document(base.id, "a.txt", b"Invoices are due in thirty days. " * 10)
        gone = await client.add_document(base.id, "b.md", HANDBOOK)
        assert (kept.format, kept.is_embedded, kept.chunk_count > 3) == ("text", True, True)
        await client.delete_document(base.id, gone.id)
        assert [document async for document in client.list_documents(base.id)] == [kept]
        passages = await client.search_knowledge_base(base.id, "days")
        assert {passage.document_name for passage in passages.results} == {"a.txt"}
        await client.delete_knowledge_base(base.id)
        assert [each async for each in client.list_knowledge_bases()] == []


def test_a_passage_knows_the_headings_above_it():
    chunks = chunks_of(HANDBOOK.decode(), 800, 100, has_headings=True)
    assert [chunk.headings for chunk in chunks] == ["Handbook > Holidays", "Handbook > Expenses"]


@given(st.text("ab .\n#。", max_size=400), st.integers(10, 60), st.integers(0, 5), st.booleans())
def test_chunks_keep_to_their_size_and_lose_nothing(text, size, overlap, has_headings):
    contents = [chunk.content for chunk in chunks_of(text, size, overlap, has_headings=has_headings)]
    assert all(0 < len(content) <= size and content in text for content in contents)
    kept, whole = "".join("".join(contents).split()), "".join(text.split())
    remaining = iter(kept)
    assert all(character in remaining for character in whole) if overlap else kept == whole
