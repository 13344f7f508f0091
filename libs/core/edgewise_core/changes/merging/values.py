"""Merges JSON values: objects by key and lists by item. What both sides changed is a conflict."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, product
from typing import Literal, NamedTuple, TypeAlias

from edgewise_core.canvas.marks import fingerprint
from edgewise_core.changes.aligning import align, name_of
from edgewise_core.changes.fields import Record
from edgewise_core.changes.merging.ordering import keeps_both, moved, woven
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_core.values.model import Model
from edgewise_core.values.paths import MISSING, pointer

Place: TypeAlias = tuple[str, ...]
Side: TypeAlias = Literal["ours", "theirs"]

_FORMS = frozenset(
    {"value", "path", "formula", "template", "array", "object", "first", "secret"}
    | {"left", "all", "any", "not"}
)
"""The keys that tell what kind of expression or condition an object is."""
_MAPS = frozenset(
    {"inputs", "writes", "output_bindings", "object", "properties", "config", "data", "metadata"}
)
"""Hold objects whose keys are names that an author chose."""
_SCHEMAS = frozenset({("contract", "input"), ("contract", "state"), ("contract", "output")})
_MOST_PAIRS = 2000
_BOTH_ADDED = "Both added one here, and the first that fits wins. Say whose comes first; both are kept."
_SETS = frozenset({"required", "tags", "outcomes", "enum"})


class MergeConflict(Record):
    pointer: str
    """Into the canvas. An id or a name stands for the position of a node, an edge, a rule or a column."""
    reason: str
    base: Json
    ours: Json
    """What the side that is merged into has. Null if it has nothing there."""
    theirs: Json
    """What the side that is merged in has."""


class OwnValue(Model):
    value: Json


Resolution: TypeAlias = Side | OwnValue


class ResolutionError(Exception):
    pass


class Three(NamedTuple):
    base: Json
    ours: Json
    theirs: Json

    def at(self, key: str) -> "Three":
        return Three(*(each.get(key, MISSING) if isinstance(each, dict) else MISSING for each in self))

    def map(self, change: Callable[[Json], Json]) -> "Three":
        return Three(*(MISSING if each is MISSING else change(each) for each in self))

    def or_else(self, default: Json) -> "Three":
        return Three(*(default if each is MISSING else each for each in self))

    @property
    def is_removed(self) -> bool:
        """By one side alone."""
        return self.base is not MISSING and (self.ours is MISSING) != (self.theirs is MISSING)

    @property
    def kept(self) -> Json:
        return self.theirs if self.ours is MISSING else self.ours

    @property
    def is_contested(self) -> bool:
        return not (
            same(self.base, self.theirs) or same(self.base, self.ours) or same(self.ours, self.theirs)
        )

    @property
    def changed(self) -> Json:
        """Ours, unless only theirs differs from the base."""
        return self.theirs if same(self.base, self.ours) else self.ours


def same(one: Json, other: Json) -> bool:
    return one is other or (one == other and canonical(one) == canonical(other))


class Merger:
    """A conflict that has no resolution is noted, and goes our way so that the others can be found."""

    def __init__(self, resolutions: Mapping[str, Resolution]) -> None:
        self.conflicts: list[MergeConflict] = []
        self.unused = dict(resolutions)

    def _resolution(self, three: Three, at: Place, reason: str) -> Resolution:
        if resolution := self.unused.pop(pointer(at), None):
            return resolution
        self.conflicts.append(
            MergeConflict(pointer=pointer(at), reason=reason, **three.or_else(None)._asdict())
        )
        return "ours"

    def side(self, three: Three, at: Place, reason: str | None = None) -> Side:
        """Settles a conflict that no third value can."""
        resolution = self._resolution(three, at, reason or _reason(three))
        if isinstance(resolution, OwnValue):
            raise ResolutionError(f'{pointer(at)} takes "ours" or "theirs", and no value of your own')
        return resolution

    def whole(self, three: Three, at: Place, reason: str | None = None) -> Json:
        return getattr(three, self.side(three, at, reason))

    def settle(self, three: Three, at: Place, reason: str | None = None) -> Json:
        resolution = self._resolution(three, at, reason or _reason(three))
        return resolution.value if isinstance(resolution, OwnValue) else getattr(three, resolution)

    def value(self, three: Three, at: Place) -> Json:
        if not three.is_contested:
            return three.changed
        if at[-1] in _MAPS or at in _SCHEMAS:
            if all(isinstance(each, dict) for each in three.or_else({})) and (
                at[-1] in _MAPS or not three.is_removed
            ):
                return self.fields(three.or_else({}), at)
        elif all(isinstance(each, dict) for each in three) and len(set(map(_form, three))) == 1:
            return self.fields(three, at)
        lists = three.or_else([]) if at[-1] == "required" else three
        if all(isinstance(each, list) for each in lists):
            return self._items(lists, at)
        return self.settle(three, at)

    def fields(self, three: Three, at: Place) -> JsonObject:
        return self.keyed(three, at, self.value)

    def keyed(
        self, three: Three, at: Place, merge: Callable[[Three, Place], Json], *, is_ordered: bool = False
    ) -> JsonObject:
        merged = {key: merge(three.at(key), (*at, key)) for key in three.ours | three.theirs}
        keys = three.map(lambda each: [key for key in each if merged.get(key, MISSING) is not MISSING])
        return {key: merged[key] for key in self.order(keys, at, is_ordered=is_ordered)}

    def in_turn(
        self, three: Three, merged: JsonObject, at: Place, are_rivals: Callable[[Json, Json], bool]
    ) -> JsonObject:
        """Where the first that fits wins, someone must say which of two new neighbours is first."""
        order: list[str] = []
        new = (three.ours.keys() ^ three.theirs.keys()) - three.base.keys()
        for is_new, group in groupby(merged, new.__contains__):
            keys = list(group)
            ours, theirs = ([key for key in keys if is_new and key in side] for side in three[1:])
            for count, pair in enumerate(product(ours, theirs)):
                shown = Three(MISSING, *(merged[key] for key in pair))
                if count > _MOST_PAIRS or are_rivals(shown.ours, shown.theirs):
                    is_ours_first = self.side(shown, (*at, pair[1]), _BOTH_ADDED) == "ours"
                    keys = ours + theirs if is_ours_first else theirs + ours
                    break
            order += keys
        return {key: merged[key] for key in order}

    def order(self, keys: Three, at: Place, *, is_ordered: bool) -> list[str]:
        """Where the order means nothing, there is no conflict about it."""
        if keys.ours == keys.theirs:
            return list(keys.ours)
        common = set(keys.base) & set(keys.ours) & set(keys.theirs)
        shared = keys.map(lambda each: [key for key in each if key in common])
        ours, theirs = moved(shared.base, shared.ours), moved(shared.base, shared.theirs)

        def weave(ours: set[str], theirs: set[str]) -> list[str]:
            unmoved = [key for key in shared.base if key not in ours and key not in theirs]
            return woven(unmoved, keys.ours, keys.theirs, (theirs - ours, ours - theirs))

        if not shared.is_contested:
            return weave(ours, set() if ours else theirs)
        order = weave(ours, theirs)
        if not is_ordered or keeps_both([*shared, [key for key in order if key in common]], ours | theirs):
            return order
        side = self.side(shared, at, "Both changed the order.")
        return weave(ours, set()) if side == "ours" else weave(set(), theirs)

    def _items(self, three: Three, at: Place) -> list[Json]:
        is_set = at[-1] in _SETS and all(len(set(map(canonical, each))) == len(each) for each in three)
        if is_set:
            by_key = three.map(lambda items: {canonical(item): item for item in items})
        else:
            by_key = three.map(lambda items: _by_origin(three.base, items))
        merged = self.keyed(by_key, at, self.value, is_ordered=not is_set)
        if at[-2:] == ("config", "branches"):
            merged = self.in_turn(by_key, merged, at, lambda *_: True)
        return list(merged.values())


def _reason(three: Three) -> str:
    if three.is_removed:
        return "One side removed it, and the other changed it."
    return "Both added it, and not alike." if three.base is MISSING else "Both changed it."


def _form(fields: JsonObject) -> tuple[frozenset[str], str]:
    """Fields of objects of different forms do not go together."""
    return _FORMS.intersection(fields), canonical(fields.get("type"))


def _by_origin(base: Sequence[Json], items: Sequence[Json]) -> JsonObject:
    """An item goes by its position in the base. A new one goes by its name, or else by all that it is."""
    origins, seen, by_key = align(base, items), Counter[str](), {}
    for at, item in enumerate(items):
        key = str(origins[at]) if at in origins else f"+{name_of(item) or fingerprint(item)}"
        by_key[f"{key}+{seen[key]}" if seen[key] else key] = item
        seen[key] += 1
    return by_key
