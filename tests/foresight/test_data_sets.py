import csv
import io
import json
from decimal import Decimal

import pytest

from tests.canvases import (
    START,
    below,
    call,
    canvas,
    chain,
    each_of,
    end,
    fields,
    inside,
    loan,
    node,
    on,
    path,
    pause,
    post,
    value,
)
from tests.formats.test_rows import workbook
from tests.installation import Installation, eventually
from tests.outside import Outside

CSV = {"Content-Type": "text/csv"}
APPLICATIONS = b"""Applications
Reference;Income;Debt;Region;Expected result
a-1;100;20,10;north;approve
a-2;100;35,20;north;approve
a-3;100;50;=1+1;approve
a-4;lots;50;south;
a-5;0;50;south;
"""


def lending(limit):
    document = loan(limit)
    document["nodes"][3]["inputs"]["lent"] = path("input.debt")
    return document


@pytest.fixture
def backtests(api):
    workflow = api.create(lending(0.4))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    api.ok("PUT", workflow, lending(0.3))
    return f"{workflow}/backtests"


def counts(test):
    return test["unchanged"], test["changed"], test["undetermined"]


def rows_of(api, test):
    text = api.ok("GET", f"/backtests/{test['id']}/rows")
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_a_file_is_compared_with_the_published_version(api, backtests):
    test = api.ok("POST", f"{backtests}?by=region", APPLICATIONS, headers=CSV)
    report = test["data_set"]
    assert (test["version"], test["compare_to"], counts(test)) == (2, 1, (3, 1, 1))
    assert [shift["count"] for shift in test["shifts"]] == [1]
    assert report["totals"] == {"lent": {"old": 55.3, "new": 20.1}}
    assert report["expected"] == {"rows": 3, "old": 2, "new": 1}
    assert [(each["status"], each["new"]) for each in report["outcomes"]] == [("succeeded", 3), ("failed", 1)]
    assert report["columns"]["Region"] is None
    groups = [(each["value"], each["rows"], each["changed"]) for each in report["breakdowns"][0]["groups"]]
    assert groups == [("north", 2, 1), ("south", 2, 0), ("=1+1", 1, 0)]
    changed, unexpected, refused, failed = report["rows"]
    assert (changed["row"], changed["reference"], changed["node_id"]) == (4, "a-2", "low")
    assert unexpected["new_as_expected"] is False
    assert "income" in refused["reason"]
    assert "zero" in failed["reason"]
    page = api.ok("GET", f"/backtests/{test['id']}?limit=3")
    rest = api.ok("GET", f"/backtests/{test['id']}", params={"cursor": page["next_cursor"]})
    assert rest["data_set"]["rows"] == [failed]

    rows = rows_of(api, test)
    assert [row["Region"] for row in rows] == ["north", "north", "'=1+1", "south", "south"]
    assert [rows[1][name] for name in ("verdict", "old_output.lent", "new_output.result")] == [
        "changed",
        "35.2",
        "decline",
    ]
    assert not api.ok("GET", backtests.replace("backtests", "runs"))["items"]


def test_every_kind_of_data_set_gives_the_same_result(api, backtests):
    rows = [{"pay": 100, "debt": debt} for debt in range(100)]
    table = [["pay", "debt"], *([100, debt] for debt in range(100))]
    files = ["\n".join(map(json.dumps, rows)).encode(), "\n".join(f"{a},{b}" for a, b in table).encode()]
    as_curl_does = {"Content-Type": "application/x-www-form-urlencoded"}
    tests = [
        api.ok("POST", backtests, file, params={"column": "pay=income"}, headers=as_curl_does)
        for file in (*files, workbook(Data=table))
    ]
    request = json.dumps({"inputs": rows, "columns": {"pay": "income"}}).encode()
    tests.append(api.ok("POST", backtests, request, headers=as_curl_does))
    assert list(map(counts, tests)) == [(90, 10, 0)] * 4


def test_totals_are_exact_and_groups_are_bounded(api, backtests):
    lines = (f"{n},1,0.1000000000000000000001" for n in range(1500))
    reply = api.post(f"{backtests}?by=n", content="\n".join(["n,income,debt", *lines]), headers=CSV)
    report = reply.json(parse_float=Decimal)["data_set"]
    assert report["totals"]["lent"]["new"] == Decimal("150.00000000000000000015")
    assert (len(report["breakdowns"][0]["groups"]), report["breakdowns"][0]["others"]["rows"]) == (200, 1300)


def test_columns_give_the_results_of_effects_and_nothing_is_made_up(api):
    with Outside() as own:
        nodes = [
            post("bureau", own.url),
            below("poor", "nodes.bureau.body.points", 500),
            pause("review"),
            post("notify", own.url),
            end("yes", result=value("yes")),
            end("no", result=value("no")),
        ]
        edges = chain("bureau", "poor") + on("poor", yes="review", no="notify") + chain("notify", "yes")
        workflow = api.create(canvas(nodes, edges + on("review", approved="notify", rejected="no")))
        file = b"n,nodes.bureau.body.points,nodes.review.outcome,nodes.bureau.outcome\n"
        file += b"1,700,,\n2,400,Rejected,\n3,400,,\n4,,approved,\n5,,,error"
        rows = rows_of(api, api.ok("POST", f"{workflow}/backtests", file))
        assert not own.calls
    assert [(row["new_output.result"] or row["node_id"] or row["new_status"]) for row in rows] == [
        "yes",
        "no",
        "review",
        "bureau",
        "failed",
    ]
    assert "nodes.bureau.body.points" in rows[3]["reason"]
    typo = api.refused(422, "invalid_column", "POST", f"{workflow}/backtests", b"nodes.burea.body\n1")
    assert "nodes.bureau.body" in typo["detail"]


@pytest.mark.parametrize("place", ["itself", "round", "sub-workflow"])
def test_a_row_must_say_whether_a_call_failed_if_the_workflow_goes_by_that(api, place):
    charge = post("charge", "https://example.com")
    if place == "round":
        nodes = [each_of("pay", value([1])), *inside("pay", charge)]
    else:
        callee = api.create(canvas([charge])).split("/")[-1]
        nodes = [charge if place == "itself" else call("pay", callee)]
    first, ends = nodes[0]["id"], [end(name, result=value(name)) for name in ("paid", "owing")]
    workflow = api.create(canvas([*nodes, *ends], chain(first, "paid") + on(first, error="owing")))
    test = api.ok("POST", f"{workflow}/backtests", b"n,nodes.charge.outcome\n1,ok\n2,error\n3,")
    rows = rows_of(api, test)
    assert [row["new_output.result"] for row in rows] == ["paid", "owing", ""]
    assert (rows[2]["verdict"], test["data_set"]["assumed"]) == ("undetermined", {})
    assert "nodes.charge.outcome" in rows[2]["reason"]


def test_what_a_row_leaves_open_is_reported(api):
    def version(question):
        nodes = [post("ask", "https://example.com", value(question)), post("notify", "https://example.com")]
        return canvas([*nodes, end(reply=path("nodes.ask.body"))])

    workflow = api.create(version("a"))
    api.ok("PUT", workflow, version("b"))
    test = api.ok("POST", f"{workflow}/backtests?compare_to=1", b"n,nodes.ask.body.points\n1,5\n2,6\n3,")
    assumed = [
        "ask gives both versions the same result, though they ask differently.",
        "nodes.ask.body has no more fields than the row gives.",
        "notify succeeds.",
    ]
    assert (counts(test), test["data_set"]["assumed"]) == ((0, 2, 1), dict.fromkeys(assumed, 2))
    assert [row["assumed"] for row in rows_of(api, test)] == [" ".join(assumed)] * 2 + [""]


def test_an_expected_value_is_read_as_what_the_workflow_computes(api):
    done = end(high={"formula": "input.n > 1"}, due={"formula": 'date("2026-03-25")'}, code=value("1.50"))
    workflow = api.create(canvas([done], input=fields(n="number")))
    file = b"n,expected high,expected due,expected code\n2,Yes,25/03/2026,1.50\n1,0,,\n1,yes,,"
    test = api.ok("POST", f"{workflow}/backtests", file)
    assert test["data_set"]["expected"] == {"rows": 3, "old": 2, "new": 2}


def test_a_version_with_no_contract_gets_every_column(api):
    workflow = api.create(canvas([end(pay={"formula": "input.base + input.bonus"})]))
    api.ok("PUT", workflow, canvas([end(pay=path("input.base"))], input=fields(base="number")))
    test = api.ok("POST", f"{workflow}/backtests?compare_to=1", b"base,bonus\n10,0\n20,5")
    assert (counts(test), test["data_set"]["totals"]) == ((1, 1, 0), {"pay": {"old": 35, "new": 30}})


def test_one_result_does_not_answer_two_calls(api):
    ask = post("ask", "https://example.com", path("context.item"))
    nodes = [each_of("all", path("input.items"), collect=path("nodes.ask.body")), *inside("all", ask)]
    workflow = api.create(canvas(nodes, [], input=fields(items="array")))
    rows = [{"items": items, "nodes": {"ask": {"body": 1}}} for items in ([1], [1, 2])]
    assert counts(api.ok("POST", f"{workflow}/backtests", {"inputs": rows})) == (1, 0, 1)


def test_code_is_run_and_a_row_has_its_own_time(api):
    config = {
        "source": "def main(inputs):\n    return {'twice': 2 * inputs['n']}",
        "outputs": {"twice": {"type": "number"}},
    }
    code = node("double", "code", config=config, inputs={"n": path("input.n")})
    done = end(twice=path("nodes.double.twice"), year={"formula": "today().year"})
    workflow = api.create(canvas([START, code, done], input=fields(n="number")))
    file = (
        b"n,context.started_at,nodes.double.twice\n2,2020-05-01T00:00:00Z,\n3,2021-05-01T00:00:00Z,7\n4,soon,"
    )
    test = api.ok("POST", f"{workflow}/backtests", file)
    assert counts(test) == (2, 0, 1)
    assert {name: total["new"] for name, total in test["data_set"]["totals"].items()} == {
        "twice": 11,
        "year": 4041,
    }


def test_each_version_gets_the_inputs_that_it_knows(api):
    def reading(name):
        return canvas(
            [end(n=path(f"input.{name}"))], input=fields(**{name: "number"}) | {"additionalProperties": False}
        )

    workflow = api.create(reading("a"))
    api.ok("PUT", workflow, reading("b"))
    assert counts(api.ok("POST", f"{workflow}/backtests?compare_to=1", b"a,b\n1,1\n1,2\n")) == (1, 1, 0)


def test_rows_are_hidden_from_viewers_and_can_be_deleted(installation, api, backtests):
    test = api.ok("POST", f"{backtests}?by=region", APPLICATIONS)
    address, viewer = f"/backtests/{test['id']}", installation.new_user(api, "onlooker", "viewer")
    seen = viewer.ok("GET", address)
    assert (counts(seen), seen["data_set"]) == (counts(test), None)
    viewer.refused(403, "forbidden", "GET", f"{address}/rows")
    assert [each["id"] for each in viewer.ok("GET", backtests)["items"]] == [test["id"]]
    api.ok("POST", backtests, b'{"income": 1, "debt": 1, "customer_id": "kx-77"}', headers=CSV)
    assert "kx-77" not in str(api.ok("GET", "/audit"))
    api.ok("DELETE", address)
    api.refused(404, "backtest_not_found", "GET", address)
    assert not installation.sql("SELECT 1 FROM executor.backtest_rows WHERE backtest_id = $1", test["id"])


def test_a_bad_request_stores_nothing(api, backtests):
    row = {"income": 1, "debt": 1}
    for code, query, body in (
        ("invalid_request", "", {"compare_to": 1}),
        ("invalid_request", "", {"inputs": [row], "last": 5}),
        ("invalid_request", "?compare_to=1", {"inputs": [row]}),
        ("invalid_request", "?column=income", APPLICATIONS),
        ("no_rows", "", {"inputs": []}),
        ("invalid_column", "?by=county", APPLICATIONS),
        ("invalid_column", "", b"income\n1"),
        ("broken_file", "", APPLICATIONS + b'"a-6;1;1'),
    ):
        api.refused(422, code, "POST", backtests + query, body)
    assert api.ok("GET", backtests)["items"] == []
    once = {"Idempotency-Key": "once"}
    assert len({api.ok("POST", backtests, APPLICATIONS, headers=once)["id"] for _ in range(2)}) == 1
    api.refused(422, "idempotency_key_reused", "POST", backtests, b"income,debt\n1,1", headers=once)


@pytest.mark.slow
def test_a_backtest_goes_on_after_a_restart_and_expires(tmp_path):
    file = "\n".join(["income,debt", *(f"100,{n % 100}" for n in range(30_000))]).encode()
    with Installation(tmp_path, sweep_seconds=0.2) as own:
        workflow = own.admin.create(lending(0.4))
        own.admin.ok("PUT", workflow, lending(0.3))
        address = (
            "/backtests/" + own.admin.ok("POST", f"{workflow}/backtests?compare_to=1&wait=false", file)["id"]
        )
        own.admin.refused(409, "backtest_unfinished", "GET", f"{address}/rows")
        eventually(lambda: own.admin.ok("GET", f"{address}?limit=1")["replayed"])
        own.stop()
        own.start()
        eventually(lambda: own.admin.ok("GET", f"{address}?limit=1")["status"] == "finished")
        test = own.admin.ok("GET", address)
        assert counts(test) == (27_000, 3000, 0)
        assert test["data_set"]["totals"]["lent"] == {
            "old": 300 * sum(range(40)),
            "new": 300 * sum(range(30)),
        }
    with Installation(tmp_path, sweep_seconds=0.2, run_retention_days=0.00001) as own:
        eventually(lambda: not own.sql("SELECT 1 FROM executor.backtest_rows LIMIT 1"))
