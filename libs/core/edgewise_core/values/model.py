"""What the records that make up a canvas have in common."""

import operator
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, GetPydanticSchema, StringConstraints
from pydantic_core import ErrorDetails

from edgewise_core.values.paths import Part

UNKNOWN_FIELD = "There is no such field here. Check its spelling, and what it belongs under"
_ONE_LINE = r"^[^\x00-\x1f]+$"
_LONGEST_NAME = 255
_MOST_FAULTS = 20
_WORKFLOW_ID = r"^[A-Za-z0-9_-]{1,64}$"
_PATTERNS_IN_WORDS = {
    _ONE_LINE: "Must be on one line, with no control characters",
    _WORKFLOW_ID: "Must be 1 to 64 letters (a to z), digits, underscores and hyphens",
}


def matching(pattern: str, demand: str, max_length: int | None = None) -> StringConstraints:
    """A text that does not match is refused with `demand`, as few can read a pattern."""
    _PATTERNS_IN_WORDS[pattern] = demand
    return StringConstraints(pattern=pattern, max_length=max_length)


def is_name(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and re.fullmatch(_ONE_LINE, text) is not None


def is_workflow_id(text: str) -> bool:
    return re.fullmatch(_WORKFLOW_ID, text) is not None


Name: TypeAlias = Annotated[str, StringConstraints(min_length=1, max_length=_LONGEST_NAME, pattern=_ONE_LINE)]
"""Names a node, an edge or an outcome: one short line of any text."""

WorkflowId: TypeAlias = Annotated[str, StringConstraints(pattern=_WORKFLOW_ID)]


class Model(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", serialize_by_alias=True, use_attribute_docstrings=True
    )


# For `Field(exclude_if=...)`: a canvas comes back without the optional parts that it was sent without.
is_none = partial(operator.is_, None)
is_empty = operator.not_


def one_of(names: Collection[str]) -> GetPydanticSchema:
    """Limits a string to the keys of a table, so that the table is the only list of them."""
    literal: Any = Literal
    return GetPydanticSchema(lambda _type, handler: handler(literal[tuple(names)]))


def faults(errors: Collection[ErrorDetails]) -> Iterator[tuple[list[Part], str]]:
    """Pydantic's first errors as (location in the document, message)."""
    for error in islice(errors, _MOST_FAULTS):
        # Pydantic also lists the tag of each union's member, which is no key of the document:
        # one such as <path>, or an edit's `op` just after its index.
        loc = error["loc"]
        location = [
            part
            for depth, part in enumerate(loc)
            if not (str(part).startswith("<") or loc[max(depth - 2, 0) : depth][:-1] == ("operations",))
        ]
        demand = _PATTERNS_IN_WORDS.get(error.get("ctx", {}).get("pattern", ""))
        if error["type"] == "extra_forbidden":
            demand = UNKNOWN_FIELD
        yield location, demand or error["msg"].removeprefix("Value error, ")


def trimmed(name: str) -> str:
    """Without the spaces around it. Raises ValueError if it has characters, and none of them shows."""
    if name and all(each.isspace() or unicodedata.category(each) in ("Cc", "Cf") for each in name):
        raise ValueError("Should not be blank")
    return name.strip()
