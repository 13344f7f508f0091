import subprocess

import pytest

from edgewise_platform.web.callers import Caller
from tests.canvases import SCAN, clone, links, loan
from tests.installation import EDGEWISE, Api, Installation, eventually


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("split"), "--split") as running:
        yield running


def test_every_service_works_from_its_own_process(split):
    assert len({split.child(name).pid for name in ("authoring", "reasoner", "executor", "graphrag")}) == 4
    done = split.command("demo")
    assert (done.returncode, "succeeded (approved)" in done.stdout) == (0, True), done.stderr


def test_a_service_believes_a_caller_only_with_the_internal_secret(split):
    caller = Caller(tenant_id=split.admin.ok("GET", "/me")["customer_id"], user="direct", role="admin")
    with Api(split.service_settings["EDGEWISE_AUTHORING_URL"], split.key) as authoring:
        for headers in ({}, caller.headers("a guess")):
            authoring.refused(401, "unauthenticated", "GET", "/workflows", headers=headers)
        authoring.ok(
            "GET", "/workflows", headers=caller.headers(split.service_settings["EDGEWISE_INTERNAL_SECRET"])
        )


def test_a_save_succeeds_while_the_reasoner_is_down_and_up_brings_it_back(split):
    body, api = {"nodes": [clone(), SCAN], "auto_reason": True}, split.admin

    def while_down(request):
        """Repeats in the rare case that the service is back before the request is made."""
        eventually(lambda: api.get("/ready").is_success)
        split.child("reasoner").kill()
        return request()

    saved = eventually(
        lambda: (s := while_down(lambda: api.ok("POST", "/workflows", body)))["reasoning"] is None and s
    )
    assert (saved["version"], saved["diagnostics"][-1]["code"]) == (1, "reasoner_unavailable")
    refusal = eventually(lambda: (r := while_down(lambda: api.post("/reason", json={}))).is_error and r)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "2")
    eventually(lambda: api.get("/ready").is_success)
    assert links(api.ok("POST", "/workflows", body)["canvas"]["edges"]) == [("clone", "scan")]


def test_serve_joins_given_servers(split, tmp_path):
    workflow, output = split.admin.create(loan()), tmp_path / "out"
    env = split.env | split.service_settings
    with (
        output.open("wb") as out,
        subprocess.Popen([EDGEWISE, "serve", "gateway", "--port=0"], env=env, stdout=out) as gateway,
    ):
        try:
            url = eventually(output.read_text).split()[-1]
            with Api(url, split.key) as second:
                assert second.run(workflow, {"income": 9, "debt": 1})["status"] == "succeeded"
        finally:
            gateway.terminate()
    assert gateway.returncode == 0


def test_serve_names_the_setting_that_it_lacks(split):
    done = split.command("serve", "executor", "--port=0", EDGEWISE_INTERNAL_SECRET="x" * 16)
    assert (done.returncode, done.stderr.startswith("Error: Set EDGEWISE_DATABASE_URL.")) == (1, True)


def test_services_end_with_a_killed_up(tmp_path):
    with Installation(tmp_path, "--split") as own:
        services = [own.child(name) for name in ("authoring", "reasoner", "executor", "graphrag")]
        own.process.kill()
        own.process.wait()
        eventually(lambda: set(services).isdisjoint(own.processes()))
        own.start()
        assert (own.stop(), own.processes()) == (0, [])
