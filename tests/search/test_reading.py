"""The reader of questions, as a pure function."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.models.selections import During, InVersions, Is
from edgewise_graphrag.planning.background import Background, KnownWorkflow, Term
from edgewise_graphrag.planning.reading import read
from edgewise_graphrag.search.clauses import clauses_of
from edgewise_graphrag.selecting.wording import in_words
from edgewise_graphrag.words import name_key

NOW = datetime(2026, 3, 11, 15, tzinfo=UTC)  # a Wednesday
NAMES = ("Fetch Orders", "Tax check", "Output", "If", "Data", "Step 12", "Step 13", "Version 2 export")
NAMES += ("Split & sort", "Format SERP organic results")
AUTHORS = {"ada@example.com", "Grace Hopper", "billing@example.com", "support@example.com"}
BACKGROUND = Background(NOW, here=KnownWorkflow("orders", 7, set(map(name_key, NAMES))), authors=AUTHORS)
SERVICES = {name_key(name): [Term("node", "service", name)] for name in ("slack", "google sheets", "notion")}
LIBRARY = Background(NOW, SERVICES, authors=AUTHORS)


def parts(question, kind):
    selection = read(question, BACKGROUND).plan.select
    return [part for _, part in selection.parts() if isinstance(part, kind)] if selection else []


def values(question, attribute):
    return [value for part in parts(question, Is) if part.attribute == attribute for value in part.one_of]


def reading(question):
    found = read(question, BACKGROUND)
    plan = found.plan
    if found.unread:
        return f"unread {found.unread}"
    if plan.select:
        return "/".join(values(question, "action") + values(question, "feature")) or plan.select.of
    kind = plan.direction if plan.intent == "neighbours" else plan.intent
    return kind if kind == "search" else " ".join([kind, *(name_key(each.text) for each in plan.mentions)])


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
    "mismatch": [
        "any incompatible links?",
        "which wires carry the wrong type",
        "where don't the types line up",
        "list connections whose ends disagree",
    ],
    "edges": ["what happens on failure", "what happens when something goes wrong"],
    "error_handling": ["where are errors handled"],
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
        ("in version three", [(3, 3)]),
        ("since v4", [(5, None)]),
        ("between versions 2 and 5", [(3, 5)]),
        ("from version 2 to version 5", [(3, 5)]),
        ("in the last two saves", [(6, 7)]),
        ("in the 3rd version", [(3, 3)]),
        ("in version 3 or version 4", [(3, 4)]),
        ("in v2 or v5", [(2, 2), (5, 5)]),
        ("in versions 2, 3 and 4", [(2, 4)]),
        ("in the third save or in the fourth save", [(3, 3), (4, 4)]),
        ("before version 3", [(None, 2)]),
    ],
)
def test_versions(ending, expected):
    assert [(each.first, each.last) for each in parts(f"what was changed {ending}", InVersions)] == expected


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("in the last 39h", [(day(3, 10), NOW)]),
        ("since 2026/03/01", [(day(3, 1), None)]),
        ("in 2025", [(day(1, 1, 2025), day(1, 1))]),
        ("in Q3", [(day(7, 1, 2025), day(10, 1, 2025))]),
        ("this week", [(day(3, 9), day(3, 16))]),
        ("last month", [(day(2, 1), day(3, 1))]),
        ("last quarter", [(day(10, 1, 2025), day(1, 1))]),
        ("from January to February", [(day(1, 1), day(3, 1))]),
        ("today or yesterday", [(day(3, 11), day(3, 12)), (day(3, 10), day(3, 11))]),
        ("in 2023 and 2025", [(day(1, 1, 2023), day(1, 1, 2024)), (day(1, 1, 2025), day(1, 1))]),
        ("three days ago", [(day(3, 8), day(3, 9))]),
        ("since Monday", [(day(3, 9), None)]),
        ("in December", [(day(12, 1, 2025), day(1, 1))]),
        ("after 2026-03-01", [(day(3, 2), None)]),
        ("between March 2 and 4 March", [(day(3, 2), day(3, 5))]),
        ("by Grace Hopper since Jan 5th", [(day(1, 5), None)]),
    ],
)
def test_times(ending, expected):
    # `since` is left out and `until` is not.
    ends = ((each.since, each.until) for each in parts(f"what was changed {ending}", During))
    assert [tuple(end and end + datetime.resolution for end in each) for each in ends] == expected


SLACK, NOTION, MODEL = "nodes that use “slack”", "nodes that use “notion”", "nodes that call a language model"


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("flows with Slack but without Notion", f"have {SLACK} and have no {NOTION}"),
        ("which ones don't use Slack or Notion", "have no (nodes that use “slack” or use “notion”)"),
        ("which workflows use no Slack and no Notion", f"have no {SLACK} and have no {NOTION}"),
        ("what's our biggest Slack workflow", f"have {SLACK}: the one with the highest number of nodes"),
        ("workflows that call an LLM three times or more", f"have at least 3 {MODEL}"),
        ("workflows with no more than twelve steps", "have at most 12 nodes"),
        ("which automations write to Notion", "have (nodes that use “notion” and write)"),
        ("after an LLM, which flows run code", f"have (nodes that run code and come after {MODEL})"),
        (
            "which workflows have no approval before sending email",
            "have (nodes that send email and do not come after nodes that wait for a person)",
        ),
        ("which workflows has ada never changed", "have no changes that were made by “ada@example.com”"),
    ],
)
def test_conditions_compose(question, said):
    found = read(question, LIBRARY)
    assert (found.unread, in_words(found.plan, found.plan.select, {})) == ([], f"Workflows that {said}.")


@pytest.mark.parametrize(
    "question",
    [
        "what changed last summer",
        "what changed since 3/1/2026",
        "which workflows are not compliant",
        "which workflows have more code steps than requests",
        "which workflows did legal sign off for GDPR",
        "which workflow earns the most",
        "which workflows use Slack on Mondays after lunch",
    ],
)
def test_a_number_negation_order_time_or_name_is_never_dropped(question):
    assert read(question, LIBRARY).unread


@pytest.mark.parametrize(
    "question",
    [
        "which workflows are big",
        "which workflows translate subtitles",
        "which workflows wait for each request",
    ],
)
def test_a_vague_question_is_searched_for_and_said_to_be(question):
    found = read(question, LIBRARY)
    assert (found.plan.intent, found.unapplied) == ("search", [])


def test_a_name_alone_is_searched_for():
    assert read('"Arrears"', LIBRARY).plan.intent == "search"


def test_what_workflows_handle_is_not_answered_with_steps_or_changes():
    for question in (
        "what data do we send to Slack?",
        "which tables do we write to in Notion?",
        "how many tenants moved out last month?",
    ):
        assert (question, read(question, LIBRARY).is_exact) == (question, False)


def test_a_verb_after_an_object_starts_no_walk():
    library = Background(NOW, {"rss": [Term("node", "name", "RSS")]})
    assert read("what reads RSS feeds?", library).plan.intent != "neighbours"
    assert read("what does RSS feed?", library).plan.intent == "neighbours"


def test_a_description_that_ends_like_a_question_is_searched_for():
    found = read("ping our servers and tell me when one goes down", LIBRARY)
    assert (found.plan.intent, found.unread) == ("search", [])


def test_an_author_is_whoever_acts():
    for question in ("what did billing change", "show billing's edits", "edges that billing added"):
        assert (question, values(question, "author")) == (question, ["billing@example.com"])
    for question in ("when was billing changed", "what is sent by billing"):
        assert (question, values(question, "author")) == (question, [])


def test_directly_means_one_edge_away():
    questions = (f"everything that feeds {how} into Tax check" for how in ("", "directly"))
    assert [read(question, BACKGROUND).plan.depth for question in questions] == [None, 1]


def test_only_a_preposition_sends_a_search_into_the_past():
    assert read("where do we call the v2 endpoint", BACKGROUND).plan.version is None
    assert read("mail the orders of yesterday", BACKGROUND).plan.until is None
    assert read("where is tax added, in version 2", BACKGROUND).plan.version == 2
    assert read("what followed Tax check two weeks ago", BACKGROUND).plan.until.date() == day(2, 25).date()
    assert read("what followed Tax check as of 2026-03-01", BACKGROUND).plan.until.date() == day(3, 1).date()


def test_the_words_that_ask_for_a_workflow_are_not_searched_for():
    for opening in ("which workflows", "flows that", "I'm looking for an automation which"):
        assert clauses_of(f"{opening} mail invoices?").whole == "mail invoices"
    assert clauses_of("back up workflows that changed").whole == "back up workflows that changed"


PIECES = """what changed follows from to by since as of v0 version 999999999 last days ago feb 30 ->
0001-01-01
which workflows steps branches inputs not no and or but , more than 3 most after before between Slack email
model secret named "x" failed runs live published who top only retries tokens a""".split()  # noqa: SIM905


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, *NAMES]) | st.text(max_size=4), max_size=10))
def test_any_question_gets_a_plan(words):
    for background in (BACKGROUND, LIBRARY):
        plan = read(" ".join(words).replace("\0", ""), background).plan
        assert (plan.read_by, in_words(plan, plan.select, {})[-1]) == ("builtin", ".")
