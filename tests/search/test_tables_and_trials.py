"""Questions about decision tables, canaries, rates, and what workflows share."""

import pytest

from tests.core.tables import grid, table_canvas
from tests.search import shop, tenancy
from tests.search.test_exact import ask, found


@pytest.fixture(scope="module")
def library(installation):
    api = installation.new_tenant()
    tenancy.build(api, *(installation.new_user(api, each, "admin") for each in tenancy.PEOPLE))
    return api


def consulted(answer):
    (table,) = (each for each in answer["results"] if each.get("type") == "decision_table")
    return (
        [each["id"] for each in table["rules"]],
        table["outputs"],
        [each["code"] for each in answer["warnings"]],
    )


def test_a_table_gives_its_rules_and_says_what_stays_open(library):
    for supposed, expected in {
        "cost is 600 and urgent is false": (["medium"], {"assignee": "contractor"}, []),
        "cost is over 1000 and urgent is false": (["large"], {"assignee": "landlord"}, []),
        "cost is at least 1000 and urgent is false": (["medium", "large"], None, []),
        "cost is 5000": (["now", "large"], None, ["undecided"]),
        "urgent is true": (["now"], None, []),
    }.items():
        assert (supposed, consulted(ask(library, f"what happens if {supposed}?"))) == (supposed, expected)


def test_a_value_is_known_from_the_cells_and_a_gap_fails(api):
    rules = {"isles": ('"Orkney"', "0.07"), "rest": ('"Kent"', "0.05")}
    api.ok("POST", "/workflows", table_canvas(grid(rules, ["region"])))
    assert consulted(ask(api, "what happens for Orkney in Pricing?")) == (["isles"], {"rate": 0.07}, [])
    gap = ask(api, "what happens in Pricing if region is Fife?")
    assert [each["code"] for each in gap["warnings"]] == ["would_fail"]


def test_a_branch_is_ruled_out_though_an_earlier_one_is_open(api):
    rule = shop.choice("who", "Who?", "landlord", callout="input.is_leak", automatic="input.quote <= 400")
    api.ok("POST", "/workflows", shop.fork(rule, is_leak="boolean", quote="number"))
    answer = ask(api, "what happens if the quote is 600?")
    assert sorted(each["target_node_id"] for each in answer["results"]) == ["callout", "landlord"]
    assert [each["code"] for each in answer["warnings"]] == ["undecided"]


def test_a_credential_in_a_table_is_not_given_as_its_output(api):
    api.ok(
        "POST", "/workflows", table_canvas(grid({"a": ('"password"', '"swordfish"')}, ["region"], ["value"]))
    )
    plan = {"intent": "what_if", "suppose": [{"field": "input.region", "value": "password"}]}
    (made,) = api.ok("GET", "/workflows")["items"]
    answer = api.ok("POST", f"/workflows/{made['workflow_id']}/query", {"plan": plan, "answer": True})
    assert consulted(answer)[:2] == (["a"], None)
    assert "swordfish" not in str(answer)


def test_what_is_live_has_the_canary_of_that_time(library):
    (live,) = ask(library, "what is live for Repair request?")["results"]
    assert (live["version"], live["rollout"]["version"], live["rollout"]["share"]) == (1, 2, 0.2)
    before = {"query": "what is live for Repair request?", "as_of": live["publication"]["published_at"]}
    assert library.ok("POST", "/query", before)["results"][0]["rollout"] is None
    assert [each["code"] for each in ask(library, "which live workflows call a model?")["warnings"]] == [
        "canary_left_out"
    ]


def test_rates(library):
    for question, expected in {
        "what is the failure rate of Deposit return?": [0.4],
        "what percentage of Deposit return's runs succeed?": [0.6],
        "what is the failure rate of Rent arrears?": [0],
        "success rate per workflow": [1, 1, 0.6],
    }.items():
        assert (question, [each["figure"] for each in ask(library, question)["results"]]) == (
            question,
            expected,
        )
    tally = ask(library, "what share of runs failed?")["tally"]
    assert tally == [{"value": "succeeded", "count": 13}, {"value": "failed", "count": 2}]


ANSWERS = {
    "which workflows have a canary?": "repair",
    "which workflows fail more than 10% of the time?": "deposit",
    "which workflows have a failure rate over 50%?": "",
    "which workflows use the same model as Tenant screening?": "arrears",
    "which workflows use a different model than Rent arrears?": "listing",
    "steps with the same model as Draft letter": "screening.summary",
    "which workflows did Tom create?": "arrears listing",
    "which workflows always succeed?": "arrears repair",
    "which workflow is the flakiest?": "deposit",
    "where do the runs of Deposit return fail?": "deposit.pay",
    "what got renamed?": "repair.done",
    "which workflows share a secret?": "arrears deposit screening",
}


def test_exact_answers(library):
    assert {question: found(library, question) for question in ANSWERS} == ANSWERS


def test_runs_are_counted_and_the_last_is_told_as_it_ended(library):
    for question, expected in {
        "how many times was Open dispute reached?": [3],
        "how many times did Pay tenant fail?": [2],
        "runs per workflow": [6, 5, 4],
    }.items():
        figures = [each["figure"] for each in ask(library, question)["results"]]
        assert (question, figures) == (question, expected)
    (last,) = ask(library, "did the last run of Deposit return succeed?")["results"]
    assert last["run"]["status"] == "failed"


def test_shared_values_are_listed(library):
    for question, expected in {
        "which secrets are shared between workflows?": ["BANK_TOKEN", "MAIL_KEY"],
        "which secrets do Rent arrears and Tenant screening have in common?": ["MAIL_KEY"],
        "which secrets are only used in one workflow?": ["CREDIT_KEY"],
    }.items():
        assert (question, [each["value"] for each in ask(library, question)["tally"]]) == (question, expected)


def test_a_condition_says_where_its_values_are(library):
    body = {"query": "which workflows have more than 6 steps and use BANK_TOKEN", "include_reasoning": True}
    answer = library.ok("POST", "/query", body)
    size = answer["conditions"][0]
    assert (size["reading"], size["values"][1]["path"]) == (
        "have more than 6 nodes",
        ["select", "where", "all", 0, "value"],
    )
