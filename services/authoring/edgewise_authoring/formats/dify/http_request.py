"""HTTP requests. Values go into queries and JSON as values, so that none can break a quote."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote_plus

from edgewise.formats.building import given, path_of
from edgewise_authoring.formats.credentials import is_credential
from edgewise_authoring.formats.dify.external import as_external
from edgewise_authoring.formats.dify.records import Record, Text
from edgewise_authoring.formats.dify.step import REFERENCE, Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value
from edgewise_core.values import Json, JsonObject, check_shape
from edgewise_core.values.numbers import parse_fraction

_TEXT_OR_REFERENCE = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{REFERENCE.pattern}')
_UNQUOTED = "\0"
"""Marks a reference that stood in JSON without quotes."""
_DEEPEST_BODY = 25


def _pairs(lines: str) -> list[tuple[str, str]]:
    split = (line.partition(":") for line in lines.splitlines())
    return [(name.strip(), value.strip()) for name, _, value in split if name.strip()]


def _text(step: Step, name: str, written: str, *, is_secret: bool = False) -> JsonObject:
    """A secret cannot be a part of a text, so a text with no other reference is stored whole."""
    secrets = {f"env.{key}": value for key, value in step.work.variables.secrets.items() if value}
    whole = REFERENCE.sub(lambda found: secrets.get(found[1], found[0]), written)
    is_secret = is_secret or whole != written or is_credential(name)
    if is_secret and whole.strip() and not REFERENCE.search(whole):
        return step.secret(name or "body", whole)
    return step.text(written)


def _fields(step: Step, pairs: Iterable[tuple[str, str]]) -> JsonObject | None:
    """A name that is repeated gets a list."""
    fields: dict[str, list[JsonObject]] = {}
    for name, value in pairs:
        if REFERENCE.search(name):
            step.lose("value_changed", f"A name cannot hold a reference, so {name} is sent as it is written.")
        fields.setdefault(name, []).append(_text(step, name, value))
    return (
        {"object": {name: {"array": v} if v[1:] else v[0] for name, v in fields.items()}} if fields else None
    )


def _structure(step: Step, written: Json, name: str = "") -> JsonObject:
    if isinstance(written, dict):
        return {"object": {key: _structure(step, item, key) for key, item in written.items()}}
    if isinstance(written, list):
        return {"array": [_structure(step, item) for item in written]}
    if not isinstance(written, str):
        return {"value": written}
    if not written.startswith(_UNQUOTED):
        return _text(step, name, written)
    value = step.value(written[1:])
    if value.kind != "string":
        return value.expression
    config = {"method": "json_path", "parameters": [{"name": "value", "type": "any", "json_path": "$"}]}
    return path_of(
        "nodes", step.put_before("json", "parameter_extractor", config, {"source": value.expression}), "value"
    )


class Login(Record):
    type: Text = "bearer"
    api_key: Text = ""
    header: Text = "Authorization"


class Authorization(Record):
    type: Text = "no-auth"
    config: Login = Login()


class BodyPart(Record):
    key: Text = ""
    type: Text = "text"
    value: Text | None = ""


class Body(Record):
    type: Text = "none"
    data: list[BodyPart] | Text = ""
    """Older files have one text."""

    @property
    def sends_files(self) -> bool:
        parts = self.data if isinstance(self.data, list) and self.type == "form-data" else []
        return self.type == "binary" or any(part.type == "file" for part in parts)

    @property
    def text(self) -> str:
        return (
            self.data if isinstance(self.data, str) else "".join(part.value or "" for part in self.data[:1])
        )

    def translate(self, step: Step) -> tuple[str, JsonObject | None]:
        """Its format and its expression."""
        if self.type in ("form-data", "x-www-form-urlencoded"):
            if self.type == "form-data":
                step.lose("value_changed", "The form is sent URL-encoded, and not in parts.")
            pairs = (
                _pairs(self.data)
                if isinstance(self.data, str)
                else [(p.key, p.value or "") for p in self.data if p.key]
            )
            return "form", _fields(step, pairs)
        if self.type == "json" and not REFERENCE.fullmatch(self.text.strip()):
            quoted = _TEXT_OR_REFERENCE.sub(
                lambda m: json.dumps(_UNQUOTED + m[0]) if m[1] else m[0], self.text
            )
            with suppress(ValueError, RecursionError):
                check_shape(
                    written := json.loads(quoted, strict=False, parse_float=parse_fraction), _DEEPEST_BODY
                )
                return "json", _structure(step, written)
            step.lose(
                "value_changed", "The body is not JSON as it stands, so it is sent as text, unrepaired."
            )
        return "text", _text(step, "", self.text) if self.type != "none" and self.text else None


class Timeouts(Record):
    connect: float = 0
    read: float = 0
    write: float = 0


class HttpRequest(Settings):
    method: Text = "get"
    url: Text = ""
    params: Text = ""
    headers: Text = ""
    authorization: Authorization = Authorization()
    body: Body = Body()
    timeout: Timeouts | float = Timeouts()
    ssl_verify: bool = True

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value | None:  # noqa: ARG002
        if parts[0] == "files":  # a reply is not kept as a file
            return None
        return output_at(node_id, *parts, is_printed=parts == ["body"])

    def translate(self, step: Step) -> JsonObject:
        if not self.ssl_verify:
            step.lose("setting_ignored", "The server's certificate is always checked.")
        body_format, body = self.body.translate(step)
        config: JsonObject = {"method": self.method.upper()} | given(body_format=body and body_format)
        if not (
            self.error_strategy or self.retry_config.retry_enabled
        ):  # only then does a status fail in Dify
            config["accept_status"] = ["2xx", "3xx", "4xx", "5xx"]
        inputs = (
            self._address(step) | self._headers(step, is_json=self.body.type == "json") | given(body=body)
        )
        node = {
            "type": "http_request",
            "config": config,
            "inputs": inputs,
            "timeout_seconds": self._seconds(),
        }
        if self.body.sends_files:
            outputs = {"status_code": "integer", "body": "any", "headers": "object"}
            return as_external(
                step, node, outputs, "A request cannot send files. Use an activity of your own."
            )
        return node

    def _seconds(self) -> float | None:
        limit = self.timeout
        seconds = (
            limit.read and limit.connect + limit.write + limit.read if isinstance(limit, Timeouts) else limit
        )
        return seconds if seconds > 0 else None

    def _address(self, step: Step) -> JsonObject:
        """Parameters with a credential or a reference move to the query, where they are escaped."""
        address, _, query = self.url.strip().partition("?")
        kept, moved = [], []
        for pair in filter(None, query.split("&")):
            name, _, value = map(unquote_plus, pair.partition("="))
            if REFERENCE.search(value) or (value and is_credential(name)):
                moved.append((name, value))
            else:
                kept.append(pair)
        url = address + ("?" + "&".join(kept) if kept else "")
        has_password = re.match(r"\w+://[^/@]*:[^/@]*@", url) is not None
        query_fields = _fields(step, [*moved, *_pairs(self.params)])
        return given(url=_text(step, "url", url, is_secret=has_password), query=query_fields)

    def _headers(self, step: Step, *, is_json: bool) -> JsonObject:
        headers, login, token = [], self.authorization.config, None
        for name, value in _pairs(self.headers):
            if name.lower() == "authorization" and value.lower().startswith("bearer "):
                token = value.partition(" ")[2].strip()
            else:
                headers.append((name, value))
        if is_json and not any(name.lower() == "content-type" for name, _ in headers):
            headers.append(("Content-Type", "application/json"))
        fields = (_fields(step, headers) or {}).get("object", {})
        if self.authorization.type == "api-key" and login.api_key:
            if login.type == "bearer":
                token = login.api_key
            elif login.type == "basic":
                fields["Authorization"] = _text(step, "Authorization", _basic(login.api_key))
            else:
                fields[login.header] = _text(step, login.header, login.api_key, is_secret=True)
        return given(
            headers=fields and {"object": fields}, bearer_token=token and _text(step, "token", token)
        )


def _basic(key: str) -> str:
    """Dify takes the name and password either as they are or in Base64."""
    return f"Basic {b64encode(key.encode()).decode() if ':' in key and not REFERENCE.search(key) else key}"
