"""What runs, backtests and statistics say about the rules that fired."""

from tests.canvases import call, canvas, chain, effect, end, fields, node, path, pause, post
from tests.core.tables import PRICES, grid, table_canvas
from tests.outside import Reply
from tests.runs.support import answer

APPLICANTS = [{"score": 700, "months": 6}, {"score": 705, "months": 6}, {"score": 650, "months": 6}]
REFUSED = {"score": 590, "months": 40}


def use_in(api, run):
    (step,) = api.steps(run, node_id="price")
    (use,) = step["tables"]
    return use


def test_a_step_says_which_rule_fired_or_which_came_nearest(api):
    workflow = api.create(table_canvas(grid()))
    fired = use_in(api, api.run(workflow, APPLICANTS[2]))
    assert fired == {"inputs": {"Score": 650, "Months": 6}, "fired": ["c"], "nearest": None}

    failed = api.run(workflow, REFUSED)
    assert failed["error"]["code"] == "no_rule_matches"
    assert failed["error"]["message"].endswith("rule 'c': Score is 590, and the rule needs [600..700).")
    nearest = {"rule_id": "c", "failed": [{"column": "Score", "cell": "[600..700)"}]}
    assert use_in(api, failed)["nearest"] == nearest


def test_a_default_still_names_the_nearest_rule_and_a_conflict_all_its_rules(api):
    rules = PRICES | {"d": ("650", "-", "0")}
    workflow = api.create(table_canvas(grid(rules, outputs=[{"name": "rate", "default": "1"}])))
    assert use_in(api, api.run(workflow, REFUSED))["nearest"]["rule_id"] == "c"
    conflict = api.run(workflow, APPLICANTS[2])
    assert conflict["error"]["message"].endswith("They are 'c', 'd'.")
    assert use_in(api, conflict)["fired"] == ["c", "d"]


def test_statistics_and_backtests_count_each_rule(api):
    workflow = api.create(table_canvas(grid()))
    for inputs in (*APPLICANTS, REFUSED):
        api.run(workflow, inputs)
    api.run(workflow, APPLICANTS[0], dry_run=True)
    counted = api.ok("GET", f"{workflow}/statistics")
    assert counted["runs"] == {"succeeded": 3, "failed": 1}
    assert [(each["rule_id"], each["fired"]) for each in counted["rules"]] == [
        ("a", 2),
        ("b", 0),
        ("c", 1),
        (None, 1),
    ]

    stricter = {"a": (">= 705", "-", "0.059"), "z": ("< 705", "-", "0.2")}
    api.ok("PUT", workflow, table_canvas(grid(stricter)))
    shifts = api.ok("POST", f"{workflow}/backtests", {})["rules"]
    assert {each["rule_id"]: (each["old_fired"], each["new_fired"]) for each in shifts} == {
        "a": (2, 1),
        "z": (0, 3),
        "c": (1, 0),
        None: (1, 0),
    }
    assert api.ok("GET", f"{workflow}/statistics", params={"version": 2})["runs"] == {}


def test_rules_count_once_in_a_sub_workflow_of_a_run_that_waits(api):
    callee = api.create(table_canvas(grid())).rpartition("/")[2]
    asking = call("quote", callee, score=path("input.score"), months=path("input.months"))
    nodes = [node("start", "start"), asking, pause("sign"), end()]
    workflow = api.create(canvas(nodes, input=fields(score="integer", months="integer")))
    run = api.run(workflow, APPLICANTS[0])
    answer(api, run["waiting"][0])
    api.await_run(run, "succeeded")
    assert api.ok("GET", f"{workflow}/statistics")["rules"] == [
        {"node_id": "price", "calls": ["quote"], "rule_id": "a", "fired": 1}
    ]


def test_a_dry_run_makes_up_values_that_a_rule_matches(api):
    columns = [
        {"name": "Score", "formula": "nodes.bureau.body.score"},
        {"name": "Mood", "formula": "nodes.ask.output"},
    ]
    document = table_canvas(grid({"a": ("> 700", '"calm", "glad"', "nodes.bureau.body.base * 2")}, columns))
    bureau = node("bureau", "http_request", inputs={"url": {"value": "https://example.com"}})
    document["nodes"] += [bureau, effect("ask")]
    document["edges"] = chain("start", "bureau", "ask", "price", "end")
    run = api.run(api.create(document), dry_run=True)
    assert (run["error"], run["output"]) == (None, {"rate": 2})


def test_a_table_can_be_tried_by_itself(api):
    values = {"input.score": 700, "input.months": 40}
    trial = api.ok(
        "POST", "/trials", {"node": node("price", "decision_table", config=grid()), "values": values}
    )
    assert (trial["outputs"], trial["tables"][0]["fired"]) == ({"rate": 0.069}, ["b"])


def test_a_secret_that_comes_back_is_not_shown_among_the_tested_values(api, outside):
    api.ok("PUT", "/secrets/TOKEN", {"value": "hunter2-Zq81x"})
    outside.script("/x", lambda call: Reply(200, {"said": call.json}))
    document = table_canvas(
        grid(
            {"a": ('"yes"', "1")},
            [{"name": "Said", "formula": "upper case(substring(nodes.call.body.said, 2))"}],
        )
    )
    document["nodes"].append(post("call", f"{outside.url}/x", {"secret": "TOKEN"}))
    document["edges"] = chain("start", "call", "price", "end")
    run = api.run(api.create(document))
    assert use_in(api, run)["inputs"] == {"Said": "[redacted]"}
    assert "unter2" not in str([run, api.steps(run)]).lower()
