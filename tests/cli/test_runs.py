import csv
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.canvases import canvas, end, fields, path, pause, post
from tests.installation import eventually
from tests.outside import Reply

pytestmark = pytest.mark.slow


def test_a_run_is_followed_answered_and_retried(edgewise, api, outside):
    form = fields(amount="number", postcode="string")
    paying = post(
        "pay", f"{outside.url}/pay", path("nodes.ask"), inputs={"bearer_token": {"secret": "TOKEN"}}
    )
    api.ok(
        "PUT",
        "/workflows/pay",
        canvas([pause("ask", form=form), paying, end(got=path("nodes.pay.body.got"))]),
    )
    edgewise("secrets", "set", "TOKEN", stdin="very secret\n")
    edgewise("secrets", "allow", "TOKEN", "--host", outside.url.removeprefix("http://"))
    assert (
        "other.example, code."
        in edgewise("secrets", "allow", "TOKEN", "--host", "Other.example", "--code").stdout
    )
    outside.script("/pay", Reply(503))

    first = json.loads(edgewise("run", "pay", "--json").stdout)["id"]
    assert first in edgewise("runs", "waiting").stdout
    assert (
        "replied 503"
        in edgewise("runs", "answer", first, "approved", "amount=5", "postcode=01234", code=1).stdout
    )
    second = json.loads(edgewise("runs", "retry", first, "--json").stdout)
    assert second["output"]["got"] == {"amount": 5, "postcode": "01234", "answered_by": "key:admin"}
    assert outside.calls["/pay"][1].headers["authorization"] == "Bearer very secret"
    assert "ask succeeded (reused)" in edgewise("runs", "follow", second["id"]).stdout
    assert "pay succeeded (stand-in)" in edgewise("run", "pay", "--dry-run", "--follow").stdout


def test_a_file_of_rows_makes_a_run_of_each(edgewise, api, tmp_path):
    contract = fields(amount="number", postcode="string", rate="number")
    api.ok(
        "PUT",
        "/workflows/rows",
        canvas([end(amount=path("input.amount"), to=path("input.postcode"))], input=contract),
    )
    lines = ["Reference;Sum;Postcode", "a;1,5;01234", "b;much;=1+1", *(f"c{n};{n};=1+1" for n in range(50))]
    (file := tmp_path / "rows.csv").write_text("\n".join(lines))
    assert "No column gives" in edgewise("run", "rows", "--inputs", file, code=2).stderr

    done = edgewise("run", "rows", "--inputs", file, "--column", "Sum=amount", "rate=2", code=1)
    first, refused, *rest = csv.DictReader(done.stdout.splitlines())
    assert (first["row"], first["output.amount"], first["output.to"]) == ("2", "1.5", "01234")
    assert (refused["reference"], refused["status"], refused["run_id"]) == ("b", "refused", "")
    assert [(row["output.amount"], row["output.to"]) for row in rest] == [
        (str(n), "'=1+1") for n in range(50)
    ]
    assert "Of 52 rows: 51 succeeded, 1 refused." in done.stderr
    assert api.ok("GET", f"/runs/{first['run_id']}")["reference"] == "a"


def test_all_rows_run_one_version_unless_a_canary_has_its_share(edgewise, api, outside, tmp_path):
    def versions(done):
        return [item["version"] for item in json.loads(done.stdout)["items"]]

    calling = post("call", f"{outside.url}/call", path("input.n"))
    api.ok("PUT", "/workflows/steady", canvas([calling, end()], input=fields(n="number")))
    api.ok("POST", "/workflows/steady/publish", {"version": 1})
    api.ok("PUT", "/workflows/steady", canvas([end()], input=fields(n="number")))
    (file := tmp_path / "rows.csv").write_text("\n".join(["n", *map(str, range(21))]))
    gate = outside.hold("/call")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(edgewise, "run", "steady", "--inputs", file, "--json")
        eventually(lambda: outside.count("/call") != [0])
        api.ok("POST", "/workflows/steady/publish", {"version": 2})
        gate.set()
    assert versions(running.result()) == [1] * 21

    api.ok("PUT", "/workflows/steady", canvas([end(n=path("input.n"))], input=fields(n="number")))
    api.ok("POST", "/workflows/steady/publish", {"version": 3, "share": 0.5})
    file.write_text("\n".join(["reference,n", *(f"case-{n},{n}" for n in range(40))]))
    assert set(versions(edgewise("run", "steady", "--inputs", file, "--json"))) == {2, 3}
