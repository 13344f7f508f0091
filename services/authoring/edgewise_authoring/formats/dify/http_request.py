"""HTTP requests. Values go into queries and JSON as values, so that none can break a quote."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote_plus

from pydantic import Field

from edgewise.formats.building import given, nowhere, path_of
from edgewise_authoring.formats.credentials import is_credential
from edgewise_authoring.formats.dify.records import Record, Selector, Text
from edgewise_authoring.formats.dify.step import REFERENCE, Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value, schema_of
from edgewise_core.values import Json, JsonObject, check_shape
from edgewise_platform.loose_json import read_loosely

_TEXT_OR_REFERENCE = re.compile(rf""""(?:[^"\\]|\\.)*+"?|'(?:[^'"\\]|\\.)*+'|{REFERENCE.pattern}""")
_UNQUOTED = "\ue000"
"""Marks a reference that stood in JSON without quotes."""
_DEEPEST_BODY = 25
_HIDDEN = re.compile("\ue001([0-9]+)\ue001")
"""Stands for a reference while the text around it is repaired, as its braces would be taken for JSON's."""
_JSON_OR_TEXT = """import json

def main(inputs):
    try:
        return {"value": json.loads(inputs["text"])}
    except (TypeError, ValueError):
        return {"value": inputs["text"]}
"""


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
        if any(map(REFERENCE.search, written)):
            raise ValueError("a name holds a reference")
        return {"object": {key: _structure(step, item, key) for key, item in written.items()}}
    if isinstance(written, list):
        return {"array": [_structure(step, item) for item in written]}
    if not isinstance(written, str):
        return {"value": written}
    if not written.startswith(_UNQUOTED):
        return _text(step, name, written)
    value = step.value(written[1:])
    if value.kind not in ("string", None) or value.is_lost or "secret" in value.expression:
        return value.expression
    return path_of(
        "nodes",
        step.put_before("json", "code", {"source": _JSON_OR_TEXT}, {"text": value.expression}),
        "value",
    )


def _parsed(text: str) -> Json:
    """Repaired, as Dify does before it sends it. Raises ValueError."""
    references: list[str] = []

    def hide(found: re.Match[str]) -> str:
        references.append(found[0])
        return f"\ue001{len(references) - 1}\ue001"

    def shown(value: Json) -> Json:
        if isinstance(value, dict):
            return {shown(key): shown(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(shown, value))
        return (
            _HIDDEN.sub(lambda found: references[int(found[1])], value) if isinstance(value, str) else value
        )

    quoted = _TEXT_OR_REFERENCE.sub(
        lambda m: f'"{_UNQUOTED}{m[0]}"' if m[1] else m[0], text.replace("\ue001", "")
    )
    check_shape(written := read_loosely(REFERENCE.sub(hide, quoted)), _DEEPEST_BODY)
    return shown(written)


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
    file: Selector = Field(default_factory=list)


class Body(Record):
    type: Text = "none"
    data: list[BodyPart] | Text = ""
    """Older files have one text."""

    @property
    def text(self) -> str:
        return (
            self.data if isinstance(self.data, str) else "".join(part.value or "" for part in self.data[:1])
        )

    def translate(self, step: Step) -> tuple[str, JsonObject | None]:
        """Its format and its expression."""
        parts = (
            self.data
            if isinstance(self.data, list)
            else [BodyPart(key=k, value=v) for k, v in _pairs(self.data)]
        )
        if self.type == "binary":
            return "file", step.read(parts[0].file).expression if parts else None
        if self.type in ("form-data", "x-www-form-urlencoded"):
            texts = _fields(step, ((p.key, p.value or "") for p in parts if p.key and p.type != "file")) or {}
            files = {p.key: step.read(p.file).expression for p in parts if p.key and p.type == "file"}
            fields = texts.get("object", {}) | files
            return "multipart" if self.type == "form-data" else "form", {"object": fields} if fields else None
        if self.type == "none" or not self.text.strip():
            return "text", None
        return self._json(step) if self.type == "json" else ("text", _text(step, "", self.text))

    def _json(self, step: Step) -> tuple[str, JsonObject]:
        if alone := REFERENCE.fullmatch(self.text.strip()):
            return "json_text", step.read(alone[1].split(".")).expression
        with suppress(ValueError):
            if isinstance(written := _parsed(self.text), dict | list) or not REFERENCE.search(self.text):
                return "json", _structure(step, written)
        if REFERENCE.search(self.text):  # its shape comes from the values
            return "json_text", _text(step, "", self.text)
        step.lose("unknown_reference", "The body is not JSON, and cannot be repaired. Write it anew.")
        return "json", {"path": str(nowhere("a JSON body"))}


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

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | Value:
        if parts[0] != "files":
            return output_at(node_id, *parts, is_printed=parts == ["body"])
        # A reply that is binary is a file, which is then the body.
        files = schema_of("array[file]")
        file = {name: path_of("nodes", node_id, "body", name) for name in files["items"]["properties"]}
        return Value({"first": [{"array": [{"object": file}]}, {"value": []}]}, files, may_be_null=False)

    def translate(self, step: Step) -> JsonObject:
        if not self.ssl_verify:
            step.lose("setting_ignored", "The server's certificate is always checked.")
        body_format, body = self.body.translate(step)
        config: JsonObject = {"method": self.method.upper()} | given(body_format=body and body_format)
        if not (
            self.error_strategy or self.retry_config.retry_enabled
        ):  # only then does a status fail in Dify
            config["accept_status"] = ["2xx", "3xx", "4xx", "5xx"]
        inputs = self._address(step) | self._headers(step) | given(body=body)
        return {
            "type": "http_request",
            "config": config,
            "inputs": inputs,
            "timeout_seconds": self._seconds(),
        }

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

    def _headers(self, step: Step) -> JsonObject:
        headers, login, token = [], self.authorization.config, None
        for name, value in _pairs(self.headers):
            if name.lower() == "authorization" and value.lower().startswith("bearer "):
                token = value.partition(" ")[2].strip()
            elif name.lower() != "content-type" or self.body.type != "form-data":  # it needs our boundary
                headers.append((name, value))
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
