from urllib.parse import urlsplit

import pytest
import yaml

from edgewise_executor.effects.repositories.checkouts import Checkouts
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from tests.canvases import ANALYZE, canvas, chain, end, node, path, value
from tests.conftest import ROOT
from tests.data.repository import KEY, Repository
from tests.installation import Installation, eventually
from tests.outside import Outside, Reply

REVIEW = yaml.safe_load((ROOT / "examples/code-review.yaml").read_text(encoding="utf-8"))
del REVIEW["workflow_id"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    (outside_file := tmp_path_factory.mktemp("host") / "private.py").write_text("eval(input())\n")
    return Repository(tmp_path_factory.mktemp("repository"), outside_file)


def cloning(api, **inputs):
    clone = node("clone", "clone-repo", inputs=inputs)
    run = api.run(api.create(canvas([clone, end(commit=path("nodes.clone.commit"))])))
    return run["output"] or run["error"]


def test_clone_analyze_scan_report(api, outside, repository, installation):
    run = api.await_run(api.run(api.create(REVIEW), {"repo": repository.serve(outside)}))
    assert run["output"] == {"commit": repository.commit, "grade": "F", "severity": "high"}
    _, analyzed, scanned, _ = (step["outputs"] for step in api.steps(run))
    assert analyzed["metrics"] == {
        "files": 4,
        "source_files": 3,
        "lines": 32,
        "code_lines": 30,
        "functions": 3,
        "languages": {"python": 26, "javascript": 4},
        "files_too_large": 0,
    }
    assert analyzed["quality"]["hotspots"] == [
        {"file": "rules/rate.py", "line": 1, "name": "rate", "complexity": 12, "code_lines": 23}
    ]
    assert [(each["severity"], each["file"], each["line"], each["rule"]) for each in scanned["issues"]] == [
        ("high", "app.py", 5, "B602"),
        ("high", "web/main.js", 1, "AWS Access Key"),
        ("low", "app.py", 1, "B404"),
    ]
    [file] = api.ok("GET", "/files", params={"run_id": run["id"]})["items"]
    report = api.ok("GET", f"/files/{file['file_id']}/content")
    assert (file["name"], report.split("\n")[0]) == ("code-review.md", "# Code review")
    assert ("| high | app.py | 5 |" in report, KEY in report) == (True, False)
    assert list((installation.home / "work").iterdir()) == []


def test_a_review_finishes_when_another_executor_takes_over(installation, outside, repository, tmp_path):
    installation.sql("CREATE DATABASE takeover")
    shared = {name.removeprefix("EDGEWISE_"): v for name, v in installation.service_settings.items()}
    settings = {name: shared[name] for name in ("INTERNAL_SECRET", "ENCRYPTION_KEY")} | {
        "database_url": urlsplit(shared["DATABASE_URL"])._replace(path="/takeover").geturl(),
        "redis_url": urlsplit(shared["REDIS_URL"])._replace(path="/7").geturl(),
    }
    midway = node("midway", "notify-status", inputs={"url": value(f"{outside.url}/midway")})
    review = REVIEW | {"nodes": [*REVIEW["nodes"], midway]}
    review["edges"] = chain("clone", "midway", "analyze", "scan", "report")
    review["edges"][1]["relation_type"] = "dependency"
    gate = outside.hold("/midway")
    for name in "ab":
        (tmp_path / name).mkdir()
    with Installation(tmp_path / "a", **settings) as first, Outside() as git_server:
        run = first.admin.run(first.admin.create(review), {"repo": repository.serve(git_server)}, wait=False)
        eventually(lambda: outside.calls["/midway"])
        first.process.kill()
        first.sql("DELETE FROM executor.heartbeats")  # spares the wait for it to go stale
    gate.set()
    with Installation(tmp_path / "b", max_repository_bytes=200, **settings) as second:
        api = second.client(first.key)
        ended = api.await_run(run)
        assert cloning(api, repo=value(repository.serve(outside)))["code"] == "limit_exceeded"
    assert ended["output"] == {"commit": repository.commit, "grade": "F", "severity": "high"}


async def test_a_checkout_is_kept_for_a_retry_and_no_longer(api, outside, repository, installation):
    async def clean_up():
        database = Database(Settings(database_url=installation.service_settings["EDGEWISE_DATABASE_URL"]))
        await Checkouts(database).delete_unneeded()
        await database.engine.dispose()

    outside.script("/gate", Reply(400))
    clone = node("clone", "clone-repo", inputs={"repo": value(repository.serve(outside))})
    gate = node("gate", "http_request", inputs={"url": value(f"{outside.url}/gate")})
    failed = api.await_run(api.run(api.create(canvas([clone, gate, ANALYZE]))), "failed")
    await clean_up()
    api.await_run(api.ok("POST", f"/runs/{failed['id']}/retry", {}), "succeeded")
    await clean_up()
    later = ANALYZE | {"inputs": {"path": value(api.steps(failed)[0]["outputs"]["path"])}}
    assert api.run(api.create(canvas([later])))["error"]["code"] == "path_not_found"


def test_a_private_repository_takes_a_token_and_a_branch(api, outside, repository):
    api.ok("PUT", "/secrets/GIT", {"value": "t0ken's $(value)"})
    url, token = value(repository.serve(outside, "t0ken's $(value)")), {"secret": "GIT"}
    empty = repository.git("rev-parse", "empty").decode().strip()
    assert cloning(api, repo=url, token=token, branch=value("empty")) == {"commit": empty}
    assert "needs a valid token" in cloning(api, repo=url)["message"]
    assert (
        "couldn't find remote ref gone"
        in cloning(api, repo=url, token=token, branch=value("gone"))["message"]
    )


def test_a_token_does_not_follow_a_redirect_elsewhere(api, outside, repository):
    with Outside() as other:
        elsewhere = repository.serve(other, "t0ken")
        moved = Reply(302, b"", {"Location": f"{elsewhere}/info/refs?service=git-upload-pack"})
        outside.script("/old.git/info/refs", moved)
        assert (
            cloning(api, repo=value(f"{outside.url}/old.git"), token=value("t0ken"))["code"] == "clone_failed"
        )
        assert [call.headers.get("authorization") for call in other.calls["/shop.git/info/refs"]] == [None]


def test_git_is_under_the_egress_rule_redirects_included(api, outside, repository):
    with Outside("127.0.0.1") as refused:
        url = repository.serve(refused)
        outside.script(
            "/a.git/info/refs", Reply(302, b"", {"Location": f"{url}/info/refs?service=git-upload-pack"})
        )
        for repo in (url, url.replace("127.0.0.1", "localhost"), f"{outside.url}/a.git"):
            assert cloning(api, repo=value(repo))["code"] == "egress_refused"
        assert not refused.calls


def test_a_url_or_a_branch_is_never_an_option_or_a_local_path(api, outside, tmp_path):
    for repo in (str(tmp_path), tmp_path.as_uri(), "--version"):
        assert cloning(api, repo=value(repo))["code"] == "invalid_url"
    assert cloning(api, repo=value(outside.url), branch=value("--version"))["code"] == "invalid_branch"


def test_paths_stay_inside_the_work_folder(api, outside, repository, tmp_path):
    clone = node("clone", "clone-repo", inputs={"repo": value(repository.serve(outside))})
    paths = {
        "inner": "{{ nodes.clone.path }}/rules/",
        "gone": "{{ nodes.clone.path }}/tests",
        "above": "{{ nodes.clone.path }}/../..",
        "absolute": str(tmp_path),
        "unknown": "shop",
    }
    steps = [node(name, "analyze-code", inputs={"path": {"template": text}}) for name, text in paths.items()]
    steps.append(node("top", "security-scan", inputs={"depth": value(0)}))
    edges = [edge for step in steps for edge in chain("clone", step["id"])]
    edges += [{"source": name, "outcome": "error", "target": "done"} for name in paths]
    run = api.await_run(api.run(api.create(canvas([clone, *steps, end()], edges))))
    found = {step["node_id"]: step["error"] or step["outputs"] for step in api.steps(run)}
    assert (found["inner"]["metrics"]["files"], found["top"]["metrics"]["files_scanned"]) == (1, 2)
    assert [found[name]["code"] for name in list(paths)[1:]] == [
        "path_not_found",
        "invalid_path",
        "invalid_path",
        "path_not_found",
    ]
