"""An OpenAPI document, whose parts may be of any shape. A reference is followed only within it."""

import re

from edgewise.formats.documents import read_document
from edgewise_core.values import Json, JsonObject, preview
from edgewise_core.values.schemas import referred_to
from edgewise_platform.refusals import Invalid

_LONGEST_REF_CHAIN = 20


class Unusable(Exception):
    """Says why a part of the document cannot be used."""


def fields(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def words(value: Json, most: int) -> str:
    """On one line."""
    text = " ".join(value[: most * 2].replace("\0", "").split()) if isinstance(value, str) else ""
    return text if len(text) <= most else f"{text[: most - 1]}…"


class Document:
    def __init__(self, content: bytes) -> None:
        self.root = fields(read_document(content))
        if "swagger" in self.root:
            raise Invalid("unknown_format", "This is a Swagger 2.0 document. Convert it to OpenAPI 3 first.")
        if "openapi" not in self.root:
            raise Invalid("unknown_format", "This is no OpenAPI document, as it has no field `openapi`.")
        if not re.match(r"3\.[01](?!\d)", str(version := self.root["openapi"])):
            raise Invalid("unknown_format", f"OpenAPI {preview(version)} cannot be read, only 3.0 and 3.1.")

    def target(self, ref: str) -> Json:
        if not ref.startswith("#/"):
            raise Unusable(f"{preview(ref, 100)} is outside the document, and nothing is fetched")
        found = referred_to(self.root, ref)
        if not isinstance(found, dict | bool):
            raise Unusable(f"{preview(ref, 100)} leads nowhere")
        return found

    def resolved(self, value: Json) -> JsonObject:
        for _ in range(_LONGEST_REF_CHAIN):
            if not isinstance(ref := fields(value).get("$ref"), str):
                return fields(value)
            value = self.target(ref)
        raise Unusable(f"{preview(ref, 100)} leads only to other references")
