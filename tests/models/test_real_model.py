"""`make test-llm`. These check the protocol and never the model's judgement, so that a tiny model passes.

What a server or a model cannot do is skipped, with the reason.
"""

import pytest
from httpx_sse import connect_sse

from edgewise_platform.llm import Endpoint, ModelError
from edgewise_platform.settings import Settings
from tests.canvases import START, canvas, fields, node, path
from tests.installation import Installation
from tests.models.support import PNG_URL, error_code, literals, outputs, run_node, step_of
from tests.outside import ALLOWED_HOST

BRIEF = {"max_tokens": 400}
CAPITAL = literals(prompt="What is the capital of France? Answer in one short sentence.")
COMPLAINT = "My card was charged twice for the same order."


@pytest.fixture(scope="module")
def endpoint(request):
    if not request.config.getoption("--real-model"):
        pytest.skip("needs --real-model")
    try:
        return Endpoint.configured(Settings())
    except ModelError as error:
        pytest.exit(error.message, returncode=pytest.ExitCode.USAGE_ERROR)


@pytest.fixture(scope="module")
def api(endpoint, tmp_path_factory):
    settings = {
        "llm_base_url": endpoint.base_url,
        "llm_model": endpoint.model,
        "llm_api_key": endpoint.api_key,
    }
    with Installation(tmp_path_factory.mktemp("real"), egress_allow=ALLOWED_HOST, **settings) as running:
        yield running.admin


def test_a_whole_reply_is_counted(api):
    given = outputs(run_node(api, "llm", BRIEF | {"stream": False}, CAPITAL))
    assert given["response"].strip()
    assert api.ok("GET", "/usage")["total"]["total_tokens"] >= given["usage"]["total_tokens"] > 0


def test_a_streamed_reply_passes_through_an_answer(api):
    nodes = [
        START,
        node("n", "llm", config=BRIEF, inputs=CAPITAL),
        node("say", "answer", inputs={"text": path("nodes.n.response")}),
    ]
    run, said = api.run(api.create(canvas(nodes)), wait=False), ""
    with connect_sse(api, "GET", f"/runs/{run['id']}/events") as source:
        for event in (sent.json() for sent in source.iter_sse() if sent.data):
            said = said[: event["offset"]] + event["text"] if event["type"] == "answer" else said
    step = step_of(api, run)
    assert said == outputs(step)["response"] != ""
    assert step["usage"]["completion_tokens"] > 0


def test_a_repeated_prompt_reports_cached_tokens(api):
    inputs = CAPITAL | literals(system="Be brief and exact. " * 300)
    usage = [run_node(api, "llm", BRIEF, inputs)["usage"] for _ in range(2)][-1]
    if not usage["cached_tokens"]:
        pytest.skip("the server reported no cached tokens")
    assert usage["cached_tokens"] <= usage["prompt_tokens"]


def test_a_reply_that_is_cut_off_says_so(api):
    step = run_node(api, "llm", {"max_tokens": 2}, literals(prompt="Tell a long story."))
    assert "limit on tokens" in str([step["notes"], step["error"]])


def test_json_fits_its_schema(api):
    schema = fields(city={"type": "string", "maxLength": 30}) | {"additionalProperties": False}
    assert list(outputs(run_node(api, "llm", BRIEF | {"json_schema": schema}, CAPITAL))["data"]) == ["city"]


def test_parameters_have_their_types(api):
    config = BRIEF | {"parameters": [{"name": "nights", "type": "integer", "default": 1}]}
    step = run_node(api, "parameter_extractor", config, literals(source="A room for 3 nights, please."))
    assert type(outputs(step)["nights"]) is int


def test_a_transformer_gives_the_shape_that_is_asked_for(api):
    schema = fields(is_urgent="boolean") | {"additionalProperties": False}
    step = run_node(api, "llm-transformer", BRIEF, literals(input=COMPLAINT, schema=schema))
    assert type(outputs(step)["output"]["is_urgent"]) is bool


def test_a_classifier_names_a_category(api):
    step = run_node(
        api, "question_classifier", BRIEF | {"categories": ["billing", "tech"]}, literals(text=COMPLAINT)
    )
    assert outputs(step)["category"] in ("billing", "tech")


@pytest.mark.parametrize(
    "config",
    [
        {"question_type": "choice", "options": ["billing", "tech", "sales"]},
        {"question_type": "score", "options": ["calm", "annoyed", "furious"]},
        {"question_type": "noul"},
    ],
    ids=lambda config: config["question_type"],
)
def test_a_decision_has_probabilities(api, config):
    step = run_node(api, "decision", BRIEF | config, literals(state=COMPLAINT, instructions="Which fits?"))
    given = outputs(step)
    if step["notes"]:
        pytest.skip(step["notes"][0])
    if "noul" in given:
        assert given["answer"] == ("yes" if given["noul"] >= 0.5 else "no")
    else:
        assert sum(given["probabilities"].values()) == pytest.approx(1)
        assert given["probabilities"][given["answer"]] == max(given["probabilities"].values())


def test_an_agent_calls_a_tool(api, outside):
    tool = {"name": "weather", "activity": "http_request", "description": "Gives the weather now", "only": []}
    inputs = literals(
        prompt="Call the weather tool.", fixed_arguments={"weather": {"url": f"{outside.url}/now"}}
    )
    if not outputs(run_node(api, "agent", BRIEF | {"tools": [tool]}, inputs))["tool_calls"]:
        pytest.skip("the server took the request, but the model called no tool")
    assert outside.calls["/now"]


def test_a_picture_is_taken(api):
    step = run_node(api, "llm", BRIEF, literals(prompt="What colour is this?", images=PNG_URL))
    if step["error"] and "image" in step["error"]["message"]:
        pytest.skip(f"{error_code(step)}: {step['error']['message']}")
    assert outputs(step)["response"].strip()
