from tests.canvases import call, canvas, end, loan, path, value

GOOD = {"income": 100, "debt": 10}


def test_a_run_is_stored_and_read_back(api):
    workflow = api.create(loan())
    run = api.run(workflow, GOOD, reference="case-7")
    assert (run["status"], run["outcome"], run["output"]) == ("succeeded", "ok", {"result": "approve"})
    assert (run["path"], run["version"], run["started_by"]) == (
        ["start", "ratio", "low", "approve"],
        1,
        "key:admin",
    )
    assert api.ok("GET", f"/runs/{run['id']}") == run


def test_a_failed_run_is_still_a_run(api):
    run = api.run(api.create(loan()), {"income": 0, "debt": 1})
    assert (run["status"], run["output"], run["path"]) == ("failed", None, ["start", "ratio"])
    assert run["error"] == {
        "code": "calculation_failed",
        "message": "divide of [1, 0] divides by zero.",
        "node_id": "ratio",
    }


def test_inputs_that_break_the_contract_are_all_pointed_at(api):
    problem = api.refused(
        422, "invalid_inputs", "POST", f"{api.create(loan())}/runs", {"inputs": {"income": "lots"}}
    )
    assert {error["pointer"] for error in problem["errors"]} == {"/inputs/income", "/inputs/debt"}


def test_any_version_can_be_run_and_runs_are_listed_by_it(api):
    workflow = api.create(loan())
    api.ok("PUT", workflow, loan(0.01))
    old, new = api.run(workflow, GOOD, version=1, reference="a"), api.run(workflow, GOOD)
    failed = api.run(workflow, {"income": 0, "debt": 1})
    assert (old["output"], new["output"]) == ({"result": "approve"}, {"result": "decline"})

    def listed(**params):
        return api.ok("GET", f"{workflow}/runs", params=params)

    assert listed()["items"] == [failed, new, old]
    assert listed(cursor=listed(limit=2)["next_cursor"])["items"] == [old]
    assert listed(version=1)["items"] == listed(reference="a")["items"] == [old]
    assert listed(status="failed")["items"] == listed(started_after=new["started_at"])["items"] == [failed]
    assert listed(started_until=old["started_at"])["items"] == [old]


def test_a_sub_workflow_is_pinned_when_the_run_starts(api):
    parent = api.create(canvas([call("inner", "middle"), end(got=path("nodes.inner.n"))]))
    assert (
        api.refused(422, "invalid_workflow", "POST", f"{parent}/runs", {})["diagnostics"][0]["code"]
        == "unknown_workflow"
    )
    api.ok("PUT", "/workflows/middle", canvas([call("inner", "leaf"), end(n=path("nodes.inner.n"))]))
    assert api.refused(422, "invalid_workflow", "POST", f"{parent}/runs", {})["detail"].count(
        "middle is not valid"
    )
    for version in (1, 2):
        api.ok("PUT", "/workflows/leaf", canvas([end(n=value(version))]))
        run = api.run(parent)
        assert (run["output"], run["pins"]["workflows"]) == ({"got": version}, {"middle": 1, "leaf": version})


def test_recursion_is_refused(api):
    api.ok("PUT", "/workflows/ping", canvas([call("next", "pong")]))
    saved = api.ok("PUT", "/workflows/pong", canvas([call("next", "ping")]))
    assert [found["code"] for found in saved["diagnostics"]] == ["recursive_sub_workflow"]
    api.refused(422, "invalid_workflow", "POST", "/workflows/ping/runs", {})


def test_a_sub_workflow_of_another_tenant_does_not_exist(installation, api):
    installation.new_tenant().ok("PUT", "/workflows/theirs", canvas([end()]))
    assert (
        api.ok("POST", "/workflows", canvas([call("a", "theirs")]))["diagnostics"][0]["code"]
        == "unknown_workflow"
    )


def test_a_repeated_request_runs_once(api):
    workflow, once = api.create(loan()), {"Idempotency-Key": "pay-1"}
    first, second = (api.ok("POST", f"{workflow}/runs", {"inputs": GOOD}, headers=once) for _ in range(2))
    assert api.ok("GET", f"{workflow}/runs")["items"] == [first] == [second]
    other = api.ok("POST", f"{api.create(loan())}/runs", {"inputs": GOOD}, headers=once)
    assert other["id"] != first["id"]
