"""What an editor needs in order to draw a canvas and make its forms."""

from edgewise_core.language.comparisons import COMPARATORS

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


def test_the_outline_lists_paths_that_a_rule_can_read(api):
    items = {"type": "array", "items": {"properties": {"unit price": {"type": "number"}}}}
    contract = {
        "input": {"type": "object", "properties": {"items": items}},
        "output": {"type": "object", "properties": {"offer": {"properties": {"rate": {"type": "number"}}}}},
        "output_bindings": {"bound": {"value": 1}},
    }
    nodes = [
        {"id": "say", "type": "answer"},
        {"id": "done", "type": "end", "inputs": {"result": {"value": "fine"}}},
    ]
    workflow = api.create({"contract": contract, "nodes": nodes})
    api.ok("PUT", workflow, {"nodes": [], "contract": {}})
    paths = api.ok("GET", f"{workflow}/outline?version=1")["rule_paths"]
    assert paths == [
        "outcome",
        *(f"output.{name}" for name in ("result", "bound", "answer", "offer", "offer.rate")),
        "input.items",
        "input.items[0]",
        'input.items[0]["unit price"]',
    ]
    rules = [{"name": path, "always": {"left": {"path": path}, "op": "exists"}} for path in paths]
    assert len(api.ok("PUT", f"{workflow}/checks", {"rules": rules})["rules"]) == len(paths)
    assert api.ok("GET", f"{workflow}/outline")["rule_paths"] == ["outcome"]


def test_the_outline_says_when_it_leaves_paths_out(api):
    def is_cut(schema):
        return api.ok("GET", f"{api.create({'contract': {'input': schema}})}/outline")["has_more_rule_paths"]

    deep = {}
    for _ in range(8):
        deep = {"properties": {"a": deep}}
    wide = {"properties": {f"f{n}": {} for n in range(20_001)}}
    assert [is_cut(each) for each in (deep, {"properties": {"a": deep}}, wide)] == [False, True, True]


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
