"""Calls a tenant's own activity: its inputs are the body of a POST, and its outputs are the reply."""

from urllib.parse import quote

from edgewise_core.language.scope import SecretHandle
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.tenant_activity import OUTCOME_FIELD, TenantActivity
from edgewise_core.values import JsonObject, NodeFailure, preview
from edgewise_core.values.wire import dump_json, load_foreign
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.outputs import declared_outputs
from edgewise_platform.egress.http import Egress, HttpReply, web_url


async def tenant_activity(egress: Egress, call: EffectCall) -> Finished:
    activity = call.node.type
    if not isinstance(activity, TenantActivity) or not (endpoint := activity.endpoint):
        message = (
            f"{activity.name} has no endpoint. Give it one with PUT /catalog/activities/{activity.name}."
        )
        raise NodeFailure("activity_not_callable", message)
    opened = await call.secrets.open({"key": endpoint.secret and SecretHandle(endpoint.secret)})
    await call.secrets.permit(endpoint.url, [opened["key"], call.inputs])
    headers = {
        "content-type": "application/json",
        "idempotency-key": call.idempotency_key,
        "edgewise-activity": activity.name,
        "edgewise-run-id": str(call.run_id),
        "edgewise-node-id": quote(call.node.id),
        "edgewise-attempt": str(call.attempt),
    }
    if key := opened["key"]:
        headers[endpoint.secret_header or "authorization"] = (
            key if endpoint.secret_header else f"Bearer {key}"
        )
    url, content = web_url(endpoint.url), dump_json(call.inputs)
    reply = await egress.request("POST", url, headers=headers, content=content, follow_redirects=False)
    return _result(activity, reply)


def _result(activity: TenantActivity, reply: HttpReply) -> Finished:
    if reply.status // 100 != 2:  # noqa: PLR2004
        raise reply.failure(activity.title)
    outcomes = activity.fixed_outcomes or ()
    given = _object_in(reply, activity.title) if activity.ports.outputs or outcomes[1:] else {}
    outcome = given.get(OUTCOME_FIELD) if outcomes[1:] else outcomes[0]
    if outcome not in outcomes:
        message = (
            f"{activity.title} gave the outcome {preview(outcome)}, which is none of {', '.join(outcomes)}."
        )
        raise NodeFailure("invalid_output", message)
    return Finished(declared_outputs(activity.ports.outputs, given, activity.title), str(outcome))


def _object_in(reply: HttpReply, giver: str) -> JsonObject:
    try:
        given = load_foreign(reply.text())
    except ValueError:
        given = None
    if not isinstance(given, dict):
        raise NodeFailure(
            "invalid_output", f"{giver} should reply with a JSON object, but gave {reply.excerpt}."
        )
    return given
