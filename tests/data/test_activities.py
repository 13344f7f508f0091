import pytest

from tests.canvases import canvas, chain, end, node, on, path, value
from tests.foresight.support import when
from tests.outside import Reply

AWKWARD = {"quote": 'a "b"\n\\ é', "none": None, "list": [1, 2.0]}


def run_one(api, node_type, *outputs, **inputs):
    step = node("n", node_type, label="Step", inputs={name: value(given) for name, given in inputs.items()})
    bindings = {name: path(f"nodes.n.{name}") for name in outputs}
    return api.run(api.create(canvas([step], output_bindings=bindings)))


def file_of(api, run):
    [file] = api.ok("GET", "/files", params={"run_id": run["id"]})["items"]
    return file["name"], api.ok("GET", f"/files/{file['file_id']}/content")


def test_a_report_is_markdown_in_which_values_stay_text(api):
    data = {
        "loan_id": "<b>[x](y)",
        "checks": [{"name": "a|b", "ok": True}, {"name": "c_d"}],
        "notes": [],
        "tags": ["*"],
    }
    assert file_of(api, run_one(api, "report", report_data=data, title="Loan / 7")) == (
        "loan-7.md",
        (
            "# Loan / 7\n\n- **Loan id:** \\<b\\>\\[x\\](y)\n- **Notes:** none\n\n"
            "## Checks\n\n| Name | Ok |\n| --- | --- |\n| a\\|b | true |\n| c_d |  |\n\n## Tags\n\n- \\*\n"
        ),
    )


def test_results_are_archived_as_they_are(api):
    assert file_of(api, run_one(api, "archive-results", results=AWKWARD, name="../q1")) == (
        "q1.json",
        AWKWARD,
    )


@pytest.mark.parametrize(("node_type", "port"), [("report", "report_data"), ("archive-results", "results")])
def test_no_secret_is_written_to_a_file(api, node_type, port):
    step = node("n", node_type, inputs={port: {"object": {"key": {"secret": "KEY"}}}})
    assert "misplaced_secret" in [
        each["code"] for each in api.ok("POST", "/workflows", canvas([step]))["diagnostics"]
    ]


def test_a_notification_is_posted_and_a_refusal_fails_the_node(api, outside):
    run = run_one(api, "notify-status", url=f"{outside.url}/hook", message="Done", details=AWKWARD)
    [call] = outside.calls["/hook"]
    assert call.json == {
        "text": "Done",
        "details": AWKWARD,
        "workflow": "",
        "run_id": run["id"],
        "node_id": "n",
    }
    outside.script("/hook", Reply(410, b"gone"))
    error = run_one(api, "notify-status", url=f"{outside.url}/hook")["error"]
    assert (error["code"], error["message"]) == ("http_status", 'The webhook replied 410: "gone"')


def test_a_deployment_check_lists_what_is_unmet_or_cannot_be_checked(api, outside):
    outside.script("/down", Reply(503))
    met = {
        "tests": True,
        "staging": {"url": f"{outside.url}/up"},
        "coverage": {"actual": 91, "op": "gte", "expected": 80},
    }
    unmet = {
        "signed": False,
        "database": {"url": f"{outside.url}/down"},
        "severity": {"actual": "high", "op": "in", "expected": ["none", "low"]},
        "vague": "yes",
    }
    assert run_one(api, "deployment-check", "passed", requirements=met)["output"] == {"passed": True}
    error = run_one(api, "deployment-check", "passed", requirements=met | unmet)["error"]
    assert (error["code"], "signed: It is false." in error["message"]) == ("requirements_not_met", True)

    outside.script("/down", Reply(503))
    nodes = [
        node("n", "deployment-check", inputs={"requirements": value(met | unmet)}),
        when("gate", path("nodes.n.passed"), "is_true"),
        end(passed=path("nodes.n.passed"), failures=path("nodes.n.failures")),
    ]
    output = api.run(api.create(canvas(nodes, chain("n", "gate") + on("gate", no="done"))))["output"]
    assert (output["passed"], [each["requirement"] for each in output["failures"]]) == (False, list(unmet))
    assert output["failures"][2]["reason"] == 'It needs a value that is in ["none", "low"], but has "high".'
    assert run_one(api, "deployment-check", requirements={})["error"]["code"] == "invalid_requirements"


def declare(api, url, **fields):
    declaration = {
        "inputs": {"applicant": {"type": "object", "required": True}},
        "outputs": {"score": {"type": "integer"}, "note": {}},
        "endpoint": url and {"url": url, "secret": "BUREAU"},
    }
    api.ok("PUT", "/secrets/BUREAU", {"value": "s3cret-key"})
    return api.ok("PUT", "/catalog/activities/credit-score", declaration | fields)


def test_a_tenants_activity_is_called_retried_and_branched_on(api, outside):
    declare(api, f"{outside.url}/score", outcomes=["known", "unknown"])
    reply = {"score": 700, "note": "key s3cret-key", "outcome": "known", "extra": 1}
    outside.script("/score", Reply(503), Reply(body=reply))
    retry = {"max_attempts": 2, "backoff_seconds": 0}
    step = node("n", "credit-score", inputs={"applicant": value(AWKWARD)}, retry=retry)
    run = api.run(
        api.create(canvas([step, end("a", got=path("nodes.n")), end("b")], on("n", known="a", unknown="b")))
    )
    assert run["output"] == {"got": {"score": 700, "note": "key [redacted]"}}
    first, second = outside.calls["/score"]
    assert (second.json, second.headers["authorization"]) == ({"applicant": AWKWARD}, "Bearer s3cret-key")
    assert first.headers["idempotency-key"] == second.headers["idempotency-key"]


def test_a_reply_must_keep_to_the_declaration(api, outside):
    declare(api, f"{outside.url}/score")
    for body, words in [
        ({"note": 1}, "no output 'score'"),
        ({"score": "7"}, "wrong 'score'"),
        (b"<p>", "JSON object"),
    ]:
        outside.script("/score", Reply(body=body))
        error = run_one(api, "credit-score", applicant={})["error"]
        assert (error["code"], words in error["message"]) == ("invalid_output", True), error


def test_what_is_published_keeps_its_endpoint(api, outside):
    declare(api, f"{outside.url}/old", outputs={})
    workflow = api.create(canvas([node("n", "credit-score", inputs={"applicant": value({})})]))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    declare(api, None, outputs={})
    assert (api.run(workflow)["status"], outside.count("/old")) == ("succeeded", [1])
    assert run_one(api, "credit-score", applicant={})["error"]["code"] == "activity_not_callable"
