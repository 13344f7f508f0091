"""A credential that is spelled out is lifted on import, refused on save, and can be scrubbed."""

import asyncio
import json

import asyncpg
import pytest

from edgewise_authoring.pasted.recognising import credentials_in, pasted_in
from edgewise_platform.destinations import host_of
from tests.assistant.support import holder_of
from tests.canvases import canvas, end, node, path, post, value
from tests.data.documents import pdf
from tests.installation import eventually
from tests.outside import Reply

# In pieces, so that no scanner takes this file for a leak.
KEY = "sk-" + "9f8Qz7Lm2Xc4Vb6Nn1Kk"
PLAIN = "7c1de94b02aa48f3" + "9be6"
SOURCE = f"""
HEADERS = {{"Authorization": "Bearer {KEY}"}}

def main(inputs):
    return len(HEADERS["Authorization"]) + len(inputs)
"""


def coding(source):
    return canvas([node("n", "code", config={"source": source}), end(n=path("nodes.n.result"))])


def tables_with(installation, api, text):
    """Of every schema, whoever's the rows are."""
    api.await_index()
    tables = installation.sql(
        "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname !~ '^(pg_|information)'"
    )
    holding = " UNION ".join(
        f"SELECT '{name}' FROM {name} t WHERE strpos(lower(t::text), $1) > 0 OR strpos(t::text, $2) > 0"
        for (name,) in tables
    )
    return {name for (name,) in installation.sql(holding, text.lower(), text.encode().hex())}


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("Use {} for this.", KEY),
        ('API_KEY = "{}"', PLAIN),
        ("const headers = {{'x-api-key': '{}'}}", PLAIN),
        ("Authorization: Bearer {}", PLAIN),
        ("The token is {}.", PLAIN),
        ("https://maps.example/v1?key={}&q=1", PLAIN),
        ("postgres://app:{}@db.internal/main", "s3cretpass"),
        ("password = '{}'", "Summer2024!"),
        ("id = {}", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("{}", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"),
        (
            "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
            "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 2,
        ),
    ],
)
def test_a_credential_is_recognised(text, key):
    assert credentials_in(text.format(key), is_code=True) == [key]
    assert [found.value for found in pasted_in(coding(f"#\n{text.format(key)}"))] == [key]


@pytest.mark.parametrize(
    "text",
    [
        'api_key = inputs["api_key"]',
        'API_KEY = "YOUR_API_KEY_1234567890"',
        "Use sk-xxxxxxxxxxxxxxxxxxxxxxxx, or sk-learn-pipeline-for-classification",
        "token = base64.b64encode(raw).decode()",
        "secret = hmac_sha256_digest",
        "password = password1",
        'password = "__secret_1__"',
        "Authorization: Bearer {{ input.token }}",
        "The password is required, and the token is invalid.",
        'next_page_token = "7c1de94b02aa48f39be6"',
        'commit = "7c1de94b02aa48f39be67c1de94b02aa48f39be6"',
        "postgres://user:password@localhost:5432/db",
        'token_url = "https://login.example/oauth2/v2/token"',
    ],
)
def test_other_text_is_not(text):
    assert credentials_in(text, is_code=True) == []


@pytest.mark.parametrize(
    ("step", "pointer", "fix"),
    [
        (node("n", "code", config={"source": SOURCE}), "/nodes/0/config/source", "set NAME --code"),
        (
            node("n", "llm", inputs={"prompt": value(f"Use {KEY}")}),
            "/nodes/0/inputs/prompt/value",
            "Take it out",
        ),
        (
            post("n", "https://a.example", inputs={"bearer_token": value(PLAIN)}),
            "/nodes/0/inputs/bearer_token/value",
            '{"secret": "NAME"}',
        ),
    ],
)
def test_a_save_is_refused_with_the_fix(api, step, pointer, fix):
    workflow = api.create(canvas([end()]))
    for request in (
        ("PUT", workflow, canvas([step])),
        ("POST", f"{workflow}/edits", {"operations": [{"op": "add_node", "node": step}]}),
    ):
        problem = api.refused(422, "pasted_credential", *request)
        assert (fix in problem["detail"], KEY in str(problem), PLAIN in str(problem)) == (True, False, False)
    assert (
        api.refused(422, "pasted_credential", "POST", "/workflows", canvas([step]))["errors"][0]["pointer"]
        == pointer
    )
    assert api.ok("GET", workflow)["version"] == 1


def test_an_import_lifts_them_and_runs_as_the_file_would(api, outside):
    headers = value({"X-Api-Key": PLAIN, "Accept": "text/csv"})
    file = canvas(
        [
            post("call", f"{outside.url}/x", inputs={"headers": headers}),
            node("n", "code", config={"source": SOURCE}),
            end(n=path("nodes.n.result")),
        ]
    )
    past = {"created_at": "2020-01-01T00:00:00Z", "created_by": "a", "change_type": "manual"}
    asking = canvas(
        [node("ask", "llm", inputs={"prompt": {"template": f"Use {KEY} on {{{{ context.user }}}}"}})]
    )
    file["history"] = [past | {"canvas": asking}, past | {"created_at": "2020-01-02T00:00:00Z"}]
    imported = api.ok("POST", "/imports", file)
    workflow = f"/workflows/{imported['workflow_id']}"
    assert [(loss["node_id"], loss["code"]) for loss in imported["losses"]] == [
        ("call", "secret_stored"),
        ("n", "secret_stored"),
    ]
    secrets = api.ok("GET", "/secrets")["items"]
    assert [(each["hosts"], each["allow_code"]) for each in secrets] == [
        (None, True),
        ([host_of(outside.url)], False),
    ]

    run, first = api.run(workflow), api.ok("GET", workflow, params={"at_version": 1})
    assert (run["output"], outside.calls["/x"][0].headers["x-api-key"]) == (
        {"n": len(f"Bearer {KEY}")},
        PLAIN,
    )
    assert f"Use [secret {secrets[0]['name']}] on" in str(first)
    assert [key for key in (KEY, PLAIN) if key in str([imported, first, api.steps(run)])] == []

    api.ok("PUT", f"/secrets/{secrets[1]['name']}", {"hosts": []})
    api.ok("POST", "/imports", file)
    assert [each["hosts"] for each in api.ok("GET", "/secrets")["items"]] == [None, []]


def test_one_within_a_template_leaves_a_draft(api):
    url = {"template": f"https://a.example/{{{{ context.user }}}}?key={PLAIN}"}
    imported = api.ok("POST", "/imports", canvas([node("n", "http_request", inputs={"url": url})]))
    assert PLAIN not in str(imported)
    assert [each["code"] for each in imported["diagnostics"]] == ["invalid_expression"]


async def test_an_import_that_loses_a_race_takes_its_secrets_back(installation, api):
    api.ok("PUT", "/workflows/raced", canvas([end()]))
    waiting = "SELECT 1 FROM pg_locks WHERE relation = 'executor.secrets'::regclass AND NOT granted"
    holder = await asyncpg.connect(installation.service_settings["EDGEWISE_DATABASE_URL"])
    try:
        async with holder.transaction():
            await holder.execute("LOCK executor.secrets IN SHARE MODE")
            request = ("POST", "/imports?workflow_id=raced", coding(SOURCE))
            importing = asyncio.create_task(
                asyncio.to_thread(api.refused, 409, "version_conflict", *request, headers={"If-Match": '"1"'})
            )
            await asyncio.to_thread(eventually, lambda: installation.sql(waiting))
            api.ok("PUT", "/workflows/raced", {"name": "Changed meanwhile"})
        await importing
    finally:
        await holder.close()
    assert api.ok("GET", "/secrets")["items"] == []


def test_a_version_from_before_opens_runs_and_can_be_edited(installation, api):
    name = api.ok("POST", "/workflows", coding("def main(inputs): return 'STAND-IN'"))["workflow_id"]
    installation.sql(
        "UPDATE authoring.versions SET canvas = replace(canvas::text, 'STAND-IN', $1)::json "
        "WHERE workflow_id = $2",
        KEY,
        name,
    )
    api.ok("POST", "/scrubs", {"value": "nothing-has-this-1", "reason": "To empty the caches"})
    opened = api.ok("GET", f"/workflows/{name}")["canvas"]
    assert api.run(f"/workflows/{name}")["output"] == {"n": KEY}
    saved = api.ok("PUT", f"/workflows/{name}", opened | {"name": "Renamed"})
    assert [(each["code"], each["severity"]) for each in saved["diagnostics"]] == [
        ("pasted_credential", "warning")
    ]


def test_an_admin_scrubs_every_copy_on_record(installation, api, outside):
    leaked = "plum-" * 3 + "garden7-" + "kettle-" * 9  # no save could know, and summaries cut it short
    nodes = [
        post("call", f"{outside.url}/x", value(leaked), label=f"Send {leaked}"),
        node("keep", "archive-results", inputs={"results": value({"key": leaked})}),
    ]
    workflow = api.create(canvas(nodes) | {"description": leaked})
    run = api.run(workflow, callback_url=f"{outside.url}/told", reference=leaked)
    request, before = {"value": leaked, "reason": f"{leaked} was pasted"}, api.steps(run)
    holder_of(installation, api, "editor").refused(403, "forbidden", "POST", "/scrubs", request)
    assert "version 1" in api.refused(409, "in_use", "POST", "/scrubs", request)["detail"]
    api.refused(422, "invalid_request", "POST", "/scrubs", request | {"value": "succeeded"})
    api.ok("PUT", workflow, canvas([end()]) | {"description": "", "change_reason": f"Drop {leaked}"})
    assert tables_with(installation, api, leaked[:12]) >= {
        "authoring.versions",
        "executor.journal",
        "graphrag.facts",
    }

    done = api.ok("POST", "/scrubs", request)
    assert tables_with(installation, api, leaked[:12]) == set()
    assert (api.ok("GET", "/scrubs")["items"], done["changed"]["authoring.versions"]) == ([done], 2)
    assert api.ok("GET", workflow, params={"at_version": 1})["canvas"]["description"] == "[scrubbed]"
    assert api.steps(run) == json.loads(json.dumps(before).replace(leaked, "[scrubbed]"))
    [file] = api.ok("GET", "/files")["items"]
    assert len(api.get(f"/files/{file['file_id']}/content").content) == file["size"]


def test_a_scrub_reaches_encrypted_replies_and_documents(api, outside):
    leaked, token = "quince-meadow-77", "tk-0c1d2e3f4a5b6c7d"
    api.ok("PUT", "/secrets/ECHOED", {"value": token})
    outside.script("/echo", Reply(body={"token": token, "note": leaked, "n": 1.10}))
    call = post("call", f"{outside.url}/echo", {"secret": "ECHOED"})
    run = api.run(api.create(canvas([call, end(n=path("nodes.call.body.n"))])))
    before = json.dumps(api.steps(run))
    files = {
        "a.pdf": pdf(f"Use {leaked}"),
        "b.png": b"\x89PNG\xff" + leaked.encode(),
        "c.txt": leaked.encode("utf-16"),
        "clean.pdf": pdf("Use quince"),
    }
    for name, content in files.items():
        api.ok("POST", "/files", content, params={"filename": name})

    api.ok("POST", "/scrubs", {"value": leaked, "reason": "Leaked"})
    assert (leaked in before, json.dumps(api.steps(run))) == (True, before.replace(leaked, "[scrubbed]"))
    assert files.keys() & {each["name"] for each in api.ok("GET", "/files")["items"]} == {"clean.pdf"}


def test_a_scrub_keeps_to_its_tenant(installation, api):
    stranger, text = installation.new_tenant(), "fig-orchard-42"
    theirs, ours = (each.create({"name": text}) for each in (stranger, api))
    api.ok("POST", "/scrubs", {"value": text, "reason": "Leaked", "force": True})
    assert (stranger.ok("GET", theirs)["canvas"]["name"], api.ok("GET", ours)["canvas"]["name"]) == (
        text,
        "[scrubbed]",
    )
    assert stranger.ok("GET", "/scrubs")["items"] == []


@pytest.mark.parametrize(
    ("kind", "setting", "fix"), [("tool", "mcp_url", "mcp_auth"), ("pause", "notify_url", "signature")]
)
def test_an_address_in_a_setting_is_examined(api, kind, setting, fix):
    step = node("n", kind, config={setting: f"https://tools.example/mcp?api_key={PLAIN}"})
    problem = api.post("/workflows", json=canvas([step])).json()
    assert (problem["code"], fix in problem["detail"]) == ("pasted_credential", True)
    imported = api.ok("POST", "/imports", json.dumps(canvas([step])).encode())
    assert PLAIN not in str(imported)


def test_a_key_in_the_address_of_an_mcp_server_is_lifted_and_still_sent(api, outside):
    step = node("n", "tool", config={"mcp_url": f"{outside.url}/mcp?api_key={PLAIN}", "tool": "t"})
    imported = api.ok("POST", "/imports", json.dumps(canvas([step])).encode())
    run = api.run(f"/workflows/{imported['id']}")
    assert PLAIN in str(vars(outside.calls["/mcp"][0]))
    assert PLAIN not in str([imported, run])
