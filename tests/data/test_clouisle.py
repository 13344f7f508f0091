import hashlib
import io
import json
import zipfile

import pytest

from edgewise_authoring.formats.clouisle import CLOUISLE
from edgewise_authoring.formats.clouisle.package import read_package
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid
from tests.canvases import chain
from tests.core.support import diagnostics, run


def box(node_id, kind, parent=None, data=None, **settings):
    head, *rest = kind.split("_")
    own = {f"{head}{''.join(map(str.title, rest))}Config": settings}
    return {"id": node_id, "type": kind, "parentId": parent, "data": {"type": kind, **own, **(data or {})}}


def entry(**types):
    listed = [
        {"name": name, "type": kind.rstrip("?"), "required": "?" not in kind} for name, kind in types.items()
    ]
    return box("in", "user_input", data={"parameters": listed})


def answer(*references, node_id="out", parent=None):
    return box(node_id, "answer", parent, outputs=[{"sourceVariable": each} for each in references])


def assign(node_id, target, operation, parent=None, **value):
    return box(
        node_id,
        "variable_assignment",
        parent,
        assignments=[{"targetVariable": target, "operation": operation, **value}],
    )


def definition(*nodes, edges=None):
    top = [node["id"] for node in nodes if not node["parentId"]]
    return {"schema_version": 2, "nodes": list(nodes), "edges": chain(*top) if edges is None else edges}


def leaving(source, **targets):
    return [
        {"source": source, "sourceHandle": handle, "target": target} for handle, target in targets.items()
    ]


def translated(document):
    translation = CLOUISLE.translate(document, Limits())
    return translation.canvas.model_dump(), [loss.code for loss in translation.losses]


def answer_of(document, **inputs):
    canvas, losses = translated(document)
    assert (losses, diagnostics(canvas)) == ([], [])
    return run(canvas, inputs).result.output.get("answer")


def package(resource, folder="", checksum=None, **manifest):
    content = json.dumps(resource).encode()
    checksums = {"resources/resource.json": checksum or f"sha256:{hashlib.sha256(content).hexdigest()}"}
    manifest = {"format_version": "1", "resource_type": "workflow", "checksums": checksums} | manifest
    with zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{folder}manifest.json", json.dumps(manifest))
        archive.writestr(f"{folder}checksums.json", json.dumps(checksums))
        archive.writestr(f"{folder}resources/resource.json", content)
    return written.getvalue()


@pytest.mark.parametrize(
    ("kind", "operator", "value", "holds", "fails"),
    [
        ("number", "equals", "5", 5, 6),
        (" Number", "equals", "5", 5, 6),
        ("text", "equals", "5", "5", "5.0"),
        ("checkbox", "not_equals", "true", False, True),
        ("number", "less_or_equal", "0.95", 0, 1),
        ("number?", "greater_than", "-1", 0, None),
        ("text", "greater_than", "9", " 10 ", "many"),
        ("text?", "not_contains", "a", None, "cat"),
        ("array", "contains", "b", ["abc"], []),
        ("text", "regex_match", "b|c", "ca", "ab"),
        ("text", "regex_match", r"\w+$", "Müller", "M ller"),
        ("number", "is_empty", "", 0, 1),
        ("text?", "is_not_null", "", "", None),
        ("text", "starts_with", "{{in.x}}", "a", ...),
        ("number", "greater_than", "high", ..., 1),
    ],
)
def test_conditions_get_typed_literals_and_never_fail(kind, operator, value, holds, fails):
    test = {"variable": "{{in.x}}", "operator": operator, "value": value}
    branches = [
        {"id": "empty", "conditions": []},
        {"id": "yes", "conditions": [test]},
        {"id": "no", "type": "else"},
    ]
    sides = [box(name, "answer", data={"config": {"answerTemplate": name}}) for name in "yn"]
    edges = chain("in", "c") + leaving("c", yes="y", no="n")
    document = definition(
        entry(x=kind), box("c", "condition", data={"branches": branches}), *sides, edges=edges
    )
    for given, expected in ((holds, "y"), (fails, "n")):
        assert given is ... or answer_of(document, **{} if given is None else {"x": given}) == expected


def test_null_prints_as_nothing_and_a_value_is_never_a_reference():
    def said(**types):
        return definition(entry(**types), box("out", "answer", answerTemplate="Hi {{in.a}}, {{ b }}! {x}"))

    assert answer_of(said(a="text?", b="array"), b=[True, "é"]) == 'Hi , [true, "é"]! {x}'
    assert answer_of(said(a="text", b="number"), a="{{b}}", b=2) == "Hi {{b}}, 2! {x}"


def test_an_answer_joins_what_is_not_empty_and_the_last_one_counts():
    nodes = (
        entry(a="text", b="text?", c="number"),
        answer("{{in.a}}", node_id="z"),
        box("t", "template", template="x"),
    )
    last = answer("{{in.a}}", "{{in.b}}", "{{in.c}}", "{{t.output}}")
    assert (
        answer_of(definition(*nodes, last, edges=chain("in", "z") + chain("in", "t", "out")), a="", c=0)
        == "0\nx"
    )


def test_an_iteration_collects_what_its_children_append():
    inner = [
        box("first", "iteration_start", "each"),
        box(
            "line",
            "template",
            "each",
            template="{{ i }}/{{ n }}:{{ x }}",
            inputs=[
                {"name": name, "variableRef": reference}
                for name, reference in (("i", "{{index}}"), ("n", "{{each.total}}"), ("x", "{{each.item}}"))
            ],
        ),
        assign("keep", "each.results", "append", "each", variableRef="{{line.output}}"),
    ]
    each = box("each", "iteration", iteratorVariable="{{in.x}}", maxIterations=2)
    edges = chain("in", "each") + leaving("each", done="out") + chain("first", "line", "keep")
    document = definition(
        entry(x="array?"), each, *inner, answer("{{each.results}}", "{{line.output}}"), edges=edges
    )
    assert answer_of(document, x=["a", "b", "c"]) == '["0/2:a", "1/2:b"]\n1/2:b'
    assert answer_of(document) == "[]"


def test_a_loop_has_its_variables_and_tests_before_each_round():
    def counting(limit):
        exits = [{"variable": "{{loop.sum}}", "operator": "greater_than", "value": limit}]
        variables = [{"name": "sum", "type": "number", "defaultValue": "1"}]
        loop = box(
            "loop", "loop", exitConditions=exits, loopVariables=variables, indexVariable="i", maxIterations=5
        )
        adding = assign("add", "sum", "append", "loop", variableRef="{{i}}")
        return definition(entry(), loop, adding, answer("{{loop.i}} rounds, {{loop.sum}}"))

    assert [answer_of(counting(limit)) for limit in ("0", "3", "99")] == [
        "0 rounds, 1",
        "3 rounds, 4",
        "5 rounds, 11",
    ]


def test_assignments_reach_globals_and_other_nodes_outputs():
    nodes = [
        box("t", "template", template="a", outputVariable="text"),
        assign("one", "conversation.log", "overwrite", variableRef="{{t.text}}"),
        assign("two", "t.text", "append", variableRef="{{log}}!"),
        assign("three", "in.x", "clear"),
    ]
    said = answer("{{conversation.log}} {{t.text}} {{two.text}} [{{in.x}}] {{sys.workflow_run_id}}")
    assert answer_of(definition(entry(x="text"), *nodes, said), x="gone") == "a aa! aa! [] run-1"


def test_every_other_type_becomes_a_valid_node():
    text, file = "{{in.text}}", "{{in.file}}"
    categories = [{"id": "a", "name": "Billing"}, {"id": "b", "name": "Other"}]
    nodes = [
        entry(text="text", file="file"),
        box("url", "file_to_url", inputs=[{"name": "link", "sourceVariable": file}]),
        box("doc", "document_extractor", data={"config": {"inputVariable": file}}),
        box("kb", "knowledge_retrieval", knowledgeBaseId="faq", queryVariableRef="{{doc.content}}"),
        box(
            "llm",
            "llm",
            userPrompt="{{kb.context}} {{url.link}}",
            responseFormat="json_schema",
            jsonSchema='{"type": "array"}',
        ),
        box(
            "pick",
            "parameter_extractor",
            sourceVariable="{{llm.response}}",
            parameters=[{"name": "n", "type": "number", "defaultValue": "1"}],
        ),
        box("art", "media_generation", prompt="{{pick.n}}", mode="video", modelId="", outputVariable="film"),
        box("ask", "pause", mode="approval", description="{{art.film}}"),
        box(
            "code",
            "code",
            code="import uuid\ndef main(inputs): pass",
            inputs=[{"name": "a", "value": "{{ask.approved}}"}],
        ),
        box("sort", "question_classifier", sourceVariable=text, categories=categories),
        box(
            "judge",
            "decision",
            stateTemplate=text,
            instructions="Urgent?",
            questionType="noul",
            options=["a"],
        ),
    ]
    edges = chain(*(node["id"] for node in nodes[:-1])) + leaving("sort", a="judge")
    canvas, losses = translated(definition(*nodes, edges=edges))
    assert (losses, diagnostics(canvas)) == (["needs_mapping"], [])
    configs = {node["id"]: node.get("config") for node in canvas["nodes"]}
    assert (configs["code"]["runtime"], configs["sort"].get("otherwise")) == ("cpython", None)
    assert configs["llm"]["json_schema"] == {"type": "array"}


def test_whatever_does_not_carry_over_is_listed():
    nodes = [
        entry(),
        box("agent", "agent", agentId="7"),
        box(
            "llm",
            "llm",
            userPrompt="{{agent.response}} {{gone.x}}",
            memoryConfig={"enabled": True},
            visionConfig={"enabled": False},
        ),
        box("c", "condition"),
        answer("{{llm.response}}"),
    ]
    edges = chain("in", "agent", "llm", "c", "gone") + leaving("c", renamed="out")
    resource = {"definition": definition(*nodes, edges=edges), "trigger_type": "cron", "icon": "x"}
    translation = CLOUISLE.translate(resource, Limits())
    assert [(loss.node_id, loss.code) for loss in translation.losses] == [
        (None, "trigger_not_created"),
        (None, "setting_ignored"),
        (None, "dangling_edge"),
        ("c", "edge_never_taken"),
        ("agent", "external_node"),
        ("llm", "unknown_reference"),
        ("llm", "setting_ignored"),
    ]
    assert "gone.x (not found)" in str(
        [each.message for each in diagnostics(translation.canvas.model_dump())]
    )
    agent = translation.canvas.nodes[1]
    assert (agent.config, list(agent.ports.outputs)) == ({"agentId": "7"}, ["response"])


def test_a_package_calls_the_workflow_that_was_imported_before_it(api):
    child = {"name": "Child", "definition": definition(entry(n="number"), answer("{{in.n}}"))}
    imported = api.ok("POST", "/imports", package(child, "export/", resource_id="child/7"))
    assert (imported["format"], imported["canvas"]["name"], imported["losses"]) == ("clouisle", "Child", [])
    call = box(
        "call",
        "sub_workflow",
        workflowId="child/7",
        failOnError=False,
        inputMappings=[{"name": "n", "variableRef": "{{in.x}}"}],
    )
    parent = api.ok(
        "POST",
        "/imports",
        package({"definition": definition(entry(x="number?"), call, answer("{{call.result}}"))}),
    )
    workflow = f"/workflows/{parent['workflow_id']}"
    assert api.run(workflow, {"x": 7})["output"] == {"answer": '{"answer": "7"}'}
    assert "invalid_inputs" in api.run(workflow)["output"]["answer"]


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (package({}, checksum="sha256:0"), "broken_file", "does not match its checksum"),
        (package({}, resource_type="agent"), "unknown_format", "Only workflows"),
        (package({}, format_version="2"), "unknown_format", "format_version"),
        (package({})[:-30], "broken_file", "cannot be read"),
    ],
    ids=["checksum", "agent", "version", "cut short"],
)
def test_a_bad_package_is_refused_by_its_cause(content, code, words):
    with pytest.raises(Invalid, match=words) as raised:
        read_package(content)
    assert raised.value.code == code


def test_a_wrong_setting_is_pointed_at():
    with pytest.raises(Invalid, match="/nodes/1/data/llmConfig/temperature"):
        translated(definition(entry(), box("llm", "llm", temperature="warm")))


def test_a_request_keeps_values_whole_and_its_credentials_leave_the_canvas(api, outside):
    settings = {
        "method": "post",
        "url": outside.url + "/a?v=1&q={{in.text}}&api_key=k-123456",
        "headers": {"Authorization": "Bearer t-123456"},
        "body": '{"say": "It is {{in.text}}", "n": {{in.n}}}',
    }
    request = box("call", "http_request", data={"config": settings})
    content = json.dumps(
        definition(entry(text="text", n="number"), request, answer("{{call.statusCode}}"))
    ).encode()
    imported, again = (api.ok("POST", "/imports", content) for _ in range(2))
    assert ("123456" in json.dumps(imported), imported["canvas"] == again["canvas"]) == (False, True)
    assert api.run(f"/workflows/{imported['workflow_id']}", {"text": '"a"&b', "n": 2})["output"] == {
        "answer": "200"
    }
    [call] = outside.calls["/a"]
    assert (call.target, call.headers["authorization"]) == (
        "/a?v=1&q=%22a%22%26b&api_key=k-123456",
        "Bearer t-123456",
    )
    assert call.json == {"say": 'It is "a"&b', "n": 2}


def test_an_unknown_operator_is_not_taken_for_another():
    tests = [{"variable": "{{in.text}}", "operator": "resembles", "value": "a"}]
    entry = box("in", "user_input")
    entry["data"]["parameters"] = [{"name": "text", "type": "text"}]
    choice = box("c", "condition")
    choice["data"]["branches"] = [{"id": "if", "type": "if", "conditions": tests}]
    translation = CLOUISLE.translate(
        {"schema_version": 2, "nodes": [entry, choice], "edges": chain("in", "c")}, Limits()
    )
    assert "unknown_operator" in [loss.code for loss in translation.losses]
    assert "invalid_config" in [each.code for each in diagnostics(translation.canvas.model_dump())]
