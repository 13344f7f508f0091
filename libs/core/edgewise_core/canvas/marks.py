"""Remembers which fields of a node or an edge the server filled in.

Each such field has a fingerprint under `derived`. A field that still matches it is worked out afresh, so it
follows later edits; one that does not is the author's. The fingerprints travel with the canvas, so this also
holds for a stale copy or an exported one.
"""

import hashlib

from pydantic import BaseModel

from edgewise_core.values import Json, JsonObject, canonical

INPUTS = "inputs."
"""The start of the mark for one of a node's bindings."""


def fingerprint(value: Json) -> str:
    plain = value.model_dump() if isinstance(value, BaseModel) else value
    return hashlib.blake2b(canonical(plain).encode(), digest_size=4).hexdigest()


def _marked_value(part: JsonObject, mark: str) -> Json:
    return (
        part.get("inputs", {}).get(mark.removeprefix(INPUTS)) if mark.startswith(INPUTS) else part.get(mark)
    )


def intact_marks(part: JsonObject) -> list[str]:
    """Of a node or an edge given as JSON: the fields that are still as they were derived."""
    return [
        mark
        for mark, known in part.get("derived", {}).items()
        if known == fingerprint(_marked_value(part, mark))
    ]


def renew_marks(part: JsonObject, marks: list[str]) -> None:
    """Keeps these fields derived although they were changed."""
    for mark in marks:
        part["derived"][mark] = fingerprint(_marked_value(part, mark))
