"""Small OpenAPI documents, and runs of their operations."""

import json

from tests.canvases import START, canvas, end, node, path, value

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def gives(schema, media_type="application/json", **more):
    return {"description": "A reply", "content": {media_type: {"schema": schema}}, **more}


def parameter(name, place="query", schema=TEXT, **more):
    return {"name": name, "in": place, "schema": schema, **more}


def document(url, address="/things", method="get", *, root=None, **operation):
    """Its one operation is `call`."""
    operation = {"operationId": "call", "responses": {"200": {"description": "Done"}}} | operation
    head = {"openapi": "3.0.3", "info": {"title": "Bureau", "version": "1"}, "servers": [{"url": url}]}
    return head | {"paths": {address: {method: operation}}} | (root or {})


def load(api, described, **params):
    return api.ok(
        "POST", "/catalog/openapi", json.dumps(described).encode(), params={"name": "bureau"} | params
    )


def calling(result="nodes.call.body", config=None, **inputs):
    literals = {name: value(each) for name, each in inputs.items()}
    step = node("call", "bureau.call", inputs=literals, config=config or {})
    return canvas([START, step, end(result=path(result))])


def run(api, result="nodes.call.body", config=None, **inputs):
    return api.run(api.create(calling(result, config, **inputs)))


def result_of(done):
    assert done["status"] == "succeeded", done["error"]
    return done["output"]["result"]
