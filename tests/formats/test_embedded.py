"""`load` gives what the server gives."""

import decimal
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from random import Random

import pytest

from edgewise import Refused, load
from edgewise.models.steps import UntimedStep
from edgewise.numbers import sendable
from edgewise_core.values.wire import dump_json, dump_text, load_json
from tests.canvases import START, call, canvas, effect, end, fields, loan, node, path, value
from tests.conftest import ROOT
from tests.formats import dmn
from tests.formats.random_workflows import random_inputs, random_workflow

EXAMPLES = ROOT / "examples"
COMPARED = ("status", "outcome", "output", "error", "path")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="workflow.json"):
        (tmp_path / name).write_text(content if isinstance(content, str) else dump_text(content))
        return tmp_path / name

    return save


@pytest.fixture
def bundled(api, saved):
    return lambda workflow, **params: saved(
        api.get(f"{workflow}/export", params={"format": "bundle", **params}).raise_for_status().text
    )


def id_of(workflow):
    return workflow.rpartition("/")[2]


def on_server(api, workflow, inputs, **options):
    """As text, so that every digit counts, and 1 against 1.0."""
    reply = api.post(f"{workflow}/runs", content=dump_json({"inputs": inputs, **options}))
    run = load_json(reply.content)
    if reply.is_error:
        return run["code"], run["detail"], run.get("errors")
    steps = load_json(api.get(f"/runs/{run['id']}/steps", params={"limit": 500}).content)["items"]
    return dump_text([[run[name] for name in COMPARED], [UntimedStep(**step) for step in steps]])


def in_process(decide, inputs, **options):
    try:
        decision = decide(inputs, trace=True, **options)
    except Refused as refused:
        return refused.code, str(refused), refused.problem.model_dump().get("errors")
    assert decide(inputs, **options).output == decision.output
    return dump_text(sendable([[getattr(decision, name) for name in COMPARED], decision.steps]))


def refusal(*files):
    with pytest.raises(Refused) as caught:
        load(*files)
    return caught.value


def test_random_workflows_end_and_step_as_on_the_server(api, bundled, saved):
    random, compared = Random(1), 0
    while compared < 8:
        document = random_workflow(random)
        if any(each["type"] in ("llm-inference", "pause") for each in document["nodes"]):
            continue
        compared += 1
        workflow = "/workflows/" + api.ok("POST", "/workflows", dump_json(document))["workflow_id"]
        deciders = load(bundled(workflow)), load(saved(document))
        for inputs in (random_inputs(random) for _ in range(3)):
            expected = on_server(api, workflow, inputs)
            assert [in_process(decide, inputs) for decide in deciders] == [expected] * 2


def test_contracts_defaults_failures_and_digits_are_the_servers(api, bundled):
    shares = node(
        "shares",
        "compute",
        inputs={"each": {"formula": "input.total / input.people"}, "all": path("input.total")},
    )
    contract = fields(total="number")
    contract["properties"]["people"] = {"type": "integer", "default": 3}
    done = end(each=path("nodes.shares.each"), all=path("nodes.shares.all"))
    workflow = api.create(canvas([shares, done], input=contract, output=fields(all={"minimum": 0})))
    decide = load(bundled(workflow))
    long = decimal.Decimal("1.00000000000000000001")
    cases = [{"total": 1}, {"total": long}, {"total": 1, "people": 0}, {"total": -1}, {"total": "1"}, {}]
    for inputs in [*cases, {"total": 1, "more": "x" * 4_000_001}]:
        assert in_process(decide, inputs) == on_server(api, workflow, inputs)
    for outputs in (["all"], ["none"]):
        assert in_process(decide, cases[0], outputs=outputs) == on_server(
            api, workflow, cases[0], outputs=outputs
        )
    assert repr(decide({"total": 1}).output["each"]) == "0." + "3" * 34
    assert decide({"total": 1, "people": 0}).error.code == "calculation_failed"


def test_a_bundle_is_of_the_live_version_with_its_pins_and_checks(api, bundled):
    child = api.create(loan(0.4))
    given = {name: path(f"input.{name}") for name in ("income", "debt")}
    nodes = [call("ask", id_of(child), **given), end(result=path("nodes.ask.result"))]
    parent = api.create(canvas(nodes, input=fields(income="number", debt="number")))
    case = {"name": "Low", "inputs": {"income": 100, "debt": 30}, "expect": {"output": {"result": "approve"}}}
    api.ok("PUT", f"{parent}/checks", {"cases": [case]})
    api.ok("POST", f"{parent}/publish", {"version": 1})
    api.ok("PUT", child, loan(0.1))
    api.ok("PUT", parent, {"description": "A draft"})

    live = load(bundled(parent))
    assert (live.bundle.version, live(case["inputs"]).output) == (1, {"result": "approve"})
    assert [each.name for each in live.bundle.checks.cases] == ["Low"]
    assert load(bundled(parent, version=2))(case["inputs"]).output == {"result": "decline"}

    imported = api.ok("POST", "/imports", bundled(parent).read_bytes())
    assert [loss["code"] for loss in imported["losses"]] == ["bundle_parts_ignored"]
    api.ok("PUT", f"{child}/checks", {"cases": [case]})
    api.refused(409, "checks_not_passed", "GET", f"{parent}/export?format=bundle&version=2")


def test_two_versions_of_one_sub_workflow_stay_apart(api, bundled):
    leaf = api.create(canvas([end(n=value(1))]))
    middle = api.create(canvas([call("leaf", id_of(leaf)), end(n=path("nodes.leaf.n"))]))
    api.ok("POST", f"{middle}/publish", {"version": 1})
    api.ok("PUT", leaf, canvas([end(n=value(2))]))
    calls = [call("old", id_of(middle)), call("new", id_of(leaf))]
    top = api.create(canvas([*calls, end(old=path("nodes.old.n"), new=path("nodes.new.n"))]))
    assert load(bundled(top))().output == api.run(top)["output"] == {"old": 1, "new": 2}


def test_files_decide_as_they_do_once_imported(api, saved):
    rules = [("< 18", '"minor"'), ("[18..65)", '"adult"')]
    library = dmn.file(dmn.knowledge("Twice", ["x"], dmn.literal("2 * x")), namespace="urn:library")
    model = dmn.file(
        '<import name="lib" namespace="urn:library" importType="https://www.omg.org/spec/DMN/20230324/MODEL/"/>',
        dmn.given("Age", "number"),
        dmn.decision("Group", dmn.table(["lib.Twice(Age)"], rules), "Age", knows=["urn:library#Twice"]),
    )
    applicant = {
        "monthly_income": 5000,
        "monthly_debt": 300,
        "amount": 9000,
        "months": 36,
        "credit_score": 700,
    }
    for files, cases in (
        ([saved(model, "age.dmn"), saved(library, "library.dmn")], [{"Age": age} for age in (3, 20, 70)]),
        ([EXAMPLES / "loan-rates.csv"], [{"Score": 720, "Months": 36}, {"Score": 720}]),
        ([EXAMPLES / "loan-decision.yaml", EXAMPLES / "affordability.yaml"], [applicant]),
    ):
        imported = [api.ok("POST", "/imports", file.read_bytes()) for file in reversed(files)][-1]
        workflow, decide = f"/workflows/{imported['workflow_id']}", load(*files)
        assert all(decide(cases[0]).output.values())
        for inputs in cases:
            assert in_process(decide, inputs) == on_server(api, workflow, inputs)
        if files[0].suffix == ".csv":
            (workbook := saved("", "rates.xlsx")).write_bytes(
                api.get(f"{workflow}/export?format=xlsx").content
            )
            assert load(workbook)(cases[0]).output == decide(cases[0]).output


def test_what_needs_a_server_is_refused_at_load(api, bundled):
    api.ok("PUT", "/catalog/activities/score", {"outputs": {"points": {"type": "number"}}})
    child = api.create(canvas([START, node("score", "score"), effect("ask"), end()]))
    refused = refusal(bundled(api.create(canvas([call("inner", id_of(child)), end()]))))
    assert refused.code == "needs_server"
    assert {found.node_id for found in refused.problem.diagnostics} == {"score", "ask"}
    assert id_of(child) in str(refused)


def test_a_bad_file_is_refused_with_its_cause(api, bundled, saved):
    bundle = json.loads(bundled(api.create(loan())).read_text())
    for content, code, cause in (
        ("", "unknown_format", "workflow.json: The file is empty"),
        ('{"nodes": [', "broken_file", "line 1"),
        (canvas([end(x=path("nodes.none.y"))]), "invalid_workflow", "none"),
        (canvas([call("ask", "absent")]), "invalid_workflow", "calls absent. Name the file"),
        (bundle | {"revision": 99}, "newer_bundle", "Upgrade"),
        (bundle | {"pins": {"workflows": {"lost": 3}}}, "invalid_file", "version 3 of lost"),
        (bundle | {"canvas": None}, "invalid_file", "/canvas"),
    ):
        refused = refusal(saved(content))
        assert (refused.code, cause in str(refused)) == (code, True), refused


@pytest.mark.parametrize(
    "inputs", [{"x": float("nan")}, {"x": object()}, {"x": "\ud800"}, {"x": 10**1000}, [1]]
)
def test_inputs_that_are_not_json_are_refused(saved, inputs):
    with pytest.raises(Refused):
        load(saved(canvas([end()])))(inputs)


def test_nothing_of_the_callers_process_changes_an_answer(saved):
    done = end(tags=value(["a"]), day=path("input.day"), less={"formula": "-abs(input.n) + 1"})
    decide = load(saved(canvas([done], input=fields(day="string", n="number"))))
    inputs = {"day": date(2026, 3, 1), "n": 1234.5678}
    decide(inputs).output["tags"].append("b")
    with decimal.localcontext(prec=2, traps=[decimal.FloatOperation, decimal.Inexact]):
        assert decide(inputs).output == {"tags": ["a"], "day": "2026-03-01", "less": -1233.5678}


def test_each_call_has_a_context_of_its_own(saved):
    done = end(one=path("context.run_id"), again=path("context.run_id"), year={"formula": "today().year"})
    decide = load(saved(canvas([done])))
    first, second = decide().output, decide().output
    assert first["one"] == first["again"] != second["one"]
    assert first["year"] == datetime.now(UTC).year


def test_threads_share_a_decider():
    cases = [{"Score": score, "Months": months} for score in range(600, 800, 5) for months in range(24, 48)]
    expected = list(map(load(EXAMPLES / "loan-rates.csv"), cases))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(load(EXAMPLES / "loan-rates.csv"), cases)) == expected
    finally:
        sys.setswitchinterval(interval)


def test_deciding_imports_nothing_of_the_server():
    program = "import sys, edgewise; edgewise.load(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, EXAMPLES / "loan-rates.csv"], text=True)
    assert {"edgewise_platform", "fastapi", "numpy", "openpyxl", "z3"}.isdisjoint(loaded.split())
