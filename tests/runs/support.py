from tests.canvases import canvas, post


def calls(outside, *names):
    """A node for each name, which posts to the path of that name."""
    return [post(name, f"{outside.url}/{name}") for name in names]


def run_of(api, nodes, edges=None, **options):
    return api.run(api.create(canvas(nodes, edges)), **options)


def answer(api, wait, /, outcome="approved", **fields):
    body = {"waiting_id": wait["id"], "outcome": outcome, **fields}
    return api.ok("POST", f"/runs/{wait['run_id']}/answers", body)


def command(api, run, name):
    return api.ok("POST", f"/runs/{run['id']}/{name}")


def statuses(api, run):
    return {step["node_id"]: step["status"] for step in api.steps(run)}


def keys(outside, path):
    return [call.headers["idempotency-key"] for call in outside.calls[path]]
