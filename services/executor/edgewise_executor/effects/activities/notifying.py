from edgewise_core.nodes.declaration import Finished
from edgewise_core.values.wire import dump_json
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.egress.http import Egress, web_url


async def notify_status(egress: Egress, call: EffectCall) -> Finished:
    url, workflow = web_url(call.inputs["url"]), call.flow.canvas.name
    body = {
        # Chat services' webhooks show the field of this name.
        "text": call.inputs.get("message") or f"{workflow or 'A run'} has reached {call.node.title}.",
        "details": call.inputs.get("details"),
        "workflow": workflow,
        "run_id": call.run_id,
        "node_id": call.node.id,
    }
    headers = {"content-type": "application/json", "idempotency-key": call.idempotency_key}
    # A redirect would turn the POST into a GET, and the notification would be lost in silence.
    reply = await egress.request(
        "POST", url, headers=headers, content=dump_json(body), follow_redirects=False
    )
    if reply.status // 100 != 2:  # noqa: PLR2004
        raise reply.failure("The webhook")
    return Finished()
