"""Says what is wrong with a setting as its author would, and not as the parser does."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from edgewise_core.values import Json
from edgewise_core.values.model import UNKNOWN_FIELD
from edgewise_core.values.paths import Part

_SIDES = {"left": "left side", "right": "right side", "op": "comparison", "when": "condition"}
_UNSAID = {"all", "any", "not", "value", "path", "formula", "template"}
_REWORDED = {
    r"Field required": "is missing",
    r"(String|List|Dictionary) should have at least 1 .*": "is empty",
    UNKNOWN_FIELD: "is not one of its settings",
    r"String should match pattern .*": "has characters that it cannot have",
    r"Input should be (a valid dictionary|an object).*": "should be a group of named values",
    r"Input should be a valid string": "should be text",
    r"Input should be a valid integer.*": "should be a whole number",
    r"Input should be a valid boolean": "should be true or false",
    r"Input should be a valid (list|array)": "should be a list",
    r"Input should be a valid (\w+)": r"should be a \1",
    r"(?:Input|String|List|Dictionary) (should .*?)(?: after validation.*)?": r"\1",
    r"Should (.*)": r"should \1",
}
_REMEDIES = {
    "is missing": "Fill it in.",
    "is empty": "Fill it in.",
    "is not one of its settings": "Remove it, or check its spelling.",
}


class Fault(NamedTuple):
    message: str
    remedy: str


def in_words(owner: str, settings: Json, location: Sequence[Part], message: str) -> Fault:
    place = _place(settings, location)
    for pattern, wording in _REWORDED.items():
        if found := re.fullmatch(pattern, message, re.DOTALL):
            said = found.expand(wording)
            return Fault(f"In {owner}, {place or 'the settings'} {said}.", _REMEDIES.get(said, "Correct it."))
    return Fault(
        f"In {owner}{f', at {place}' if place else ''}: {message.rstrip('.')}.", "Correct it in the settings."
    )


def _place(value: Json, location: Sequence[Part]) -> str:
    """Innermost first, as in "the right side of branch 'heavy'"."""
    names: list[str] = []
    for before, part in zip((None, *location), location, strict=False):
        if isinstance(part, str):
            value = value.get(part) if isinstance(value, dict) else None
            if part not in _UNSAID:
                names.append(f"the {_SIDES.get(part, part.replace('_', ' '))}")
            continue
        value = value[part] if isinstance(value, list) and part < len(value) else None
        if before in _UNSAID or not isinstance(before, str):
            names.append(f"part {part + 1}")
        else:
            own = (
                value.get("outcome") or value.get("name") or value.get("id")
                if isinstance(value, dict)
                else None
            )
            noun = re.sub(r"ies$", "y", names.pop().removeprefix("the "))
            noun = re.sub(r"(?<=ch)es$|s$", "", noun)
            names.append(f"{noun} {own!r}" if isinstance(own, str) else f"{noun} {part + 1}")
    outer = [name for name in names[:-1] if name != "the condition"]
    return " of ".join(reversed([*outer, *names[-1:]]))
