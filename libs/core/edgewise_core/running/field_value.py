"""What a state field holds at one moment. Adding to it costs what is added, not what it holds."""

# ruff: noqa: SLF001 - each value reads those before it

from collections.abc import Hashable

from edgewise_core.language.reducers import unseen
from edgewise_core.values import Json
from edgewise_core.values.meter import Meter, Size


class FieldValue:
    """A value, or an earlier one and an addition, which are joined only if somebody reads them."""

    __slots__ = ("_earlier", "_members", "_part", "is_valid", "kind", "length", "size")

    def __init__(self, value: Json, size: Size | None = None) -> None:
        self._earlier: FieldValue | None = None
        self._part = value
        self._members: set[Hashable] | None = None
        self.kind = type(value)
        # Where an addition has replaced keys of an object, its length and size are only upper bounds.
        self.length = len(value) if self.kind in (list, dict, str) else 0
        self.size = size
        self.is_valid: bool | None = None
        """Whether it fits the field's schema. None if that is not known."""

    def whole(self, meter: Meter) -> Json:
        if self._earlier:
            parts, at = [self._part], self
            while at._earlier:
                at = at._earlier
                parts.append(at._part)
            self._part, self._earlier = _joined(parts[::-1]), None
            if self.length != len(self._part):
                self.length, self.size = len(self._part), None
            elif self.size and self.kind is not str:
                meter.remember(self._part, self.size, grown_from=at._part)
        return self._part

    def plus(self, addition: Json, meter: Meter, whole: Json = None) -> "FieldValue":
        """Raises NodeFailure past the limits. Give the `whole` if it has been made already."""
        self.size = before = self.size or meter.measure(self.whole(meter))
        more, brackets = meter.measure(addition), 0 if self.kind is str else 2
        size = Size(before.bytes + more.bytes - brackets, max(before.height, more.height))
        if whole is None:
            grown = FieldValue(addition, size)
            grown._earlier, grown.length = self, self.length + len(addition)
        else:
            grown = FieldValue(whole, size)
            meter.remember(whole, size, grown_from=self._part)
        if size.bytes > meter.max_value_bytes:
            grown.size = meter.measure(grown.whole(meter))
        return grown

    def united(self, items: list[Json], meter: Meter) -> tuple["FieldValue", list[Json]]:
        """With the items that it lacks, and those items. The later value takes over the set of members."""
        members, self._members = self._members, None
        if members is None:
            unseen(self.whole(meter), members := set())
        grown = self.plus(lacking := unseen(items, members), meter)
        grown._members = members
        return grown, lacking


def _joined(parts: list[Json]) -> Json:
    if isinstance(parts[0], str):
        return "".join(parts)
    whole = parts[0].copy()
    add = whole.extend if isinstance(whole, list) else whole.update
    for part in parts[1:]:
        add(part)
    return whole
