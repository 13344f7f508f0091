"""Questions in an owner's words get the right answer, or are told that there is none."""

from decimal import Decimal

import pytest

from edgewise_core.values.wire import dump_json, load_json
from tests.canvases import node
from tests.search import shop
from tests.search.test_exact import ask, found


@pytest.fixture(scope="module")
def library(installation):
    api = installation.new_tenant()
    shop.build(api, installation.new_user(api, "Maria", "admin"), installation.new_user(api, "Tom", "editor"))
    return api


ANSWERS = {
    "anything with two or more AI steps?": "newsletter",
    "where do we hit an external API after the LLM without a human looking at it first?": "checkout.mail",
    "In checkout, what runs right before Send receipt?": "thank>mail",
    "http requests that won't retry if they fail": "checkout.charge checkout.mail postcode.geo support.reply",
    "which LLM workflows have nobody signing off?": "checkout newsletter",
    "which requests have a timeout over 10 seconds?": "checkout.charge",
    "which workflows have more than 1 retry?": "fraud",
    "why did Credit limit fail?": "credit.ratio",
    "whcih workflws hav a webhok": "checkout",
    "who changed the weight limit in the shipping flow in version 2": "shipping.band",
    "which workflows send email?": "checkout support",
    "which workflows are used as subworkflows": "fraud postcode",
    "are all HTTP requests authenticated?": "postcode.geo",
    "which steps wait more than 5 seconds before timing out?": "checkout.charge",
    "what runs on a cron?": "newsletter",
    "list all webhooks": "checkout",
    "Does Newsletter run on a schedule?": "newsletter",
    "Does Checkout run on a schedule?": "",
    "which workflows use a secret other than MAIL_KEY?": "checkout fraud",
    "what subworkflows does Checkout pull in, directly or indirectly?": "fraud postcode",
    "which inputs is the receipt in Checkout based on?": "checkout.input.customer_name",
    "which steps read input.weight?": "shipping.band shipping.rounded",
    "when was the model in Support reply switched, and by whom?": "support.draft",
    "what have we never published?": "checkout fraud newsletter postcode stock support",
    "anything where the draft is ahead of what's deployed?": "shipping",
    "which requests aren't protected by any auth?": "postcode.geo",
    "which workflows haven't run even once?": "checkout fraud newsletter postcode stock support",
    "which workflows don't have a single LLM step?": "credit discount fraud postcode shipping stock",
    "which workflows ran recently?": "discount credit shipping",
    "at which step does Credit limit usually fail?": "credit.ratio",
    "are there branches in Shipping fee that no run has ever gone down?": "band>freight",
    "if the weight is more than 30, which way does Shipping fee go?": "band>freight",
    "In Credit limit, what if debt is 50 and income is 100?": "safe>refuse",
    "what happens in Bulk discount if quantity is 151?": "big>reduced",
    "what happens in Restocking if stock is 3 and minimum is 5?": "short>reorder",
}


def test_they_get_exactly_their_answers(library):
    assert {question: found(library, question) for question in ANSWERS} == ANSWERS


def test_versions_are_counted(library):
    [result] = ask(library, "how many versions does Shipping fee have?")["results"]
    assert result["figure"] == 3


def test_what_cannot_be_answered_exactly_has_a_warning(library):
    for question, code in {
        "which secrets are unused?": "not_understood",
        "who owns Checkout?": "ranked_by_meaning",
        "receipts for buyers": "ranked_by_meaning",
        "which workflows can be started from outside?": "ranked_by_meaning",
        "what happens in Bulk discount when quantity is under 200?": "undecided",
        "what happens in Restocking if stock is above 10 and minimum is above 20?": "undecided",
    }.items():
        assert (question, [each["code"] for each in ask(library, question)["warnings"]]) == (question, [code])


def test_a_doubtful_name_gives_a_plan_to_send_and_no_results(library):
    answer = ask(library, "which workflows have a card payment step?")
    assert (answer["results"], answer["unread"]) == ([], ["card payment"])
    agreed = library.ok("POST", "/query", {"plan": answer["alternatives"][0]["plan"]})
    assert "checkout" in [each["id"] for each in agreed["results"]]
    assert [each["code"] for each in agreed["warnings"]] == ["linked_by_meaning"]


def outcomes(api, when, schema, op, limit):
    """Those that a range of x can take, or the warning."""
    branches = [{"outcome": "yes", "when": shop.formula(when) if isinstance(when, str) else when}]
    decision = node("test", "condition", config={"branches": branches, "otherwise": "no"})
    workflow = api.create(shop.fork(decision, x=schema))
    plan = {"intent": "what_if", "suppose": [{"field": "input.x", "op": op, "value": limit}]}
    answer = api.ok("POST", f"{workflow}/query", dump_json({"plan": plan, "search_type": "edges"}))
    said = [each["target_node_id"] for each in answer["results"]] + [
        each["code"] for each in answer["warnings"]
    ]
    return " ".join(sorted(said))


def test_a_range_decides_only_plain_comparisons(api):
    long = Decimal("0.10000000000000000001")
    among = {"left": {"path": "input.x"}, "op": "in", "right": {"value": [3, 7]}}
    for *case, expected in (
        ("modulo(input.x, 7) = 3", "integer", "gt", 0, "undecided"),
        ("input.x > 5 and input.x * 2 > 300", "number", "lt", 200, "undecided"),
        ("input.x in [1..5)", "number", "gte", 5, "no"),
        ("-3.5 < input.x", "number", "lt", 0, "no yes"),
        (among, "number", "gt", 5, "no yes"),
        ("input.x >= 301", "integer", "gt", 300, "yes"),
        ("input.x >= 301", "number", "gt", 300, "no yes"),
        ("input.x >= 0", {"type": "number", "minimum": 0}, "lt", 10, "yes"),
        (f"input.x > {long}", "number", "gt", 0.1, "no yes"),
        (f"input.x > {long}", "number", "gt", long, "yes"),
    ):
        assert (case, outcomes(api, *case)) == (case, expected)


def test_a_long_number_in_a_question_keeps_its_digits(library):
    question = "what happens in Shipping fee if weight is 30.00000000000000000001?"
    answer = load_json(library.post("/query", json={"query": question}).content)
    assert answer["plan"]["suppose"][0]["value"] == Decimal("30.00000000000000000001")
    assert [each["target_node_id"] for each in answer["results"]] == ["freight"]
