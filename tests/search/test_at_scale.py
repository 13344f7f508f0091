"""Filters, time and pages in a library so large that the vector index is used.

Nobody has time to save it through the API, so its rows are made from those of one saved edge.
"""

import pytest

from tests.canvases import canvas, chain, node

pytestmark = pytest.mark.slow

EDGES = 7000
COPIES = """
WITH numbered AS (SELECT n FROM generate_series(1, $2::int) n),
model AS (SELECT * FROM graphrag.facts WHERE tenant_id = $1 AND kind = 'edge'),
texts AS (
    INSERT INTO graphrag.texts (tenant_id, digest, text, model, embedding)
    SELECT tenant_id, decode(md5(n::text), 'hex'), 'copy', t.model, t.embedding + (
        SELECT array_agg(0.05 * sin(n * place * place))::halfvec FROM generate_series(1, 384) place)
    FROM generate_series(0, 399) n, model JOIN graphrag.texts t USING (tenant_id)
    WHERE t.digest = text_digest)
INSERT INTO graphrag.facts
SELECT (jsonb_populate_record(model, jsonb_build_object(
    'key', 'copy' || n, 'text_digest', decode(md5((n % 400)::text), 'hex'), 'confidence', n::float / $2,
    'valid_until', CASE WHEN n % 7 = 1 THEN now() END))).*
FROM numbered, (SELECT f FROM graphrag.facts f WHERE tenant_id = $1 AND kind = 'edge') AS one(model)
"""


@pytest.fixture(scope="module")
def library(installation):
    api = installation.new_tenant()
    saved = api.ok("POST", "/workflows", canvas([node("Receive invoice"), node("Pay supplier")]))
    api.await_index()
    installation.sql(COPIES, api.ok("GET", "/me")["customer_id"], EDGES)
    return api, saved["version_info"]["created_at"]


def ask(api, path="", **options):
    body = {"query": "pay the invoice", "search_type": "edges", "ranking_profile": "semantic"}
    return api.ok("POST", f"{path}/query", body | options)


def ids(answer):
    return [result["id"] for result in answer["results"]]


@pytest.mark.parametrize("share", [0.001, 0.01, 0.5])
def test_a_filter_never_shrinks_the_results(library, share):
    api, then = library
    floor = 1 - share + 1e-9
    passing = {f"copy{n}" for n in range(1, EDGES + 1) if n / EDGES >= floor}
    ended = {f"copy{n}" for n in range(1, EDGES + 1, 7)}
    for options, matches in (({}, passing - ended), ({"as_of": then}, passing)):
        found = ask(api, confidence_floor=floor, top_k=50, **options)
        copies = [each for each in ids(found) if each.startswith("copy")]
        assert (len(ids(found)), set(copies) <= matches) == (min(50, len(matches)), True)


@pytest.mark.parametrize(
    "options",
    [{}, {"ranking_profile": "default"}, {"plan": {"intent": "list"}}, {"plan": {"intent": "changes"}}],
)
def test_pages_joined_equal_one_large_query(library, options):
    api, _ = library
    joined, cursor = [], None
    for _ in range(4):
        page = ask(api, top_k=50, cursor=cursor, **options)
        joined, cursor = joined + ids(page), page["next_cursor"]
    assert (joined, len(set(joined))) == (ids(ask(api, top_k=200, **options)), 200)


def test_a_text_unlike_all_others_is_found_and_nonsense_is_not(library):
    api, _ = library
    api.create(canvas([node("Tune piano")]))
    api.await_index()
    options = {"search_type": "all", "ranking_profile": "default"}
    assert "Tune piano" in ids(ask(api, query="musical instrument", **options))
    assert ids(ask(api, query="volcanic eruptions on Jupiter", **options)) == []


@pytest.mark.parametrize("is_library", [False, True])
def test_a_save_between_pages_moves_nothing(api, is_library):
    names = [f"pay invoice {number}" for number in range(5)]
    workflow = api.create(canvas([node(name) for name in names]))
    api.await_index()
    path = "" if is_library else workflow
    whole, first = ask(api, path), ask(api, path, top_k=2)
    api.ok("PUT", workflow, canvas([node(name) for name in names[:2]]))
    api.await_index()
    last = ask(api, path, top_k=2, cursor=first["next_cursor"])
    assert (ids(first) + ids(last), last["next_cursor"]) == (ids(whole), None)
    api.refused(
        422, "invalid_request", "POST", f"{path}/query", {"query": "pay", "cursor": first["next_cursor"]}
    )


def test_a_fact_ends_only_when_a_version_changes_it(installation, api):
    nodes = [node("Receive invoice"), node("Pay supplier"), node("Pay the supplier again")]
    workflow = api.create(canvas(nodes[:2]))
    api.create(canvas(nodes[1::-1]))  # says the opposite
    moved = [each | {"position": {"x": 1, "y": 2}} for each in nodes]
    api.ok("PUT", workflow, canvas(moved, chain(*(each["id"] for each in nodes))))
    api.await_index()
    query = "SELECT kind FROM graphrag.facts WHERE tenant_id = $1 AND until_version IS NOT NULL"
    assert installation.sql(query, api.ok("GET", "/me")["customer_id"]) == [("workflow",)]
