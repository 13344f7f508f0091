"""One OpenAPI document for the whole API."""

from collections.abc import Iterable

from edgewise_core.values import JsonObject
from edgewise_gateway.routing import PUBLIC_PATHS, is_own_credential

_DESCRIPTION = """\
Stores workflows as typed graphs, keeps every version, suggests their edges, runs them and searches them.

Send your key as `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents with a stable `code`.
Expect later releases to add error codes, statuses, event types and reply fields.
"""


def merge_contracts(own: JsonObject, services: Iterable[JsonObject]) -> JsonObject:
    paths: dict[str, JsonObject] = {}
    schemas: JsonObject = {}
    for document in (*services, own):
        for path, operations in document["paths"].items():
            security: JsonObject = {"security": []} if path in PUBLIC_PATHS or is_own_credential(path) else {}
            paths.setdefault(path, {}).update(
                {method: entry | security for method, entry in operations.items()}
            )
        for name, schema in document["components"]["schemas"].items():
            if schemas.setdefault(name, schema) != schema:
                raise ValueError(f"Two services mean different things by the schema {name}.")
    return {
        "openapi": own["openapi"],
        "info": own["info"] | {"title": "Edgewise", "description": _DESCRIPTION},
        "security": [{"key": []}],
        "paths": {path: paths[path] for path in sorted(paths, key=PUBLIC_PATHS.__contains__)},
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": dict(sorted(schemas.items())),
        },
    }
