"""Schemathesis sends what the contract allows and what it forbids. Every reply must be within it.

No generated address is called. The tenant that saves canvases runs none, the one that runs saves none,
only calculations are tried, and every field that holds a URL gets that of our own server.
"""

import pytest
import requests
import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from edgewise_assistant.tools.toolbox import TOOLS
from edgewise_gateway.routing import service_for
from tests.api.contract import GATEWAY, OPERATIONS, SCHEMAS, json_schema
from tests.contract.furnishing import WORKFLOW, Furnished
from tests.fuzz.effort import tries
from tests.fuzz.mutants import mutants
from tests.outside import Outside

pytestmark = pytest.mark.slow

CONTRACT = schemathesis.openapi.from_dict(GATEWAY)
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
MOSTLY = st.sampled_from([True, True, True, False])


def in_order_of_harm(operation):
    """What removes or ends a thing comes after all that need it, and parts come before their whole."""
    method, path = operation
    return (method == "delete" or path.endswith("/cancel")), -path.count("/")


class Tenant(Furnished):
    def send(self, case, *, with_ids):
        if with_ids:
            case.path_parameters = {name: self.ids.get(name, v) for name, v in case.path_parameters.items()}
        case.query, case.body = (self.made_real(part, with_ids=with_ids) for part in (case.query, case.body))
        sent = case.as_transport_kwargs(self.api.url, {"Authorization": f"Bearer {self.api.key}"})
        with requests.Session() as session:
            session.trust_env = False
            with session.request(**sent, stream=True, timeout=120, allow_redirects=False) as response:
                if response.headers.get("content-type", "").startswith("text/event-stream"):  # may never end
                    promised = OPERATIONS[case.method.lower(), case.path]["responses"]
                    assert "text/event-stream" in promised[str(response.status_code)]["content"]
                else:
                    case.validate_response(response, checks=CHECKS)


@pytest.fixture(scope="module")
def tenants(installation):
    with Outside() as own:
        saving, running = (Tenant(installation.new_tenant(), own.url) for _ in range(2))
        yield saving, running
        # Generated schedules would go on starting runs.
        for trigger in running.api.ok("GET", f"{WORKFLOW}/triggers?limit=1000")["items"]:
            running.api.ok("DELETE", f"{WORKFLOW}/triggers/{trigger['id']}")


def requests_to(method, path):
    operation = CONTRACT[path][method]
    kinds = [operation.as_strategy()]
    described = OPERATIONS[method, path]
    if "requestBody" in described or any(each["in"] == "query" for each in described.get("parameters", ())):
        kinds.append(operation.as_strategy(schemathesis.GenerationMode.NEGATIVE))
    if body := json_schema(described.get("requestBody", {})):
        examples = SCHEMAS.get(body.get("$ref", "").rpartition("/")[2], body)["examples"]
        kinds.append(mutants(*examples).flatmap(lambda mutant: operation.as_strategy(body=mutant)))
    return st.one_of(kinds)


@pytest.mark.parametrize(("method", "path"), sorted(OPERATIONS, key=in_order_of_harm))
def test_a_route_keeps_to_the_contract(tenants, method, path):
    saving, running = tenants
    tenant = running if service_for(path) == "executor" else saving

    @tries(5, shrink=False)
    @given(requests_to(method, path), MOSTLY)
    def check(case, with_ids):
        if path.startswith("/tools/") and case.path_parameters["name"] in TOOLS:
            case.path_parameters["name"] = "unknown"  # the next test knows which tenant may use each
        if path == "/trials" and isinstance(case.body, dict) and isinstance(case.body.get("node"), dict):
            case.body["node"]["type"] = "calculation"  # a trial really makes its node's call
        is_for_good = method == "post" and path.endswith("/deletion")  # later tests need the workflow
        tenant.send(case, with_ids=with_ids and not is_for_good)

    check()


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_keeps_to_the_contract(tenants, name):
    saving, running = tenants
    tenant = running if name == "execute_workflow" else saving
    body = {"content": {"application/json": {"schema": TOOLS[name].described.input_schema}}, "required": True}
    operation = OPERATIONS["post", "/tools/{name}"] | {"parameters": [], "requestBody": body}
    own = schemathesis.openapi.from_dict(GATEWAY | {"paths": {f"/tools/{name}": {"post": operation}}})
    tenant.api.post(f"{WORKFLOW}/unarchive")

    @tries(3, shrink=False)
    @given(own[f"/tools/{name}"]["post"].as_strategy())
    def check(case):
        tenant.send(case, with_ids=True)

    check()
