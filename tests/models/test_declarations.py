"""What is found when a canvas is saved, and the extractor's methods that the walk computes."""

import pytest

from edgewise_core.nodes.models.choices import Classification, Deciding
from tests.canvases import START, canvas, chain, end, node, on, path, value
from tests.core.support import diagnostics, run, walk

SECRET = {"secret": "TOKEN"}
ASK = {"prompt": value("Hello")}
QUESTION = {"state": value("x"), "instructions": value("Which?")}
SOURCE = {"source": value("x")}
FETCH = {"name": "fetch", "activity": "http_request"}
MCP_URL = "https://tools.example.com/mcp"
ORDER = {"id": 7, "tags": ["a", "b"], "items": [{"sku": "A-1", "price": "2.50"}, {"sku": "B-2", "price": 9}]}


def errors(document):
    return [(found.code, found.message) for found in diagnostics(document) if found.severity == "error"]


def extracting(method, source, **parameter):
    config = {"method": method, "parameters": [{"name": "x", **parameter}]}
    extractor = node("n", "parameter_extractor", config=config, inputs={"source": value(source)})
    return canvas([START, extractor, end(x=path("nodes.n.x"))])


def one(method, **parameter):
    return {"method": method, "parameters": [{"name": "x", **parameter}]}


@pytest.mark.parametrize(
    ("kind", "config", "inputs", "code", "words"),
    [
        ("llm", {"json_schema": {"type": "text"}}, ASK, "invalid_config", "Not a valid JSON Schema"),
        ("llm", {"extra": {"model": "dearer"}}, ASK, "invalid_config", "sets 'model' by itself"),
        ("llm", {}, ASK | {"context": SECRET}, "misplaced_secret", "secret"),
        (
            "question_classifier",
            {"categories": ["a", "a"]},
            {"text": value("x")},
            "invalid_config",
            "2 outcomes",
        ),
        ("decision", {"options": ["error"]}, QUESTION, "invalid_config", "reserved"),
        ("decision", {}, QUESTION, "invalid_config", "no option yet"),
        ("decision", {"question_type": "score", "options": ["low"]}, QUESTION, "invalid_config", "2 to 10"),
        (
            "decision",
            {"question_type": "noul", "confidence_threshold": 0.9},
            QUESTION,
            "invalid_config",
            "noul",
        ),
        ("parameter_extractor", one("regex"), SOURCE, "invalid_config", "needs a pattern"),
        ("parameter_extractor", one("regex", pattern="(?=a)"), SOURCE, "invalid_config", "not an RE2"),
        ("parameter_extractor", one("json_path", json_path="$["), SOURCE, "invalid_config", "not a JSONPath"),
        ("parameter_extractor", one("model", default=1), SOURCE, "invalid_config", "default of x"),
        ("tool", {}, {}, "invalid_config", "either activity or mcp_url"),
        ("tool", {"mcp_url": MCP_URL}, {}, "invalid_config", "Set tool"),
        ("tool", {"activity": "clone-rep"}, {}, "unknown_tool", "no 'clone-rep'"),
        ("tool", {"activity": "pause"}, {}, "unknown_tool", "cannot be a tool"),
        ("tool", {"activity": "agent"}, {}, "unknown_tool", "cannot be a tool"),
        ("tool", {"activity": "http_request", "settings": {"method": "?"}}, {}, "invalid_config", "method"),
        ("tool", {"activity": "http_request"}, {}, "unbound_input", "needs url"),
        (
            "tool",
            {"activity": "llm"},
            {"arguments": {"object": {"prompt": SECRET}}},
            "misplaced_secret",
            "llm",
        ),
        ("agent", {}, {"prompt": SECRET}, "misplaced_secret", "would be shown"),
        ("agent", {"tools": [FETCH, FETCH]}, ASK, "invalid_config", "2 tools"),
        ("agent", {"tools": [FETCH | {"only": ["url", "qery"]}]}, ASK, "unknown_input", "qery"),
        ("agent", {"tools": [FETCH | {"only": ["query"]}]}, ASK, "unbound_input", "needs url"),
        ("agent", {"tools": [FETCH]}, ASK | {"fixed_arguments": value({"fech": {}})}, "unknown_tool", "fech"),
        ("media_generation", {"seconds": 4}, ASK, "invalid_config", "for a video"),
    ],
)
def test_a_mistake_is_named_on_save(kind, config, inputs, code, words):
    [(found, message)] = errors(canvas([START, node("n", kind, config=config, inputs=inputs), end()]))
    assert (found, words in message) == (code, True), message


def test_what_a_type_doubts_about_its_settings_is_said_of_a_tool_too():
    config = {"activity": "code", "settings": {"source": "import numpy\ndef main(inputs):\n    return {}"}}
    [found] = diagnostics(canvas([START, node("n", "tool", config=config), end()]))
    assert (found.node_id, "numpy" in found.message) == ("n", True)


def test_a_read_of_checked_json_is_checked_against_its_schema():
    schema = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
    llm = node("n", "llm", config={"json_schema": schema}, inputs=ASK)
    assert errors(canvas([START, llm, end(age=path("nodes.n.data.age"))])) == []
    assert "agee" in errors(canvas([START, llm, end(age=path("nodes.n.data.agee"))]))[0][1]


def test_the_fallback_needs_an_edge_once_it_can_be_taken():
    def decision(**config):
        nodes = [
            START,
            node("n", "decision", config={"options": ["a", "b"], **config}, inputs=QUESTION),
            end(),
        ]
        return canvas(nodes, chain("start", "n") + on("n", a="done", b="done"))

    assert diagnostics(decision()) == []
    assert errors(decision(confidence_threshold=0.5)) == [
        ("missing_branch", "n has no edge for its outcome 'default'.")
    ]


def test_renaming_an_outcome_does_not_change_what_the_model_is_asked():
    renamed = Classification.with_outcome_renamed({"categories": ["a", "b"], "otherwise": "a"}, "a", "z")
    config = Classification.model_validate(renamed)
    assert (config.outcomes(), [each.name for each in config.categories]) == (("z", "b"), ["a", "b"])
    assert Deciding.with_outcome_renamed({"options": ["a"]}, "default", "unsure")["fallback"] == "unsure"
    assert Deciding.with_outcome_renamed({"options": 5}, "a", "z") is None


@pytest.mark.parametrize(
    ("source", "parameter", "expected"),
    [
        ("about #4711 or #12", {"pattern": r"#(\d+)"}, "4711"),
        ("é #007", {"pattern": r"#(\d+)", "type": "integer"}, 7),
        ("costs 2.50", {"pattern": r"[\d.]+", "type": "number"}, 2.5),
        ("urgent: No", {"pattern": r": (\w+)", "type": "boolean"}, False),
        ('a {"b": 1}', {"pattern": r"\{.*\}", "type": "object"}, {"b": 1}),
        ("1 and 22", {"pattern": r"\d+", "type": "array"}, ["1", "22"]),
        (
            "1 and 22",
            {"pattern": r"\d+", "type": "array", "json_schema": {"items": {"type": "integer"}}},
            [1, 22],
        ),
        ("none", {"pattern": r"\d+"}, None),
        ("none", {"pattern": r"\d+", "type": "integer", "required": True, "default": 0}, 0),
        ("a" * 5000, {"pattern": "(a+)+b"}, None),
        (ORDER, {"json_path": "$.id", "type": "integer"}, 7),
        (ORDER, {"json_path": "$.id"}, "7"),
        ('{"id": 7}', {"json_path": "$.id", "type": "any"}, 7),
        (ORDER, {"json_path": "$.items[0].price", "type": "number"}, 2.5),
        (ORDER, {"json_path": "$.tags", "type": "array"}, ["a", "b"]),
        (ORDER, {"json_path": "$..sku", "type": "array"}, ["A-1", "B-2"]),
        (ORDER, {"json_path": "$.items[?@.price > 5].sku", "type": "array"}, ["B-2"]),
        (ORDER, {"json_path": "$.items[?match(@.sku, 'A-.')].sku"}, "A-1"),
        (["a" * 5000], {"json_path": "$[?search(@, '(a|aa)+b')]"}, None),
        (ORDER, {"json_path": "$.missing", "default": "none"}, "none"),
    ],
    ids=lambda case: str(case)[:30],
)
def test_patterns_and_paths_need_no_model(source, parameter, expected):
    document = extracting("regex" if "pattern" in parameter else "json_path", source, **parameter)
    assert repr(run(document).result.output["x"]) == repr(expected)


@pytest.mark.parametrize(
    ("source", "parameter", "code"),
    [
        ("none", {"pattern": r"\d+", "required": True}, "parameter_missing"),
        ("2.5", {"pattern": r".+", "type": "integer"}, "wrong_type"),
        ("nan", {"pattern": r".+", "type": "number"}, "wrong_type"),
        ("maybe", {"pattern": r".+", "type": "boolean"}, "wrong_type"),
        ("red", {"pattern": r".+", "json_schema": {"enum": ["blue"]}}, "wrong_type"),
        ("a" * 10_001, {"pattern": "a", "type": "array"}, "limit_exceeded"),
        ("not JSON", {"json_path": "$.id"}, "cast_failed"),
        (list(range(1000)), {"json_path": "$[?$[?$[?@ < 0]]]"}, "limit_exceeded"),
    ],
    ids=lambda case: str(case)[:30],
)
def test_what_cannot_be_extracted_fails_the_node(source, parameter, code, monkeypatch):
    monkeypatch.setattr("edgewise_core.nodes.models.json_path._MOST_STEPS", 10_000)
    document = extracting("regex" if "pattern" in parameter else "json_path", source, **parameter)
    assert run(document).result.code == code


def test_the_model_method_is_an_effect():
    assert [effect.node.id for effect in walk(extracting("model", "text")).advance()] == ["n"]
