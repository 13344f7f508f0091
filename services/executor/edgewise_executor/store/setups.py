"""A run's row has only the part of its setup that is unusual. The rest follows from the other columns."""

from collections.abc import Mapping

from edgewise.models.common import rfc3339
from edgewise_core.running.setup import Setup
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.limits import Limits

MANUAL = "manual"

# What a row means by leaving a limit out. These never change, even if the defaults do.
_USUAL_LIMITS = {
    "max_nodes": 5_000,
    "max_edges": 20_000,
    "max_nesting": 64,
    "max_rounds": 10_000,
    "max_steps": 100_000,
    "max_template_fuel": 20_000_000,
    "max_formula_steps": 2_000_000,
    "max_value_bytes": 4_000_000,
    "max_call_depth": 16,
}


def unusual_limits(limits: Limits) -> dict[str, int]:
    return {name: most for name, most in limits.model_dump().items() if most != _USUAL_LIMITS.get(name)}


def usual_context(run_id: str, user: str, started_at: str) -> JsonObject:
    return {
        "run_id": run_id,
        "user": user,
        "started_at": started_at,
        "trigger": MANUAL,
        "triggered_at": started_at,
        "conversation_id": None,
    }


def context_of(run: Mapping[str, Json]) -> JsonObject:
    """From the columns `id`, `started_by`, `started_at` and `setup`."""
    usual = usual_context(str(run["id"]), run["started_by"], rfc3339(run["started_at"]))
    return {**usual, **run["setup"].get("context", {})}


def setup_of(run: Mapping[str, Json]) -> Setup:
    """From the same columns."""
    limits = _USUAL_LIMITS | run["setup"].get("limits", {})
    return Setup.model_validate(run["setup"] | {"context": context_of(run), "limits": limits})
