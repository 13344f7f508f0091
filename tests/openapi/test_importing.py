"""What a document becomes, and what a newer one would break."""

import json

import pytest
import yaml

from edgewise_authoring.catalog.openapi.operations import read_api
from edgewise_core.nodes.api_operation import ApiSettings
from edgewise_core.values.schemas import Checker, look_up
from tests.canvases import START, canvas, fields, node, path, value
from tests.openapi.support import TEXT, WHOLE, calling, document, gives, load, parameter

SERVER = "https://bureau.example"
ROUTE = "/catalog/openapi?name=bureau"


def read(described, **settings):
    return read_api(json.dumps(described).encode(), ApiSettings(name="bureau", **settings))


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body_type(schema, **schemas):
    described = document(SERVER, responses={"200": gives(schema)}, root={"components": {"schemas": schemas}})
    return read(described).declarations["bureau.call"].outputs["body"].json_schema


def test_combined_schemas_become_one_type_that_catches_typos():
    pet = {"oneOf": [{"allOf": [ref("Named"), fields(**{sound: "boolean"})]} for sound in ("barks", "purrs")]}
    found = body_type({"allOf": [ref("Pet")], "nullable": True}, Pet=pet, Named=fields(name="string"))
    assert (found["type"], found["required"]) == (["null", "object"], ["name"])
    assert (look_up(found, ["purrs"]).schema, look_up(found, ["purs"])) == ({"type": "boolean"}, None)
    assert body_type({"anyOf": [WHOLE, {"type": ["number", "null"]}]}) == {"type": ["null", "number"]}


def test_cyclic_and_exploding_schemas_stay_small():
    levels = {f"L{n}": fields(**{f"f{k}": ref(f"L{(n + 1) % 40}") for k in range(30)}) for n in range(40)}
    found = body_type(ref("L0"), **levels)
    assert len(json.dumps(found)) < 60_000
    assert look_up(found, ["f1"] * 50) is not None
    assert look_up(found, ["g"]) is None
    assert Checker(body_type(ref("A"), A={"allOf": [ref("A"), ref("B")]}, B=ref("A"))).violations(1) == []


def test_what_only_the_server_writes_is_not_asked_for():
    thing = fields(id={"type": "integer", "readOnly": True}, size={"enum": ["S", "M"], "nullable": True})
    body = {"required": True, "content": {"application/json": {"schema": thing}}}
    port = read(document(SERVER, method="post", requestBody=body)).declarations["bureau.call"].inputs["body"]
    checker = Checker(port.json_schema)
    assert [bool(checker.violations(each)) for each in ({"size": None}, {"size": "XL"}, {})] == [
        False,
        True,
        True,
    ]


def test_what_cannot_be_sent_is_listed_and_no_reference_is_fetched(api, outside):
    foreign = {"$ref": f"{outside.url}/shared.json#/Thing"}
    paths = {
        "/xml": {"post": {"requestBody": {"content": {"application/xml": {"schema": fields(a="string")}}}}},
        "/far": {"get": {"parameters": [foreign]}},
        "/digest": {"get": {"security": [{"digest": []}]}},
        "/fine/{id}": {
            "get": {"parameters": [parameter("Host", "header")], "responses": {"200": gives(foreign)}}
        },
    }
    schemes = {"securitySchemes": {"digest": {"type": "http", "scheme": "digest"}}}
    done = load(api, document(SERVER, root={"paths": paths, "components": schemes}))
    assert [each["type"] for each in done["operations"]] == ["bureau.get_fine_id"]
    assert [(each["operation"], each["is_left_out"]) for each in done["unsupported"]] == [
        ("POST /xml", True),
        ("GET /far", True),
        ("GET /digest", True),
        ("GET /fine/{id}", False),
        (None, False),
    ]
    assert outside.calls == {}


@pytest.mark.parametrize(("picker", "following"), [("after", "last_id"), ("page", "next_page")])
def test_a_cursor_is_known_by_its_usual_names(picker, following):
    reply = fields(data="array", has_more="boolean", **{following: "string"})
    described = document(SERVER, parameters=[parameter(picker)], responses={"200": gives(reply)})
    paging = read(described).declarations["bureau.call"].endpoint.operation.paging
    assert (paging.kind, paging.parameter, paging.next) == ("cursor", picker, [following])


def test_names_do_not_depend_on_order():
    paths = {f"/{name}": {"get": {"operationId": "repos/get"}} for name in "ab"}
    forward, backward = (
        {
            name: each.endpoint.operation.path
            for name, each in read(document(SERVER, root=root)).declarations.items()
        }
        for root in ({"paths": paths}, {"paths": dict(reversed(paths.items()))})
    )
    assert forward == backward
    assert [name[:17] for name in forward] == ["bureau.repos.get_"] * 2


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (b'{"swagger": "2.0"}', "unknown_format", "Swagger 2.0"),
        (b"[1]", "unknown_format", "no field `openapi`"),
        (b'{"openapi": "3.0.0", "paths": {', "broken_file", "line 1"),
        (b"openapi: 3.1.0\npaths: [1]", "no_operations", "no operation"),
        (json.dumps(document("/v1")).encode(), "no_operations", "Give one as `server`"),
    ],
)
def test_a_bad_document_says_why(api, content, code, words):
    assert words in api.refused(422, code, "POST", ROUTE, content)["detail"]


def test_settings_outlast_a_document_and_lists_are_abridged(api):
    described = document("/v1", responses={200: gives(fields(points="integer"))})
    api.ok(
        "POST", f"{ROUTE}&server={SERVER}&secret=header:X-Key=KEY", yaml.safe_dump(described).encode("utf-16")
    )
    assert [each["change"] for each in load(api, described)["operations"]] == ["unchanged"]
    [listed] = api.ok("GET", "/catalog/openapi")["items"]
    assert (listed["servers"], listed["secrets"][0]["name"]) == ([f"{SERVER}/v1"], "KEY")
    brief, whole = api.ok("GET", "/catalog")["items"][-1], api.ok("GET", "/catalog/activities/bureau.call")
    assert (brief["is_abridged"], brief["category"], brief["outputs"]["body"]) == (
        True,
        "bureau",
        {"type": "object"},
    )
    assert (whole["is_abridged"], whole["outputs"]["body"]["type"]) == (False, fields(points="integer"))


def test_a_key_is_not_taken_for_the_name_of_a_secret(api):
    content = json.dumps(document(SERVER)).encode()
    refusal = api.refused(422, "invalid_request", "POST", f"{ROUTE}&secret=q7Zp2Lx9Vb4Nw8Rk3Tm6Yc1H", content)
    assert "q7Zp" not in str(refusal)
    api.ok("POST", f"{ROUTE}&secret=GITHUB_TOKEN_2026", content)


def test_an_activity_is_not_overwritten(api):
    api.ok("PUT", "/catalog/activities/bureau.call", {})
    api.refused(409, "name_taken", "POST", ROUTE, json.dumps(document(SERVER)).encode())


def test_a_new_document_shows_what_it_would_break(api):
    def described(reply, sent):
        body = {"content": {"application/json": {"schema": sent}}}
        return document(SERVER, method="post", responses={"200": gives(reply)}, requestBody=body)

    load(api, described(fields(points=WHOLE, name=TEXT), fields(who=TEXT)))
    sends = node(
        "call", "bureau.call", inputs={"body": {"object": {"who": path("context.run_id"), "woh": value(1)}}}
    )
    saved = api.ok("PUT", "/workflows/sends", canvas([START, sends]))
    assert [(each["severity"], each["code"]) for each in saved["diagnostics"]] == [
        ("warning", "unknown_input")
    ]
    for name in ("points", "name"):
        api.ok("PUT", f"/workflows/{name}", calling(f"nodes.call.body.{name}"))
    newer = described(fields(score=WHOLE, name=TEXT), fields(who=TEXT, why=TEXT))
    preview = load(api, newer, dry_run=True)
    found = [(each["workflow_id"], each["diagnostics"][0]["code"]) for each in preview["breaks"]]
    assert found == [("points", "unknown_path"), ("sends", "unbound_input")]
    assert (
        api.refused(409, "would_break", "POST", ROUTE, json.dumps(newer).encode())["breaks"]
        == preview["breaks"]
    )
    api.refused(409, "would_break", "DELETE", "/catalog/openapi/bureau")
    assert api.ok("POST", "/workflows/points/validate", {})["valid"]
    load(api, newer, force=True)
    assert not api.ok("POST", "/workflows/points/validate", {})["valid"]
    renamed = load(api, document(SERVER, operationId="other"), dry_run=True)
    assert [each["change"] for each in renamed["operations"]] == ["removed", "added"]


def test_a_wrong_name_or_an_empty_file_is_refused_in_plain_words(api):
    empty = api.refused(422, "unknown_format", "POST", "/catalog/openapi?name=bureau", b"")
    assert empty["detail"] == "The file is empty."
    for method, address, body, words in [
        ("POST", "/catalog/openapi?name=my.api", b"{}", "An API's name has"),
        ("PUT", "/secrets/KEY", {"value": "k", "hosts": ["https://bureau.example"]}, "Give a host such as"),
    ]:
        assert words in api.refused(422, "invalid_request", method, address, body)["detail"]
