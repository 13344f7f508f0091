import asyncio
import re
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from urllib.parse import urlencode

import aiohttp

from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.http_request import HttpRequest
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, preview
from edgewise_core.values.wire import OutOfRange, dump_json, load_foreign
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.store.files.store import Files, as_value
from edgewise_platform.egress.http import Egress, HttpReply, web_url
from edgewise_platform.loose_json import read_loosely
from edgewise_platform.settings import Settings

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_BOUNDARY = re.compile(r"(?i);\s*boundary=[^;]*")
_FRAMING = ("content-length", "transfer-encoding", "connection", "upgrade")
_MEDIA_TYPES = {
    "json": "application/json",
    "form": "application/x-www-form-urlencoded",
    "text": "text/plain; charset=utf-8",
}
_BINARY_TYPE = re.compile(r"(?:image|audio|video|font)/(?!svg).*|application/(?:pdf|g?zip|.*protobuf)")
_BINARY_START = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x1f\x8b")
_ESCAPED_IN_NAMES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})  # as browsers do


async def http_request(egress: Egress, files: Files, settings: Settings, call: EffectCall) -> Finished:
    config, inputs = call.config(HttpRequest), call.inputs
    url = web_url(inputs["url"]).extend_query(_pairs(inputs, "query"))
    headers, content = {"idempotency-key": call.idempotency_key} | _headers(inputs), None
    if "body" in inputs:
        media_type, content = await _content(files, settings.max_upload_bytes, call)
        stated = headers.setdefault("content-type", media_type)
        if config.body_format == "multipart":  # only Edgewise knows the boundary
            headers["content-type"] = f"{_BOUNDARY.sub('', stated)};{media_type.partition(';')[2]}"
    reply = await egress.request(
        config.method,
        url,
        headers=headers,
        content=content,
        follow_redirects=config.follow_redirects,
        max_bytes=settings.max_upload_bytes if config.reply_format == "file" else None,
        max_file_bytes=settings.max_upload_bytes,
        permit_redirect=call.secrets.permit_redirect,
    )
    if not config.accepts(reply.status):
        raise reply.failure(url.host or "")
    body = await body_of(reply, config, files, settings, call)
    return Finished({"status_code": reply.status, "body": body, "headers": reply.headers})


async def body_of(
    reply: HttpReply, config: HttpRequest, files: Files, settings: Settings, call: EffectCall
) -> Json:
    if (text := await _text(reply, config, settings.max_value_bytes)) is None:
        return await _saved(files, call, reply)
    return _parsed(text) if reply.says_it_is_json else text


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


async def _content(files: Files, max_bytes: int, call: EffectCall) -> tuple[str, bytes]:
    """With its media type."""
    body = call.inputs["body"]
    match body_format := call.config(HttpRequest).body_format:
        case "file":
            file, content = await files.read(call.tenant_id, body)
            return file.media_type, content
        case "multipart":
            return await multipart(files, max_bytes, call, _object(call.inputs, "body"), {})
        case "json_text":
            value = await asyncio.to_thread(_repaired, body) if isinstance(body, str) else body
            return _MEDIA_TYPES["json"], dump_json(value)
        case "form":
            content = urlencode(_pairs(call.inputs, "body")).encode()
        case _:
            content = dump_json(body) if body_format == "json" else as_text(body).encode()
    return _MEDIA_TYPES[body_format], content


def _repaired(text: str) -> Json:
    try:
        return read_loosely(text)
    except ValueError:
        raise NodeFailure("invalid_request", f"The body should be JSON, but is {preview(text)}.") from None


async def multipart(
    files: Files, max_bytes: int, call: EffectCall, fields: JsonObject, media_types: Mapping[str, str]
) -> tuple[str, bytes]:
    """`media_types` are those of the fields that are neither files nor plain text."""
    # Servers refuse a repeated key with another body, so the boundary is the same in every attempt.
    form = aiohttp.MultipartWriter("form-data", boundary=sha256(call.idempotency_key.encode()).hexdigest())
    file_bytes = 0
    for name, value in fields.items():
        for item in value if isinstance(value, list) else [value]:
            disposition = f'form-data; name="{name.translate(_ESCAPED_IN_NAMES)}"'
            if isinstance(item, dict) and "file_id" in item:
                file, content = await files.read(call.tenant_id, item)
                if (file_bytes := file_bytes + file.size) > max_bytes:
                    message = f"The files are over {max_bytes:,} bytes (the limit max_upload_bytes)."
                    raise NodeFailure("limit_exceeded", message)
                disposition += f'; filename="{file.name.translate(_ESCAPED_IN_NAMES)}"'
                form.append(content, {"Content-Disposition": disposition, "Content-Type": file.media_type})
            elif item is not None:
                stated = {"Content-Type": media_types[name]} if name in media_types else {}
                form.append(as_text(item), {"Content-Disposition": disposition, **stated})
    return form.content_type, await form.as_bytes()


def _headers(inputs: JsonObject) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in _pairs(inputs, "headers"):
        headers[name.lower()] = f"{headers[name.lower()]}, {value}" if name.lower() in headers else value
    if inputs.get("bearer_token") is not None:
        headers["authorization"] = f"Bearer {as_text(inputs['bearer_token'])}"
    if login := _object(inputs, "basic_auth"):
        pair = ":".join(as_text(login.get(part, "")) for part in ("username", "password"))
        headers["authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    return sendable(headers)


def sendable(headers: dict[str, str]) -> dict[str, str]:
    """Their names are in lower case."""
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name in _FRAMING:
            raise NodeFailure("invalid_request", f"A request cannot have a header named {preview(name)}.")
        if _CONTROL.search(value):
            raise NodeFailure(
                "invalid_request", f"The header {name} has a line break or a control character."
            )
    return headers


async def _text(reply: HttpReply, config: HttpRequest, max_bytes: int) -> str | None:
    """None for a reply that is a file."""
    content = reply.content
    is_binary = _BINARY_TYPE.fullmatch(reply.media_type) or content.startswith(_BINARY_START)
    if config.reply_format == "file" or (content and is_binary) or len(content) > max_bytes:
        return None
    try:
        if not (reply.says_it_is_text or reply.charset or config.encoding):
            return None if b"\0" in content else content.decode("utf-8-sig")
        if content.isascii():
            return reply.text(config.encoding)
        return await asyncio.to_thread(reply.text, config.encoding)
    except UnicodeError:
        return None
    except NodeFailure as failure:
        # Some servers add a charset to every type.
        if failure.code == "binary_reply" or not (reply.says_it_is_text or config.encoding):
            return None
        raise


async def _saved(files: Files, call: EffectCall, reply: HttpReply) -> JsonObject:
    redactor = call.secrets.redactor
    file = await files.save(
        call.tenant_id,
        redactor.message(reply.name),
        await asyncio.to_thread(redactor.content, reply.content),
        reply.media_type,
        run_id=call.run_id,
        key=call.idempotency_key,
        is_sensitive=call.is_sensitive,
    )
    return as_value(file)


def _parsed(text: str) -> Json:
    try:
        return load_foreign(text)
    except OutOfRange as error:
        raise NodeFailure("invalid_result", f"The reply cannot be used: {error}.") from None
    except ValueError:
        return text
