"""What is known of a value before it is computed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from edgewise_core.language.kinds import Range, Value, kind_of, quoted
from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.times import Date, DateTime, Time, Undefined, parse_duration

DURATIONS = frozenset({"days and time duration", "years and months duration"})
_PARSERS = {
    "date": Date.parse,
    "time": Time.parse,
    "date and time": DateTime.parse,
    **dict.fromkeys(sorted(DURATIONS), parse_duration),
}


@dataclass(frozen=True)
class Type:
    kinds: frozenset[str] = frozenset()
    """Empty if it may be of any."""
    item: "Type | None" = None
    """Of a list or a range."""
    fields: Mapping[str, "Type"] = field(default_factory=dict)
    others: "Type | None" = None
    """Of a context's other fields. None if it has fields, and they are all listed."""
    choices: tuple[str, ...] = ()
    """The only texts that it may be, if that is known."""

    def may_be(self, *kinds: str) -> bool:
        return not self.kinds or not self.kinds.isdisjoint(kinds)

    def is_only(self, kind: str) -> bool:
        """Null aside."""
        return self.kinds - {"null"} == {kind}

    def of_field(self, name: str) -> "Type | None":
        """None if a context of this type has no such field."""
        return self.fields.get(name) or self.others or (None if self.fields else ANY)

    @property
    def parts(self) -> list["Type"]:
        return [part for part in (self.item, self.others, *self.fields.values()) if part]

    @cached_property
    def has_times(self) -> bool:
        return not self.kinds.isdisjoint(_PARSERS) or any(part.has_times for part in self.parts)

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)

    def __str__(self) -> str:
        kinds = (self.kinds - DURATIONS) | {"duration"} if self.kinds >= DURATIONS else self.kinds
        if kinds == {"list"} and self.item and self.item.kinds:
            return f"list of {self.item}"
        return " or ".join(sorted(kinds)) or "any"


ANY = Type()


def of_kind(*kinds: str) -> Type:
    return Type(frozenset(kinds))


def list_of(item: Type) -> Type:
    return Type(frozenset({"list"}), item)


def union(types: Iterable[Type]) -> Type:
    """A type that the values of all these have."""
    options = list({id(each): each for each in types}.values())
    if len(options) == 1:
        return options[0]
    if not options or not all(each.kinds for each in options):
        return ANY
    holders = [each for each in options if each.may_be("list", "range")]
    contexts = [each for each in options if each.may_be("context")]
    texts = [each for each in options if each.may_be("string")]
    names = dict.fromkeys(name for each in contexts for name in each.fields)
    others = [other for each in contexts if (other := each.others or (None if each.fields else ANY))]
    choices = (choice for each in texts for choice in each.choices)
    return Type(
        frozenset().union(*(each.kinds for each in options)),
        union(each.item or ANY for each in holders) if holders else None,
        {name: union(filter(None, (each.of_field(name) for each in contexts))) for name in names},
        union(others) if others else None,
        tuple(dict.fromkeys(choices)) if all(each.choices for each in texts) else (),
    )


def conforms(value: Value, wanted: Type) -> bool:
    """Null is a value of every type."""
    if value is None or not wanted.kinds:
        return True
    if kind_of(value) not in wanted.kinds:
        return False
    if isinstance(value, list | Range):
        items = value if isinstance(value, list) else (value.start, value.end)
        return wanted.item is None or all(conforms(item, wanted.item) for item in items)
    if isinstance(value, dict):
        return all(name in value and conforms(value[name], part) for name, part in wanted.fields.items())
    return True


def with_times(value: Json, declared: Type | None) -> Value:
    """A JSON value in which the texts that are declared to be times have become times."""
    if declared is None or not declared.has_times:
        return value
    if isinstance(value, list):
        return [with_times(item, declared.item) for item in value]
    if isinstance(value, dict):
        return {name: with_times(item, declared.of_field(name)) for name, item in value.items()}
    if not isinstance(value, str) or "string" in declared.kinds:
        return value
    cause = None
    for parse in (parse for kind, parse in _PARSERS.items() if kind in declared.kinds):
        try:
            return parse(value)
        except Undefined as error:
            cause = error
    if cause is None:
        return value
    raise NodeFailure("wrong_type", f"{quoted(value)} {cause}.")
