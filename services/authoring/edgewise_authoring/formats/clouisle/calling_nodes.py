"""HTTP requests and tools, and the nodes that cannot run here."""

import json
import re
from urllib.parse import unquote_plus

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.clouisle.literals import parsed
from edgewise_authoring.formats.clouisle.names import Offer
from edgewise_authoring.formats.clouisle.records import Mapping, Text, either
from edgewise_authoring.formats.clouisle.step import REFERENCE, Settings, Step, offering
from edgewise_authoring.formats.credentials import is_credential, set_aside
from edgewise_core.values import Json, JsonObject

_TEXT_OR_REFERENCE = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{REFERENCE.pattern}')


def _secret(step: Step, name: str, written: Json) -> JsonObject | None:
    if not (is_credential(name) and isinstance(written, str) and written.strip() and "{{" not in written):
        return None
    step.lose("secret_stored", f"The value of {name} is now in the secret store, and the node names it.")
    return set_aside(step.work.secrets, name, written)


def _structure(step: Step, written: Json, name: str = "") -> JsonObject:
    """Each text inside may hold references."""
    if isinstance(written, dict):
        return {"object": {key: _structure(step, item, key) for key, item in written.items()}}
    if isinstance(written, list):
        return {"array": [_structure(step, item) for item in written]}
    return _secret(step, name, written) or step.value(written).expression


class HttpRequest(Settings):
    method: Text = "GET"
    url: Text = ""
    headers: JsonObject = Field(default_factory=dict)
    body: Json = None
    timeout: float = 30

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "body", "headers", renamed={"statusCode": ("status_code",)})

    def translate(self, step: Step) -> JsonObject:
        config = {"method": self.method.upper(), "accept_status": ["2xx", "3xx", "4xx", "5xx"]}
        inputs = self._address(step) | given(headers=self.headers and _structure(step, self.headers))
        if self.body is not None:
            body = self._json_body()
            if isinstance(body, str):
                config["body_format"] = "text"
            inputs["body"] = _structure(step, body)
        limits = {"retry": {"max_attempts": 4}} | (
            {"timeout_seconds": self.timeout} if self.timeout > 0 else {}
        )
        return {"type": "http_request", "config": config, "inputs": inputs} | limits

    def _json_body(self) -> Json:
        """JSON that was typed as text becomes a structure, in which no value can break a quote."""
        if not isinstance(self.body, str):
            return self.body
        body = parsed(_TEXT_OR_REFERENCE.sub(lambda m: json.dumps(m[0]) if m[1] else m[0], self.body))
        return body if isinstance(body, dict | list) else self.body

    def _address(self, step: Step) -> JsonObject:
        """Parameters with a credential or a reference move to the query, where they are escaped."""
        address, mark, query = self.url.strip().partition("?")
        kept, moved = [], {}
        for pair in query.split("&") if mark else ():
            name, _, value = map(unquote_plus, pair.partition("="))
            if name not in moved and "{{" not in name and ("{{" in value or (value and is_credential(name))):
                moved[name] = value
            else:
                kept.append(pair)
        url = step.text(address + ("?" + "&".join(kept) if kept else ""))
        return given(url=url, query=moved and _structure(step, moved))


class Tool(Settings):
    tool_id: Text = ""
    tool_type: Text = ""
    tool_name: Text = ""
    mappings: list[Mapping] = either("parameterMappings", "inputs", default=[])
    arguments: JsonObject = Field(default_factory=dict)
    output_variable: Text = ""

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "result", renamed={self.output_variable: ("result",)})

    def translate(self, step: Step) -> JsonObject:
        activity = re.sub(r"[^A-Za-z0-9_.-]+", "-", self.tool_name).strip("-") or f"tool-{self.tool_id}"
        step.lose("needs_mapping", f"The tool is not in the file. Declare it as your activity {activity!r}.")
        arguments = _structure(step, self.arguments)["object"] | step.mapped(self.mappings)
        for each in self.mappings:
            if each.source == "constant" and (secret := _secret(step, each.name, each.constant_value)):
                arguments[each.name] = secret
        return {
            "type": "tool",
            "config": {"activity": activity},
            "inputs": {"arguments": {"object": arguments}},
        }


class External(Settings):
    """An agent, whose definition is in another package, or a type that is not known."""

    def offer(self, _node_id: str) -> Offer:
        return Offer(gives_any=True)

    def unread(self) -> list[str]:
        return []

    def translate(self, step: Step) -> JsonObject:
        return {"config": _without_secrets(step, self.model_extra or {}), "ports": {"outputs": {}}}


def _without_secrets(step: Step, value: Json, name: str = "") -> Json:
    if isinstance(value, dict):
        return {key: _without_secrets(step, item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(step, item) for item in value]
    return _secret(step, name, value) or value
