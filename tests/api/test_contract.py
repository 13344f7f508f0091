import pytest

from edgewise_gateway.routing import SERVICES, service_for
from tests.api.contract import (
    GATEWAY,
    OPERATIONS,
    SCHEMAS,
    call_within_contract,
    document,
    example_body,
    json_schema,
    violations,
)


def test_the_served_contract_is_the_committed_one(api):
    assert api.ok("GET", "/openapi.json") == GATEWAY


@pytest.mark.parametrize("service", SERVICES)
def test_the_gateway_routes_each_path_to_its_service(service):
    assert {service_for(path) for path in document(service)["paths"].keys() - {"/health", "/ready"}} == {
        service
    }


def test_every_reply_is_typed_and_every_body_has_an_example():
    for name, operation in OPERATIONS.items():
        for status, response in operation["responses"].items():
            assert status == "204" or all(
                kind.get("schema") or kind["itemSchema"] for kind in response["content"].values()
            ), name
        if stream := operation["responses"].get("200", {}).get("content", {}).get("text/event-stream"):
            assert stream["itemSchema"]["properties"]["data"]["contentSchema"], name
        if body := json_schema(operation.get("requestBody", {})):
            assert SCHEMAS.get(body.get("$ref", "").rpartition("/")[2], body).get("examples"), name


def test_every_example_fits_its_schema():
    examples = [(name, example) for name, schema in SCHEMAS.items() for example in schema.get("examples", [])]
    assert [(name, violations(SCHEMAS[name], example)) for name, example in examples] == [
        (name, []) for name, _ in examples
    ]


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("post", "/workflows"),
        ("put", "/workflows/{workflow_id}"),
        ("get", "/workflows/{workflow_id}"),
        ("get", "/workflows"),
        ("get", "/catalog"),
        ("post", "/reason"),
        ("post", "/workflows/{workflow_id}/reason"),
        ("post", "/workflows/{workflow_id}/runs"),
        ("post", "/workflows/{workflow_id}/query"),
        ("post", "/query"),
        ("get", "/index/status"),
        ("patch", "/workflows/{workflow_id}"),
        ("delete", "/workflows/{workflow_id}"),
        *(
            ("post", f"/workflows/{{workflow_id}}/{route}")
            for route in ("edits", "validate", "restore", "publish", "import")
        ),
        *(
            ("get", f"/workflows/{{workflow_id}}/{route}")
            for route in ("changelog", "diff", "contract", "export", "publications")
        ),
        ("put", "/catalog/activities/{name}"),
        ("post", "/keys"),
        ("post", "/users"),
    ],
)
def test_example_requests_work_and_their_replies_fit_the_contract(api, method, path):
    api.ok("PUT", "/workflows/example", SCHEMAS["CreateRequest"]["examples"][0])
    assert call_within_contract(
        api, method, path, example_body(method, path), workflow_id="example", name="count"
    )
