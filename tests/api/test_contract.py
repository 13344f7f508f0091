import json

import jsonschema_rs
import pytest

from edgewise_gateway.routing import SERVICES, service_for
from tests.conftest import ROOT


def document(name):
    return json.loads((ROOT / f"contracts/openapi/{name}.json").read_text(encoding="utf-8"))


GATEWAY = document("gateway")
SCHEMAS = GATEWAY["components"]["schemas"]
OPERATIONS = {
    (method, path): operation
    for path, methods in GATEWAY["paths"].items()
    for method, operation in methods.items()
}


def violations(schema, value):
    validator = jsonschema_rs.validator_for(schema | {"components": GATEWAY["components"]}, offline=True)
    return [error.message for error in validator.iter_errors(value)]


def json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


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
            assert status == "204" or all(kind["schema"] for kind in response["content"].values()), name
        if body := json_schema(operation.get("requestBody", {})):
            assert SCHEMAS[body["$ref"].rpartition("/")[2]].get("examples"), name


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
        ("post", "/keys"),
        ("post", "/users"),
    ],
)
def test_example_requests_work_and_their_replies_fit_the_contract(api, method, path):
    api.ok("PUT", "/workflows/example", SCHEMAS["CreateRequest"]["examples"][0])
    operation = OPERATIONS[method, path]
    body = json_schema(operation.get("requestBody", {}))
    example = body and SCHEMAS[body["$ref"].rpartition("/")[2]]["examples"][0]
    response = api.request(method, path.format(workflow_id="example"), json=example)
    assert response.is_success, response.text
    assert violations(json_schema(operation["responses"][str(response.status_code)]), response.json()) == []
