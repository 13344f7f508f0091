"""What an editor needs in order to draw a canvas and make its forms."""

from edgewise_core.comparisons import COMPARATORS

ADULT = {"left": {"path": "input.age"}, "op": "gte", "right": {"path": "state.limits.age"}}


def test_the_outline_has_outcomes_reads_and_findings_of_any_version(api):
    nodes = [
        {"id": "adult", "type": "condition", "config": {"branches": [{"outcome": "yes", "when": ADULT}]}},
        {"id": "report", "type": "report"},
        {"id": "scan", "type": "security-scan"},
    ]
    workflow = api.create({"nodes": nodes, "edges": [{"source": "report", "target": "scan"}]})
    api.ok("PUT", workflow, {"edges": []})
    first = api.ok("GET", f"{workflow}/outline?version=1")
    adult = first["nodes"]["adult"]
    assert (adult["outcomes"], adult["reads"]) == (["yes", "otherwise"], ["input.age", "state.limits"])
    assert "is at least" in adult["outcome_reasons"]["yes"]
    assert first["disconnected_nodes"] == ["adult"]
    assert [(edge["source"], edge["kind"]) for edge in first["incompatible_edges"]] == [
        ("report", "no_outputs")
    ]
    assert len(api.ok("GET", f"{workflow}/outline")["disconnected_nodes"]) == 3
    api.refused(404, "version_not_found", "GET", f"{workflow}/outline?version=3")


def test_the_catalog_says_how_to_show_each_type(api):
    types = {entry["type"]: entry for entry in api.ok("GET", "/catalog")["items"]}
    assert {name for name, entry in types.items() if entry["category"] == "Activities"} == {
        name for name, entry in types.items() if entry["kind"] == "activity"
    }
    assert [types[name]["placement"] for name in ("end", "exit", "llm")] == ["top", "container", "anywhere"]
    assert types["code"]["config_schema"]["properties"]["source"]["x-editor"] == "code"
    branch = types["condition"]["config_schema"]["$defs"]["Branch"]
    assert branch["properties"]["outcome"]["x-editor"] == "outcome"


def test_the_vocabulary_has_every_operator_and_reducer(api):
    vocabulary = api.ok("GET", "/catalog/vocabulary")
    right = {each["op"]: each["right"] for each in vocabulary["comparators"]}
    assert right.keys() == COMPARATORS.keys()
    assert [right[op] for op in ("lt", "between", "in", "exists")] == ["value", "range", "list", None]
    assert vocabulary["reducers"][0] == {"name": "replace", "types": None}
