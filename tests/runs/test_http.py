import base64
import email.policy
import gzip
import socket
from datetime import datetime

import pytest

from tests.canvases import START, canvas, chain, end, fields, on, path, post, value
from tests.outside import ALLOWED_HOST, Outside, Reply
from tests.runs.support import keys, run_of

QUICK_RETRY = {"max_attempts": 3, "backoff_seconds": 0.01}


def fetch(api, url, **fields):
    return run_of(api, [post("call", url, **fields), end(reply=path("nodes.call"))])


def failure(run):
    assert run["status"] == "failed", run
    return run["error"]["code"]


def test_an_echo_server_gets_any_json_value_unchanged(api, outside):
    nodes = [post("call", f"{outside.url}/echo", path("input.sent")), end(got=path("nodes.call.body.got"))]
    workflow = api.create(canvas(nodes, input=fields(sent={})))
    for sent in [
        'a "b"\\\n',
        "{{ input }}",
        "\0😀",
        None,
        0,
        2.0,
        10**30,
        False,
        [],
        {"b": {"": 1}, "a": [None]},
    ]:
        assert repr(api.run(workflow, {"sent": sent})["output"]["got"]) == repr(sent)
    assert len(set(keys(outside, "/echo"))) == 10


def test_query_headers_and_forms_keep_text_as_text(api, outside):
    inputs = {
        "query": value({"q": "a&b=c d", "tag": [1, True], "absent": None}),
        "headers": value({"X-Name": "plain", "Idempotency-Key": "mine"}),
        "basic_auth": value({"username": "ü", "password": "p:w"}),
    }
    form = {"body": value({"a b": "1&2"}), "config": {"body_format": "form", "method": "PUT"}}
    reply = fetch(api, f"{outside.url}/x?given=1", inputs=inputs, **form)["output"]["reply"]
    [call] = outside.calls["/x"]
    assert (call.method, call.target) == ("PUT", "/x?given=1&q=a%26b%3Dc+d&tag=1&tag=true")
    assert (call.content, call.headers["x-name"], keys(outside, "/x")) == (b"a+b=1%262", "plain", ["mine"])
    assert base64.b64decode(call.headers["authorization"].removeprefix("Basic ")) == "ü:p:w".encode()
    assert (reply["status_code"], reply["headers"]["content-type"]) == (200, "application/json")


@pytest.mark.parametrize("headers", [{"X": "a\r\nInjected: 1"}, {"Bad Name": "a"}, {"Content-Length": "1"}])
def test_a_header_cannot_change_the_request(api, outside, headers):
    assert failure(fetch(api, f"{outside.url}/x", inputs={"headers": value(headers)})) == "invalid_request"
    assert not outside.calls


@pytest.mark.parametrize("url", ["", "no url", "ftp://host/", "http://", "http://[", "http://h:99999/"])
def test_what_is_no_web_address_is_refused(api, url):
    assert failure(fetch(api, url)) == "invalid_url"


@pytest.mark.parametrize(
    ("reply", "body"),
    [
        (Reply(body=b"[1]"), "[1]"),
        (Reply(body=b"{broken", headers={"Content-Type": "application/json"}), "{broken"),
        (Reply(body=b"[NaN]", headers={"Content-Type": "application/json"}), "[NaN]"),
        (Reply(body=b"\xef\xbb\xbf[1]", headers={"Content-Type": "application/problem+json"}), [1]),
        (Reply(body=b"caf\xe9", headers={"Content-Type": "text/plain; charset=latin-1"}), "café"),
        (Reply(body=b"12 \x80", headers={"Content-Type": "text/html; charset=ISO-8859-1"}), "12 €"),
        (Reply(body="é\0".encode(), headers={"Content-Type": "text/x; charset=none", "X": "\xff"}), "é\0"),
        (Reply(body=b"ok", headers={"Content-Type": "application/octet-stream"}), "ok"),
        *(
            (Reply(body=page.encode(encoding), headers={"Content-Type": kind}), page)
            for page, encoding, kind in [
                ('<meta charset="gb2312">黄金镕', "gbk", "text/html"),
                ('<?xml version="1.0" encoding="ISO-8859-2"?><a>ą</a>', "iso8859-2", "application/rss+xml"),
            ]
        ),
    ],
)
def test_a_reply_is_json_only_if_it_says_so_and_is(api, outside, reply, body):
    outside.script("/x", reply)
    assert fetch(api, f"{outside.url}/x")["output"]["reply"]["body"] == body


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(body=b"x" * 4_000_001), "reply_too_large"),
        (
            Reply(body=gzip.compress(bytes(5_000_000)), headers={"Content-Encoding": "gzip"}),
            "reply_too_large",
        ),
        (Reply(body=b"[" * 90 + b"]" * 90, headers={"Content-Type": "application/json"}), "limit_exceeded"),
        (Reply(body=b"[1e999]", headers={"Content-Type": "application/json"}), "invalid_result"),
    ],
    ids=["long", "packed", "deep", "infinite"],
)
def test_a_reply_is_bounded(api, outside, reply, code):
    outside.script("/x", reply)
    assert failure(fetch(api, f"{outside.url}/x")) == code


def test_only_accepted_statuses_pass(api, outside):
    outside.script("/x", *[Reply(404, b"no such order")] * 2)
    run = fetch(api, f"{outside.url}/x", retry=QUICK_RETRY)
    assert (failure(run), outside.count("/x")) == ("http_status", [1])
    assert run["error"]["message"] == f'{ALLOWED_HOST} replied 404: "no such order"'
    accepting = fetch(api, f"{outside.url}/x", config={"accept_status": ["2xx", 404]})
    assert accepting["output"]["reply"]["status_code"] == 404


def test_retries_keep_their_key_and_honour_retry_after(api, outside):
    outside.script("/x", Reply(503), Reply(429, headers={"Retry-After": 1}))
    run = fetch(api, f"{outside.url}/x", retry=QUICK_RETRY)
    assert (run["status"], outside.count("/x"), len(set(keys(outside, "/x")))) == ("succeeded", [3], 1)
    step = api.steps(run)[0]
    setbacks = [event for event in api.events(run) if event["type"] == "attempt_failed"]
    assert (step["attempts"], [event["step"]["attempts"] for event in setbacks]) == (3, [1, 2])
    left_alone = datetime.fromisoformat(step["finished_at"]) - datetime.fromisoformat(setbacks[1]["at"])
    assert left_alone.total_seconds() >= 1


def test_retries_are_bounded(api, outside):
    outside.script("/x", *[Reply(500)] * 4)
    outside.script("/later", Reply(429, headers={"Retry-After": "Fri, 31 Dec 2999 23:59:59 GMT"}))
    for target in ("/x", "/later"):
        assert failure(fetch(api, outside.url + target, retry=QUICK_RETRY)) == "http_status"
    assert outside.count("/x", "/later") == [3, 1]


def test_a_timeout_takes_the_error_edge(api, outside):
    outside.hold("/slow")
    nodes = [
        START,
        post("call", f"{outside.url}/slow", timeout_seconds=0.1),
        end(why=path("nodes.call.error.code")),
    ]
    assert run_of(api, nodes, chain("start", "call") + on("call", error="done"))["output"] == {
        "why": "timeout"
    }


def test_a_server_that_is_down_is_named(api):
    with socket.socket() as closed:
        closed.bind((ALLOWED_HOST, 0))
        run = fetch(api, f"http://{ALLOWED_HOST}:{closed.getsockname()[1]}/", retry=QUICK_RETRY)
    assert (failure(run), api.steps(run)[0]["attempts"]) == ("connection_failed", 3)


def test_the_egress_rule_holds_for_names_spellings_and_redirects(api, outside):
    with Outside("127.0.0.1") as private:
        for host in ("127.0.0.1", "localhost", "127.1", "2130706433", "0x7f000001", "[::ffff:127.0.0.1]"):
            url = f"http://{host}:{private.server_port}/x"
            outside.script("/hop", Reply(307, headers={"Location": url}))
            assert (
                failure(fetch(api, url)) == failure(fetch(api, f"{outside.url}/hop")) == "egress_refused"
            ), host
        assert not private.calls


def test_headers_follow_a_redirect_only_within_their_origin(api, outside):
    with Outside() as other:
        outside.script("/a", Reply(307, headers={"Location": "/b"}))
        outside.script("/b", Reply(307, headers={"Location": f"{other.url}/c"}))
        inputs = {"headers": value({"X-Api-Key": "k"}), "bearer_token": value("t")}
        assert fetch(api, f"{outside.url}/a", inputs=inputs)["output"]["reply"]["body"]["path"] == "/c"
    sent = [
        {"x-api-key", "authorization"} & c.headers.keys() for c in (*outside.calls["/b"], *other.calls["/c"])
    ]
    assert sent == [{"x-api-key", "authorization"}, set()]
    outside.script("/loop", *[Reply(302, headers={"Location": "/loop"})] * 20)
    assert failure(fetch(api, f"{outside.url}/loop")) == "bad_redirect"


def test_a_url_is_sent_as_it_was_spelt(api, outside):
    signed = "/a%7Eb/x%3Ay%40z?cred=AK%2F2027&r=https%3A%2F%2Fx%3Fa"
    fetch(api, f"{outside.url}{signed}&é= 1#part", inputs={"query": value({"more": "/"})})
    assert [call.target for [call] in outside.calls.values()] == [f"{signed}&%C3%A9=%201&more=/"]


def test_a_run_gives_up_its_leg_until_a_distant_retry(installation, api, outside):
    outside.script("/x", Reply(429, headers={"Retry-After": 4}))
    run = run_of(api, [post("call", f"{outside.url}/x", retry=QUICK_RETRY)], wait=False)
    assert (api.await_run(run)["status"], outside.count("/x")) == ("succeeded", [2])
    assert installation.sql("SELECT activations FROM executor.runs WHERE id = $1", run["id"]) == [(2,)]


@pytest.mark.parametrize(
    ("content", "kind", "config"),
    [
        (b"%PDF-1.4 all in ASCII", "text/html; charset=utf-8", {}),
        (b"\x89PNG" + bytes(5_000_000), "image/png", {}),
        (b"\xe2\x28\xa1", "application/x-thing", {}),
        (b"\xd0\xcf\x11\xe0", "application/vnd.ms-excel; charset=utf-8", {}),
        (bytes(range(256)), "text/plain", {}),
        (b"a;b\xff", "text/csv", {"reply_format": "file"}),
    ],
    ids=["mislabelled", "large", "unknown", "with a charset", "bytes", "asked for"],
)
def test_a_binary_reply_is_a_file_byte_for_byte(api, outside, content, kind, config):
    named = {
        "Content-Type": kind,
        "Content-Disposition": "attachment; filename=Zoe.bin; filename*=UTF-8''..%2FZo%C3%AB.bin",
    }
    outside.script("/x", Reply(body=content, headers=named))
    file = fetch(api, f"{outside.url}/x", config=config)["output"]["reply"]["body"]
    assert (file["name"], api.get(f"/files/{file['file_id']}/content").content) == ("Zoë.bin", content)


def test_a_text_that_is_not_in_its_encoding_fails_until_the_author_names_one(api, outside):
    reply = Reply(body="Łódź".encode("cp1250"), headers={"Content-Type": "text/plain; charset=utf-8"})
    outside.script("/x", reply, reply)
    assert failure(fetch(api, f"{outside.url}/x")) == "unreadable_text"
    assert (
        fetch(api, f"{outside.url}/x", config={"encoding": "windows-1250"})["output"]["reply"]["body"]
        == "Łódź"
    )


def test_files_are_uploaded_alone_or_in_a_form(api, outside):
    content = b"%PDF-\xff\r\n--"
    file = api.post("/files", params={"filename": 'Zoë "1".pdf'}, content=content).json()
    fetch(api, f"{outside.url}/x", body=value(file), config={"body_format": "file"})
    form = value({"a\r\nb": "é", "scans": [file, file], "none": None})
    fetch(api, f"{outside.url}/x", body=form, config={"body_format": "multipart"})
    alone, sent = outside.calls["/x"]
    assert (alone.content, alone.headers["content-type"]) == (content, "application/pdf")
    head = f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode()
    parts = [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_payload(decode=True),
        )
        for part in email.message_from_bytes(head + sent.content, policy=email.policy.HTTP).iter_parts()
    ]
    assert parts == [("a%0D%0Ab", None, "é".encode()), *[("scans", "Zoë %221%22.pdf", content)] * 2]


@pytest.mark.parametrize(
    ("kind", "body"), [("application/x-amz-json-1.1", {"a": 1}), ("application/x-ndjson", '{"a": 1}')]
)
def test_the_media_type_alone_says_whether_a_reply_is_parsed(api, outside, kind, body):
    outside.script("/x", Reply(body={"a": 1}, headers={"Content-Type": kind}))
    assert fetch(api, f"{outside.url}/x")["output"]["reply"]["body"] == body


def test_a_content_type_that_is_set_by_hand_keeps_the_forms_boundary(api, outside):
    inputs = {"headers": value({"Content-Type": "multipart/form-data; boundary=copied"})}
    run_of(
        api,
        [
            post(
                "call",
                f"{outside.url}/x",
                value({"a": 1}),
                config={"body_format": "multipart"},
                inputs=inputs,
            )
        ],
    )
    [sent] = outside.calls["/x"]
    boundary = sent.content.split()[0][2:].decode()
    assert sent.headers["content-type"] == f"multipart/form-data; boundary={boundary}"
