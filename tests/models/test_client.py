import gzip
import json
import socket
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.models.usage import Usage
from edgewise_platform.llm import ChatOptions, Endpoint, ModelClient, ModelError, Tool, system, user
from edgewise_platform.llm.thinking import ThinkingFilter
from edgewise_platform.settings import Settings
from tests.model_server import Says, Sends, fails

EVENTS = {"Content-Type": "text/event-stream"}
HELLO = [user("Hello")]
PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}}
ONE_CALL = Usage(prompt_tokens=10, completion_tokens=5, total_tokens=15, cached_tokens=4, reasoning_tokens=2)


@pytest.fixture
async def client(model):
    async with ModelClient(Endpoint(model.url, "m", "sk-private")) as opened:
        yield opened


@pytest.fixture(params=["whole", "streamed"])
def chat(request, client):
    async def ask(options=None):
        pieces = []

        async def keep(text):
            pieces.append(text)

        is_streamed = request.param == "streamed"
        reply = await client.chat(HELLO, options or ChatOptions(), on_text=keep if is_streamed else None)
        assert not is_streamed or "".join(pieces) == reply.text
        return reply

    return ask


async def failure(call):
    with pytest.raises(ModelError) as caught:
        await call
    return caught.value


async def ignore(_text):
    pass


@pytest.mark.parametrize(
    ("says", "text", "reasoning"),
    [
        (Says("Bonjour"), "Bonjour", ""),
        (Says("\n<think>Let me see.</think>\n\nBonjour"), "Bonjour", "Let me see."),
        (Says("Bonjour", reasoning="Let me see."), "Bonjour", "Let me see."),
        (Says("Write <think>a</think>"), "Write <think>a</think>", ""),
        (Says("<think>And then"), "", "And then"),
        (Says("<thi"), "<thi", ""),
        (Says("half \ud83d"), "half \N{REPLACEMENT CHARACTER}", ""),
    ],
)
async def test_reasoning_is_kept_apart_from_the_answer(model, chat, says, text, reasoning):
    model.will(says)
    reply = await chat()
    assert (reply.text, reply.reasoning, reply.usage) == (text, reasoning, ONE_CALL)


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "/", "think", ">", " ", "a"])), st.data())
def test_where_a_stream_is_cut_changes_nothing(parts, data):
    def split(pieces):
        thinking = ThinkingFilter()
        return "".join(map(thinking.feed, pieces)) + thinking.finish(), thinking.reasoning

    text = "".join(parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    assert split([text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]) == split([text])


async def test_a_server_that_cannot_stream_is_understood(model, chat):
    model.will(Sends({"choices": [{"message": {"content": "At once"}}]}))
    assert (await chat()).text == "At once"


async def test_tool_calls_and_probabilities_arrive_whole(model, chat):
    model.will(Says(calls=[("add", {"a": 1, "b": 2}), ("now", "")], tokens=[{"A": 1.0}]))
    reply = await chat(ChatOptions(tools=[Tool("add", "Adds", PERSON)], top_logprobs=3))
    assert [(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == [
        ("add", {"a": 1, "b": 2}),
        ("now", {}),
    ]
    assert reply.tokens[0].alternatives == [("A", 0.0)]
    assert model.requests[0].body["tools"][0]["function"]["parameters"] == PERSON


async def test_calls_with_no_index_or_id_are_told_apart(model, client):
    calls = [{"function": {"name": name, "arguments": {"é": 1}}} for name in ("a", "b")]
    model.will(Sends({"choices": [{"message": {"content": None, "tool_calls": calls}}]}))
    assert [(call.id, call.name, call.arguments) for call in (await client.chat(HELLO)).tool_calls] == [
        ("call_0", "a", '{"é": 1}'),
        ("call_1", "b", '{"é": 1}'),
    ]


async def test_passing_faults_are_retried_a_bounded_number_of_times(model, chat):
    model.will(fails(429), fails(503), "at last")
    assert (await chat()).text == "at last"
    model.default = fails(429)
    error = await failure(chat())
    assert (error.code, error.is_transient, len(model.requests)) == ("model_rate_limited", True, 6)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (fails(400), "model_bad_request"),
        (fails(401, "Wrong key: sk-private"), "model_unauthorized"),
        (fails(402), "model_quota_exceeded"),
        (fails(429, code="insufficient_quota"), "model_quota_exceeded"),
        (fails(404), "model_not_found"),
        (fails(500), "model_unavailable"),
        (Sends(b"", 307, {"Location": "/elsewhere"}), "model_bad_response"),
        (Sends(gzip.compress(b"{}"), headers={"Content-Encoding": "gzip"}), "model_bad_response"),
        (Sends(b"<html>Sign in</html>", headers={"Content-Type": "text/html"}), "model_bad_response"),
        (Sends({"status": "ok"}), "model_bad_response"),
        (Says("The dose is 1", finish_reason="error"), "model_interrupted"),
        (Says("The dose is 1", finish_reason="abort"), "model_interrupted"),
        (Says(refusal="I cannot help with that."), "model_refused"),
        (Says("Well", finish_reason="content_filter"), "model_refused"),
    ],
)
async def test_each_failure_has_its_code_and_hides_the_key(model, chat, reply, code):
    model.default = reply
    error = await failure(chat())
    assert error.code == code
    assert "sk-private" not in error.message
    assert {request.path for request in model.requests} == {"/v1/chat/completions"}


@pytest.mark.parametrize(
    "body",
    [b"<html>", b"\xff", b"[" * 100_000, [], {}, {"choices": []}, {"choices": [{"message": 1}]}],
    ids=lambda body: str(body)[:20],
)
async def test_a_reply_in_another_protocol_is_reported(model, client, body):
    model.will(Sends(body))
    assert (await failure(client.chat(HELLO))).code == "model_bad_response"


@pytest.mark.parametrize(
    "reply",
    [
        Says("A long answer", cut_after=2),
        Sends(b'data: {"choices": []}\n\n', headers=EVENTS | {"Content-Length": "999"}),
        Sends(b'data: {"error": {"message": "overloaded"}}\n\n', headers=EVENTS),
    ],
)
async def test_a_cut_stream_is_never_taken_for_an_answer(model, client, reply):
    model.will(reply)
    error = await failure(client.chat(HELLO, on_text=ignore))
    assert (error.code, error.is_transient, len(model.requests)) == ("model_interrupted", True, 1)


async def test_a_stalled_or_absent_server_is_given_up(model):
    released = threading.Event()
    model.will(Says("Wait", until=released))
    async with ModelClient(Endpoint(model.url, "m").within(0.2)) as client:
        assert (await failure(client.chat(HELLO, on_text=ignore))).code == "model_timeout"
    released.set()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        async with ModelClient(Endpoint(url, "m", max_retries=0)) as client:
            assert (await failure(client.chat(HELLO))).code == "model_unavailable"


async def test_a_request_is_adapted_to_what_the_server_takes(model, client):
    model.will(
        fails(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        fails(400, "This response_format type is unavailable"),
        fails(400, "logprobs are not supported"),
        {"age": 3},
    )
    answer = await client.structured(HELLO, PERSON, ChatOptions(max_tokens=9, top_logprobs=2))
    assert answer.value == {"age": 3}
    assert model.requests[-1].body.keys() == {"model", "messages", "stream", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        ('<think>{"age": 1}</think>', "not valid JSON"),
        ('{"age": 1', "not valid JSON"),
        ('{"age": NaN}', "not valid JSON"),
        ({"age": "one"}, "age: "),
        (PERSON, "the schema itself"),
        ({"properties": {"age": 1}}, "the schema itself"),
    ],
)
async def test_an_unusable_answer_is_sent_back_with_the_reason(model, client, bad, told):
    model.will(bad, '<think>{"age": 2}</think>Here:\n```json\n{"age": 3}\n```')
    answer = await client.structured([system("Be brief."), *HELLO], PERSON)
    assert (answer.value, answer.usage) == ({"age": 3}, ONE_CALL + ONE_CALL)
    messages = model.requests[1].body["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert told in messages[-1]["content"]


async def test_the_last_unusable_answer_is_kept_and_all_are_counted(model):
    counted = []

    async def count(usage):
        counted.append(usage)

    model.default = "<think>Hm.</think>No."
    async with ModelClient(Endpoint(model.url, "m"), on_usage=count) as client:
        error = await failure(client.structured(HELLO, PERSON, attempts=2))
    assert (error.code, error.raw, counted) == ("model_invalid_answer", model.default, [ONE_CALL, ONE_CALL])


async def test_embeddings_come_back_in_order(client):
    texts = [f"word{number}" for number in range(70)]
    together = await client.embed(texts)
    assert together.vectors[65:66] == (await client.embed(texts[65:66])).vectors
    assert (len(together.vectors), together.usage.prompt_tokens) == (70, 70)


async def test_nothing_of_the_host_or_of_an_earlier_reply_is_sent(model, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private")
    model.will(Sends({"choices": [{}]}, headers={"Set-Cookie": "session=private"}))
    async with ModelClient(Endpoint(model.url, "m")) as client:
        await client.chat(HELLO)
        await client.chat(HELLO)
    assert "private" not in str([request.headers for request in model.requests])


def test_a_missing_setting_is_named():
    with pytest.raises(ModelError, match=r"Set EDGEWISE_LLM_MODEL\.") as caught:
        Endpoint.configured(Settings(llm_base_url="http://127.0.0.1/v1", llm_model=None))
    assert caught.value.code == "model_not_configured"


def test_the_sdk_is_not_loaded_before_it_is_used():
    check = "import sys, edgewise_platform.llm; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
