"""The nodes `clock` and `web_page`."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import Json, NodeFailure, as_text, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.egress.http import Egress, web_url
from edgewise_platform.extraction.documents import ExtractionError
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.settings import Settings

_USUAL_FORMAT = "%Y-%m-%d %H:%M:%S %Z"
_LONGEST_FORMAT = 200
_SPELLINGS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d")
"""Unlike ISO 8601, these allow 2026-3-1 9:05."""
_SECONDS = re.compile(r"-?[0-9]{1,12}(\.[0-9]+)?")


async def clock(call: EffectCall) -> Finished:
    inputs = call.inputs
    pattern = inputs.get("format") or _USUAL_FORMAT
    if len(pattern) > _LONGEST_FORMAT:
        raise NodeFailure("invalid_arguments", f"A format may have {_LONGEST_FORMAT} characters.")
    try:
        moment = _moment(inputs.get("time"), _zone(inputs.get("from_time_zone")))
        moment = moment.astimezone(_zone(inputs.get("time_zone")))
        # The C library's %s would take the time to be in the machine's own zone.
        pattern = re.sub("%.", lambda m: str(int(moment.timestamp())) if m[0] == "%s" else m[0], pattern)
        return Finished({"text": moment.strftime(pattern)})
    except (ValueError, OverflowError):
        message = f"{preview(inputs.get('time'))} is not a time such as 2026-03-01 14:30:00."
        raise NodeFailure("invalid_arguments", message) from None


def _zone(name: str | None) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (KeyError, ValueError, OSError):
        message = f"{preview(name)} is not a time zone such as Europe/Berlin."
        raise NodeFailure("invalid_arguments", message) from None


def _moment(written: Json, zone: ZoneInfo) -> datetime:
    if written is None:
        return datetime.now(UTC)
    if _SECONDS.fullmatch(text := as_text(written).strip()):
        return datetime.fromtimestamp(float(text), UTC)
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(text, spelling).replace(tzinfo=zone)
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


async def web_page(egress: Egress, extractor: Extractor, settings: Settings, call: EffectCall) -> Finished:
    url, agent = web_url(call.inputs["url"].strip()), " ".join((call.inputs.get("user_agent") or "").split())
    reply = await egress.request(
        "GET",
        url,
        headers={"user-agent": agent} if agent else {},
        follow_redirects=True,
        max_file_bytes=settings.max_upload_bytes,
        permit_redirect=call.secrets.permit_redirect,
    )
    if not reply.is_success:
        raise reply.failure(url.host or "")
    try:
        page = await extractor.extract(
            reply.content,
            media_type=reply.media_type,
            max_characters=settings.max_value_bytes,
            encoding=reply.charset,
        )
    except ExtractionError as error:
        raise NodeFailure(error.code, error.message) from None
    return Finished({"text": page.text})
