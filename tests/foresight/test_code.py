"""Code calls nothing, so cases, dry runs and backtests really run it."""

from tests.canvases import canvas, each_of, end, fields, inside, node, path, post, value

BORN = {"born": "1980-05-01"}
AGE = "2026 - int(inputs['born'][:4])"


def code(expression, **inputs):
    source = f"def main(inputs):\n    return {{'age': {expression}}}"
    return node("age", "code", config={"source": source}, inputs={"born": path("input.born"), **inputs})


def aging(expression, *after, **inputs):
    nodes = [code(expression, **inputs), *after, end(age=path("nodes.age.age"))]
    return canvas(nodes, input=fields(born="string"))


def test_the_gate_runs_code_even_for_a_viewer(api, installation):
    workflow = api.create(aging(AGE))
    case = {"name": "Age", "inputs": BORN, "expect": {"output": {"age": 46}}}
    api.ok("PUT", f"{workflow}/checks", {"cases": [case]})
    with installation.client(api.ok("POST", "/keys", {"name": "v", "role": "viewer"})["api_key"]) as viewer:
        assert viewer.ok("POST", f"{workflow}/check", {})["passed"]
    api.ok("PUT", workflow, aging("1 / 0"))
    report = api.refused(422, "checks_failed", "POST", f"{workflow}/publish", {"version": 2})["report"]
    assert "ZeroDivisionError" in report["cases"][0]["reason"]


def test_a_dry_run_runs_code_unless_it_is_given_a_stand_in(api, outside):
    document = aging(AGE, post("tell", f"{outside.url}/tell"))
    workflow = api.create(document)

    def both_ways(**options):
        stored = api.run(workflow, BORN, dry_run=True, **options)
        asked = document | {"suggest": False, "dry_run": {"inputs": BORN, **options}}
        preview = api.ok("POST", "/reason", asked)["dry_run"]
        return [
            (run["output"], [step["node_id"] for step in steps if step["stand_in"]])
            for run, steps in ((stored, api.steps(stored)), (preview, preview["steps"]))
        ]

    assert both_ways() == [({"age": 46}, ["tell"])] * 2
    assert both_ways(stand_ins={"age": {"outputs": {"age": 7}}}) == [({"age": 7}, ["age", "tell"])] * 2
    assert not outside.calls["/tell"]


def test_code_runs_in_each_round(api):
    doubling = code("inputs['n'] * 2", n=path("context.item"))
    nodes = [each_of("each", value([1, 2]), collect=path("nodes.age.age")), *inside("each", doubling)]
    document = canvas([*nodes, end(all=path("nodes.each.results"))], [{"source": "each", "target": "done"}])
    asked = document | {"contract": {"input": fields(born="string")}, "dry_run": {"inputs": BORN}}
    assert api.ok("POST", "/reason", asked | {"suggest": False})["dry_run"]["output"] == {"all": [2, 4]}


def test_code_gets_no_secret_outside_a_real_run(api):
    api.ok("PUT", "/secrets/KEY", {"value": "a-long-real-value"})
    workflow = api.create(aging(AGE))
    api.run(workflow, BORN)
    api.ok("PUT", workflow, aging("inputs['key'][::-1]", key={"secret": "KEY"}))
    assert api.run(workflow, BORN, dry_run=True)["output"] == {"age": ">YEK<"}
    assert api.ok("POST", f"{workflow}/backtests", {})["undetermined"] == 1


def test_a_backtest_runs_changed_code(api):
    workflow = api.create(aging(AGE))
    for born in ("1980-05-01", "2020-01-01"):
        api.run(workflow, {"born": born})

    def changes(expression):
        api.ok("PUT", workflow, aging(expression))
        test = api.ok("POST", f"{workflow}/backtests", {})
        assert (test["total"], test["undetermined"]) == (2, 0)
        return [(run["node_id"], run["new_status"], run["new_output"]) for run in test["runs"]]

    assert changes(f"0 + {AGE}") == []
    assert changes(f"max(18, {AGE})") == [("age", "succeeded", {"age": 18})]
    assert changes("1 / 0") == [("age", "failed", None)] * 2
