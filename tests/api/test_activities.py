import json

import pytest

from tests.canvases import canvas, clone, links, node, path

COUNT = {
    "name": "CountLinesActivity",
    "inputs": {"path": {"type": "string", "required": True}},
    "outputs": {"lines": {"type": "object"}},
}
USES_IT = canvas([clone(), node("count", "count-lines")])
ROUTE = "/catalog/activities/count-lines"


def own(api):
    return {
        entry["type"]: entry["version"] for entry in api.ok("GET", "/catalog")["items"] if entry["version"]
    }


def test_an_activity_is_bound_suggested_and_kept_to_its_tenant(installation, api):
    api.ok("PUT", ROUTE, COUNT)
    saved = api.ok("POST", "/workflows", USES_IT | {"edges": [], "auto_reason": True})
    assert (links(saved["canvas"]["edges"]), saved["diagnostics"]) == ([("clone", "count")], [])
    assert saved["canvas"]["nodes"][1]["inputs"] == {"path": path("nodes.clone.path")}
    assert saved["canvas"]["edges"][0]["metadata"]["target_activity"] == "CountLinesActivity"
    stranger = installation.new_tenant()
    assert (own(stranger), stranger.ok("POST", "/workflows", USES_IT)["diagnostics"][0]["code"]) == (
        {},
        "unknown_node_type",
    )


def test_it_is_versioned_and_what_is_published_keeps_its_version(api):
    assert [api.ok("PUT", ROUTE, COUNT)["version"] for _ in range(2)] == [1, 1]
    workflow = api.create(USES_IT)
    assert api.ok("POST", f"{workflow}/publish", {"version": 1})["pins"]["activities"] == {"count-lines": 1}
    api.ok("PUT", workflow, {"name": "Draft"})

    def findings():
        return [
            [d["code"] for d in api.ok("GET", workflow + query)["diagnostics"]]
            for query in ("?published=true", "")
        ]

    assert api.ok("PUT", ROUTE, COUNT | {"inputs": {}})["version"] == 2
    assert findings() == [[], ["unknown_input"]]
    api.ok("DELETE", f"{ROUTE}?force=true")
    assert (findings(), own(api)) == ([[], ["unknown_node_type"]], {})
    assert api.ok("GET", f"{ROUTE}?version=1")["inputs"] == COUNT["inputs"]
    api.refused(404, "activity_not_found", "GET", ROUTE)


def test_a_built_in_type_neither_captures_nor_is_captured(installation, api):
    api.refused(409, "built_in_type", "PUT", "/catalog/activities/report", COUNT)
    api.ok("PUT", ROUTE, COUNT)
    # As if the tenant had registered the name before a release made it a built-in type.
    installation.sql(
        "UPDATE authoring.activities SET type = 'report' WHERE tenant_id = $1",
        api.ok("GET", "/me")["customer_id"],
    )
    assert api.ok("POST", "/workflows", canvas([clone(), node("a", "report")]))["canvas"]["nodes"][1][
        "inputs"
    ].keys() == {"path"}


@pytest.mark.parametrize(
    "document",
    [
        COUNT,
        [COUNT],
        {"activities": [COUNT]},
        {"activities": {COUNT["name"]: {key: COUNT[key] for key in ("inputs", "outputs")}}},
    ],
)
def test_a_knowledge_base_file_in_any_wrapping(api, document):
    registered = api.ok("POST", "/catalog/activities", json.dumps(document).encode("utf-16"))
    assert (registered["items"][0]["inputs"], registered["losses"], own(api)) == (
        COUNT["inputs"],
        [],
        {COUNT["name"]: 1},
    )


def test_a_knowledge_base_lists_what_it_drops_and_is_taken_whole_or_not_at_all(api):
    extra = COUNT | {"type": "count", "timeout": 5, "outputs": {"n": {"type": "integer", "unit": "lines"}}}
    broken = [extra, {"name": "two words"}, {"name": "Bad", "inputs": {"x": {"type": {"type": "thing"}}}}]
    problem = api.refused(422, "invalid_file", "POST", "/catalog/activities", broken)
    assert ([error["pointer"] for error in problem["errors"]], own(api)) == (["/1/name", "/2"], {})
    api.refused(409, "built_in_type", "POST", "/catalog/activities", [extra, {"name": "start"}])
    assert own(api) == {}
    [loss] = api.ok("POST", "/catalog/activities", [extra])["losses"]
    assert (loss["message"], own(api)) == ("Not kept from count: timeout, outputs.n.unit.", {"count": 1})
