"""The profiles of Edgewise's own nodes."""

from edgewise.models.selections import Ability
from edgewise_core.canvas import Node
from edgewise_core.language.expressions import SecretExpression, parts_of
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.pause import Pause
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.nodes.tenant_activity import TenantActivity, operation_of
from edgewise_platform.default_model import DEFAULT
from edgewise_platform.profiles.profile import Profile, settings_in

MODEL_IN_FILE = "model_in_file"
"""In a node's `data`: the model that its file named, where an import put the default in its place."""
_BY_TYPE: dict[str, tuple[Ability, ...]] = {
    "start": ("start",),
    "trigger": ("start",),
    "condition": ("decide",),
    "decision_table": ("decide",),
    "decision": ("decide",),
    "question_classifier": ("decide",),
    "iteration": ("loop",),
    "loop": ("loop",),
    "http_request": ("call_http",),
    "web_page": ("call_http",),
    "agent": ("act_as_agent", "call_model"),
    "code": ("run_code",),
    "variable_aggregator": ("merge",),
    "variable_assignment": ("set_values",),
    "knowledge_retrieval": ("search_knowledge",),
    "notify-status": ("send_message",),
    "answer": ("answer",),
    "end": ("end",),
}
_ADDRESSES = ("url", "mcp_url", "notify_url", "repo", "webhook_url")


def describe(node: TypedNode, profile: Profile) -> None:
    stated = node.node
    profile.does.update(_BY_TYPE.get(stated.type, ()))
    if "model" in type(node.config).model_fields and node.is_effect:
        profile.does.add("call_model")
    if "call_model" in profile.does:
        profile.add_model(stated.config.get("model", DEFAULT) if stated.ports is None else None)
        if DEFAULT in profile.models:
            profile.add_model((stated.data or {}).get(MODEL_IN_FILE))
    if operation := operation_of(node.type):
        profile.does.add("call_http")
    if isinstance(node.config, Pause):
        profile.does |= {"wait", "wait_for_person"}
    if isinstance(node.config, Call):
        profile.does.add("call_workflow")
        profile.callee = node.config.workflow_id
    if language := getattr(node.config, "language", None):
        profile.services.add(str(language))
    if "call_http" in profile.does:
        profile.methods.add(str(getattr(operation or node.config, "method", "GET")))
    _note_connections(node, profile)
    _note_safeguards(stated, profile)


def _note_safeguards(stated: Node, profile: Profile) -> None:
    if stated.retry and stated.retry.max_attempts > 1:
        profile.features.add("retries")
        profile.limits["attempts"] = stated.retry.max_attempts
    if stated.timeout_seconds:
        profile.features.add("timeout")
        profile.limits["timeout"] = float(stated.timeout_seconds)
    if stated.config.get("on_error") not in (None, "fail", "stop"):
        profile.features.add("error_handling")


def _note_connections(node: TypedNode, profile: Profile) -> None:
    inputs = {name: expression.model_dump() for name, expression in node.node.inputs.items()}
    own = (each.endpoint for each in (node.type, *node.tools) if isinstance(each, TenantActivity))
    endpoints = [each.model_dump(mode="json") for each in own if each]
    for name, value in settings_in([node.node.config, endpoints]):
        if name == "secret" and isinstance(value, str) and node.node.ports is None:
            profile.secrets.add(value)
    for name, value in settings_in(
        [node.node.config, endpoints, {key: inputs.get(key) for key in _ADDRESSES}]
    ):
        if name in _ADDRESSES:
            profile.add_address(value)
    for _, _, expression in node.expressions():
        profile.secrets |= {
            part.secret for part in parts_of(expression) if isinstance(part, SecretExpression)
        }
    if profile.secrets or inputs.keys() & {"bearer_token", "basic_auth"}:
        profile.features.add("authentication")
