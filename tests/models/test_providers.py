"""Servers that behave as hosted ones are documented or reported to."""

import json
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_cli.upkeep.model_checks import try_models
from edgewise_platform.llm import ChatOptions, Endpoint, ModelClient, ModelError, Tool, assistant, user
from edgewise_platform.llm.messages import message_of
from edgewise_platform.settings import Settings
from tests.assistant.support import Talk
from tests.model_server import Says, Sends, fails
from tests.models.support import literals, outputs, run_node

HELLO = [user("Hello")]
TOOLS = [Tool("add", "Adds", {"type": "object"})]
AGE = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}
NO_TOOLS = "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'."
NO_REASONING = "The `reasoning_content` in the thinking mode must be passed back to the API."


@pytest.fixture
async def client(model):
    """A model of which nothing has been learnt."""
    notes = []
    async with ModelClient(Endpoint(model.url, uuid4().hex), on_note=notes.append) as opened:
        opened.notes = notes
        yield opened


async def streamed(client, options=None):
    pieces = []

    async def keep(text):
        pieces.append(text)

    return await client.chat(HELLO, options or ChatOptions(), on_text=keep), "".join(pieces)


def events(*chunks):
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return Sends(body.encode(), headers={"Content-Type": "text/event-stream"})


def stream_of(*deltas):
    ending = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
    return events(*({"choices": [{"delta": delta}]} for delta in deltas), ending)


def refusing(refusals, reply="Fine"):
    return lambda request: next((sent for name, sent in refusals.items() if name in request.body), reply)


def call(name, arguments, **fields):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **fields}


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("logprobs", fails(403, "You are not allowed to request logprobs from this model")),
        ("logprobs", Sends([{"error": {"message": "Logprobs is not enabled for this model"}}], 400)),
        ("temperature", fails(400, "`temperature` is deprecated for this model.")),
        ("temperature", fails(500, "Unsupported param: temperature")),
        ("temperature", fails(400, "Request contains an invalid argument.")),
        ("temperature", Sends({"error": {"code": 400, "metadata": {"raw": "Bad temperature"}}})),
        ("seed", Sends({"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}}, 422)),
        ("top_k", fails(404, "No endpoints found that can handle the requested parameters.")),
        ("top_p", fails(400, "`temperature` and `top_p` cannot both be specified for this model.")),
        ("stream_options", Sends("参数错误".encode(), 400, {"Content-Type": "text/plain"})),
    ],
)
async def test_a_refused_parameter_alone_is_left_out_and_remembered(model, client, name, refusal):
    options = ChatOptions(temperature=0, top_p=0.5, seed=1, max_tokens=9, top_logprobs=3, extra={"top_k": 2})
    model.default = refusing({name: refusal})
    await streamed(client, options)
    asked, accepted = model.requests[0].body, model.requests[-1].body
    assert asked.keys() - accepted.keys() == {name} | ({"top_logprobs"} if name == "logprobs" else set())
    assert (name in str(client.notes)) == (name not in ("logprobs", "stream_options"))
    model.requests.clear()
    async with ModelClient(client.endpoint) as later:
        await streamed(later, options)
    assert [request.body for request in model.requests] == [accepted]


async def test_several_refusals_that_name_nothing_end_in_the_least_change(model, client):
    model.default = refusing(dict.fromkeys(("logprobs", "temperature"), fails(400, "Invalid request")))
    for _ in range(3):
        model.requests.clear()
        await client.chat(HELLO, ChatOptions(temperature=0, seed=1, top_logprobs=2))
    assert [request.body.keys() - {"model", "messages", "stream"} for request in model.requests] == [{"seed"}]


async def test_neither_another_value_nor_a_chance_refusal_costs_a_setting(model, client):
    model.will(fails(400, "temperature: range: 0..1"), "Fine", fails(400, "Failed to call a function"))
    for temperature in (1.5, 0):
        await client.chat(HELLO, ChatOptions(temperature=temperature))
    assert [request.body.get("temperature") for request in model.requests] == [1.5, None, 0, 0]


@pytest.mark.parametrize("name", ["tools", "max_tokens", "response_format", "guided_choice"])
async def test_what_changes_the_meaning_is_never_left_out(model, client, name):
    extra = {"response_format": {"type": "json_object"}, "guided_choice": ["a"]}
    model.default = refusing({"reasoning_effort": fails(400, "Odd"), name: fails(400, f"No {name} here")})
    with pytest.raises(ModelError, match=f"No {name} here"):
        await streamed(client, ChatOptions(temperature=0, max_tokens=9, tools=TOOLS, extra=extra))
    assert all(name in request.body for request in model.requests)


async def test_a_refused_schema_is_still_told_and_enforced(model, client):
    model.will(fails(400, "This response_format type is unavailable now"), {"age": "old"}, {"age": 3})
    assert (await client.structured(HELLO, AGE)).value == {"age": 3}
    assert ('"age"' in model.requests[-1].text, "response_format" in client.notes[0]) == (True, True)


async def test_a_refused_stop_is_applied_here(model, client):
    model.default = refusing({"stop": fails(400, "Unsupported parameter: 'stop'")}, "One. END Two.")
    reply, heard = await streamed(client, ChatOptions(stop=["END"]))
    assert (reply.text, heard) == ("One. ", "One. ")


async def test_a_server_that_will_not_stream_is_asked_for_the_whole(model, client):
    refusal = fails(400, "Your organization must be verified to stream this model.")
    model.default = lambda request: refusal if request.body["stream"] else "Fine"
    assert (await streamed(client))[1] == "Fine"


async def test_a_cap_on_alternatives_keeps_the_probabilities(model, client):
    refusal = fails(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    model.default = lambda request: refusal if request.body["top_logprobs"] > 5 else Says(tokens=[{"A": 1}])
    assert (await client.chat(HELLO, ChatOptions(top_logprobs=20))).tokens[0].text == "A"


@pytest.mark.parametrize("extra", [{}, {"reasoning_effort": "low"}])
async def test_reasoning_is_turned_off_only_for_tools(model, client, extra):
    def answer(request):
        is_refused = "tools" in request.body and request.body.get("reasoning_effort") != "none"
        return fails(400, NO_TOOLS) if is_refused else "Fine"

    model.default = answer
    await client.chat(HELLO, ChatOptions(tools=TOOLS, extra=extra))
    await client.chat(HELLO, ChatOptions(extra=extra))
    assert model.requests[-1].body.get("reasoning_effort") == extra.get("reasoning_effort")
    assert ["set to none" in note for note in client.notes] == [True]


async def test_a_message_gains_or_loses_reasoning_as_the_server_demands(model, client):
    thought = assistant("Hi") | {"reasoning": "Hm"}
    model.will(fails(400, NO_REASONING), "Fine", fails(400, "'messages.1': 'reasoning' is unsupported"))
    await client.chat([*HELLO, assistant("Hi"), *HELLO], ChatOptions(tools=TOOLS))
    await client.chat([*HELLO, thought, *HELLO])
    sent = [request.body["messages"][1] for request in model.requests[1:]]
    assert sent == [assistant("Hi") | {"reasoning_content": ""}, thought, assistant("Hi")]


async def test_a_streamed_message_is_put_together_with_its_signatures(model, client):
    block = {"type": "reasoning.text", "format": "v1", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "eA==", "index": 0}
    model.will(
        stream_of(
            *({"role": "assistant", "reasoning": "ha", "reasoning_details": [block | {"text": "ha"}]},) * 2,
            {"reasoning_details": [block | {"signature": "c2ln"}, sealed]},
            {"tool_calls": [call("add", "", index=0, id="a", **SIGNED)]},
            {"tool_calls": [{"index": 0, "function": {"arguments": '{"n": 1}'}}]},
        )
    )
    assert (await streamed(client))[0].message == {
        "role": "assistant",
        "content": None,
        "reasoning": "haha",
        "reasoning_details": [block | {"text": "haha", "signature": "c2ln"}, sealed],
        "tool_calls": [call("add", '{"n": 1}', id="a", **SIGNED)],
    }


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["{}", '{"n": {"m": 11}}'])), min_size=1),
    st.sampled_from([lambda n: n, lambda _: 0, lambda _: None]),
    st.sampled_from([lambda n: f"id{n}", lambda _: "", lambda _: "same"]),
    st.sampled_from([1, 3, 100]),
    st.sets(st.sampled_from(["id", "name"])),
)
def test_streamed_calls_stay_apart_however_they_are_numbered(calls, index_of, id_of, size, repeated):
    deltas = []
    for number, (name, arguments) in enumerate(calls):
        for start in range(0, len(arguments), size):
            known = {"id": id_of(number), "name": name}
            known = {key: known[key] for key in (repeated if start else known)}
            part = call(known.get("name"), arguments[start : start + size], id=known.get("id"))
            deltas.append({"tool_calls": [part | {"index": index_of(number)}]})
    found = message_of(deltas, is_streamed=True)["tool_calls"]
    assert [(each["function"]["name"], each["function"]["arguments"]) for each in found] == calls


async def test_content_in_parts_is_read_and_handed_back(model, client):
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    parts = [thinking("A sum."), {"type": "text", "text": "12"}]
    pieces = ["", [thinking("A ")], [thinking("sum.")], "1", "2"]
    model.will(Sends({"choices": [{"message": {"content": parts}}]}))
    model.will(stream_of(*({"content": piece} for piece in pieces)))
    for _ in range(2):
        reply, heard = await streamed(client)
        assert (reply.text, heard, reply.reasoning, reply.message["content"]) == ("12", "12", "A sum.", parts)


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("A sum.\n</think>\n\n12", "12"),
        ("A sum.</think>12", "12"),
        ("End it with </think> and go on.", None),
        ("Write `</think>`.", None),
        ('{"text": "a</think>b"}', None),
        ("```\n</think>\n```", None),
    ],
)
async def test_a_closing_tag_alone_ends_the_reasoning_unless_it_is_spoken_of(model, client, said, answer):
    model.default = said
    assert (await streamed(client))[0].text == (answer or said)
    assert (await streamed(client))[1] == (answer or said)


async def test_a_thinking_models_reasoning_is_neither_streamed_nor_taken_for_a_cut_answer(model):
    model.will("A sum.\n</think>\n\n12", Says("A long su", finish_reason="length"), "Plain")
    async with ModelClient(Endpoint(model.url, f"Thinking-{uuid4()}")) as client:
        assert [(await streamed(client))[1] for _ in range(3)] == ["12", "", "Plain"]


@pytest.mark.parametrize("wrap", [Sends, events])
async def test_a_failure_under_status_200_is_retried_or_explained(model, client, wrap):
    model.will(wrap({"error": {"code": 502, "message": "Provider returned error"}}), "Fine")
    assert (await streamed(client))[1] == "Fine"
    fault = {"code": 400, "message": "Provider returned error", "metadata": {"raw": "The image is too small"}}
    model.default = wrap({"error": fault})
    with pytest.raises(ModelError, match="The image is too small") as caught:
        await streamed(client)
    assert caught.value.code == "model_bad_request"


async def test_batches_shrink_to_what_the_server_embeds(model, client):
    def answer(request):
        if len(texts := request.body["input"]) > 10:
            return fails(400, "batch size is invalid, it should not be larger than 10.")
        return Sends({"data": [{"index": n, "embedding": [int(text)]} for n, text in enumerate(texts)]})

    for requests in (6, 4):
        model.reset()
        model.will(*[answer] * requests)
        assert (await client.embed(list(map(str, range(32))))).vectors == [[n] for n in range(32)]
        assert len(model.requests) == requests


def test_a_url_may_carry_an_api_version_and_no_key(model, model_api):
    azure = {"base_url": f"{model.url}/deployments/d?api-version=2024-10-21", "api_key": "k"}
    model_api.ok("PUT", "/models/default", azure)
    outputs(run_node(model_api, "llm", {}, literals(prompt="Hello")))
    [request] = model.requests
    assert request.path == "/v1/deployments/d/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "k"
    model_api.refused(422, "invalid_request", "PUT", "/models/other", {"base_url": f"{model.url}?key=k"})


def test_an_agent_hands_back_the_stored_message_and_notes_what_was_left_out(model, model_api, outside):
    model_api.ok("PUT", "/models/default", {"base_url": model.url, "model": uuid4().hex, "max_retries": 0})
    message = assistant("<think>Go.</think>") | {"tool_calls": [call("get", "{}", id="a", **SIGNED)]}
    message |= {"reasoning_content": "Look it up."}
    model.will(fails(400, "Bad temperature"), Sends({"choices": [{"message": message}]}), fails(503))
    model.will("<think>So.</think>Found")
    config = {"tools": [{"name": "get", "activity": "http_request"}], "temperature": 0}
    inputs = literals(prompt="Go", fixed_arguments={"get": {"url": outside.url}})
    step = run_node(model_api, "agent", config, inputs, retry={"max_attempts": 2, "backoff_seconds": 0})
    assert (outputs(step)["response"], model.requests[-1].body["messages"][1]) == ("Found", message)
    assert step["notes"] == ["The model's server refuses this temperature, so it was left out."]


def test_the_assistant_hands_back_reasoning_in_this_turn_and_the_next(model, model_api):
    talk = Talk(model_api)
    model.will(
        Says(reasoning="List them.", calls=[("list_workflows", {})]), Says("None.", reasoning="Empty.")
    )
    assert "Empty." not in str([talk.turn(), talk.turns()])
    talk.turn()
    said = [request.body["messages"][2]["reasoning_content"] for request in model.requests[1:]]
    assert said == ["List them.", "Empty."]


@pytest.mark.parametrize("url", ["models/v1", "http://127.0.0.1:x/v1"])
async def test_doctor_names_a_malformed_url(url):
    [finding] = [each async for each in try_models(Settings(llm_base_url=url, llm_model="m"))]
    assert (finding.status, "should be like https://" in finding.detail) == ("error", True)


async def test_doctor_says_which_features_work(model):
    def answer(request):
        if "logprobs" in request.body or "temperature" in request.body:
            return fails(
                400, "Neither logprobs nor temperature" if "logprobs" in request.body else "temperature"
            )
        if "tools" in request.body:
            last = request.body["messages"][-1]
            return last["content"] if last["role"] == "tool" else Says(calls=[("door_code", {"door": "n"})])
        return {"age": 36}

    model.default = answer
    settings = Settings(llm_base_url=model.url, llm_model=uuid4().hex, remote_embedding_model="vectors")
    found = {finding.check: finding async for finding in try_models(settings)}
    assert [name for name in found if found[name].status != "ok"] == ["probabilities", "pictures"]
    assert "refuses this temperature" in found["sampling"].detail
    assert "64 numbers" in found["embeddings"].detail
    model.default = fails(401)
    assert [finding.status async for finding in try_models(settings)] == ["error", "ok"]
