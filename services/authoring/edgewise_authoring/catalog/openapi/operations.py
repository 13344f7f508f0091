"""Reads each operation of a document as an activity."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple, get_args
from urllib.parse import urlsplit

from pydantic import ValidationError

from edgewise.models.catalog import Unsupported
from edgewise_authoring.catalog.openapi.document import Document, Unusable, fields, listed, words
from edgewise_authoring.catalog.openapi.inputs import Inputs, bare_type, is_json
from edgewise_authoring.catalog.openapi.paging import paging_of, picks_a_page
from edgewise_authoring.catalog.openapi.port_types import Types
from edgewise_authoring.catalog.openapi.security import Security
from edgewise_core.canvas import OK
from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.api_operation import (
    BODY,
    ERROR_BODY,
    HAS_MORE,
    ApiSettings,
    Method,
    Operation,
    Paging,
)
from edgewise_core.nodes.tenant_activity import ActivityDeclaration, ActivityEndpoint
from edgewise_core.values import Json, JsonObject, preview
from edgewise_core.values.model import faults
from edgewise_platform.refusals import Invalid

_MOST_OPERATIONS = 5000
_BYTES_OF_A_TYPE = 40_000
_BYTES_OF_ALL_TYPES = 50_000_000
_LONGEST_TYPE = 100
_METHODS = (*map(str.lower, get_args(Method)), "trace")
_PAGING = "x-edgewise-paging"
_REDIRECTS = ("301", "302", "303", "307", "308")
_TEXT = re.compile(r"text/.*|.*[/+-](?:xml|yaml|ndjson|jsonl|javascript)")
_FILE_FIELDS = {"file_id": "string", "name": "string", "media_type": "string", "size": "integer"}
_SAVED_FILE: JsonObject = {
    "type": "object",
    "properties": {name: {"type": kind} for name, kind in _FILE_FIELDS.items()},
    "required": list(_FILE_FIELDS),
}
_NOTHING, _STRING = {"type": "null"}, {"type": "string"}
_STATUS = Port(type={"type": "integer", "examples": [200]}, description="Status of the reply")
_HEADERS = Port(type="object", description="Headers of the reply, by their lower-case names")
_MORE = Port(type="boolean", description="Whether there may be pages that were not read")


@dataclass(slots=True)
class Reading:
    title: str
    version: str
    declarations: dict[str, ActivityDeclaration] = field(default_factory=dict)
    unsupported: list[Unsupported] = field(default_factory=list)

    def remark(self, operation: str | None, message: str, *, is_left_out: bool = False) -> None:
        self.unsupported.append(Unsupported(operation=operation, message=message, is_left_out=is_left_out))


class _Stated(NamedTuple):
    method: str
    path: str
    item: JsonObject
    operation: JsonObject

    @property
    def label(self) -> str:
        return f"{self.method} {words(self.path, 300)}"


class _Replies(NamedTuple):
    body: JsonObject
    accept: str | None
    gives_file: bool
    has_link: bool


def read_api(content: bytes, settings: ApiSettings) -> Reading:
    document = Document(content)
    info = fields(document.root.get("info"))
    reading = Reading(words(info.get("title"), 200) or settings.name, words(str(info.get("version", "")), 50))
    stated = list(_operations(document, reading))
    if len(stated) > _MOST_OPERATIONS:
        raise Invalid("limit_exceeded", f"The document has over {_MOST_OPERATIONS:,} operations.")
    reader = _Reader(document, settings, reading, len(stated))
    for name, each in zip(_type_names(settings.name, stated), stated, strict=True):
        try:
            reading.declarations[name] = reader.declaration(each)
        except Unusable as why:
            reading.remark(each.label, f"{why}.", is_left_out=True)
        except ValidationError as error:
            at, fault = next(faults(error.errors()))
            reading.remark(each.label, f"{'.'.join(map(str, at))}: {fault}.".lstrip(": "), is_left_out=True)
    reader.remark_on_the_whole()
    if not reading.declarations:
        first = next((each for each in reading.unsupported if each.is_left_out), None)
        cause = f" {first.operation}: {first.message}" if first else ""
        raise Invalid("no_operations", f"The document has no operation that can be called.{cause}")
    return reading


def _operations(document: Document, reading: Reading) -> Iterator[_Stated]:
    for path, stated in fields(document.root.get("paths")).items():
        try:
            item = {} if path.startswith("x-") else document.resolved(stated)
        except Unusable as why:
            reading.remark(words(path, 300), f"{why}.", is_left_out=True)
            continue
        for method in _METHODS:
            if isinstance(item.get(method), dict):
                yield _Stated(method.upper(), path, item, item[method])


def _type_names(api: str, stated: list[_Stated]) -> list[str]:
    """A name never depends on the order of the document, so that no node comes to mean another call."""

    def plain(each: _Stated) -> str:
        given = words(each.operation.get("operationId"), 1000).replace("/", ".")
        has_letters = re.search(r"[A-Za-z0-9]", given)
        own = given if has_letters else f"{each.method.lower()}_{each.path.strip('/')}"
        return f"{api}.{re.sub(r'[^A-Za-z0-9_.-]+', '_', own).strip('_')}"

    names = list(map(plain, stated))
    uses = Counter(names)
    return [
        name
        if uses[name] == 1 and len(name) <= _LONGEST_TYPE
        else f"{name[: _LONGEST_TYPE - 9]}_{sha256(f'{each.method} {each.path}'.encode()).hexdigest()[:8]}"
        for name, each in zip(names, stated, strict=True)
    ]


class _Reader:
    def __init__(self, document: Document, settings: ApiSettings, reading: Reading, count: int) -> None:
        self._document = document
        self._settings = settings
        self._reading = reading
        self._security = Security(document, settings)
        self._sent, self._given = Types(document, is_sent=True), Types(document, is_sent=False)
        self._most_bytes = min(_BYTES_OF_A_TYPE, _BYTES_OF_ALL_TYPES // max(count, 1) // 2)
        self._bytes = 0

    def remark_on_the_whole(self) -> None:
        for why in sorted(self._sent.unresolved | self._given.unresolved)[:100]:
            self._reading.remark(None, f"{why}. What it describes may be of any type.")
        for remark in sorted(self._security.remarks):
            self._reading.remark(None, remark)
        if self._document.root.get("webhooks"):
            self._reading.remark(None, "Its webhooks are not imported. Receive them with a webhook trigger.")

    def declaration(self, stated: _Stated) -> ActivityDeclaration:
        operation, path = stated.operation, stated.path.partition("#")[0]
        if stated.method not in get_args(Method):
            raise Unusable(f"Edgewise sends no {stated.method}")
        server = self._server(stated)
        credentials = self._security.credentials(operation, server)
        inputs = Inputs(self._document, self._sent)
        parameters = [*listed(stated.item.get("parameters")), *listed(operation.get("parameters"))]
        inputs.add_parameters(path, parameters, credentials)
        inputs.add_body(self._document.resolved(operation.get("requestBody")), self._most_bytes)
        responses = {code.upper(): each for code, each in fields(operation.get("responses")).items()}
        replies, statuses = self._replies(responses, inputs), _other_statuses(stated.method, responses)
        paging = self._paging(stated, inputs, replies)
        outputs = {BODY: Port(type=replies.body or "any", description="The reply, on the outcome ok")}
        outputs |= {HAS_MORE: _MORE} if paging else {}
        outputs |= {"status_code": _STATUS, "headers": _HEADERS}
        if statuses:
            outputs[ERROR_BODY] = Port(description="The reply, on any other outcome")
        self._count([*inputs.ports.values(), *outputs.values()])
        summary, description = words(operation.get("summary"), 200), words(operation.get("description"), 1000)
        declaration = ActivityDeclaration(
            name=re.sub(r"[\x00-\x1f]", "", summary) or None,
            description=("Deprecated. " if operation.get("deprecated") else "")
            + (description or summary or stated.label),
            inputs=inputs.ports,
            outputs=outputs,
            outcomes=[OK, *statuses],
            endpoint=ActivityEndpoint(
                url=server,
                operation=Operation(
                    api=self._settings,
                    method=stated.method,  # type: ignore[arg-type]
                    path=path,
                    parameters=inputs.parameters,
                    body=inputs.body,
                    accept=replies.accept,
                    gives_file=replies.gives_file,
                    credentials=credentials,
                    paging=paging,
                ),
            ),
        )
        if operation.get("callbacks"):
            inputs.remarks.append("Its callbacks are not imported. Receive them with a webhook trigger.")
        for remark in inputs.remarks:
            self._reading.remark(stated.label, remark)
        return declaration

    def _count(self, ports: list[Port]) -> None:
        self._bytes += sum(len(str(each.type)) + len(each.description) + 100 for each in ports)
        if self._bytes > 2 * _BYTES_OF_ALL_TYPES:
            raise Invalid("limit_exceeded", "The document's types are too large. Import it in parts.")

    def _server(self, stated: _Stated) -> str:
        levels = (stated.operation, stated.item, self._document.root)
        server = next((fields(each["servers"][0]) for each in levels if listed(each.get("servers"))), {})
        defaults = {
            name: fields(each).get("default") for name, each in fields(server.get("variables")).items()
        }
        url = re.sub(
            r"\{([^{}]*)\}",
            lambda found: found[0] if defaults.get(found[1]) is None else str(defaults[found[1]]),
            str(server.get("url", "")),
        )
        if given := self._settings.server:
            is_host_alone = not urlsplit(given).path.strip("/")
            url = given.rstrip("/") + (url if is_host_alone and re.match(r"/(?!/)", url) else "")
        if not re.fullmatch(r"(?i)https?://[^@?#{}/]+(/[^?#{}]*)?", url):
            named = "names no server" if not url else "has no server that is a plain web address"
            raise Unusable(f"The document {named}. Give one as `server`, such as https://api.example.com")
        return url.rstrip("/")

    def _replies(self, responses: JsonObject, inputs: Inputs) -> _Replies:
        successes = [each for code, each in responses.items() if code.startswith("2")]
        try:
            found = [self._document.resolved(each) for each in successes]
        except Unusable as why:
            inputs.remarks.append(f"{why}. Its reply may be of any type.")
            found = []
        media = {name: None for each in found for name in fields(each.get("content"))}
        accept = min(
            media, key=lambda name: (not is_json(name), bare_type(name) != "application/json"), default=""
        )
        is_untold = "*" in accept and not is_json(accept)
        gives_file = bool(accept) and not (is_json(accept) or is_untold or _TEXT.fullmatch(bare_type(accept)))
        options: list[Json] = []
        for code, each in zip([code for code in responses if code.startswith("2")], found, strict=False):
            content = fields(each.get("content"))
            if accept not in content:
                options.append(_NOTHING if code in ("204", "205") else {})
            elif is_json(accept) or is_untold:
                options.append(fields(content[accept]).get("schema"))
            else:
                gives_file |= fields(fields(content[accept]).get("schema")).get("format") == "binary"
                options.append(_SAVED_FILE if gives_file else _STRING)
        # A success with no content is taken to have none, where another describes it.
        options = [each if each or not any(options) else _NOTHING for each in options]
        body = self._given.of(options, self._most_bytes) if options else {}
        if body.get("format") == "binary":
            body, gives_file = _SAVED_FILE, True
        elif is_untold and body.get("type") in ("object", "array"):
            accept = "application/json, */*;q=0.1"
        has_link = any(name.lower() == "link" for each in found for name in fields(each.get("headers")))
        return _Replies(body, accept or None, gives_file, has_link)

    def _paging(self, stated: _Stated, inputs: Inputs, replies: _Replies) -> Paging | None:
        if (told := stated.operation.get(_PAGING)) is not None:
            paging = Paging.model_validate(told) if told else None
            if paging and paging.kind not in ("link", "url") and paging.parameter not in inputs.parameters:
                raise Unusable(
                    f"Its {_PAGING} names the parameter {preview(paging.parameter)}, which it lacks"
                )
            return paging
        paging = None
        if stated.method == "GET":
            paging = paging_of(inputs.parameters, inputs.ports, replies.body, has_link=replies.has_link)
        if not paging and picks_a_page(inputs.parameters):
            inputs.remarks.append("How it is paged cannot be told, so a node reads one page.")
        return paging


def _other_statuses(method: str, responses: JsonObject) -> list[str]:
    followed = _REDIRECTS if method in ("GET", "HEAD") else ()
    return sorted(
        code for code in responses if re.fullmatch(r"[345](\d\d|XX)", code) and code not in followed
    )
