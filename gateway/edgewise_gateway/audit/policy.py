"""Which requests the audit log records, and what it may keep of them.

Every request but a GET is recorded unless it is exempt here, so a new route is recorded from its first day.
"""

import re
from collections.abc import Iterable

from edgewise_core.values import Json, JsonObject

EXEMPT = {
    "a run is its own record": (
        "/workflows/{workflow_id}/runs",
        "/workflows/{workflow_id}/runs/batch",
        "/hooks/{token}",
    ),
    "it changes nothing": (
        "/imports/cells",
        "/imports/inspect",
        "/knowledge-bases/{knowledge_base_id}/search",
        "/query",
        "/reason",
        "/workflows/{workflow_id}/check",
        "/workflows/{workflow_id}/formula",
        "/workflows/{workflow_id}/proofs",
        "/workflows/{workflow_id}/query",
        "/workflows/{workflow_id}/query/semantic/edges",
        "/workflows/{workflow_id}/reason",
        "/workflows/{workflow_id}/relations/diff",
        "/workflows/{workflow_id}/validate",
    ),
    "each call that it makes is recorded": (
        "/assistant/conversations",
        "/assistant/conversations/{chat_id}/cancel",
        "/assistant/conversations/{chat_id}/messages",
        "/mcp",
        "/tools/{name}",
    ),
}
"""POST routes, by the reason."""

RECORDED_READS = (
    "/backtests/{backtest_id}/rows",
    "/callbacks/secret",
    "/files/{file_id}/content",
    "/workflows/{workflow_id}/export",
)
"""Besides any reply that says that it shows sensitive fields."""

UNKEPT_PARAMETERS = frozenset({"conversation_id", "reference", "token"})
"""Parts of a path that may name a person or open a door. An entry could never be rid of them."""

_IDS = ("id", "workflow_id", "run_id", "run_ids", "file_id", "customer_id", "user_id", "waiting_id", "branch")
_KEPT = frozenset(
    {*_IDS, "version", "compare_to", "format", "role", "installation_admin", "hosts", "allow_code"}
    | {"force", "shadow", "share", "dry_run", "changed", "require_base_version", "outcome"}
    | {"require_approval", "revision", "number"}
)
_NAMED_BY_THEIR_MAKER = re.compile(r"/(keys|users|tenants|catalog/openapi|.*/branches)")
_LONGEST = 255


def _matcher(templates: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.sub(r"\{\w+\}", "[^/]+", template) for template in templates))


_EXEMPT = _matcher(template for templates in EXEMPT.values() for template in templates)
_RECORDED_READS = _matcher(RECORDED_READS)


def is_change(method: str, path: str) -> bool:
    return method not in ("GET", "HEAD", "OPTIONS") and not (method == "POST" and _EXEMPT.fullmatch(path))


def is_recorded_read(method: str, path: str) -> bool:
    return method == "GET" and _RECORDED_READS.fullmatch(path) is not None


def details_in(document: Json, template: str) -> JsonObject:
    """Only fields that are known to be harmless, as a new one may hold anything."""
    if not isinstance(document, dict):
        return {}
    kept = _KEPT | {"name"} if _NAMED_BY_THEIR_MAKER.fullmatch(template) else _KEPT
    if template.startswith("/workflows") or template == "/imports":
        kept -= {"user_id"}  # there it is a label of the caller's choosing
    return {name: value for name, value in document.items() if name in kept and _is_plain(value)}


def subjects_in(details: JsonObject) -> list[str]:
    named = (details[name] for name in (*_IDS, "name") if name in details)
    return sorted({str(each) for value in named for each in (value if isinstance(value, list) else [value])})


def _is_plain(value: Json) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) and _is_plain(item) for item in value)
    if isinstance(value, str):
        return len(value) <= _LONGEST and "\0" not in value
    return value is not None and not isinstance(value, dict)
