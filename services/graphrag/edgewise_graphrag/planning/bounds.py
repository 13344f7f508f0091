"""Turns the versions and dates in a question into the fields of a plan."""

from datetime import datetime, timedelta

from edgewise_core.values import JsonObject
from edgewise_graphrag.planning.periods import Period, Versions

_INSTANT = timedelta(microseconds=1)


def of_changes(versions: list[Versions], periods: list[Period], *, is_of_one_workflow: bool) -> JsonObject:
    """Which changes count. A later phrase narrows an earlier, as in "from March to May"."""
    return _versions_counted(versions, is_of_one_workflow=is_of_one_workflow) | _times_counted(periods)


def are_alternatives(versions: list[Versions]) -> bool:
    """As in "the first save or the last save"."""
    return any(each.follows_or for each in versions[1:])


def _versions_counted(versions: list[Versions], *, is_of_one_workflow: bool) -> JsonObject:
    fields: JsonObject = {}
    if len(versions) > 1:  # two versions are being compared, unless either is meant
        numbers = [each.first - 1 if are_alternatives(versions) else each.last for each in versions]
        fields = {"since_version": min(numbers), "version": max(each.last for each in versions)}
    for each in versions if len(versions) == 1 else ():
        match each.bound:
            case "in" if each.newest and not is_of_one_workflow:
                fields = {"last_versions": each.newest}
            case "in":
                fields = {"since_version": each.first - 1, "version": each.last}
            case "since" | "after":
                fields = {"since_version": each.last}
            case _:
                fields = {"version": each.last - (each.bound == "before")}
    if fields.get("version", 1) < 1:
        fields = {"since_version": 1, "version": 1}  # nothing came before the first
    if fields.get("since_version", 0) < 0:
        fields["since_version"] = 0
    return fields


def _times_counted(periods: list[Period]) -> JsonObject:
    fields: JsonObject = {}
    for period in periods:
        if period.bound in ("in", "since", "after"):
            fields["since"] = (period.end if period.bound == "after" else period.start) - _INSTANT
        if period.bound in ("in", "until", "before"):
            fields["until"] = period.start - _INSTANT if period.bound == "before" else _last_instant(period)
    return fields


def of_view(versions: list[Versions], periods: list[Period], now: datetime) -> JsonObject:
    """Which state of the workflow is meant. "Call the v2 API" means none: that takes "in v2"."""
    if versions and versions[0].has_preposition and versions[0].bound in ("in", "before", "until"):
        version = versions[0].last - (versions[0].bound == "before")
        return {"version": version} if version > 0 else {}
    for period in periods:
        if period.start >= now:
            continue
        if period.bound == "before":
            return {"until": period.start - _INSTANT}
        if period.bound in ("in", "until"):
            # "Last week" is counted back from now, and means the far end.
            return {"until": period.start if period.end == now else _last_instant(period)}
    return {}


def _last_instant(period: Period) -> datetime:
    return max(period.start, period.end - _INSTANT)
