"""Turns the versions and dates in a question into conditions, or into the moment to look at."""

from datetime import datetime, timedelta

from edgewise.models.selections import Criterion, During, InVersions, any_of
from edgewise_core.values import JsonObject
from edgewise_graphrag.planning.periods import Period, Versions

_INSTANT = timedelta(microseconds=1)


def in_versions(versions: list[Versions], *, is_of_one_workflow: bool) -> Criterion:
    if len(versions) > 1 and not any(each.follows_or for each in versions[1:]):  # they are being compared
        numbers = [each.last for each in versions]
        return InVersions(first=max(min(numbers) + 1, 0), last=max(*numbers, 0))
    return any_of(*(way for each in versions for way in _ways(each, is_of_one_workflow=is_of_one_workflow)))


def _ways(versions: Versions, *, is_of_one_workflow: bool) -> list[Criterion]:
    first, last = max(versions.first, 0), max(versions.last, 0)
    match versions.bound:
        case "in" if versions.listed:
            return [InVersions(first=number, last=number) for number in versions.listed]
        case "in" if versions.newest and not is_of_one_workflow:
            return [InVersions(newest=versions.newest)]
        case "in":
            return [InVersions(first=first, last=last)]
        case "since" | "after":
            return [InVersions(first=last + 1)]
    return [InVersions(last=max(last - (versions.bound == "before"), 0))]


def during(periods: list[Period]) -> Criterion:
    """Each period counts in "today or yesterday", and a bound narrows in "from March to May"."""
    if len(periods) > 1 and all(each.bound == "in" for each in periods):
        return any_of(*(during([each]) for each in periods))
    found = During()
    for period in periods:
        if period.bound in ("in", "since", "after"):
            found.since = (period.end if period.bound == "after" else period.start) - _INSTANT
        if period.bound in ("in", "until", "before"):
            found.until = period.start - _INSTANT if period.bound == "before" else _last_instant(period)
    return found


def view_of(when: Versions | Period, now: datetime) -> JsonObject | None:
    """The fields of a plan that say which state is meant.

    "Call the v2 API" means none: that takes "in v2".
    """
    if when.bound not in ("in", "before", "until"):
        return None
    if isinstance(when, Versions):
        version = when.last - (when.bound == "before")
        return (
            {"version": version} if when.has_preposition and when.first == when.last and version > 0 else None
        )
    if when.start > now:
        return None
    if when.bound == "before":
        return {"until": when.start - _INSTANT}
    if when.moment:
        return {"until": when.moment}
    # "Last week" is counted back from now, and means the far end.
    return {"until": when.start if when.end == now else _last_instant(when)}


def _last_instant(period: Period) -> datetime:
    return max(period.start, period.end - _INSTANT)
