"""What was posted to a webhook, as the inputs of a run."""

import gzip
import hashlib
import io
import re
import zlib
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

from python_multipart import FormParser
from python_multipart.multipart import Field, File, parse_options_header

from edgewise_core.values import Json, JsonObject, canonical, schemas
from edgewise_core.values.wire import load_foreign
from edgewise_platform.extraction.encodings import decode
from edgewise_platform.refusals import TooLarge, Unreadable, over_limit
from edgewise_platform.settings import Settings
from edgewise_platform.web.routing import parse_body

_MOST_FIELDS = 1000
_MOST_FILES = 100
_AS_A_FORM = re.compile(rb'[^\s"{\[<=\xef][^\r\n"{<=]*+=')
_BRACKETED = re.compile(r"([^\[]+)\[([^\[\]]+)](\[.*|)")
_TRUTHS = {
    "true": True,
    "on": True,
    "yes": True,
    "1": True,
    "false": False,
    "off": False,
    "no": False,
    "0": False,
}


class Upload(NamedTuple):
    name: str
    media_type: str
    content: bytes


class Delivery(NamedTuple):
    """Has a document of JSON, or the fields and the files of a form."""

    document: Json
    fields: list[tuple[str, str]]
    uploads: list[tuple[str, Upload]]

    def fingerprint(self) -> bytes:
        """The same for a repeat, whatever its spacing or its boundary."""
        files = [[name, each.name, hashlib.sha256(each.content).hexdigest()] for name, each in self.uploads]
        return canonical([self.fields, files] if self.fields or files else self.document).encode()


def unpacked(body: bytes, content_encoding: str, max_bytes: int) -> bytes:
    if (coding := content_encoding.strip().lower()) in ("", "identity"):
        return body
    if coding not in ("gzip", "x-gzip"):
        raise Unreadable("invalid_body", f"The body is packed with {coding[:40]!r}. Use gzip, or nothing.")
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(body)).read(max_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise Unreadable("invalid_body", "The body is not whole gzip, as Content-Encoding says.") from None
    if len(content) > max_bytes:
        raise over_limit("max_body_bytes", f"The body unpacks to over {max_bytes:,} bytes", TooLarge)
    return content


def read_delivery(body: bytes, content_type: str, settings: Settings) -> Delivery:
    kind, options = parse_options_header(content_type)
    try:
        if kind.lower() == b"multipart/form-data":
            return _multipart(body, options.get(b"boundary", b""))
        # `curl -d` says that JSON is a form too.
        if kind.lower() == b"application/x-www-form-urlencoded" and _AS_A_FORM.match(body):
            return Delivery({}, form_fields(body, options.get(b"charset", b"utf-8")), [])
    except ValueError as error:
        raise Unreadable("invalid_body", f"The form cannot be read: {error}.") from None
    return Delivery(parse_body(body, settings), [], [])


def form_fields(encoded: bytes, charset: bytes = b"utf-8") -> list[tuple[str, str]]:
    """Raises ValueError."""
    pairs = parse_qsl(
        encoded.decode("latin-1"), keep_blank_values=True, encoding="latin-1", max_num_fields=_MOST_FIELDS
    )
    return [
        (_text(name.encode("latin-1"), charset), _text(text.encode("latin-1"), charset))
        for name, text in pairs
    ]


def _text(content: bytes | None, charset: bytes = b"utf-8") -> str:
    try:
        if charset.lower() in (b"utf-8", b"utf8"):
            return (content or b"").decode()
        return decode(content or b"", charset.decode("latin-1"))[0]
    except ValueError:
        raise ValueError(f"a field is not text in {charset[:40].decode('latin-1')}") from None


def _multipart(body: bytes, boundary: bytes) -> Delivery:
    delivery, ended = Delivery({}, [], []), []

    def on_field(field: Field) -> None:
        charset = parse_options_header(field.content_type)[1].get(b"charset", b"utf-8")
        delivery.fields.append((_text(field.field_name), _text(field.value, charset)))
        if len(delivery.fields) > _MOST_FIELDS:
            raise ValueError(f"it has over {_MOST_FIELDS:,} fields")

    def on_file(file: File) -> None:
        file.file_object.seek(0)
        upload = Upload(_text(file.file_name), file.content_type or "", file.file_object.read())
        if upload.name or upload.content:  # a browser sends a file that was not chosen as an empty one
            delivery.uploads.append((_text(file.field_name), upload))
        if len(delivery.uploads) > _MOST_FILES:
            raise ValueError(f"it has over {_MOST_FILES} files")

    config = {"MAX_MEMORY_FILE_SIZE": len(body)}
    parser = FormParser(
        "multipart/form-data", on_field, on_file, lambda: ended.append(True), boundary or None, config=config
    )
    parser.write(body)
    if not ended:
        raise ValueError("it is cut short")
    return delivery


def typed(fields: list[tuple[str, Json]], declared: dict[str, JsonObject]) -> JsonObject:
    """A form has only texts. One that does not fit its input stays text, for the contract to refuse."""
    by_name, within = defaultdict(list), defaultdict(list)
    for name, value in fields:
        inner = None if name in declared else _BRACKETED.fullmatch(name)
        if inner and _kinds(declared.get(inner[1], {})) & {"object", "array"}:
            within[inner[1]].append((inner[2] + inner[3], value))
        else:
            by_name[name if name in declared else name.removesuffix("[]")].append(value)
    inputs = {name: _nested(parts, declared[name]) for name, parts in within.items()}
    for name, given in by_name.items():
        schema = declared.get(name, {})
        kinds = _kinds(schema)
        values = [value for value in given if value != "" or not kinds or "string" in kinds]
        read = [_as_declared(value, schema) for value in values]
        if kinds == {"boolean"} and read == [False, True]:  # a hidden field, and the checkbox after it
            inputs[name] = True
        elif len(read) == 1 and (isinstance(read[0], list) or "array" not in kinds or "string" in kinds):
            inputs[name] = read[0]
        elif values:
            inputs[name] = [_as_declared(value, schemas.items(schema)) for value in values]
    return inputs


def _nested(fields: list[tuple[str, Json]], schema: JsonObject) -> Json:
    """From `address[town]` or `lines[0][sum]`, as PHP, Rails and jQuery write them."""
    keys = {name.partition("[")[0] for name, _ in fields}
    if "array" not in _kinds(schema) or not all(key.isdecimal() for key in keys):
        return typed(fields, schemas.properties(schema))
    items = typed(fields, dict.fromkeys(keys, schemas.items(schema)))
    if items.keys() - keys:  # they have fields, where the contract says nothing of any
        return items
    return [items[key] for key in sorted(items, key=lambda key: (len(key), key))]


def _kinds(schema: JsonObject) -> set[str]:
    forms = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    kinds = {kind for form in forms if isinstance(form, dict) for kind in schemas.json_types(form)}
    is_numbered = (choices := schema.get("enum")) and all(type(each) in (int, float) for each in choices)
    return kinds or ({"number"} if is_numbered else set())


def _as_declared(value: Json, schema: JsonObject) -> Json:
    kinds = _kinds(schema)
    if not isinstance(value, str) or not kinds or "string" in kinds:
        return value
    if "boolean" in kinds and value.lower() in _TRUTHS:
        return _TRUTHS[value.lower()]
    with suppress(ValueError):
        return load_foreign(re.sub(r"^\s*\+?0*(?=[0-9])", "", value))
    return value


def named(document: Json, declared: dict[str, JsonObject]) -> JsonObject:
    """A list is the one input that takes a list, or else `items`."""
    if isinstance(document, dict):
        return document
    if not isinstance(document, list):
        raise Unreadable("invalid_body", "The body should be an object, a list or a form.")
    lists = [name for name, schema in declared.items() if "array" in _kinds(schema)]
    return {lists[0] if len(lists) == 1 else "items": document}
