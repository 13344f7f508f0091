"""Operations as tools, in suggestions, in folders and on the command line."""

import json

import pytest

from tests.canvases import START, canvas, fields
from tests.model_server import Says
from tests.models.support import literals, outputs, run_node
from tests.openapi.support import WHOLE, calling, document, gives, load, parameter
from tests.outside import Reply

SERVER = "https://bureau.example"


def test_an_agent_gets_one_page_and_is_told_of_a_failure(model, model_api, outside):
    responses = {"200": gives({"type": "array"}, headers={"Link": {}}), "404": gives({})}
    stated = [parameter("person", "path"), parameter("page", schema=WHOLE)]
    load(model_api, document(outside.url, "/loans/{person}", parameters=stated, responses=responses))
    outside.script("/loans/ada", Reply(body=[1], headers={"Link": '<?page=2>; rel="next"'}))
    outside.script("/loans/bob", Reply(404))
    model.will(Says(calls=[("loans", {"person": "ada"}), ("loans", {"person": "bob"})]), "Done.")
    tools = [{"name": "loans", "activity": "bureau.call"}]
    outputs(run_node(model_api, "agent", {"tools": tools}, literals(prompt="Look")))
    assert model.requests[0].body["tools"][0]["function"]["parameters"]["required"] == ["person"]
    found, failed = (each["content"] for each in model.requests[1].body["messages"] if each["role"] == "tool")
    assert json.loads(found) == {"status_code": 200, "body": [1], "has_more": True}
    assert "replied 404" in failed


def test_of_many_operations_only_those_that_stand_out_are_suggested(api):
    def operation(name, summary):
        return {"get": {"operationId": name, "summary": summary}}

    paths = {f"/{{person}}/{n}": operation(f"other{n}", f"List thing {n}") for n in range(50)}
    paths["/{person}/score"] = operation("getScore", "Get a credit score")
    paths["/loans/{loanId}"] = operation("getLoan", "Get a loan")
    load(api, document(SERVER, root={"paths": paths}))

    def suggested(name, **inputs):
        workflow = api.create(canvas([START], input=fields(**inputs)) | {"name": name})
        found = api.ok("GET", f"{workflow}/reason/next-nodes?after=start")["suggestions"]
        return [each["type"] for each in found if "." in each["type"]]

    assert suggested("Check a credit score", person="string") == ["bureau.getScore"]
    assert suggested("Untitled", loan_id="string") == ["bureau.getLoan"]
    assert suggested("Untitled", person="string") == []


def test_the_assistant_searches_operations_and_is_not_given_them_all(api):
    paths = {
        f"/{n}": {"get": {"operationId": f"thing{n}", "responses": {"200": gives(fields(a=WHOLE))}}}
        for n in range(99)
    }
    load(api, document(SERVER, root={"paths": paths}))
    listed = json.dumps(api.ok("POST", "/tools/browse_catalog", {}))
    assert ("99 operations" in listed, "thing7" in listed) == (True, False)
    assert "bureau.thing77" in json.dumps(
        api.ok("POST", "/tools/browse_catalog", {"search": "bureau thing77"})
    )
    assert '"a":' in json.dumps(api.ok("POST", "/tools/browse_catalog", {"types": ["bureau.thing77"]}))


@pytest.mark.slow
def test_the_command_line_and_a_folder(installation, api, tmp_path):
    def edgewise(*arguments, code=0, key=api.key):
        done = installation.command(*arguments, EDGEWISE_API_KEY=key)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    described = document(SERVER, responses={"200": gives(fields(points=WHOLE))})
    described["paths"]["/unused"] = {"get": {}}
    (file := tmp_path / "bureau.json").write_text(json.dumps(described))
    assert "secrets set KEY --host bureau.example:443" in edgewise(
        "apis", "import", "bureau", file, "--secret", "KEY"
    )
    assert "points (integer" in edgewise("apis", "show", "bureau.call")
    api.ok("PUT", "/workflows/loan", calling("nodes.call.body.points"))
    file.write_text(json.dumps(document(SERVER, operationId="renamed")))
    assert "It breaks loan" in edgewise("apis", "import", "bureau", file, "--dry-run", code=1)

    edgewise("pull", folder := tmp_path / "folder")
    assert [each.name for each in (folder / "activities").iterdir()] == ["bureau.call.yaml"]
    edgewise("push", folder, key=(other := installation.new_tenant()).key)
    assert other.ok("GET", "/catalog/activities/bureau.call") == api.ok(
        "GET", "/catalog/activities/bureau.call"
    )
