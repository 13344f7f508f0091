"""Arguments that many calls take."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import TypeAlias

from edgewise_core.canvas import Canvas
from edgewise_core.values import Json, JsonObject

CanvasLike: TypeAlias = Canvas | Mapping[str, Json]
Resolutions: TypeAlias = Mapping[str, Json]
"""By the pointer of each conflict: "ours", "theirs", or {"value": …}."""
When: TypeAlias = datetime | date | str


def fields_of(canvas: CanvasLike) -> JsonObject:
    return canvas.model_dump() if isinstance(canvas, Canvas) else dict(canvas)


def once(idempotency_key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": idempotency_key} if idempotency_key else {}
