"""Every route, with no key, with each role, and with another tenant's key."""

import re
from uuid import uuid4

import pytest

from tests.api.contract import OPERATIONS, example_body
from tests.assistant.support import holder_of
from tests.contract.furnishing import Furnished
from tests.models.support import PNG
from tests.outside import Outside

ROLES = ["viewer", "runner", "editor", "admin", "installation"]
# The least role that may call a route, and what another tenant's admin gets with our ids in the path:
# `nothing` is a 404, and `own` is whatever that tenant has or makes under those names.
TABLE = """
viewer       own     GET    /assistant/conversations
viewer       own     POST   /assistant/conversations
viewer       nothing DELETE /assistant/conversations/{chat_id}
viewer       nothing GET    /assistant/conversations/{chat_id}
viewer       nothing POST   /assistant/conversations/{chat_id}/cancel
viewer       nothing POST   /assistant/conversations/{chat_id}/messages
viewer       nothing GET    /assistant/conversations/{chat_id}/turns
viewer       own     GET    /assistant/drafts
editor       own     POST   /assistant/drafts
editor       nothing DELETE /assistant/drafts/{draft_id}
viewer       nothing GET    /assistant/drafts/{draft_id}
editor       nothing POST   /assistant/drafts/{draft_id}/accept
editor       nothing POST   /assistant/drafts/{draft_id}/feedback
viewer       own     GET    /assistant/status
admin        own     GET    /audit
editor       nothing DELETE /backtests/{backtest_id}
viewer       nothing GET    /backtests/{backtest_id}
editor       nothing GET    /backtests/{backtest_id}/rows
admin        own     GET    /callbacks/secret
admin        own     POST   /callbacks/secret/rotate
viewer       own     GET    /catalog
editor       own     POST   /catalog/activities
editor       nothing DELETE /catalog/activities/{name}
viewer       nothing GET    /catalog/activities/{name}
editor       own     PUT    /catalog/activities/{name}
viewer       own     GET    /catalog/openapi
editor       own     POST   /catalog/openapi
editor       nothing DELETE /catalog/openapi/{name}
viewer       own     GET    /catalog/vocabulary
anyone       -       GET    /downloads/{token}/{name}
viewer       own     GET    /files
runner       own     POST   /files
editor       nothing DELETE /files/{file_id}
viewer       nothing GET    /files/{file_id}
viewer       nothing GET    /files/{file_id}/content
runner       nothing POST   /files/{file_id}/links
anyone       -       GET    /health
anyone       -       POST   /hooks/{token}
editor       own     POST   /imports
editor       own     POST   /imports/cells
editor       own     POST   /imports/inspect
admin        own     POST   /index/rebuild
viewer       own     GET    /index/status
admin        own     GET    /keys
admin        own     POST   /keys
admin        nothing DELETE /keys/{key_id}
viewer       own     GET    /knowledge-bases
editor       own     POST   /knowledge-bases
editor       nothing DELETE /knowledge-bases/{knowledge_base_id}
viewer       nothing GET    /knowledge-bases/{knowledge_base_id}
viewer       nothing GET    /knowledge-bases/{knowledge_base_id}/documents
editor       nothing POST   /knowledge-bases/{knowledge_base_id}/documents
editor       nothing DELETE /knowledge-bases/{knowledge_base_id}/documents/{document_id}
viewer       nothing POST   /knowledge-bases/{knowledge_base_id}/search
anyone       -       POST   /login
viewer       own     POST   /login/links
viewer       own     POST   /logout
viewer       own     POST   /mcp
viewer       own     GET    /me
viewer       own     POST   /me/password
viewer       own     GET    /models
admin        nothing DELETE /models/{name}
viewer       nothing GET    /models/{name}
admin        own     PUT    /models/{name}
viewer       own     POST   /query
anyone       -       GET    /ready
viewer       own     POST   /reason
editor       own     POST   /reason/learn
admin        own     DELETE /runs
admin        nothing DELETE /runs/{run_id}
viewer       nothing GET    /runs/{run_id}
runner       nothing POST   /runs/{run_id}/answers
viewer       nothing GET    /runs/{run_id}/callbacks
runner       nothing POST   /runs/{run_id}/cancel
viewer       nothing GET    /runs/{run_id}/events
runner       nothing POST   /runs/{run_id}/pause
runner       nothing POST   /runs/{run_id}/resume
runner       nothing POST   /runs/{run_id}/retry
runner       nothing POST   /runs/{run_id}/step
viewer       nothing GET    /runs/{run_id}/steps
admin        own     GET    /scrubs
admin        own     POST   /scrubs
editor       own     GET    /secrets
admin        nothing DELETE /secrets/{name}
admin        own     PUT    /secrets/{name}
installation -       POST   /tenants
viewer       own     GET    /tools
viewer       own     POST   /tools/{name}
editor       own     POST   /trials
viewer       own     GET    /usage
admin        own     GET    /users
admin        own     POST   /users
admin        nothing DELETE /users/{user_id}
admin        nothing PATCH  /users/{user_id}
viewer       own     GET    /waits
viewer       own     GET    /workflows
editor       own     POST   /workflows
editor       nothing DELETE /workflows/{workflow_id}
viewer       nothing GET    /workflows/{workflow_id}
editor       nothing PATCH  /workflows/{workflow_id}
editor       own     PUT    /workflows/{workflow_id}
viewer       nothing GET    /workflows/{workflow_id}/backtests
editor       nothing POST   /workflows/{workflow_id}/backtests
viewer       nothing GET    /workflows/{workflow_id}/branches
editor       nothing POST   /workflows/{workflow_id}/branches
editor       nothing DELETE /workflows/{workflow_id}/branches/{branch}
editor       nothing POST   /workflows/{workflow_id}/branches/{branch}/update
viewer       nothing GET    /workflows/{workflow_id}/change-requests
editor       nothing POST   /workflows/{workflow_id}/change-requests
editor       nothing DELETE /workflows/{workflow_id}/change-requests/{number}
viewer       nothing GET    /workflows/{workflow_id}/change-requests/{number}
editor       nothing DELETE /workflows/{workflow_id}/change-requests/{number}/approval
editor       nothing PUT    /workflows/{workflow_id}/change-requests/{number}/approval
editor       nothing POST   /workflows/{workflow_id}/change-requests/{number}/comments
viewer       nothing GET    /workflows/{workflow_id}/changelog
viewer       nothing POST   /workflows/{workflow_id}/check
viewer       nothing GET    /workflows/{workflow_id}/checks
editor       nothing PUT    /workflows/{workflow_id}/checks
viewer       nothing GET    /workflows/{workflow_id}/checks/history
viewer       nothing GET    /workflows/{workflow_id}/contract
runner       nothing DELETE /workflows/{workflow_id}/conversations/{conversation_id}
viewer       nothing GET    /workflows/{workflow_id}/conversations/{conversation_id}
admin        nothing GET    /workflows/{workflow_id}/deletion
admin        nothing POST   /workflows/{workflow_id}/deletion
viewer       nothing GET    /workflows/{workflow_id}/diff
editor       nothing POST   /workflows/{workflow_id}/duplicate
editor       nothing POST   /workflows/{workflow_id}/edits
editor       nothing POST   /workflows/{workflow_id}/mappings
viewer       nothing GET    /workflows/{workflow_id}/events
viewer       nothing GET    /workflows/{workflow_id}/export
editor       nothing POST   /workflows/{workflow_id}/feedback
viewer       nothing POST   /workflows/{workflow_id}/formula
editor       own     POST   /workflows/{workflow_id}/import
viewer       nothing GET    /workflows/{workflow_id}/imports
viewer       nothing GET    /workflows/{workflow_id}/layout
editor       nothing PATCH  /workflows/{workflow_id}/layout
viewer       nothing GET    /workflows/{workflow_id}/lineage
editor       nothing POST   /workflows/{workflow_id}/merge
viewer       nothing GET    /workflows/{workflow_id}/openapi
viewer       nothing GET    /workflows/{workflow_id}/outline
editor       nothing POST   /workflows/{workflow_id}/promote
viewer       nothing POST   /workflows/{workflow_id}/proofs
viewer       nothing GET    /workflows/{workflow_id}/publications
editor       nothing POST   /workflows/{workflow_id}/publish
viewer       nothing POST   /workflows/{workflow_id}/query
viewer       nothing POST   /workflows/{workflow_id}/query/semantic/edges
viewer       nothing POST   /workflows/{workflow_id}/reason
viewer       nothing GET    /workflows/{workflow_id}/reason/bindings
editor       nothing DELETE /workflows/{workflow_id}/reason/dismissals/{finding_id}
editor       nothing PUT    /workflows/{workflow_id}/reason/dismissals/{finding_id}
viewer       nothing GET    /workflows/{workflow_id}/reason/next-nodes
viewer       nothing GET    /workflows/{workflow_id}/reason/review
viewer       nothing POST   /workflows/{workflow_id}/relations/diff
viewer       nothing GET    /workflows/{workflow_id}/relations/{edge_id}/versions
editor       nothing POST   /workflows/{workflow_id}/restore
viewer       nothing GET    /workflows/{workflow_id}/review-policy
admin        nothing PUT    /workflows/{workflow_id}/review-policy
viewer       nothing GET    /workflows/{workflow_id}/rollout
viewer       nothing GET    /workflows/{workflow_id}/rollouts
viewer       nothing GET    /workflows/{workflow_id}/runs
runner       nothing POST   /workflows/{workflow_id}/runs
runner       nothing POST   /workflows/{workflow_id}/runs/batch
viewer       nothing GET    /workflows/{workflow_id}/statistics
viewer       nothing GET    /workflows/{workflow_id}/readiness
editor       nothing GET    /workflows/{workflow_id}/triggers
editor       nothing POST   /workflows/{workflow_id}/triggers
editor       nothing DELETE /workflows/{workflow_id}/triggers/{trigger_id}
editor       nothing POST   /workflows/{workflow_id}/unarchive
viewer       nothing POST   /workflows/{workflow_id}/validate
editor       nothing POST   /workflows/{workflow_id}/withdraw
"""
ROWS = {
    (method, path): (least, other) for least, other, method, path in map(str.split, TABLE.strip().split("\n"))
}
GUARDED = [route for route, (least, _) in ROWS.items() if least != "anyone"]
OUTSIDE_THE_CONTRACT = {("POST", "/mcp")}


def with_unknown_ids(path):
    return re.sub(r"\{\w+\}", str(uuid4()), path)


def test_every_route_has_a_row():
    assert ROWS.keys() == {(method.upper(), path) for method, path in OPERATIONS} | OUTSIDE_THE_CONTRACT


@pytest.mark.parametrize(("key", "code"), [(None, "unauthenticated"), ("ew_wrong", "invalid_key")])
def test_only_the_public_routes_answer_without_a_key(installation, key, code):
    stranger = installation.client(key)
    replies = {route: stranger.request(route[0], with_unknown_ids(route[1]), json={}) for route in ROWS}
    refused = {route: reply.json()["code"] for route, reply in replies.items() if reply.status_code == 401}
    assert refused == dict.fromkeys(GUARDED, code)
    assert stranger.get("/openapi.json").is_success


@pytest.mark.parametrize("role", ROLES[:4])
def test_a_role_is_refused_exactly_the_routes_above_it(installation, api, role):
    holder = holder_of(installation, api, role)
    bodies = {
        ("POST", "/tenants"): {"name": "refused"}
    }  # the others are refused before their bodies are read
    statuses = {
        route: holder.request(route[0], with_unknown_ids(route[1]), json=bodies.get(route, {})).status_code
        for route in GUARDED
    }
    above = {route for route in GUARDED if ROLES.index(ROWS[route][0]) > ROLES.index(role)}
    assert {route for route, status in statuses.items() if status in (401, 403)} == above
    assert {route: status for route, status in statuses.items() if status >= 500} == {}


def test_another_tenant_neither_sees_nor_changes_anything(model_installation, model):
    with Outside() as own:
        ours = Furnished(model_installation.new_tenant(), own.url, model)
        stranger, before = model_installation.new_tenant(), ours.read_everything()
        private = [each for name, each in ours.ids.items() if len(each) >= 32]
        assert len(private) > 10

        def call(method, path):
            operation = OPERATIONS.get((method.lower(), path), {})
            if list(operation.get("requestBody", {}).get("content", {})) == ["application/octet-stream"]:
                return stranger.request(
                    method,
                    ours.path(path),
                    content=PNG,
                    params={"filename": "a.png"} if "/imports" not in path else {},
                )
            body = ours.made_real(example_body(method.lower(), path)) if operation else {}
            return stranger.request(method, ours.path(path), json=body, params=ours.query_for(method, path))

        hidden = {route: call(*route).status_code for route in GUARDED if ROWS[route][1] == "nothing"}
        assert hidden == dict.fromkeys(hidden, 404)
        # Reads come first, so that whatever they show cannot be the stranger's own.
        for route in sorted(
            (route for route in GUARDED if ROWS[route][1] == "own"), key=lambda route: route[0] != "GET"
        ):
            reply = call(*route)
            assert reply.status_code < 500, (route, reply.text)
            assert not reply.is_success or [each for each in private if each in reply.text] == [], route
            if route[0] == "GET":
                assert ours.ids["workflow_id"] not in reply.text or route[1] == "/tools", route
        assert ours.read_everything() == before
