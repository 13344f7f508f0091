import json

import pytest

from tests.canvases import START, canvas, chain, end, loan, node

WORKFLOW = "/workflows/loan"
RUNS = f"{WORKFLOW}/runs"

REFUSALS = {
    "cut-off JSON": ("PUT", WORKFLOW, b'{"nodes": [', 400, "invalid_json", "line 1 column 11"),
    "NaN": ("POST", RUNS, b'{"inputs": {"debt": NaN}}', 400, "invalid_json", "line 1"),
    "an infinite number": ("POST", RUNS, b'{"inputs": {"debt": 1e999}}', 400, "invalid_json", "infinite"),
    "half a surrogate pair": ("PUT", WORKFLOW, b'{"name": "\\ud800"}', 400, "invalid_json", "line 1"),
    "not UTF-8": ("PUT", WORKFLOW, b'{"name": "\xe9"}', 400, "invalid_json", "line 1"),
    "a list for a body": ("PUT", WORKFLOW, [], 422, "invalid_request", "The body"),
    "a wrong type": (
        "PUT",
        WORKFLOW,
        {"nodes": [{"id": 1, "type": "start"}]},
        422,
        "invalid_request",
        "/nodes/0/id",
    ),
    "a bare literal": (
        "PUT",
        WORKFLOW,
        canvas([end(x={"array": [5]})]),
        422,
        "invalid_request",
        "/nodes/0/inputs/x/array/0:",
    ),
    "a repeated id": ("PUT", WORKFLOW, canvas([START, START], []), 422, "malformed_canvas", "/nodes/1/id"),
    "an edge to no node": (
        "PUT",
        WORKFLOW,
        {"edges": chain("start", "ghost")},
        422,
        "malformed_canvas",
        "ghost",
    ),
    "too many nodes": (
        "PUT",
        WORKFLOW,
        {"nodes": [node(str(n)) for n in range(5001)]},
        422,
        "limit_exceeded",
        "max_nodes",
    ),
    "too many edges": ("POST", "/reason", {"edges": [{}] * 20_001}, 422, "limit_exceeded", "max_edges"),
    "nesting of 65": ("POST", RUNS, b"[" * 65 + b"]" * 65, 422, "limit_exceeded", "max_nesting"),
    "nesting of 50,000": ("POST", RUNS, b"[" * 50_000, 422, "limit_exceeded", "max_nesting"),
    "a large body": ("PUT", WORKFLOW, b" " * 10_000_001, 413, "limit_exceeded", "max_body_bytes"),
    "a large value": (
        "POST",
        RUNS,
        {"inputs": {"x": "é" * 2_000_001}},
        422,
        "limit_exceeded",
        "max_value_bytes",
    ),
    "NUL in a reason": ("PUT", WORKFLOW, {"change_reason": "\0"}, 422, "invalid_request", "NUL"),
    "NUL in a filter": ("GET", "/workflows?q=%00", None, 422, "invalid_request", "NUL"),
    "NUL in an id": ("GET", "/workflows/%00", None, 404, "workflow_not_found", "no workflow"),
    "an unusable id": ("PUT", "/workflows/two words", loan(), 422, "invalid_request", "workflow_id"),
    "a typo in a field": ("POST", RUNS, {"input": {}}, 422, "invalid_request", "/input"),
    "a time without an offset": (
        "GET",
        f"{WORKFLOW}?as_of=2026-03-01T10:00:00",
        None,
        422,
        "invalid_request",
        "offset",
    ),
    "a typo in a parameter": ("GET", f"{WORKFLOW}?asof=2026-03-01", None, 422, "invalid_request", "'as_of'"),
    "a typo in an option": ("PUT", WORKFLOW, {"base_verison": 1}, 422, "invalid_request", "base_version"),
    "a wrapped canvas": ("PUT", WORKFLOW, {"canvas": loan(1)}, 422, "invalid_request", "top of the body"),
    "a slash in an id": ("GET", f"{WORKFLOW}%2Fruns", None, 404, "route_not_found", "slash"),
    "a huge version": ("GET", f"{WORKFLOW}?at_version={10**30}", None, 422, "invalid_request", "at_version"),
    "a made-up cursor": ("GET", "/workflows?cursor=é", None, 422, "invalid_request", "next_cursor"),
    "a run that is none": ("GET", "/runs/latest", None, 404, "run_not_found", "latest"),
    "an unknown route": ("GET", "/nowhere", None, 404, "route_not_found", "/docs"),
    "a wrong method": ("POST", WORKFLOW, {}, 405, "method_not_allowed", "POST"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_its_cause_and_stores_nothing(api, case):
    method, path, body, status, code, cause = REFUSALS[case]
    api.ok("PUT", WORKFLOW, loan())
    assert cause in api.refused(status, code, method, path, body)["detail"]
    assert (api.ok("GET", WORKFLOW)["version"], api.ok("GET", RUNS)["items"]) == (1, [])


def test_a_body_without_a_length_is_limited_too(api):
    response = api.put(WORKFLOW, content=(b" " * 1_000_000 for _ in range(11)))
    assert (response.status_code, response.json()["limit"]) == (413, "max_body_bytes")


def test_json_is_read_whatever_it_is_called_and_with_a_byte_order_mark(api):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.ok("PUT", WORKFLOW, json.dumps(loan()).encode("utf-8-sig"), headers=headers)["version"] == 1
