"""The reader of questions, on wording that is not among its examples."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_graphrag.planning.caveats import caveats
from edgewise_graphrag.planning.reading import Background, read
from edgewise_graphrag.search.clauses import clauses_of
from edgewise_graphrag.words import name_key

NOW = datetime(2026, 3, 11, 15, tzinfo=UTC)  # a Wednesday
NAMES = ("Fetch Orders", "Tax check", "Output", "If", "Data", "Step 12", "Step 13", "Version 2 export")
NAMES += ("Split & sort", "Format SERP organic results")
BACKGROUND = Background(
    NOW,
    set(map(name_key, NAMES)),
    {"ada@example.com", "Grace Hopper", "billing@example.com", "support@example.com"},
    latest_version=7,
)


def reading(question):
    plan = read(question, BACKGROUND)
    mentions = [f"{'no ' * each.absent}{name_key(each.text)}" for each in plan.mentions]
    kind = {"neighbours": plan.direction, "changes": "/".join(plan.actions) or "changes"}.get(
        plan.intent, plan.intent
    )
    return kind if kind == "search" else " ".join([kind, *mentions])


WORDINGS = {
    "downstream fetchorders": [
        "Once Fetch Orders is finished, which step takes over?",
        "who picks up the results of fetch_orders",
        "FetchOrders hands its rows to which nodes?",
        "could you tell me what fetch orders triggers",
        "successor(s) of Fetch Orders",
        "what's hanging off Fetch Orders",
        "which steps are waiting on fetch orders",
        "Fetch Orders -> ?",
        "after FETCH ORDERS, then what?",
        "Where are Fetch Orders' results forwarded?",
        "name the consumers of fetch-orders",
        "what is fed from fetch orders",
        "what is the step following Fetch Orders",
        "Which nodes take Fetch Orders as their input?",
        "list the connections leaving fetch orders",
        "what are the branches of Fetch Orders?",
        "wat comes aftr fetch orders",
        "what would break if I deleted Fetch Orders",
    ],
    "upstream taxcheck": [
        "What supplies the tax check?",
        "which step hands over to TaxCheck",
        "tax check is triggered by which node?",
        "I'd like to know what precedes Tax check",
        "what must complete before tax_check can start",
        "who calls tax check",
        "Where do the inputs of Tax check originate?",
        "what is Tax check listening to",
        "what's plugged into tax check",
        "nodes with an edge into Tax check",
        "which node sits just in front of Tax check",
        "what populates Tax check",
        "the direct upstream neighbours of tax check",
        "what's connected to the input of Tax check",
        "tax check dependencies pls",
        "what sits upstream from tax check",
        "Tax check gets its data from where?",
        "what are the prerequisites for the tax check step",
    ],
    "path fetchorders taxcheck": [
        "by what route does Fetch Orders arrive at Tax check",
        "which hops take us from fetch orders to tax check?",
        "How is Tax check reached from Fetch Orders?",
        "FetchOrders => TaxCheck",
        "explain how fetch orders eventually feeds the tax check",
        "does tax check rely on fetch orders",
        "what steps separate Fetch Orders and Tax check",
        "Starting with Fetch Orders, how do I get to Tax check?",
        "in what way does Tax check obtain the results of Fetch Orders",
        "chain of nodes linking fetch orders with tax check",
    ],
    "downstream splitandsort": ["what does split and sort feed"],
    "downstream formatserpresults": ["what comes after format serp results"],
    "path taxcheck fetchorders": ["is Tax check followed by Fetch Orders?"],
    "downstream output": ["where does Output send its data", "what follows output"],
    "upstream if": ["what feeds the If node"],
    "path data output": ["how does data get from Data to Output"],
    "downstream version2export": ["what runs after Version 2 export"],
    "downstream striperefund": ["what follows the Stripe refund"],
    "upstream pricechange": ["what triggers the price change"],
    "path customsform taxcheck": ["Is there a route from the customs form to Tax check?"],
    "changes": [
        "what's different in v5?",
        "anything edited since Monday?",
        "summarise the changes in version 4",
    ],
    "added": ["which links are new in revision 3", "what did ada introduce yesterday"],
    "removed": ["which connections got deleted last week", "what did we get rid of in version 6"],
    "added/removed": ["what was added or removed in v3", "which edges did ada remove and add"],
    "added/modified": ["what was added or changed yesterday"],
    "mismatches": [
        "any incompatible links?",
        "which wires carry the wrong type",
        "where don't the types line up",
        "list connections whose ends disagree",
    ],
    "containing taxcheck no fetchorders": ["which automations include a tax check but lack Fetch Orders"],
    "search": [
        "Where is the customer told that the tax check failed?",
        "At which point are overdue invoices escalated?",
        "what happens when the payment is declined",
        "which step sends the receipt to the buyer",
        "remind tenants about unpaid rent",
        "add new subscribers to a spreadsheet",
        "Where is VAT rounded before Tax check?",
        "Which node encrypts the payslip?",
        "error handling",
        "what happens on error",
        "what happens on failure",
        "where are errors handled",
        "what happens when something goes wrong",
        "when do we call billing",
        "what do we send to support",
        "when is support notified",
        "source code",
        "Tax check",
        "remove duplicates from the data",
        "how are refunds calculated",
        "when do they see a doctor today",
        "how do we validate the postcode",
        "which step does the sentiment analysis",
    ],
}


@pytest.mark.parametrize(("expected", "questions"), WORDINGS.items(), ids=WORDINGS)
def test_wordings(expected, questions):
    assert {question: found for question in questions if (found := reading(question)) != expected} == {}


def day(month, number, year=2026):
    return datetime(year, month, number, tzinfo=UTC)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("in version three", {"since_version": 2, "version": 3}),
        ("since v4", {"since_version": 4}),
        ("between versions 2 and 5", {"since_version": 2, "version": 5}),
        ("from version 2 to version 5", {"since_version": 2, "version": 5}),
        ("in the last two saves", {"since_version": 5, "version": 7}),
        ("in the 3rd version", {"since_version": 2, "version": 3}),
        ("in the last 39h", {"since": day(3, 10), "until": NOW}),
        ("since 2026/03/01", {"since": day(3, 1)}),
        ("in 2025", {"since": day(1, 1, 2025), "until": day(1, 1)}),
        ("in Q3", {"since": day(7, 1, 2025), "until": day(10, 1, 2025)}),
        ("in Q1 2024", {"since": day(1, 1, 2024), "until": day(4, 1, 2024)}),
        ("this week", {"since": day(3, 9), "until": day(3, 16)}),
        ("this month", {"since": day(3, 1), "until": day(4, 1)}),
        ("this year", {"since": day(1, 1), "until": day(1, 1, 2027)}),
        ("last month", {"since": day(2, 1), "until": day(3, 1)}),
        ("last quarter", {"since": day(10, 1, 2025), "until": day(1, 1)}),
        ("from January to February", {"since": day(1, 1), "until": day(3, 1)}),
        ("today or yesterday", {"since": day(3, 10), "until": day(3, 12)}),
        ("in version 3 or version 4", {"since_version": 2, "version": 4}),
        ("in versions 2, 3 and 4", {"since_version": 1, "version": 4}),
        ("in the third save or in the fourth save", {"since_version": 2, "version": 4}),
        ("by grace", {"author": "Grace Hopper"}),
        ("before version 3", {"version": 2}),
        ("yesterday", {"since": day(3, 10), "until": day(3, 11)}),
        ("since Monday", {"since": day(3, 9)}),
        ("in February", {"since": day(2, 1), "until": day(3, 1)}),
        ("after 2026-03-01", {"since": day(3, 2)}),
        ("between March 2 and 4 March", {"since": day(3, 2), "until": day(3, 5)}),
        ("by Grace Hopper since Jan 5th", {"author": "Grace Hopper", "since": day(1, 5)}),
    ],
)
def test_versions_times_and_authors(ending, expected):
    plan = read(f"what was changed {ending}", BACKGROUND)
    bounds = plan.model_dump(
        include={"version", "since_version", "since", "until", "author"}, exclude_none=True
    )
    for name in bounds.keys() & {"since", "until"}:
        bounds[name] += datetime.resolution  # `since` is left out and `until` is not
    assert (plan.intent, bounds) == ("changes", expected)


@pytest.mark.parametrize(
    ("question", "codes"),
    [
        ("which nodes were not changed in v3", ["negation_not_understood"]),
        ("which nodes don't depend on Tax check", ["negation_not_understood"]),
        ("which edges are not mismatched", ["negation_not_understood"]),
        ("what changed in v2 or v5", ["range_widened"]),
        ("what changed in 2023 and 2025", ["range_widened"]),
        ("what changed last summer", ["time_not_understood"]),
        ("which edges do not fit", []),
        ("what changed in v2 or v3", []),
        ("compare v2 and v5", []),
    ],
)
def test_what_a_plan_leaves_out_is_said(question, codes):
    assert [notice.code for notice in caveats(question, read(question, BACKGROUND), NOW)] == codes


def test_an_author_is_whoever_acts():
    for question in ("what did billing change", "show billing's edits", "edges that billing added"):
        assert (question, read(question, BACKGROUND).author) == (question, "billing@example.com")
    for question in ("when was billing changed", "what is sent by billing"):
        assert (question, read(question, BACKGROUND).author) == (question, None)


def test_directly_means_one_edge_away():
    questions = (f"everything that feeds {how} into Tax check" for how in ("", "directly"))
    assert [read(question, BACKGROUND).depth for question in questions] == [None, 1]


def test_only_a_preposition_sends_a_search_into_the_past():
    assert read("where do we call the v2 endpoint", BACKGROUND).version is None
    assert read("mail the orders of yesterday", BACKGROUND).until is None
    assert read("where is tax added, in version 2", BACKGROUND).version == 2
    assert read("what followed Tax check as of 2026-03-01", BACKGROUND).until.date() == day(3, 1).date()


def test_the_words_that_ask_for_a_workflow_are_not_searched_for():
    for opening in ("which workflows", "flows that", "I'm looking for an automation which"):
        assert clauses_of(f"{opening} mail invoices?").whole == "mail invoices"
    assert clauses_of("back up workflows that changed").whole == "back up workflows that changed"


PIECES = "what changed follows from to by since as of v0 version 999999999 last days ago feb 30 -> 0001-01-01"


@given(st.lists(st.sampled_from([*PIECES.split(), *NAMES]) | st.text(max_size=4), max_size=10))
def test_any_question_gets_a_plan(words):
    assert read(" ".join(words).replace("\0", ""), BACKGROUND).read_by == "builtin"
