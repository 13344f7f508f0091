"""Lists a plan's conditions in words, with the places of their values, so that a form can change them."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias, get_args

from edgewise.models.queries import Condition, ConditionValue, Plan
from edgewise.models.selections import (
    RATES,
    RELATIONS,
    Ability,
    AllMet,
    AnyMet,
    Compare,
    Criterion,
    During,
    Feature,
    Has,
    InVersions,
    Is,
    Like,
    NoneMet,
    Same,
    SetName,
)
from edgewise_graphrag.selecting.wording import OPERATORS, Speaker, suppositions, unit_of, value_in_words

_Path: TypeAlias = list[str | int]
_MOST_VALUES = 4
CHOICES: Mapping[str, tuple[str, ...]] = {
    "does": get_args(Ability),
    "feature": get_args(Feature),
    "trigger": ("webhook", "schedule"),
    "rollout": ("canary", "shadow"),
    "role": ("input", "state", "output"),
    "action": ("added", "modified", "removed"),
    "part": ("workflow", "node", "edge"),
    "status": ("queued", "running", "waiting", "paused", "succeeded", "failed", "cancelled"),
}
STATES = {
    "workflows": ("live", "ahead", "unpublished"),
    "changes": ("published", "unpublished"),
    "publications": ("live", "replaced"),
}


def conditions_of(plan: Plan, names: Mapping[str, str]) -> Iterator[Condition]:
    for at, each in enumerate(plan.suppose):
        path: _Path = ["suppose", at]
        value = ConditionValue(path=[*path, "value"], label=each.field.removeprefix("input."))
        if isinstance(each.value, bool):
            value.choices = {"true": "true", "false": "false"}
        values = [value] if isinstance(each.value, bool | str) else _compared(path, value.label)
        yield Condition(reading=suppositions([each]), path=path, values=values)
    if not (plan.select and (where := plan.select.where)):
        return
    parts: list[tuple[_Path, Criterion]] = [(["select", "where"], where)]
    if isinstance(where, AllMet):
        parts = [(["select", "where", "all", at], each) for at, each in enumerate(where.all)]
    for path, part in parts:
        reading = Speaker(names).predicate(plan.select.of, part)
        yield Condition(reading=reading, path=path, values=list(_values(plan.select.of, part, path)))


def _compared(path: _Path, unit: str) -> list[ConditionValue]:
    return [
        ConditionValue(path=[*path, "op"], label="Comparison", choices=OPERATORS),
        ConditionValue(path=[*path, "value"], label=unit, kind="number"),
    ]


def _values(name: SetName, part: Criterion | None, path: _Path) -> Iterator[ConditionValue]:  # noqa: C901
    match part:
        case AllMet(all=items) | AnyMet(any=items) | NoneMet(none=items):
            (key,) = type(part).model_fields
            for at, item in enumerate(items):
                yield from _values(name, item, [*path, key, at])
        case Has():
            yield from _values(RELATIONS[name][part.has], part.where, [*path, "where"])
            yield from _values("nodes", part.avoiding, [*path, "avoiding"])
        case Same():
            yield from _values(name, part.where, [*path, "where"])
        case Compare(measure=measure):
            unit = unit_of(measure).capitalize()
            yield from _compared(path, f"{unit}, from 0 to 1" if measure.figure in RATES else unit)
            yield from _values(name, measure.of, [*path, "measure", "of"])
        case Like():
            yield ConditionValue(path=[*path, "like"], label="Node")
        case During():
            for key in part.model_dump():
                yield ConditionValue(path=[*path, key], label=f"{key.capitalize()} (UTC)", kind="time")
        case InVersions():
            for key in part.model_dump():
                yield ConditionValue(path=[*path, key], label=f"Versions: {key}", kind="number")
        case Is() if part.attribute not in ("workflow", "id"):
            yield from _of_an_attribute(name, part, path)


def _of_an_attribute(name: SetName, part: Is, path: _Path) -> Iterator[ConditionValue]:
    label = part.attribute.replace("_", " ").capitalize()
    listed = STATES[name] if part.attribute == "state" else CHOICES.get(part.attribute, ())
    choices = {each: value_in_words(part.attribute, each) for each in listed}
    for at, value in enumerate(part.one_of if len(part.one_of) <= _MOST_VALUES else ()):
        own = choices if value in choices else {}
        yield ConditionValue(
            path=[*path, "one_of", at], label=f"Or {label.lower()}" if at else label, choices=own
        )
    if part.contains:
        yield ConditionValue(path=[*path, "contains"], label=f"{label} contains")
