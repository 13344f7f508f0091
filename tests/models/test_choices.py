"""question_classifier and decision, in runs."""

import pytest

from tests.canvases import START, canvas, chain, end, node, on, value
from tests.model_server import Says, Sends
from tests.models.support import ONE_CALL, error_code, literals, outputs, run_node

QUESTION = literals(state="Card charged twice", instructions="Which team?")
CATEGORIES = [{"outcome": "c1", "label": "Billing", "description": "About money"}, "tech"]
TEAMS = {"options": ["billing", "tech"]}
LEVELS = {"question_type": "score", "options": ["low", "medium", "high"]}
NOUL = {"question_type": "noul"}


def votes(chances, before='{"answer": "', after='"}'):
    """The first of the chances is the token that was written."""
    return Says(f"{before}{next(iter(chances))}{after}", tokens=[{before: 1}, chances, {after: 1}])


def test_a_classifier_takes_the_branch_of_its_category(model, model_api):
    config = {"categories": CATEGORIES, "otherwise": "other"}
    ends = [end(name, took=value(name)) for name in ("a", "b", "c")]
    nodes = [START, node("n", "question_classifier", config=config, inputs=literals(text="Refund me")), *ends]
    workflow = model_api.create(canvas(nodes, chain("start", "n") + on("n", c1="a", tech="b", other="c")))
    replies = [
        ({"answer": "A"}, "a"),
        ("B.", "b"),
        ("billing", "a"),
        ('"c1"', "a"),
        ({"answer": "C"}, "c"),
        ("Hm", "c"),
    ]
    for model.default, taken in replies:
        assert model_api.run(workflow)["output"] == {"took": taken}
    assert "A. Billing: About money\nB. tech\nC. None of these" in model.requests[0].text
    assert model.requests[0].body["messages"][-1] == {"role": "user", "content": "Refund me"}


def test_a_classifier_never_guesses_a_category(model, model_api):
    model.will(votes({"A": 0.75, "B": 0.25}))
    steps = [
        run_node(model_api, "question_classifier", {"categories": CATEGORIES}, literals(text="x"))
        for _ in "ab"
    ]
    assert outputs(steps[0]) == {
        "category": "c1",
        "label": "Billing",
        "confidence": pytest.approx(0.75),
        "reasoning": "",
        "usage": ONE_CALL,
    }
    assert error_code(steps[1]) == "model_invalid_answer"


@pytest.mark.parametrize(
    ("config", "reply", "outcome", "expected"),
    [
        (
            TEAMS,
            votes({"A": 0.6, "B": 0.2, "Both": 0.2}),
            "billing",
            {"choice": "billing", "confidence": 0.75},
        ),
        (TEAMS, votes({"A": 0.3, "B": 0.4, " B": 0.3}), "tech", {"confidence": 0.7}),
        (TEAMS, votes({'"B': 0.8, '"A': 0.2}, before='{"answer":'), "tech", {"confidence": 0.8}),
        (
            TEAMS,
            votes({"B": 0.9, "A": 0.1}, '<think>{"answer": "A"}</think>{"answer":"'),
            "tech",
            {"confidence": 0.9},
        ),
        (
            TEAMS | {"confidence_threshold": 0.8},
            votes({"A": 0.7, "B": 0.3}),
            "default",
            {"answer": "billing"},
        ),
        (TEAMS | {"confidence_threshold": 0.5}, votes({"A": 0.5, "B": 0.5}), "billing", {"confidence": 0.5}),
        ({"options": ["B", "A"]}, votes({"D": 0.9, "C": 0.1}), "A", {"choice": "A"}),
        (LEVELS, votes({"C": 0.5, "B": 0.3, "A": 0.2}), "high", {"score": 1.3, "confidence": 0.5}),
        (NOUL, votes({"no": 0.5, "No": 0.3, "yes": 0.2}), "no", {"noul": 0.2}),
        (NOUL, votes({"no": 0.5, "yes": 0.5}), "yes", {"noul": 0.5}),
    ],
)
def test_a_decision_follows_the_probabilities_of_the_tokens(
    model, model_api, config, reply, outcome, expected
):
    model.will(reply)
    step = run_node(model_api, "decision", config, QUESTION)
    assert (outputs(step)["selected_handle"], step["outcome"], step["notes"]) == (outcome, outcome, [])
    assert {name: step["outputs"][name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("config", "reply", "absent"),
    [
        (TEAMS, {"answer": "A"}, ["confidence", "probabilities"]),
        (TEAMS, votes({"A": 0.6}), ["confidence", "probabilities"]),
        (LEVELS, {"answer": "A"}, ["score", "confidence", "probabilities"]),
        (NOUL, {"answer": "yes"}, ["noul"]),
        (
            {"options": [f"team {n}" for n in range(30)]},
            {"answer": "team 29"},
            ["confidence", "probabilities"],
        ),
    ],
)
def test_probabilities_that_the_server_does_not_give_are_not_invented(
    model, model_api, config, reply, absent
):
    model.will(reply)
    step = run_node(model_api, "decision", config, QUESTION)
    assert [name for name, given in outputs(step).items() if given is None] == absent
    assert "no probabilities" in step["notes"][0]


def test_a_threshold_cannot_be_passed_without_probabilities(model, model_api):
    model.will({"answer": "A"})
    step = run_node(model_api, "decision", TEAMS | {"confidence_threshold": 0.5}, QUESTION)
    assert error_code(step) == "no_probabilities"


@pytest.fixture
def decide(model, model_api):
    model_api.ok("PUT", "/models/default", {"base_url": model.url, "model": "m", "protocol": "systemone"})

    def by_api(config, **answer):
        model.will(
            Sends({"answers": {"decision": answer}, "usage": {"input_tokens": 20, "output_tokens": 1}})
        )
        return run_node(model_api, "decision", config, QUESTION)

    return by_api


def test_the_decision_api_answers_each_type(model, decide):
    chances = {"billing": 0.9, "tech": 0.1}
    step = decide(
        TEAMS | {"confidence_threshold": 0.85},
        type="choice",
        choice="billing",
        confidence=0.8,
        probabilities=chances,
    )
    assert (step["outcome"], outputs(step)["probabilities"], step["usage"]["total_tokens"]) == (
        "default",
        chances,
        21,
    )
    question = {"type": "choice", "instructions": "Which team?", "criteria": {"billing": None, "tech": None}}
    assert (model.requests[0].path, model.requests[0].body) == (
        "/v1/systemone",
        {"model": "m", "state": "Card charged twice", "questions": {"decision": question}},
    )
    step = decide(
        LEVELS, type="score", score=0.75, confidence=0.4, probabilities={"2": 0.25, "0": 0.5, "1": 0.25}
    )
    assert (step["outcome"], outputs(step)["score"]) == ("low", 0.75)
    assert model.requests[1].body["questions"]["decision"]["criteria"] == ["low", "medium", "high"]
    step = decide(NOUL, type="noul", noul=0.5)
    assert (step["outcome"], outputs(step)["noul"]) == ("yes", 0.5)


def test_the_decision_api_is_held_to_the_question_and_serves_no_other_node(model_api, decide):
    steps = [
        decide(TEAMS, type="noul", noul=0.5),
        decide(TEAMS, type="choice", choice="billing", probabilities={"billing": 1}),
        decide(TEAMS, type="choice", choice="sales", probabilities={"billing": 1, "tech": 0}),
        decide(NOUL, type="noul"),
    ]
    assert set(map(error_code, steps)) == {"decision_result_missing"}
    assert error_code(run_node(model_api, "llm", {}, literals(prompt="Hello"))) == "model_unsuitable"
