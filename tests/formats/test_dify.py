import json
from itertools import pairwise

import pytest
import yaml

from edgewise_authoring.formats.dify import DIFY
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Failed
from edgewise_core.values.limits import Limits
from tests.formats.support import in_engine, program_of
from tests.outside import Reply


def box(node_id, kind, parent=None, **data):
    return {"id": node_id, "parentId": parent, "data": {"type": kind, "title": node_id.title(), **data}}


def start(**types):
    return box("start", "start", variables=[{"variable": name, "type": kind} for name, kind in types.items()])


def bound(**selectors):
    return [{"variable": name, "value_selector": selector.split(".")} for name, selector in selectors.items()]


def end(node_id="end", **selectors):
    return box(node_id, "end", outputs=bound(**selectors))


def clause(selector, operator, value="", **more):
    return {"variable_selector": selector.split("."), "comparison_operator": operator, "value": value, **more}


def app(nodes, *links, mode="workflow", **workflow):
    """Each link is "source target" or "source target handle". With none, the nodes are in a line."""
    links = links or [f"{one['id']} {other['id']}" for one, other in pairwise(nodes)]
    edges = [dict(zip(("source", "target", "sourceHandle"), link.split(), strict=False)) for link in links]
    return {
        "app": {"name": "App", "mode": mode},
        "workflow": {"graph": {"nodes": nodes, "edges": edges}, **workflow},
    }


def translated(document):
    return DIFY.translate(document, Limits())


def output(document, perform=None, **inputs):
    result = in_engine(program_of(translated(document).canvas.model_dump()), inputs, perform)
    return result.code if isinstance(result, Failed) else result.output


def upload(api, document):
    imported = api.ok("POST", "/imports", yaml.safe_dump(document).encode())
    assert imported["format"] == "dify"
    return f"/workflows/{imported['id']}", imported


def a_file(name, media_type):
    return {"file_id": "1", "name": name, "media_type": media_type, "size": 1}


PHOTO, PAPER = a_file("a.png", "image/png"), a_file("b.pdf", "application/pdf")
ANY_IMAGE = {"conditions": [{"key": "type", "comparison_operator": "in", "value": ["image"]}]}
NO_IMAGE = {"conditions": [{"key": "type", "comparison_operator": "not in", "value": ["image"]}]}


@pytest.mark.parametrize(
    ("kind", "test", "passes", "fails"),
    [
        ("number", clause("start.x", "≥", "5"), [5, 5.5], [4, None]),
        ("number", clause("start.x", "≠", "5"), [4], [5, None]),
        ("number", clause("start.x", "empty"), [0, None], [1]),
        ("paragraph", clause("start.x", "is", 5), ["5"], ["05", None]),
        ("paragraph", clause("start.x", "not contains", "a"), ["A", "", None], ["bab"]),
        ("paragraph", clause("start.x", "start with", "{{#start.x#}}"), ["a"], [None]),
        ("checkbox", clause("start.x", "is", "True"), [True], [False, None]),
        ("file", clause("start.x", "exists"), [PHOTO], [None]),
        ("file", clause("start.x.type", "in", ["document"]), [PAPER], [PHOTO, None]),
        ("file", clause("start.x.extension", "is", "pdf"), [PAPER], [PHOTO]),
        (
            "file-list",
            clause("start.x", "contains", sub_variable_condition=ANY_IMAGE),
            [[PAPER, PHOTO]],
            [[PAPER], []],
        ),
        (
            "file-list",
            clause("start.x", "contains", sub_variable_condition=NO_IMAGE),
            [[PAPER]],
            [[PAPER, PHOTO], []],
        ),
    ],
)
def test_conditions_in_both_shapes(kind, test, passes, fails):
    for shape in ({"conditions": [test]}, {"cases": [{"case_id": True, "conditions": [test]}]}):
        document = app(
            [start(x=kind), box("if", "if-else", **shape), end(x="start.x")], "start if", "if end true"
        )
        assert [output(document, x=each) for each in passes] == [{"x": each} for each in passes]
        assert [output(document, x=each) for each in fails] == [{} for _ in fails]


def test_what_has_no_value_is_null_and_prints_as_nothing():
    nodes = [
        start(name="text-input"),
        box("if", "if-else", conditions=[clause("start.name", "not empty")]),
        box("greet", "template-transform", template="Hi {{ who }}", variables=bound(who="start.name")),
        box("either", "variable-assigner", variables=[["greet", "output"], ["sys", "query"]]),
        box(
            "say",
            "answer",
            answer="{{#greet.output#}}|{{#start.name#}}|{{#either.output#}}||{{ x }}",
        ),
    ]
    links = ("start if", "if greet true", "if either false", "greet either", "either say", "say gone")
    document = app(nodes, *links, mode="advanced-chat")
    assert output(document, name="Al") == {"answer": "Hi Al|Al|Hi Al||{{ x }}"}
    assert output(document, sys_query="q") == {"answer": "||q||{{ x }}"}
    assert [loss.code for loss in translated(document).losses] == ["dangling_edge"]


@pytest.mark.parametrize(
    "reader",
    [
        box("n", "answer", answer="Owed: {{#gone.x#}}"),
        end("n", owed="start.gone"),
        box(
            "n",
            "list-operator",
            variable=["sys", "files"],
            filter_by={
                "enabled": True,
                "conditions": [{"key": "gone", "comparison_operator": "is", "value": "a"}],
            },
        ),
        box("n", "if-else", conditions=[clause("gone.x", "empty")]),
        box("n", "assigner", items=[{"variable_selector": ["conversation", "gone"], "operation": "clear"}]),
    ],
    ids=lambda reader: reader["data"]["type"],
)
def test_a_reference_to_nothing_keeps_the_workflow_from_running(api, reader):
    workflow, imported = upload(api, app([start(), reader]))
    assert "unknown_reference" in [loss["code"] for loss in imported["losses"]]
    assert "gone" in api.refused(422, "invalid_workflow", "POST", f"{workflow}/runs", {})["detail"]


def test_an_import_lists_the_model_that_it_gives_each_node(api):
    api.ok("PUT", "/models/writer", {"base_url": "https://models.example.com/v1", "model": "large-2"})
    prompt = [{"role": "user", "text": "Hi"}]
    nodes = [
        box(name, "llm", model={"name": name}, prompt_template=prompt)
        for name in ("writer", "large-2", "other")
    ]
    _, imported = upload(api, app([start(), *nodes]))
    assert [each["config"]["model"] for each in imported["canvas"]["nodes"][1:]] == [
        "writer",
        "writer",
        "default",
    ]
    assert [(loss["node_id"], loss["code"]) for loss in imported["losses"]] == [
        ("large-2", "model_mapped"),
        ("other", "model_mapped"),
    ]


def test_a_loop_keeps_integers_and_an_answer_has_a_bullet_for_each_item():
    variables = [
        {"label": "n", "var_type": "number", "value": "1"},
        {"label": "all", "var_type": "array[number]", "value": "[]"},
    ]
    changes = [
        {"variable_selector": ["loop", "n"], "operation": "*=", "input_type": "constant", "value": 2},
        {"variable_selector": ["loop", "all"], "operation": "append", "value": ["loop", "n"]},
    ]
    nodes = [
        start(),
        box(
            "loop",
            "loop",
            start_node_id="go",
            loop_variables=variables,
            break_conditions=[clause("loop.n", "≥", "8")],
        ),
        box("go", "loop-start", "loop"),
        box("double", "assigner", "loop", items=changes),
        box("stray", "answer", "loop", answer="never"),
        box("each", "iteration", iterator_selector=["loop", "all"], output_selector=["line", "output"]),
        box(
            "line",
            "template-transform",
            "each",
            template="{{ i }}:{{ n }}",
            variables=bound(i="each.index", n="each.item"),
        ),
        box("say", "answer", answer="{{#each.output#}}"),
    ]
    assert output(app(nodes, "start loop", "go double", "loop each", "each say")) == {
        "answer": "- 0:2\n- 1:4\n- 2:8"
    }


def test_a_list_is_filtered_and_one_item_taken():
    images = {"enabled": True} | ANY_IMAGE
    pick = box(
        "pick", "list-operator", variable=["start", "files"], var_type="array[file]", item_var_type="file"
    )
    pick["data"] |= {"filter_by": images, "extract_by": {"enabled": True, "serial": "{{#start.n#}}"}}
    document = app([start(files="file-list", n="number"), pick, end(kind="pick.first_record.extension")])
    assert output(document, files=[PHOTO, PAPER, a_file("c.gif", "image/gif")], n=2) == {"kind": ".gif"}


def test_a_failure_takes_its_branch_or_gives_the_default_values():
    def failing(*_):
        return Failed("down", "Down.")

    ask = box("ask", "llm", error_strategy="default-value", default_value=[{"key": "text", "value": "sorry"}])
    document = app([start(), ask, box("say", "answer", answer="<{{#ask.text#}}>")])
    assert output(document, failing) == {"answer": "<sorry>"}
    assert output(document, lambda *_: Finished({"response": "hi"})) == {"answer": "<hi>"}

    nodes = [
        start(),
        box("ask", "llm", error_strategy="fail-branch"),
        end(text="ask.text"),
        end("no", why="ask.error_message"),
    ]
    assert output(app(nodes, "start ask", "ask end", "ask no fail-branch"), failing) == {"why": "Down."}


@pytest.mark.parametrize(
    ("module", "runtime"), [("json", None), ("urllib.parse", "cpython"), ("requests", None)]
)
def test_code_that_needs_all_of_python_is_marked(module, runtime):
    code = box("code", "code", code=f"import {module}\ndef main():\n    return {{}}")
    assert translated(app([start(), code])).canvas.nodes[1].config.get("runtime") == runtime


def test_a_chat_keeps_its_variables_and_its_last_turns(model, model_api):
    memory = {
        "window": {"enabled": True, "size": 1},
        "query_prompt_template": "{{#sys.query#}}{{#sys.files#}}",
    }
    nodes = [
        start(),
        box("ask", "llm", prompt_template=[{"role": "system", "text": "Be brief."}], memory=memory),
        box("say", "answer", answer="{{#sys.dialogue_count#}} {{#ask.text#}} after {{#conversation.last#}}"),
        box(
            "keep",
            "assigner",
            assigned_variable_selector=["conversation", "last"],
            input_variable_selector=["sys", "query"],
        ),
    ]
    last = {"name": "last", "value_type": "string", "value": "nothing"}
    workflow, _ = upload(model_api, app(nodes, mode="advanced-chat", conversation_variables=[last]))
    model.will("a", "b", "c", "d")
    turns = [("one", "x"), ("two", "x"), ("three", "x"), ("four", "y")]
    answers = [
        model_api.run(workflow, {"sys_query": q}, conversation_id=c)["output"]["answer"] for q, c in turns
    ]
    assert answers == ["1 a after nothing", "2 b after one", "3 c after two", "1 d after nothing"]
    assert [each["content"] for each in model.requests[2].body["messages"]] == [
        "Be brief.",
        "two",
        "2 b after one",
        "three",
    ]


def test_a_request_keeps_values_as_values_and_credentials_out_of_the_canvas(api, outside):
    request = box(
        "call",
        "http-request",
        method="post",
        url=f"{outside.url}/in?q={{{{#start.text#}}}}",
        headers="X-Team: Token {{#env.TEAM#}}",
        authorization={"type": "api-key", "config": {"type": "bearer", "api_key": "key-one"}},
        body={"type": "json", "data": [{"value": '{"say": "<{{#start.text#}}>", "more": {{#start.more#}}}'}]},
    )
    source = "def main(body):\n    return {'found': json.loads(body)['found']}"
    code = box(
        "code", "code", code=source, variables=bound(body="call.body"), outputs={"found": {"type": "number"}}
    )
    nodes = [
        start(text="paragraph", more="paragraph"),
        request,
        code,
        end(found="code.found", status="call.status_code"),
    ]
    team = {"name": "TEAM", "value_type": "secret", "value": "key-two"}
    workflow, imported = upload(api, app(nodes, environment_variables=[team]))
    assert "key-one" not in json.dumps(imported)
    assert "key-two" not in json.dumps(imported)

    outside.script("/in", Reply(404, {"found": 0}))
    assert api.run(workflow, {"text": 'a"&b', "more": "[1]"})["output"] == {"found": 0, "status": 404}
    [sent] = outside.calls["/in"]
    assert (sent.target, sent.json) == ("/in?q=a%22%26b", {"say": '<a"&b>', "more": [1]})
    assert (sent.headers["authorization"], sent.headers["x-team"]) == ("Bearer key-one", "Token key-two")


def test_one_edit_maps_a_tool_and_one_a_data_set(api, outside):
    parameters = {
        "word": {"type": "mixed", "value": "{{#start.word#}}!"},
        "unset": {"type": "mixed", "value": None},
    }
    nodes = [
        start(word="text-input"),
        box("look", "tool", tool_name="lookup", tool_parameters=parameters),
        box("find", "knowledge-retrieval", dataset_ids=["d1"], query_variable_selector=["look", "text"]),
        end(text="look.text", found="find.result"),
    ]
    workflow, imported = upload(api, app(nodes))
    assert [(each["node_id"], each["code"]) for each in imported["losses"]] == [
        ("look", "needs_mapping"),
        ("find", "needs_mapping"),
    ]
    assert imported["canvas"]["nodes"][2]["config"]["dataset_ids"] == ["d1"]

    activity = {
        "inputs": {"word": {"type": "string"}},
        "outputs": {"text": {"type": "string"}},
        "endpoint": {"url": f"{outside.url}/look"},
    }
    api.ok("PUT", "/catalog/activities/lookup", activity)
    api.ok("POST", "/knowledge-bases", {"id": "zoo", "name": "Zoo"})
    api.ok("POST", "/knowledge-bases/zoo/documents?filename=a.txt", b"Otters hold hands.")
    configs = {"look": {"activity": "lookup"}, "find": {"knowledge_base_ids": ["zoo"]}}
    edits = [
        {"op": "update_node", "id": at, "set": {"ports": None, "config": config}}
        for at, config in configs.items()
    ]
    api.ok("POST", f"{workflow}/edits", {"operations": edits})
    outside.script("/look", Reply(body={"text": "otters"}))
    given = api.run(workflow, {"word": "hi"})["output"]
    assert (given["text"], given["found"][0]["content"]) == ("otters", "Otters hold hands.")


def test_a_changed_file_is_a_version_whose_diff_has_only_the_change(api):
    def saying(text):
        return yaml.safe_dump(app([start(), box("say", "answer", answer=text)])).encode()

    first = api.ok("POST", "/imports", saying("Hello"))
    assert api.ok("POST", f"/imports?workflow_id={first['id']}", saying("Goodbye"))["version"] == 2
    changes = api.ok("GET", f"/workflows/{first['id']}/diff")["nodes"]
    assert (changes["added"], changes["removed"], [each["id"] for each in changes["modified"]]) == (
        [],
        [],
        ["say"],
    )


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"app": {"mode": "chat"}, "model_config": {"model": "gpt"}}, "/model_config/model"),
        (app([start(), start()]), "2 nodes have the id 'start'"),
        (app([start(), box("c", "code", outputs=3)]), "/workflow/graph/nodes/1/data/outputs"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(api, document, cause):
    assert cause in json.dumps(api.refused(422, "invalid_file", "POST", "/imports", document))
    assert api.ok("GET", "/workflows")["items"] == []
