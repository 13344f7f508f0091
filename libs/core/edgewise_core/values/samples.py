"""The beginning of a large value, in which to look for mistakes. Listing all of them could take seconds."""

from edgewise_core.values import Json
from edgewise_core.values.paths import Part

_MOST_PARTS = 1000
_FIELDS_OF_A_RECORD = 100


def beginning_of(value: Json) -> tuple[Json, set[tuple[Part, ...]]]:
    """With the places of the lists and objects that were cut short. Records keep all their fields."""
    room, cut = _MOST_PARTS, set[tuple[Part, ...]]()

    def shortened(whole: Json, at: tuple[Part, ...]) -> Json:
        nonlocal room
        if not isinstance(whole, list | dict):
            return whole
        is_list, kept = isinstance(whole, list), dict[Part, Json]()
        for key, part in enumerate(whole) if isinstance(whole, list) else whole.items():
            if room <= 0 and len(kept) >= (1 if is_list else _FIELDS_OF_A_RECORD):
                cut.add(at)
                break
            room -= 1
            kept[key] = shortened(part, (*at, key))
        return list(kept.values()) if is_list else kept

    return shortened(value, ()), cut
