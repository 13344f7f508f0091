"""Operations as nodes, against a scripted server."""

import json
from base64 import b64encode
from email import message_from_bytes

import pytest

from tests.canvases import START, canvas, chain, end, fields, node, on, path, value
from tests.models.support import PNG
from tests.openapi.support import TEXT, WHOLE, calling, document, gives, load, parameter, result_of, run
from tests.outside import Outside, Reply

LIST = {"type": "array", "items": WHOLE}
KEY, TOKEN = "k3y-0f-the-bureau", "t0ken-that-was-fetched"


def test_each_input_goes_where_the_document_says(api, outside):
    stated = [
        parameter("id", "path"),
        parameter("id", schema=LIST, explode=False),
        parameter("filter", schema={"type": "object"}),
        parameter("X-Trace", "header"),
        parameter("theme", "cookie"),
        parameter("unused"),
    ]
    body = {"content": {"application/merge-patch+json": {"schema": fields(name="string")}}}
    load(api, document(f"{outside.url}/v1/", "/things/{id}", "patch", parameters=stated, requestBody=body))
    given = {"id_in_path": "a/b?%41", "id_in_query": [1, 2], "X-Trace": "x y", "theme": "a; b=c"}
    result_of(run(api, **given, body={"name": "Łódź"}))
    [sent] = outside.calls["/v1/things/a%2Fb%3F%2541"]
    assert (sent.method, sent.target.partition("?")[2], sent.json) == ("PATCH", "id=1,2", {"name": "Łódź"})
    wanted = {
        "x-trace": "x y",
        "cookie": "theme=a%3B%20b%3Dc",
        "content-type": "application/merge-patch+json",
    }
    assert wanted.items() <= sent.headers.items()
    for wrong in ({"X-Trace": "a\r\nb: c"}, {"filter": {"unused": "smuggled"}}, {"id_in_path": ".."}):
        assert run(api, **given | wrong)["error"]["code"] == "invalid_request"
    assert sum(map(len, outside.calls.values())) == 1


def test_null_leaves_a_field_out_unless_it_may_be_null(api, outside):
    thing = {"properties": {"name": TEXT, "due": TEXT | {"nullable": True}}}
    load(api, document(outside.url, method="post", requestBody=gives(thing)))
    step = node("call", "bureau.call", inputs={"body": path("input.thing")})
    api.run(api.create(canvas([START, step], input=fields(thing={}))), {"thing": {"name": None, "due": None}})
    assert outside.calls["/things"][0].json == {"due": None}


def test_forms_and_files(api, outside):
    def sending(media_type, schema, body, **more):
        content = {media_type: {"schema": schema, **more}}
        responses = {"200": gives({"type": "string", "format": "binary"}, "text/csv")}
        load(
            api,
            document(outside.url, method="post", requestBody={"content": content}, responses=responses),
            force=True,
        )
        outside.script("/things", Reply(body=b"a,b"))
        assert api.get(f"/files/{result_of(run(api, body=body))['file_id']}/content").content == b"a,b"
        return outside.calls["/things"][-1]

    deep = {"meta": {"style": "deepObject", "explode": True}}
    form = {"meta": {"a": "1 2"}, "tags": ["x", "y"], "raw": {"b": 1}}
    sent = sending("application/x-www-form-urlencoded", {"type": "object"}, form, encoding=deep)
    assert sent.content == b"meta%5Ba%5D=1%202&tags=x&tags=y&raw=%7B%22b%22%3A1%7D"
    file_id = api.ok("POST", "/files?filename=a.png", PNG)["file_id"]
    binary = {"type": "string", "format": "binary"}
    assert sending("application/octet-stream", binary, file_id).content == PNG
    sent = sending(
        "multipart/form-data", fields(scan=binary, about="object"), {"scan": file_id, "about": {"a": 1}}
    )
    head = f"Content-Type: {sent.headers['content-type']}\r\n\r\n".encode()
    scan, about = message_from_bytes(head + sent.content).get_payload()
    assert (scan.get_filename(), scan.get_payload(decode=True)) == ("a.png", PNG)
    assert (about.get_content_type(), json.loads(about.get_payload())) == ("application/json", {"a": 1})


def test_a_status_is_an_outcome_where_an_edge_names_it_and_else_a_failure(api, outside):
    responses = {"200": gives(fields(points="integer")), "404": gives({}), "4XX": gives({}), "503": gives({})}
    load(api, document(outside.url, responses=responses))
    step = node("call", "bureau.call", retry={"max_attempts": 2, "backoff_seconds": 0})
    reads = {"ok": "body.points", "unknown": "error_body", "busy": "status_code", "failed": "error.code"}
    ends = [end(name, result=path(f"nodes.call.{read}")) for name, read in reads.items()]
    edges = chain("start", "call", "ok") + on("call", **{"404": "unknown", "503": "busy", "error": "failed"})
    saved = api.ok("POST", "/workflows", canvas([START, step, *ends], edges))
    assert saved["diagnostics"] == []
    workflow = f"/workflows/{saved['workflow_id']}"
    for replies, expected in [
        ([Reply(404, {"why": "who?"})], {"why": "who?"}),
        ([Reply(400)], "http_status"),
        ([Reply(503), Reply(body={"points": 7})], 7),
        ([Reply(503), Reply(503)], 503),
    ]:
        outside.script("/things", *replies)
        assert result_of(api.run(workflow)) == expected
    assert result_of(api.run(workflow, dry_run=True, stand_ins={"call": {"outcome": "4XX"}})) == "http_status"
    misread = canvas([START, step, ends[0]], chain("start", "call") + on("call", **{"404": "ok"}))
    assert "has no body after 404" in str(api.ok("POST", "/workflows", misread)["diagnostics"])


def test_a_reply_is_held_to_its_document_where_it_is_read(api, outside):
    load(api, document(outside.url, responses={"200": gives(fields(points="integer", name="string"))}))
    outside.script("/things", *[Reply(body={"points": "many", "name": "Ada"})] * 3)
    assert result_of(run(api, "nodes.call.body.name")) == "Ada"
    assert run(api, "nodes.call.body.points")["error"]["code"] == "invalid_output"
    assert result_of(run(api, "nodes.call.body.points", {"check_reply": False})) == "many"


def test_a_redirected_post_does_not_pass_for_done(api, outside):
    load(api, document(outside.url, method="post"))
    outside.script("/things", Reply(302, headers={"Location": "/login"}))
    assert (run(api)["error"]["code"], outside.count("/login")) == ("http_status", [0])


def secured(url, scheme, **operation):
    root = {"security": [{"login": ["read"]}], "components": {"securitySchemes": {"login": scheme}}}
    return document(url, root=root, **operation)


def echo(call):
    return Reply(body={"target": call.target, "headers": call.headers})


@pytest.mark.parametrize(
    ("scheme", "stored", "expected"),
    [
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, KEY, f"'x-key': '{KEY}'"),
        ({"type": "apiKey", "in": "query", "name": "key"}, KEY, f"/things?key={KEY}"),
        ({"type": "apiKey", "in": "cookie", "name": "key"}, KEY, f"'cookie': 'key={KEY}'"),
        ({"type": "http", "scheme": "Bearer"}, KEY, f"Bearer {KEY}"),
        ({"type": "http", "scheme": "basic"}, f"ada:{KEY}", b64encode(f"ada:{KEY}".encode()).decode()),
    ],
)
def test_credentials_come_from_secrets_and_are_never_shown(api, outside, scheme, stored, expected):
    [needed] = load(api, secured(outside.url, scheme))["api"]["secrets"]
    api.ok("PUT", f"/secrets/{needed['name']}", {"value": stored})
    outside.script("/things", echo)
    done = run(api)
    assert expected in str(outside.calls["/things"])
    assert "[redacted]" in str(result_of(done))
    assert KEY not in str([done, api.steps(done)])
    with Outside() as elsewhere:  # its first use tied it to the first server
        load(api, secured(elsewhere.url, scheme))
        assert (run(api)["error"]["code"], elsewhere.calls) == ("secret_not_allowed", {})


def test_a_fetched_token_is_kept_renewed_and_guarded_as_a_secret(api, outside):
    with Outside() as issuer, Outside() as elsewhere:
        flows = {"clientCredentials": {"tokenUrl": f"{issuer.url}/token", "scopes": {}}}
        described = secured(outside.url, {"type": "oauth2", "flows": flows})
        load(api, described, secret="CLIENT")
        api.ok("PUT", "/secrets/CLIENT", {"value": f"shop:{KEY}"})
        tokens = [Reply(body={"access_token": each, "expires_in": 3600}) for each in ("stale-token", TOKEN)]
        issuer.script("/token", tokens[0], Reply(401), tokens[1])
        outside.script("/things", Reply(), Reply(401), echo)
        result_of(run(api))
        done = run(api)
        bearers = [each.headers["authorization"] for each in outside.calls["/things"]]
        assert bearers == ["Bearer stale-token", "Bearer stale-token", f"Bearer {TOKEN}"]
        first, _, in_form = issuer.calls["/token"]
        assert first.content == b"grant_type=client_credentials&scope=read"
        assert first.headers["authorization"] == f"Basic {b64encode(f'shop:{KEY}'.encode()).decode()}"
        assert in_form.content.endswith(f"&client_id=shop&client_secret={KEY}".encode())
        assert result_of(done)["headers"]["authorization"] == "Bearer [redacted]"
        assert TOKEN not in str(api.steps(done))

        outside.script("/things", echo)
        leak = node(
            "leak", "http_request", inputs={"url": value(elsewhere.url), "body": path("nodes.call.body")}
        )
        passed_on = api.run(api.create(canvas([START, node("call", "bureau.call"), leak])))
        load(api, described, server=elsewhere.url)
        assert [each["error"]["code"] for each in (passed_on, run(api))] == ["secret_not_allowed"] * 2
        assert elsewhere.calls == {}


def test_the_egress_rule_covers_servers_and_token_addresses(api, outside):
    with Outside("127.0.0.3") as private:
        flows = {"clientCredentials": {"tokenUrl": private.url}}
        api.ok("PUT", "/secrets/bureau.login", {"value": f"shop:{KEY}"})
        for described in (document(private.url), secured(outside.url, {"type": "oauth2", "flows": flows})):
            load(api, described)
            assert run(api)["error"]["code"] == "egress_refused"
        assert private.calls == {}


def _linked(items, address):
    return Reply(body=items, headers={"Link": f'</things?page=9>; rel="last", <{address}>; rel="next"'})


@pytest.mark.parametrize(
    ("picker", "response", "replies", "queries"),
    [
        (
            parameter("page", schema=WHOLE),
            gives(LIST, headers={"Link": {}}),
            [_linked([1, 2], "/things?page=2&tag=a,b"), Reply(body=[3])],
            ["", "page=2&tag=a,b"],
        ),
        (
            parameter("pageToken"),
            gives(fields(data=LIST, nextPageToken=TEXT)),
            [
                Reply(body={"data": [1, 2], "nextPageToken": "a=b"}),
                Reply(body={"data": [3], "nextPageToken": ""}),
            ],
            ["", "pageToken=a%3Db"],
        ),
        (
            parameter("other"),
            gives(fields(data=LIST, links=fields(next=TEXT))),
            [Reply(body={"data": [1, 2], "links": {"next": "?p=2"}}), Reply(body={"data": [3]})],
            ["", "p=2"],
        ),
        (
            parameter("page", schema=WHOLE),
            gives(LIST),
            [Reply(body=each) for each in ([1, 2], [1, 2], [3], [])],
            ["", "page=1", "page=2", "page=3"],
        ),
        (
            parameter("page", schema=WHOLE),
            gives(LIST),
            [_linked([1, 2], "?page=2"), Reply(body=[3])],
            ["", "page=2"],
        ),
        (
            parameter("offset", schema=WHOLE),
            gives(LIST),
            [Reply(body=each) for each in ([1, 2], [3], [])],
            ["", "offset=2", "offset=3"],
        ),
    ],
)
def test_all_pages_are_read(api, outside, picker, response, replies, queries):
    load(api, document(outside.url, parameters=[picker], responses={"200": response}))
    is_bare = response["content"]["application/json"]["schema"] is LIST
    outside.script("/things", *replies, replies[0])
    assert result_of(run(api, "nodes.call.body" if is_bare else "nodes.call.body.data")) == [1, 2, 3]
    assert [each.target.partition("?")[2] for each in outside.calls["/things"]] == queries
    assert result_of(run(api, "nodes.call.has_more", {"max_pages": 1})) is True


def test_paging_never_gives_part_of_a_list_for_the_whole(api, outside):
    stated = {
        "parameters": [parameter("page", schema=WHOLE)],
        "responses": {"200": gives(LIST, headers={"link": {}})},
    }
    load(api, document(outside.url, **stated))
    with Outside() as elsewhere:
        for replies, code in [
            ([_linked([1], "?page=2"), Reply(500)], "http_status"),
            ([_linked([1], "?page=2"), _linked([2], "?page=2")], "invalid_output"),
            ([_linked([1], elsewhere.url)], "bad_redirect"),
        ]:
            outside.script("/things", *replies)
            assert run(api)["error"]["code"] == code
        assert elsewhere.calls == {}
    outside.script("/things", _linked([7], "?page=5"))
    assert result_of(run(api, page=4)) == [7]


def test_a_published_workflow_keeps_its_operations(api, outside):
    load(api, document(outside.url, "/old"))
    workflow = api.create(calling("nodes.call.body.path"))
    api.ok("POST", f"{workflow}/publish", {"version": 1})
    load(api, document(outside.url, "/new"))
    assert [result_of(api.run(workflow)), result_of(run(api, "nodes.call.body.path"))] == ["/old", "/new"]
    api.ok("DELETE", "/catalog/openapi/bureau?force=true")
    assert result_of(api.run(workflow)) == "/old"


def test_counted_pages_end_only_where_the_list_does(api, outside):
    reply = gives(fields(data={"type": "array"}))
    load(api, document(outside.url, parameters=[parameter("page", schema=WHOLE)], responses={"200": reply}))
    workflow = api.create(calling("nodes.call.body.data"))

    def after_the_first(*replies):
        outside.script("/things", Reply(body={"data": [{"id": 1, "at": 1}], "message": "ok"}), *replies)
        return api.run(workflow)

    again, second = Reply(body={"data": [{"id": 1, "at": 2}]}), Reply(body={"data": [{"id": 2}]})
    assert [each["id"] for each in result_of(after_the_first(again, second, Reply(404)))] == [1, 2]
    assert len(result_of(after_the_first(Reply(body={"message": "ok"})))) == 1
    for complaint in ({"ok": False}, {"error": {"code": 7}}, {"message": "Slow down"}):
        assert after_the_first(Reply(body=complaint))["error"]["code"] == "invalid_output"
    assert after_the_first(second, _linked({"data": [3]}, "http://[x"))["error"]["code"] == "invalid_url"
