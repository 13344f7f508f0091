"""llm, the extractor's model, and the two activities, in runs."""

import threading

import pytest
from httpx_sse import connect_sse

from tests.canvases import START, canvas, end, fields, node, path, value
from tests.model_server import Says, Sends, fails
from tests.models.support import (
    ONE_CALL,
    PNG,
    PNG_URL,
    calls,
    error_code,
    literals,
    outputs,
    run_node,
    step_of,
)
from tests.outside import Outside, Reply

HELLO = literals(prompt="Hello")
PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}}


@pytest.mark.parametrize("stream", [True, False])
def test_a_reply_comes_with_its_reasoning_and_usage(model, model_api, stream):
    model.will("<think>Let me see.</think>Bonjour")
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Salut"}]
    inputs = literals(prompt="Say {{ input.x }}", system="Be French.", history=history, context={"n": [1]})
    step = run_node(model_api, "llm", {"stream": stream, "temperature": 0, "extra": {"top_k": 3}}, inputs)
    assert outputs(step) == {
        "response": "Bonjour",
        "reasoning": "Let me see.",
        "finish_reason": "stop",
        "usage": ONE_CALL,
    }
    assert (step["usage"], step["notes"]) == (ONE_CALL, [])
    [request] = model.requests
    assert request.body["messages"] == [
        {"role": "system", "content": "Be French."},
        *history,
        {"role": "user", "content": "n: [1]\n\nSay {{ input.x }}"},
    ]
    assert [request.body[name] for name in ("model", "stream", "temperature", "top_k")] == [
        "scripted",
        stream,
        0,
        3,
    ]
    assert request.headers["authorization"] == "Bearer installation-key"


def test_tokens_pass_through_an_answer_while_the_model_is_still_writing(model, model_api):
    finish = threading.Event()
    model.will(Says("<think>Hidden.</think>Once upon a time", until=finish))
    answer = node("say", "answer", inputs={"text": {"template": "Story: {{ nodes.n.response }}"}})
    run = model_api.run(model_api.create(canvas([START, node("n", "llm", inputs=HELLO), answer])), wait=False)
    texts = {"token": "", "answer": ""}
    with connect_sse(model_api, "GET", f"/runs/{run['id']}/events") as source:
        for event in (sent.json() for sent in source.iter_sse() if sent.data):
            if event["type"] in texts:
                texts[event["type"]] += event["text"]
            if texts["answer"].endswith("time"):
                finish.set()
    assert texts == {"token": "Once upon a time", "answer": "Story: Once upon a time"}


def test_a_cut_stream_is_tried_again_under_the_same_key(model, model_api):
    model.will(Says("The first half", cut_after=2), fails(429), "All of it")
    step = run_node(model_api, "llm", {}, HELLO, retry={"max_attempts": 2, "backoff_seconds": 0})
    assert (outputs(step)["response"], step["attempts"]) == ("All of it", 2)
    assert len({request.headers["idempotency-key"] for request in model.requests}) == 1


@pytest.mark.parametrize(
    ("reply", "code", "requests"),
    [
        (fails(429), "model_rate_limited", 6),
        (fails(401), "model_unauthorized", 1),
        (Says("The first half", cut_after=2), "model_interrupted", 2),
        (Says(refusal="No."), "model_refused", 1),
        (Says("<think>First,", finish_reason="length"), "model_invalid_answer", 1),
        (Says("<think>Only this.</think>"), "model_invalid_answer", 1),
        (Says(" "), "model_invalid_answer", 1),
        (Says("The first half", finish_reason="length"), "model_cut_off", 1),
        (Sends(b"data: <html>\n\n"), "model_bad_response", 1),
    ],
)
def test_only_a_passing_failure_is_retried(model, model_api, reply, code, requests):
    model.default = reply
    step = run_node(model_api, "llm", {}, HELLO, retry={"max_attempts": 2, "backoff_seconds": 0})
    assert (error_code(step), len(model.requests)) == (code, requests)


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"max_tokens": 100}, None),
        ({"extra": {"max_completion_tokens": 100}}, None),
        ({"max_tokens": 4000}, "model_cut_off"),
        ({"json_schema": {"type": "integer"}}, "model_invalid_answer"),
    ],
)
def test_only_the_authors_own_limit_may_cut_a_reply(model, model_api, config, code):
    choice = {"message": {"content": "12"}, "finish_reason": "length"}
    model.will(Sends({"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 100}}))
    step = run_node(model_api, "llm", config | {"stream": False}, HELLO)
    assert (step["error"] and step["error"]["code"]) == code


def test_json_is_read_from_the_answer_and_never_from_the_reasoning_or_the_schema(model, model_api):
    accepted = '<think>Perhaps {"age": 1}.</think>\n```json\n{"age": 36}\n```'
    model.will('<think>{"age": 2}</think>I am not sure.', PERSON, accepted)
    given = outputs(run_node(model_api, "llm", {"json_schema": PERSON}, HELLO))
    assert (given["data"], given["response"], given["raw"]) == ({"age": 36}, '{"age": 36}', accepted)
    assert (given["reasoning"], given["usage"]) == ('Perhaps {"age": 1}.', calls(3))


def test_json_that_stays_wrong_fails_with_the_raw_reply_and_its_cost(model, model_api):
    model.default = '{"age": "old"}'
    step = run_node(model_api, "llm", {"json_schema": PERSON, "max_answers": 2}, HELLO)
    assert (error_code(step), step["usage"]) == ("model_invalid_answer", calls(2))
    assert step["notes"] == ['The model wrote: {"age": "old"}']


def test_pictures_reach_the_model_as_bytes_wherever_they_come_from(model, model_api, outside):
    file = model_api.ok("POST", "/files", PNG, params={"filename": "dot.png"})
    link = model_api.ok("POST", f"/files/{file['file_id']}/links", {})["url"]
    outside.script("/dot.png", Reply(body=PNG))
    images = [file, file["file_id"], link, PNG_URL, f"{outside.url}/dot.png"]
    outputs(run_node(model_api, "llm", {}, HELLO | literals(images=images)))
    parts = model.requests[0].body["messages"][0]["content"]
    assert [part["image_url"]["url"] for part in parts[1:]] == [PNG_URL] * 5


def test_a_picture_that_cannot_be_had_is_not_sent(model, model_api, model_installation, outside):
    others = model_installation.new_tenant().ok("POST", "/files", PNG, params={"filename": "dot.png"})
    with Outside("127.0.0.3") as private:
        cases = {
            private.url: "egress_refused",
            outside.url: "not_an_image",
            others["file_id"]: "file_not_found",
        }
        for image, code in cases.items():
            assert error_code(run_node(model_api, "llm", {}, HELLO | literals(images=image))) == code
    assert (model.requests, private.calls) == ([], {})


def test_a_model_extracts_typed_parameters_and_may_find_none(model, model_api):
    parameters = [
        {"name": "nights", "type": "integer", "required": True, "description": "Length of the stay"},
        {"name": "room", "default": "single", "json_schema": {"enum": ["single", "double"]}},
        {"name": "note"},
    ]
    model.will({"nights": 2, "room": "suite"}, {"nights": 2, "room": None}, {"nights": None})
    steps = [
        run_node(model_api, "parameter_extractor", {"parameters": parameters}, literals(source=text))
        for text in ("Two nights", "A room")
    ]
    assert (outputs(steps[0]), steps[0]["usage"]) == ({"nights": 2, "room": "single", "note": None}, calls(2))
    assert error_code(steps[1]) == "parameter_missing"
    assert "Length of the stay" in model.requests[0].text


def test_a_transformer_gives_what_the_next_node_needs(model, model_api):
    nodes = [
        START,
        node("ask", "llm-inference", inputs=literals(prompt="How many?", context="Stock list")),
        node("n", "llm-transformer"),
        node(
            "sum",
            "calculation",
            config={"operator": "sum"},
            inputs={"operands": path("nodes.n.output.counts")},
        ),
        end(total=path("nodes.sum.result"), unit=path("nodes.n.output.unit")),
    ]
    workflow = model_api.create(canvas(nodes, output=fields(total="number", unit="string")))
    model.will(
        "Two and three boxes",
        {"counts": ["two"], "unit": "box"},
        {"counts": [2, 3]},
        {"counts": [2, 3], "unit": "box"},
    )
    run = model_api.run(workflow)
    assert (run["output"], run["usage"]) == ({"total": 5, "unit": "box"}, calls(4))
    assert "Two and three boxes" in model.requests[1].text
    assert step_of(model_api, run, "ask")["outputs"] == {"output": "Two and three boxes"}


@pytest.mark.parametrize(
    ("schema", "code"), [(PERSON, "model_invalid_answer"), ({"type": 5}, "invalid_schema")]
)
def test_a_transformer_holds_to_the_schema_that_it_is_given(model, model_api, schema, code):
    model.default = {"age": "old"}
    inputs = {"input": value("x"), "schema": value(schema)}
    assert error_code(run_node(model_api, "llm-transformer", {}, inputs)) == code


def test_without_a_model_the_setting_is_named(api):
    step = run_node(api, "llm", {"model": "writer"}, HELLO)
    assert error_code(step) == "model_not_configured"
    assert "EDGEWISE_LLM_BASE_URL" in step["error"]["message"]
    assert "PUT /models/writer" in step["error"]["message"]


def test_a_transformer_bridges_text_and_an_activity_that_needs_an_object(model, model_api):
    nodes = [
        START,
        node("ask", "llm-inference", inputs=HELLO),
        node("n", "llm-transformer"),
        node("check", "deployment-check"),
    ]
    model.will("The tests pass.", '"The tests pass."', {"tests": True})
    run = model_api.run(model_api.create(canvas(nodes)))
    assert step_of(model_api, run, "check")["inputs"] == {"requirements": {"tests": True}}
    assert len(model.requests) == 3
