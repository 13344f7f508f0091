"""Takes in the values that a caller sent."""

from collections.abc import Mapping

from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_platform.refusals import over_limit


def refuse_large_values(
    values: JsonObject, limits: Limits, stand_ins: Mapping[str, StandIn] | None = None
) -> None:
    meter = Meter(limits)
    for name, value in (*values.items(), *((key, each.outputs) for key, each in (stand_ins or {}).items())):
        try:
            meter.check(value)
        except NodeFailure:
            what = f"The value of {name[:80]!r} is over {limits.max_value_bytes:,} bytes"
            raise over_limit("max_value_bytes", what) from None
