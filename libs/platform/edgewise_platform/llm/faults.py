"""Reads what a server says of a failure, whichever way it wraps it."""

from edgewise_core.values import Json, preview
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError

_BY_STATUS = {
    401: ("model_unauthorized", "did not accept the key"),
    402: ("model_quota_exceeded", "says that the quota is used up"),
    403: ("model_unauthorized", "does not allow this call"),
    404: ("model_not_found", "knows no such model or path"),
    408: ("model_timeout", "gave up waiting"),
    410: ("model_not_found", "no longer has this model or path"),
    429: ("model_rate_limited", "is limiting the rate of calls"),
}
_FILTERED = ("content_filter", "content_policy_violation", "moderation_blocked", "data_inspection_failed")
_REDIRECTS, _FAILURES, _OUTAGES = range(300, 400), range(400, 600), range(500, 600)
_LONGEST_COMPLAINT = 5000


def fault_in(reply: Json) -> Json:
    """The error in a reply of status 200, which a router sends before it knows how the call will end."""
    match reply:
        case {"error": fault} | {"choices": [{"error": fault}, *_]} if fault:
            return fault
    return None


def status_in(fault: Json) -> int | None:
    match fault:
        case {"code": int() | str() as code} if str(code) in map(str, _FAILURES):
            return int(code)
        case {"type": "invalid_request_error"}:
            return 400
    return None


def error_of(endpoint: Endpoint, status: int, fault: Json, retry_after: float | None = None) -> ModelError:
    code, what = _meaning(status, fault)
    message = f"The server of the model {endpoint.model!r} {what} (HTTP {status}){quoted(endpoint, fault)}."
    error = ModelError(code, message, retry_after=retry_after)
    parameter = fault.get("param") if isinstance(fault, dict) else None
    error.status, error.complaint = status, f"{parameter or ''} {_said(fault)}"[:_LONGEST_COMPLAINT]
    return error


def quoted(endpoint: Endpoint, fault: Json) -> str:
    text = _said(fault).encode(errors="replace").decode()
    if endpoint.api_key:
        text = text.replace(endpoint.api_key, "[key]")
    return f": {preview(text, 500)}" if text else ""


def _said(fault: Json) -> str:
    match fault:
        case [{"error": inner}]:
            return _said(inner)
        case {"metadata": {"raw": raw}} if raw:  # from the provider behind a router
            return f"{fault.get('message') or 'Its provider said'}: {raw}"
        case {"message": said} | {"detail": said} if said:
            return str(said)
    return str(fault or "")


def _meaning(status: int, fault: Json) -> tuple[str, str]:
    match fault:
        case {"code": "insufficient_quota"}:
            return _BY_STATUS[402]
        case {"code": code} if code in _FILTERED:
            return "model_refused", "refused the content"
        case {"metadata": {"flagged_input": _}}:
            return "model_refused", "refused the content"
    if status in _OUTAGES:
        return "model_unavailable", "failed"
    if status in _REDIRECTS:
        return "model_bad_response", "redirects elsewhere, which is not followed"
    return _BY_STATUS.get(status, ("model_bad_request", "rejected the request"))
