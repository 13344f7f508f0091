import re
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlencode

from pydantic_core import from_json, to_json

from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.http_request import HttpRequest
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.egress.http import Egress, HttpReply, web_url

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_FRAMING = ("content-length", "transfer-encoding", "connection", "upgrade")
_MEDIA_TYPES = {
    "json": "application/json",
    "form": "application/x-www-form-urlencoded",
    "text": "text/plain; charset=utf-8",
}


async def http_request(egress: Egress, call: EffectCall) -> Finished:
    config, inputs = call.config(HttpRequest), call.inputs
    url = web_url(inputs["url"]).extend_query(_pairs(inputs, "query"))
    headers, content = {"idempotency-key": call.idempotency_key}, None
    if "body" in inputs:
        headers["content-type"], content = _MEDIA_TYPES[config.body_format], _content(config, inputs)
    reply = await egress.request(
        config.method,
        url,
        headers=headers | _headers(inputs),
        content=content,
        follow_redirects=config.follow_redirects,
        permit_redirect=call.secrets.permit_redirect,
    )
    if not config.accepts(reply.status):
        raise reply.failure(url.host or "")
    return Finished({"status_code": reply.status, "body": _body(reply), "headers": reply.headers})


def _object(inputs: JsonObject, name: str) -> JsonObject:
    fields = inputs.get(name)
    if fields is not None and not isinstance(fields, dict):
        raise NodeFailure("wrong_type", f"The {name} should be an object, but is {preview(fields)}.")
    return fields or {}


def _pairs(inputs: JsonObject, name: str) -> list[tuple[str, str]]:
    """A list repeats its name, and null leaves it out."""
    return [
        (key, as_text(item))
        for key, value in _object(inputs, name).items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]


def _content(config: HttpRequest, inputs: JsonObject) -> bytes:
    if config.body_format == "form":
        return urlencode(_pairs(inputs, "body")).encode()
    return to_json(inputs["body"]) if config.body_format == "json" else as_text(inputs["body"]).encode()


def _headers(inputs: JsonObject) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in _pairs(inputs, "headers"):
        headers[name.lower()] = f"{headers[name.lower()]}, {value}" if name.lower() in headers else value
    if inputs.get("bearer_token") is not None:
        headers["authorization"] = f"Bearer {as_text(inputs['bearer_token'])}"
    if login := _object(inputs, "basic_auth"):
        pair = ":".join(as_text(login.get(part, "")) for part in ("username", "password"))
        headers["authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name in _FRAMING:
            raise NodeFailure("invalid_request", f"A request cannot have a header named {preview(name)}.")
        if _CONTROL.search(value):
            raise NodeFailure(
                "invalid_request", f"The header {name} has a line break or a control character."
            )
    return headers


def _body(reply: HttpReply) -> Json:
    if reply.media_type.endswith("json"):
        with suppress(ValueError):
            return from_json(reply.text.removeprefix("\ufeff"), allow_inf_nan=False)
    return reply.text
