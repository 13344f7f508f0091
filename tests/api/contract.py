"""Reading the committed OpenAPI documents."""

import json

import jsonschema_rs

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


def example_body(method, path):
    body = json_schema(OPERATIONS[method, path].get("requestBody", {}))
    return body and SCHEMAS[body["$ref"].rpartition("/")[2]]["examples"][0]


def call_within_contract(api, method, path, body=None, params=None, **segments):
    response = api.request(method, path.format(**segments), json=body, params=params)
    assert response.is_success, response.text
    promised = OPERATIONS[method, path]["responses"][str(response.status_code)]
    assert violations(json_schema(promised), response.json()) == []
    return response.json()
