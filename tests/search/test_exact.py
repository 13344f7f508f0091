"""Exact questions and plans, about settings, calls, lineage, history and runs."""

import json

import pytest

from edgewise.models.selections import ATTRIBUTES, RELATIONS
from tests.canvases import START, below, canvas, chain, effect, end, fields, node, on, post, value
from tests.search import estate

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def library(installation):
    api = installation.new_tenant()
    api.then = estate.build(api, installation.new_user(api, "tuner", "editor"))
    return api


def ask(api, question="", **options):
    return api.ok("POST", "/query", {"query": question, "top_k": 200, **options})


def named(result):
    if result["kind"] == "edge":
        return f"{result['source_node_id']}>{result['target_node_id']}"
    return result["id"] if result["kind"] == "workflow" else f"{result['workflow_id']}.{result['id']}"


def found(api, question="", **options):
    answer = ask(api, question, **options)
    assert answer["warnings"] == [], question
    return " ".join(map(named, answer["results"]))


ANSWERS = {
    "Which workflows use KYC_TOKEN?": "identity",
    "Which workflows have more than one HTTP request?": "identity",
    "Which workflows have fewer than one HTTP request?": "age expense refund",
    "workflows that call a model but have no approval": "digest twin",
    "Which requests go out over plain http?": "identity.ping",
    "Which HTTP requests are retried?": "identity.vendor",
    "Is anything still on gpt-3.5?": "digest.write twin.write",
    "Which workflows call an LLM inside a loop?": "digest twin",
    "Which workflows are triggered by a webhook?": "expense",
    "Which workflows are tagged mail?": "digest",
    "Where is an API called after an LLM?": "digest.mail onboarding.tell twin.mail",
    "Where is an API called after an LLM with no approval in between?": "digest.mail twin.mail",
    "Which workflows have two HTTP requests in a row?": "identity",
    "Which is the smallest workflow?": "age",
    "Which workflows are near-duplicates?": "digest twin",
    "If I change the age calculator, which workflows are affected?": "identity onboarding",
    "Who calls Age calculator directly?": "identity",
    "Where is Age calculator used?": "identity onboarding",
    "What happens if I delete the KYC_TOKEN secret?": "identity onboarding",
    "Does Onboarding call Age calculator?": "onboarding",
    "Where does Refund approval fail?": "refund.ratio",
    "What does Onboarding call?": "age identity",
    "Which workflow has the most callers?": "age",
    "Which HTTP requests does the date of birth of Onboarding reach?": "identity.vendor",
    "Which prompts does the nickname reach?": "onboarding.greet",
    "Which inputs feed the result of Onboarding?": "onboarding.input.nickname",
    "Which fields are sent to kyc.example.com?": (
        "identity.input.date_of_birth onboarding.input.date_of_birth"
    ),
    "What does the result of Refund approval depend on?": "refund.low refund.ratio",
    "Which inputs of Expense claims are never used?": "expense.input.note",
    "Which workflows were changed by tuner?": "refund",
    "Which published workflows have changes that are not live yet?": "refund",
    "What is unpublished in Refund approval?": "refund.later",
    "Which workflows have a code step?": "refund",
    "Which live workflows have a code step?": "",
    "Which workflows have never been published?": "digest expense identity onboarding twin",
    "Which branch of Refund approval was never taken?": "low>decline",
    "Which branch of Refund approval is taken most?": "low>approve",
    "Which workflow failed most?": "refund",
    "Which step of Refund approval fails most often?": "refund.ratio",
    "Which workflows ran exactly once?": "age",
    "What happens in Refund approval if income is 100 and debt is 50?": "low>decline",
    "What happens to an expense of 20?": "small>paid",
}


def test_questions_get_exactly_their_answers(library):
    assert {question: found(library, question) for question in ANSWERS} == ANSWERS


def test_a_plan_that_is_sent_back_gives_the_same_answer(library):
    for question in list(ANSWERS)[::3]:
        assert found(library, plan=ask(library, question)["plan"]) == ANSWERS[question]


def test_a_range_takes_the_branches_that_it_allows(library):
    for ending, first in (
        ("over 100", ["manager"]),
        ("under 100", ["paid"]),
        ("over 50", ["manager", "paid"]),
    ):
        results = ask(library, f"What happens to an expense {ending}?")["results"]
        assert (
            sorted(each["target_node_id"] for each in results if each["source_node_id"] == "small") == first
        )
    unknown = ask(library, "What happens in Refund approval if the income is 100?")
    assert (unknown["results"], unknown["warnings"][0]["code"]) == ([], "undecided")


def test_a_change_has_its_author_and_both_values(library):
    answer = ask(library, "Who changed the refund threshold last week?", answer=True)
    [change] = answer["results"][0]["change"]["fields"]
    assert (change["old"], change["new"]) == (0.4, 0.3)
    assert answer["answer"]["text"].startswith("2 changes. tuner changed Refund threshold in Refund approval")


def test_what_is_live_and_what_was(library):
    def versions(question, **options):
        return [(each["version"], each["is_draft"]) for each in ask(library, question, **options)["results"]]

    assert versions("Which version of Refund approval is live?") == [(2, False)]
    assert versions("Which version of Refund approval is live?", as_of=library.then) == [(1, False)]
    assert versions(f"What was live for refund approval at {library.then}?") == [(1, False)]
    assert versions("Which workflows have a code step?") == [(3, True)]
    assert found(library, "Which workflows ran?", as_of=library.then) == ""


def test_counts_and_tallies(library):
    assert ask(library, "How many times did Refund approval fail?")["total_count"] == 2
    assert ask(library, "Which workflow has the most runs?")["results"][0]["figure"] == 5
    tally = ask(library, "What hosts does Identity check call?")["tally"]
    assert tally == [{"value": "kyc.example.com", "count": 1}, {"value": "status.example.com", "count": 1}]


def test_a_question_with_words_left_over_has_no_answer_but_offers_plans(library):
    answer = ask(library, "Which workflows with more than one HTTP request are profitable?", answer=True)
    assert (answer["results"], answer["unread"]) == ([], ["profitable"])
    assert [warning["code"] for warning in answer["warnings"]] == ["not_understood"]
    assert found(library, plan=answer["alternatives"][0]["plan"]) == "identity"


def test_a_plan_is_said_in_words_and_paged(library):
    model = {"has": "nodes", "where": {"attribute": "does", "one_of": ["call_model"]}}
    plan = {"select": {"of": "workflows", "where": {"none": [model]}}}
    first = ask(library, plan=plan, top_k=3)
    last = ask(library, plan=plan, top_k=3, cursor=first["next_cursor"])
    assert first["reading"] == "Workflows that have no nodes that call a language model."
    assert [each["id"] for each in first["results"] + last["results"]] == [
        "age",
        "expense",
        "identity",
        "refund",
    ]


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"attribute": "host"}, "The attributes of workflows are"),
        ({"has": "later"}, "The relations of workflows are"),
        ({"since": "2026-01-01"}, "Only changes, publications and runs"),
        ({"measure": {"figure": "tokens", "of": {"has": "nodes"}}, "op": "gt", "value": 1}, "Only runs have"),
        ({"not": {}}, "one of the keys"),
        ({"all": [{"has": "nodes"}] * 61}, "at most 60"),
    ],
)
def test_an_ill_typed_plan_is_refused_with_the_cause(library, where, cause):
    body = {"plan": {"select": {"of": "workflows", "where": where}}}
    assert cause in str(library.refused(422, "invalid_request", "POST", "/query", body))


def test_every_relation_and_attribute_can_be_asked(library):
    for name, relations in RELATIONS.items():
        everything = ask(library, plan={"select": {"of": name}})["total_count"]
        conditions = [{"attribute": each, "contains": "e'%"} for each in ATTRIBUTES[name]]
        assert (
            ask(library, plan={"select": {"of": name, "where": {"none": conditions}}})["total_count"]
            == everything
        )
        for relation in relations if name != "changes" else ():
            counted = {"measure": {"of": {"has": relation}}, "op": "gt", "value": 0}
            having, counting = (
                found(library, plan={"select": {"of": name, "where": each}})
                for each in ({"has": relation}, counted)
            )
            assert (name, relation, having) == (name, relation, counting)


def test_a_branch_that_skips_ahead_is_not_taken_by_arriving_there(api):
    nodes = [START, below("small", "input.n", 5), node("extra"), end()]
    edges = chain("start", "small") + on("small", yes="extra", no="done") + chain("extra", "done")
    workflow = api.create(canvas(nodes, edges, input=fields(n="number")))
    api.run(workflow, {"n": 1})
    answer = api.ok("POST", f"{workflow}/query", {"query": "which branches were never taken"})
    assert list(map(named, answer["results"])) == ["small>done"]


def test_old_and_new_values_have_no_credential(api):
    def version(secret):
        inputs = {
            "headers": value({"X-Subject": secret}),
            "body": value({"password": secret, "size": len(secret)}),
        }
        return canvas([post("send", f"https://example.com/{secret}", inputs=inputs)])

    workflow = api.create(version("swordfish"))
    api.ok("PUT", workflow, version("letmein"))
    answer = str(api.ok("POST", f"{workflow}/query", {"query": "what changed in version 2", "answer": True}))
    assert ("swordfish" in answer, "letmein" in answer, "'old': 9, 'new': 7" in answer) == (
        False,
        False,
        True,
    )


def test_an_imported_step_is_known_by_what_it_does(api):
    def step(name, kind, parameters=None, **flags):
        return {"name": name, "type": f"n8n-nodes-base.{kind}", "parameters": parameters or {}, **flags}

    steps = [
        step("Open", "webhook"),
        step("Locked", "webhook", {"authentication": "basicAuth"}),
        step("Tell", "gmail", credentials={"gmailOAuth2": {"name": "Office"}}),
        step("Read", "gmail", {"operation": "getAll"}, onError="continueRegularOutput"),
    ]
    api.ok("POST", "/imports", json.dumps({"connections": {}, "nodes": steps}).encode())
    api.await_index()
    for question, expected in {
        "Which webhooks have no authentication?": ["Open"],
        "Where do we send email?": ["Tell"],
        "Which steps read from Gmail?": ["Read"],
        "Which steps use the gmailOAuth2 credential?": ["Tell"],
        "Which steps have error handling?": ["Read"],
    }.items():
        assert (question, [each["name"] for each in ask(api, question)["results"]]) == (question, expected)


def test_cost_and_time_by_node(model, model_api):
    workflow = model_api.create(canvas([START, effect("ask"), end()]))
    tokens = model_api.await_run(model_api.run(workflow), "succeeded")["usage"]["total_tokens"]
    for question, figure in (("which step uses the most tokens", tokens), ("which step is slowest", None)):
        [result] = model_api.ok("POST", f"{workflow}/query", {"query": question})["results"]
        assert (result["id"], figure in (None, result["figure"])) == ("ask", True)
    assert len(model.requests) == 1
