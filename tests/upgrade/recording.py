"""Records a release for all later ones to be tested against. `make release` runs this."""

import json
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.canvases import canvas, chain, end, on, path, pause, post
from tests.conftest import ROOT
from tests.contract.furnishing import PASSWORD, WORKFLOW, Furnished
from tests.installation import Installation, eventually
from tests.model_server import ModelServer
from tests.outside import Outside
from tests.upgrade.names import documented_names

RELEASES = Path(__file__).with_name("releases")
SECRETS = {
    "encryption_key": "made up for the recorded releases",
    "internal_secret": "made up for them as well",
    "metrics_token": "made up like the others",
}
_DERIVED = ("summary", "diagnostics", "config_schema")
"""Fields that are worked out at each read, and which a later release may word better."""


def _run_in_a_call(api, own):
    """Its executor will be gone, and its place in the queue must still be understood."""
    workflow = api.create(canvas([post("call", f"{own.url}/held")]))
    run = api.run(workflow, wait=False)
    eventually(lambda: own.count("/held") == [1])
    return {"key": api.key, "id": run["id"]}


def _run_waiting_after_a_call(api, own_url):
    """Its call is in the journal, and must never be made again."""
    order = post("order", own_url, path("input.item"))
    done = end(ordered=path("nodes.order.body.got"), by=path("nodes.sign.answered_by"))
    document = canvas([order, pause("sign"), done], chain("order", "sign") + on("sign", approved="done"))
    api.ok("PUT", "/workflows/ordering", document)
    run = api.run("/workflows/ordering", {"item": "a crate of pears"})
    assert run["status"] == "waiting", run
    return run


def _fill(installation, model, own_url):
    """What a test needs in order to find its way in the dump."""
    api = installation.new_tenant()
    waiting = _run_waiting_after_a_call(api, own_url)
    repeated = api.ok("POST", "/workflows", {"name": "Once"}, headers={"Idempotency-Key": "once"})
    api.ok("DELETE", f"/workflows/{repeated['workflow_id']}")
    furnished = Furnished(api, own_url, model)
    login = {"name": "analyst", "password": PASSWORD, "customer_id": furnished.ids["customer_id"]}
    installation.client().ok("POST", "/login", login)
    api.ok("POST", f"{WORKFLOW}/feedback", {"rejected": [{"source": "start", "target": "admit"}]})
    api.ok("POST", "/reason/learn")
    replies = furnished.read_everything()
    for run_id in (waiting["id"], furnished.ids["finished_run_id"]):
        replies |= {
            address: api.ok("GET", address) for address in (f"/runs/{run_id}", f"/runs/{run_id}/steps")
        }
    usage = replies.pop("/usage")
    replies[f"/usage?since={usage['since']}&until={usage['until']}"] = usage
    del replies[furnished.path("/backtests/{backtest_id}")]  # it is kept for only a week
    for reply in (each for each in replies.values() if isinstance(each, dict)):
        for field in _DERIVED:
            reply.pop(field, None)
    return {
        "key": api.key,
        "login": login,
        "ids": furnished.ids | {"ordering_run_id": waiting["id"]},
        "replies": replies,
    }


def record(folder):
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as model,
        Outside() as own,
        Installation(Path(scratch), llm_base_url=model.url, llm_model="scripted", **SECRETS) as installation,
    ):
        stored = _fill(installation, model, own.url)
        gate = own.hold("/held")
        stored["interrupted"] = _run_in_a_call(installation.new_tenant(), own)
        folder.mkdir(parents=True)
        done = installation.command("backup", folder / "backup.tar")
        gate.set()
        assert done.returncode == 0, done.stderr
    (folder / "stored.json").write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")
    (folder / "names.txt").write_text("\n".join([*documented_names(), ""]), encoding="utf-8")
    shutil.copyfile(ROOT / "contracts/openapi/gateway.json", folder / "openapi.json")


if __name__ == "__main__":
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    if (RELEASES / version).exists():
        sys.exit(f"{version} is recorded, and a record stays. Raise the version in pyproject.toml first.")
    record(RELEASES / version)
    sys.stdout.write(f"Recorded {(RELEASES / version).relative_to(ROOT)}\n")
