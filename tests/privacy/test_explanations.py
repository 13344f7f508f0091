import pytest

from tests.assistant.support import holder_of
from tests.canvases import (
    START,
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    loan,
    node,
    path,
    post,
    state,
    value,
)

APPLICANT = {
    "credit_score": 700,
    "debt": 375,
    "income": 1000,
    "country": "FR",
    "is_member": False,
    "born": "1990-05-01",
    "loans": [{"late": 0}, {"late": 3}],
}
SCHEMA = fields(
    credit_score="integer",
    debt="number",
    income={"type": "number", "title": "Yearly income"},
    country="string",
    is_member="boolean",
    born={"type": "string", "format": "date"},
    loans={"type": "array", "items": fields(late="integer")},
)
SCHEMA["properties"]["note"] = {"type": "string"}


def choice(node_id="check", **branches):
    tests = {name: {"formula": when} if isinstance(when, str) else when for name, when in branches.items()}
    listed = [{"outcome": outcome, "when": when} for outcome, when in tests.items()]
    return node(node_id, "condition", config={"branches": listed, "may_end": True})


def comparing(left, op, right=None, **options):
    return {"left": path(left), "op": op, **({} if right is None else {"right": value(right)}), **options}


def said(step):
    return [test["text"] for test in step["compared"]]


WORDINGS = [
    (comparing("input.credit_score", "gte", 720), ["credit score 700 >= 720: no"]),
    ("input.credit_score >= 720", ["credit score 700 >= 720: no"]),
    ("input.debt / input.income < 0.4", ["debt / Yearly income (0.375) < 0.4: yes"]),
    (
        "input.is_member or input.debt > 0 or input.debt > 1",
        ["is member false is true: no", "debt 375 > 0: yes"],
    ),
    ("input.debt + 1 between 1 and 9", ["debt + 1 (376) >= 1: yes", "debt + 1 (376) <= 9: no"]),
    ('input.born < date("2000-01-01")', ['born "1990-05-01" < "2000-01-01": yes']),
    ("count(input.loans) = 2", ["count(loans) 2 = 2: yes"]),
    (comparing("input.note", "exists"), ["note [missing] has a value: no"]),
    (comparing("input.country", "eq", "fr", ignore_case=True), ['country "FR" = (in any case) "fr": yes']),
    (
        {
            "all": [
                {"not": comparing("input.debt", "gt", 500)},
                {"formula": 'starts with(input.country, "D")'},
            ]
        },
        ["debt 375 > 500: no", 'country "FR" starts with "D": no'],
    ),
    (
        "every x in input.loans satisfies x.late = 0",
        ['every x in input.loans satisfies x.late = 0, with loans [{"late": 0}, {"late": 3}]: no'],
    ),
    ("1 / (input.debt - 375) > 1", ["1 / (debt - 375) ([unknown]) > 1: cannot tell"]),
]


@pytest.mark.parametrize(("when", "words"), WORDINGS)
def test_a_condition_says_what_it_compared(api, when, words):
    run = api.run(api.create(canvas([START, choice(yes=when)], input=SCHEMA)), APPLICANT)
    assert said(api.steps(run)[1]) == words


def test_the_values_are_data_too_in_steps_events_and_the_command(installation, api):
    run = api.run(api.create(loan()), {"income": 1000, "debt": 375})
    [step] = [step for step in api.steps(run) if step["type"] == "condition"]
    assert step["compared"] == [
        {
            "outcome": "yes",
            "operator": "<",
            "values": [
                {"name": "Debt ratio", "reads": ["nodes.ratio.result"], "value": 0.375},
                {"name": None, "reads": [], "value": 0.4},
            ],
            "holds": True,
            "text": "Debt ratio 0.375 < 0.4: yes",
        }
    ]
    assert step in [event.get("step") for event in api.events(run)]
    printed = installation.command("runs", "show", run["id"], EDGEWISE_API_KEY=api.key)
    assert "yes (Debt ratio 0.375 < 0.4: yes)" in printed.stdout


def test_each_round_shows_its_own_values_and_no_branch_after_the_one_taken(api):
    sizes = choice(small="input.n < 2", medium="input.n < 5", large="true")
    callee = api.create(canvas([START, sizes], input=fields(n="integer")))
    inner = inside("each", call("size", callee.rpartition("/")[2], n=path("context.item")))
    nodes = [START, each_of("each", value([1, 3])), *inner]
    run = api.run(api.create(canvas(nodes, [{"source": "start", "target": "each"}])))
    assert [said(step) for step in api.steps(run, node_id="check")] == [
        ["n 1 < 2: yes"],
        ["n 3 < 2: no", "n 3 < 5: yes"],
    ]


def test_no_part_of_a_secret_is_shown(api, outside):
    api.ok("PUT", "/secrets/token", {"value": "Zq81-made-up-token"})
    fetch = post("fetch", f"{outside.url}/echo", {"object": {"token": {"secret": "token"}}})
    test = choice(yes='substring(nodes.fetch.body.got.token, 1, 4) = "none"')
    run = api.run(api.create(canvas([START, fetch, test, end()])))
    step = api.steps(run)[2]
    assert step["compared"][-1]["values"][0]["withheld"] == "unknown"
    assert "zq81" not in str(step).lower()


def test_a_step_lists_its_writes_and_a_viewer_gets_masks(installation, api):
    person = fields(ssn={"type": "string", "x-sensitive": True}, town="string")
    keep = node("keep", writes={"state.who": path("input.who"), "state.file.ssn": path("input.who.ssn")})
    count = inside("each", node("count", writes={"state.total": path("context.item")}))
    held = state(who={"type": "object"}, file={"type": "object"}, total={"type": "number", "reducer": "add"})
    nodes, edges = [START, keep, each_of("each", value([2, 3])), *count], chain("start", "keep", "each")
    workflow = api.create(canvas(nodes, edges, input=fields(who=person), state=held))
    run = api.run(workflow, {"who": {"ssn": "900-12", "town": "Ely"}})

    for reader, ssn in ((api, "900-12"), (holder_of(installation, api, "viewer"), "[masked]")):
        assert [tuple(each.values()) for step in reader.steps(run) for each in step.get("writes", ())] == [
            ("state.file.ssn", "replace", ssn),
            ("state.who", "replace", {"ssn": ssn, "town": "Ely"}),
            ("state.total", "add", 2),
            ("state.total", "add", 3),
        ]
    assert "900-12" not in str(api.events(run))


def test_a_write_does_not_show_a_secret(api, outside):
    api.ok("PUT", "/secrets/token", {"value": "Zq81-made-up-token"})
    body, writes = {"object": {"token": {"secret": "token"}}}, {"state.got": path("nodes.fetch.body.got")}
    fetch = post("fetch", f"{outside.url}/echo", body, writes=writes)
    run = api.run(api.create(canvas([START, fetch, end()], state=state(got={"type": "object"}))))
    assert api.steps(run)[1]["writes"][0]["value"] == {"token": "[redacted]"}
