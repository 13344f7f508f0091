"""Pull and push. Another tenant stands for another installation."""

import asyncio
import shutil
import subprocess
from decimal import Decimal

import pytest

from edgewise import Client, EdgewiseError
from edgewise.formats.documents import read_document
from tests.canvases import call, canvas, end, fields, loan, node, path

LONG = "0.4000000000000000000000001"
CASE = {"name": "Low", "inputs": {"income": 100, "debt": 5}, "expect": {"reaches": ["approve"]}}


def sync(api, action, folder, **options):
    async def work():
        async with Client(api.url, api.key, parse_float=Decimal) as client:
            return await getattr(client, action)(folder, **options)

    return {each.id: each.state for each in asyncio.run(work())}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def limit(api):
    return api.ok("GET", "/workflows/loan")["canvas"]["nodes"][2]["config"]["branches"][0]["when"]["right"][
        "value"
    ]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def file(api, tmp_path):
    api.ok("PUT", "/workflows/loan", loan())
    api.ok("PUT", "/workflows/loan/checks", {"cases": [CASE]})
    assert sync(api, "pull", tmp_path / "flows") == {"loan": "created"}
    return tmp_path / "flows/loan.yaml"


def test_a_folder_goes_to_another_installation_whole(installation, api, file, tmp_path):
    edit(file, "0.4", LONG)
    assert sync(api, "push", file.parent, publish=True) == {"loan": "updated"}
    api.ok("PUT", "/catalog/activities/audit", {"inputs": {"note": {"type": "string"}}})
    decide = call("decide", "loan", income=path("input.pay"), debt=path("input.pay"))
    caller = canvas([decide, end(result=path("nodes.decide.result"))], input=fields(pay="number"))
    workflow = api.create(caller | {"name": "Car loan"})
    api.ok("PUT", "/workflows/logged", canvas([node("log", "audit", inputs={"note": {"value": "a"}})]))
    sync(api, "pull", file.parent)
    names = {str(each.relative_to(file.parent)) for each in file.parent.rglob("*.yaml")}
    assert names == {"loan.yaml", "car-loan.yaml", "logged.yaml", "activities/audit.yaml"}
    assert "  - {source: start, target: ratio}\n" in file.read_text()

    other = installation.new_tenant()
    assert set(sync(other, "push", file.parent, publish=True).values()) == {"created"}
    assert other.run(workflow, {"pay": 1})["output"] == {"result": "decline"}
    assert LONG in other.get("/workflows/loan").text
    before = {each: each.read_bytes() for each in file.parent.rglob("*.*")}
    for tenant in (api, other):
        assert set(sync(tenant, "push", file.parent).values()) == {"unchanged"}
        assert set(sync(tenant, "pull", file.parent).values()) == {"unchanged"}
    sync(other, "push", file.parent, publish=True)
    assert len(other.ok("GET", f"{workflow}/publications")["items"]) == 1
    assert {each: each.read_bytes() for each in before} == before
    sync(other, "pull", tmp_path / "again")
    for name in names:
        assert read_document((tmp_path / "again" / name).read_bytes()) == read_document(
            before[file.parent / name]
        )


def test_neither_side_overwrites_the_other(api, file):
    folder = file.parent
    api.ok("PUT", "/workflows/loan", loan(0.3))
    assert sync(api, "push", folder) == {"loan": "behind"}
    edit(file, "0.4", "0.5")
    (folder / "new.yaml").write_text("nodes: [{id: done, type: end}]")
    assert sync(api, "push", folder) == {"loan": "conflict"}
    assert sync(api, "pull", folder) == {"loan": "conflict", "new": "ahead"}
    assert (limit(api), "0.5" in file.read_text()) == (0.3, True)
    (folder / "edgewise.lock").unlink()
    assert sync(api, "push", folder) == {"loan": "conflict"}
    assert sync(api, "push", folder, force=True) == {"loan": "updated", "new": "created"}
    assert limit(api) == 0.5


def test_checks_and_canvas_change_apart(api, file):
    api.ok("PUT", "/workflows/loan/checks", {"cases": [CASE, CASE | {"name": "Theirs"}]})
    edit(file, "0.4", "0.5")
    assert sync(api, "pull", file.parent) == {"loan": "updated"}
    assert "Theirs" in file.read_text()
    assert sync(api, "pull", file.parent) == {"loan": "ahead"}
    assert sync(api, "push", file.parent) == {"loan": "updated"}
    assert (limit(api), len(api.ok("GET", "/workflows/loan/checks")["cases"])) == (0.5, 2)


@pytest.mark.parametrize("action", ["set_checks", "register_activity"])
def test_a_change_during_a_push_is_not_undone(api, file, monkeypatch, action):
    there, theirs = {
        "set_checks": ("/workflows/loan/checks", {"cases": [CASE | {"name": "Theirs"}]}),
        "register_activity": ("/catalog/activities/audit", {"description": "Theirs"}),
    }[action]
    edit(file, "Low", "Ours")
    file.with_name("audit.yaml").write_text("activity: audit")
    send = getattr(Client, action)

    def overtaken(*arguments, **options):
        api.ok("PUT", there, theirs)
        return send(*arguments, **options)

    monkeypatch.setattr(Client, action, overtaken)
    assert list(sync(api, "push", file.parent).values()).count("refused") == 1
    assert "Theirs" in str(api.ok("GET", there))


def test_a_pull_merges_edits_to_different_things(api, file):
    api.ok(
        "POST",
        "/workflows/loan/edits",
        {"operations": [{"op": "rename_node", "id": "low", "new_id": "safe"}]},
    )
    edit(file, "0.4", LONG)
    assert sync(api, "push", file.parent) == {"loan": "conflict"}
    assert sync(api, "pull", file.parent) == {"loan": "updated"}
    assert sync(api, "push", file.parent) == {"loan": "updated"}
    saved = api.get("/workflows/loan")
    assert (saved.json()["canvas"]["nodes"][2]["id"], LONG in saved.text) == ("safe", True)


def test_comments_are_local_edits(api, file):
    file.write_text("# Owned by lending\n" + file.read_text() + "# a note\n")
    api.ok("PUT", "/workflows/loan", loan(0.3))
    assert sync(api, "pull", file.parent) == {"loan": "conflict"}
    edit(file, "# a note\n", "")
    assert sync(api, "pull", file.parent) == {"loan": "updated"}
    assert file.read_text().startswith("# Owned by lending\nworkflow_id: loan\n")


def test_a_job_that_keeps_no_lock_pushes_commit_after_commit(api, file, tmp_path):
    folder = file.parent

    def job():
        git(folder, "add", ".")
        git(folder, "commit", "--allow-empty", "-m", "Change")
        state = sync(api, "push", folder)["loan"]
        git(folder, "checkout", ".")
        return state

    git(folder, "init")
    assert job() == "unchanged"
    for old, new in (("0.4", "0.5"), ("Low", "Small"), ("0.5", "0.6"), ("0.6", "0.4"), ("0.4", "0.7")):
        stale = shutil.copytree(folder, tmp_path / f"copy-{new}")
        edit(file, old, new)
        assert job() == "updated"
    edit(stale / "loan.yaml", "0.4", "0.1")
    assert sync(api, "push", stale) == {"loan": "conflict"}
    api.ok("POST", "/workflows/loan/restore", {"version": 1})
    assert (job(), limit(api)) == ("conflict", 0.4)


def test_a_rollback_is_not_published_over(api, file):
    sync(api, "push", file.parent, publish=True)
    edit(file, "0.4", "0.5")
    sync(api, "push", file.parent, publish=True)
    api.ok("POST", "/workflows/loan/publish", {"version": 1})
    assert sync(api, "push", file.parent, publish=True) == {"loan": "conflict"}


def test_a_push_neither_promotes_nor_ends_a_trial(api, file):
    def pushed():
        state = sync(api, "push", file.parent, publish=True)["loan"]
        found = api.ok("GET", "/workflows/loan")
        return state, found["published_version"], found.get("rollout", {}).get("version")

    pushed()
    edit(file, "0.4", "0.5")
    sync(api, "push", file.parent)
    api.ok("POST", "/workflows/loan/publish", {"version": 2, "share": 0.1})
    assert pushed() == ("unchanged", 1, 2)
    api.ok("POST", "/workflows/loan/withdraw")
    assert pushed() == ("conflict", 1, None)
    api.ok("POST", "/workflows/loan/publish", {"version": 2, "shadow": True})
    edit(file, "0.5", "0.6")
    assert pushed() == ("conflict", 1, 2)
    api.ok("POST", "/workflows/loan/promote")
    assert pushed() == ("unchanged", 3, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nodes: []\ncheks: {}", "checks"),
        ("nodes: [", "breaks at line"),
        ("workflow_id: loan\nnodes: []", "as loan.yaml does"),
        ("nodes: []\nchecks: {cases: [{}]}", "/checks/cases/0/name"),
    ],
)
def test_a_bad_file_stops_the_push(api, file, text, cause):
    edit(file, "0.4", "0.5")
    file.with_name("other.yaml").write_text(text)
    with pytest.raises(EdgewiseError, match=cause):
        sync(api, "push", file.parent)
    assert limit(api) == 0.4
