"""Which service answers which path."""

import re

GATEWAY = "gateway"
SERVICES = ("authoring", "reasoner", "executor", "graphrag", "assistant")
PUBLIC_PATHS = frozenset({"/health", "/ready", "/login", "/docs", "/openapi.json"})

_TOKEN_PREFIXES = ("/hooks/", "/downloads/")
_BY_FIRST_SEGMENT = {
    "workflows": "authoring",
    "imports": "authoring",
    "catalog": "authoring",
    "reason": "reasoner",
    "runs": "executor",
    "trials": "executor",
    "waits": "executor",
    "backtests": "executor",
    "hooks": "executor",
    "callbacks": "executor",
    "secrets": "executor",
    "models": "executor",
    "usage": "executor",
    "files": "executor",
    "downloads": "executor",
    "query": "graphrag",
    "index": "graphrag",
    "knowledge-bases": "graphrag",
    "tools": "assistant",
    "mcp": "assistant",
    "assistant": "assistant",
}
_UNDER_A_WORKFLOW = {
    "deletion": None,
    "feedback": "reasoner",
    "reason": "reasoner",
    "runs": "executor",
    "statistics": "executor",
    "readiness": "executor",
    "rollout": "executor",
    "triggers": "executor",
    "conversations": "executor",
    "backtests": "executor",
    "proofs": "reasoner",
    "query": "graphrag",
}
_UPLOADS = re.compile(
    r"/files|/imports(/inspect)?|/catalog/(activities|openapi)|/knowledge-bases/[^/]*/documents"
    r"|/workflows/[^/]*/backtests"
)
_SEGMENTS = re.compile(r"/([^/]*)(?:/[^/]*/([^/]*))?")


def service_for(path: str) -> str | None:
    """None for the gateway's own routes."""
    match = _SEGMENTS.match(path)
    if not match:
        return None
    if match[1] == "workflows" and match[2] in _UNDER_A_WORKFLOW:
        return _UNDER_A_WORKFLOW[match[2]]
    return _BY_FIRST_SEGMENT.get(match[1])


def is_own_credential(path: str) -> bool:
    """Whether the path holds a token that its service checks, so that no key is needed."""
    return path.startswith(_TOKEN_PREFIXES)


def takes_upload(path: str) -> bool:
    return _UPLOADS.fullmatch(path) is not None


def has_slash_in_id(raw_path: bytes) -> bool:
    """Routes are matched after decoding, so an escaped slash in an id would lead to another route."""
    if raw_path.startswith(b"/models/"):  # their names have slashes, which generated clients escape
        return False
    return b"%2f" in b"".join(raw_path.lower().split(b"/")[:3])
