"""Short ways to run one model node."""

from base64 import b64decode, b64encode

from tests.canvases import START, canvas, end, node, value
from tests.installation import eventually

ONE_CALL = {
    "prompt_tokens": 10,
    "completion_tokens": 5,
    "total_tokens": 15,
    "cached_tokens": 4,
    "reasoning_tokens": 2,
}
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
PNG_BASE64 = b64encode(PNG).decode()
PNG_URL = f"data:image/png;base64,{PNG_BASE64}"


def calls(count):
    return {name: tokens * count for name, tokens in ONE_CALL.items()}


def literals(**inputs):
    return {name: value(literal) for name, literal in inputs.items()}


def step_of(api, run, node_id="n"):
    [step] = api.ok("GET", f"/runs/{run['id']}/steps", params={"node_id": node_id})["items"]
    return step


def run_node(api, kind, config, inputs, **fields):
    """Returns the step of a node that stands alone between the start and the end."""
    workflow = api.create(canvas([START, node("n", kind, config=config, inputs=inputs, **fields), end()]))
    run = api.run(workflow)
    eventually(lambda: run["finished_at"] or api.ok("GET", f"/runs/{run['id']}")["finished_at"], 400)
    return step_of(api, run)


def outputs(step):
    assert step["status"] == "succeeded", step["error"]
    return step["outputs"]


def error_code(step):
    assert step["status"] == "failed", step
    return step["error"]["code"]
