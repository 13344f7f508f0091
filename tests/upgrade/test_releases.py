"""The two promises of docs/releasing.md, held to each release's record."""

import json

import pytest

from tests.api.contract import GATEWAY
from tests.conftest import ROOT
from tests.installation import Installation
from tests.runs.support import answer
from tests.upgrade.changelog import unannounced
from tests.upgrade.compatibility import breaking_changes
from tests.upgrade.names import public_names
from tests.upgrade.recording import RELEASES, SECRETS


@pytest.fixture(scope="module", params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def stored(release):
    return json.loads((release / "stored.json").read_bytes())


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """Today's Edgewise on that release's backup, which it migrates as it starts.

    It may call nothing on loopback, as the ports that were recorded may be another's by now.
    """
    restored = Installation(tmp_path_factory.mktemp("release"), egress_allow=None)
    (key_file := restored.folder / "key").write_text(SECRETS["encryption_key"])
    done = restored.command("restore-backup", release / "backup.tar", "--key-file", key_file)
    assert done.returncode == 0, done.stderr
    with restored:
        yield restored


@pytest.fixture
def api(upgraded, stored):
    return upgraded.client(stored["key"])


def as_known_to(old, new):
    """The new reply, without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_known_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_known_to, old, new))
    return new


def test_its_programs_keep_working_or_have_an_upgrade_step(release):
    breaks = breaking_changes(json.loads((release / "openapi.json").read_bytes()), GATEWAY)
    gone = set((release / "names.txt").read_text(encoding="utf-8").splitlines()) - set(public_names())
    breaks += [f"{name}: is gone" for name in sorted(gone)]
    assert unannounced(breaks, (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), release.name) == []


def test_everything_reads_as_it_did(api, stored):
    for address, reply in stored["replies"].items():
        assert as_known_to(reply, api.ok("GET", address)) == reply, address


def test_a_waiting_run_goes_on_from_its_journal(api, stored):
    [wait] = api.ok("GET", f"/runs/{stored['ids']['ordering_run_id']}")["waiting"]
    run = answer(api, wait, wait=True)
    assert (run["status"], run["path"]) == ("succeeded", ["order", "sign", "done"])
    assert run["output"] == {"ordered": "a crate of pears", "by": api.ok("GET", "/me")["user"]}


def test_a_run_that_was_cut_off_in_a_call_is_taken_over(upgraded, stored):
    run = stored["interrupted"]
    assert upgraded.client(run["key"]).await_run(run)["error"]["code"] == "egress_refused"


def test_its_checks_begin_their_history(api, stored):
    checks = f"/workflows/{stored['ids']['workflow_id']}/checks"
    [first] = api.ok("GET", f"{checks}/history")["items"]
    assert first["added"]["cases"] == api.ok("GET", checks)["cases"] != []


def test_work_goes_on(upgraded, api, stored):
    ids, stranger = stored["ids"], upgraded.client()
    workflow = f"/workflows/{ids['workflow_id']}"
    assert stranger.ok("POST", "/login", stored["login"])["csrf_token"]
    assert stranger.ok("POST", f"/hooks/{ids['token']}", {"age": 40})["status"] == "succeeded"
    assert api.ok("POST", f"{workflow}/restore", {"version": 1})["version"] == 3
    assert api.ok("POST", f"{workflow}/check", {"version": 2})["passed"]
    assert api.ok("POST", f"{workflow}/backtests", {"version": 2})["changed"] == 0
    assert "suggested_edges" in api.ok("POST", f"{workflow}/reason", {})
    assert api.ok("POST", "/query", {"query": "What follows the guardian?"})["plan"]
    api.await_index()
    assert api.ok("POST", "/query", {"query": "Which workflows wait for a person?"})["results"]
    [passage] = api.ok("POST", "/knowledge-bases/handbook/search", {"query": "minors"})["results"]
    assert "guardian" in passage["content"]
