import json
from base64 import b64encode
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_core.values import NodeFailure, preview
from edgewise_executor.secrets.redaction import REDACTED, Redactor
from edgewise_platform.cipher import Cipher
from edgewise_platform.settings import Settings
from tests.canvases import canvas, end, node, path, post, value
from tests.outside import Reply
from tests.runs.support import run_of

SECRET = 'hunter2 "ü"/+&Zq81x'
HANDLE = {"secret": "TOKEN"}


def echo(status):
    return lambda call: Reply(status, {"target": call.target, "headers": call.headers, "body": call.json})


@pytest.mark.parametrize("status", [200, 500])
def test_a_secret_reaches_the_server_and_nothing_else(installation, api, outside, status):
    api.ok("PUT", "/secrets/TOKEN", {"value": SECRET})
    outside.script("/x", echo(status))
    inputs = {
        "query": {"object": {"key": HANDLE}},
        "basic_auth": {"object": {"username": value("me"), "password": HANDLE}},
    }
    run = run_of(
        api,
        [post("call", f"{outside.url}/x", {"array": [HANDLE]}, inputs=inputs), end(got=path("nodes.call"))],
    )
    assert outside.calls["/x"][0].json == [SECRET]
    assert api.steps(run)[0]["inputs"]["body"] == [HANDLE]

    stored = installation.sql(
        "SELECT j::text FROM executor.journal j UNION SELECT s::text FROM executor.secrets s"
    )
    logs = [file.read_text() for file in (installation.home / "logs").iterdir()]
    everything = str([run, api.steps(run), list(api.events(run)), api.ok("GET", "/secrets"), stored, logs])
    assert REDACTED in str(run)
    for trace in ("hunter2", b"hunter2".hex(), b64encode(f"me:{SECRET}".encode()).decode()[4:-4]):
        assert trace not in everything


def test_secrets_are_replaced_deleted_and_kept_apart(installation, api, outside):
    document = canvas([post("call", f"{outside.url}/x", inputs={"bearer_token": HANDLE})])
    workflow, stranger = api.create(document), installation.new_tenant()
    for token in ("first", "second"):
        api.ok("PUT", "/secrets/TOKEN", {"value": token})
        api.run(workflow)
    assert [call.headers["authorization"] for call in outside.calls["/x"]] == [
        "Bearer first",
        "Bearer second",
    ]
    assert stranger.run(stranger.create(document))["error"]["code"] == "secret_not_found"
    stranger.refused(404, "secret_not_found", "DELETE", "/secrets/TOKEN")
    api.ok("DELETE", "/secrets/TOKEN")
    assert (api.run(workflow)["error"]["code"], api.ok("GET", "/secrets")["items"]) == (
        "secret_not_found",
        [],
    )


def test_a_secret_cannot_be_shown_to_a_person(api):
    saved = api.ok("POST", "/workflows", canvas([node("ask", "pause", inputs={"details": HANDLE})]))
    assert [found["code"] for found in saved["diagnostics"]] == ["misplaced_secret"]


@given(st.text(st.characters(codec="utf-8"), max_size=8), st.text("ab", max_size=5), st.integers(8, 40))
def test_no_spelling_or_beginning_of_a_secret_is_left(tail, before, width):
    secret = f"Zq81xK{tail}"
    redactor, encoded = Redactor([secret]), b64encode((before + secret).encode()).decode()
    echoed = {secret: [before + secret, json.dumps(secret), quote(secret, safe="")]}
    assert "Zq" not in str(redactor.value(echoed)) + redactor.message(preview(before + secret, width))
    assert REDACTED in redactor.value(encoded)


def test_an_encryption_key_can_be_replaced():
    def cipher(*keys):
        return Cipher(Settings(encryption_key=",".join(key * 16 for key in keys)))

    sealed = cipher("a").seal(SECRET)
    assert cipher("b", "a").open(sealed) == cipher("b").open(cipher("b", "a").seal(SECRET)) == SECRET
    with pytest.raises(NodeFailure, match="EDGEWISE_ENCRYPTION_KEY"):
        cipher("b").open(sealed)


@pytest.mark.parametrize(
    ("secret", "echoed"),
    [
        ("ab/cd+Zq81", r"ab\/cd\u002BZq81"),
        ("ab/cd+Zq81", json.dumps(r"ab\/cd\u002bZq81")),
        ("ab/cd Zq81", "ab%2fcd+Zq81"),
        ("https://hooks.example/T0/Zq81Zq81?key=1", "Cannot POST /T0/Zq81Zq81"),
        ("Bearer Zq81Zq81", "Unknown token Zq81Zq81"),
        ("Zq81", "The PIN Zq81 is wrong"),
    ],
)
def test_a_secret_is_found_however_it_comes_back(secret, echoed):
    assert "Zq" not in Redactor([secret]).value(echoed)


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.example.com/v1/orders?key=tk-9f2c41d87be04a55&status=approved",
        "https://hooks.example.com/tk-9f2c41d87be04a55/orders?status=approved&api-version=2024-06-01",
        "https://orders:tk-9f2c41d87be04a55@hooks.example.com/v1/orders",
    ],
)
def test_the_plain_words_of_a_secret_address_are_no_secret(url):
    plain = {"orders": ["approved", "/v1/orders", "status=approved", "2024-06-01", "hooks.example.com"]}
    assert Redactor([url]).value([plain, url, "TK-9F2C41D87BE04A55"]) == [plain, REDACTED, REDACTED]


def test_a_quotation_that_is_cut_short_is_redacted_as_a_value():
    assert Redactor(["tk-9f2c41d87be04a55"]).value(['is "tk-9f2c4…', "tk-9f…"]) == [
        f'is "{REDACTED}…',
        "tk-9f…",
    ]


def test_a_short_secret_spoils_no_other_text():
    outputs = {"body": {"user_id": "superuser"}, "user": 1}
    assert Redactor(["user"]).outputs(outputs) == outputs
