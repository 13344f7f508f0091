"""What the translations of other tools' nodes share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from edgewise.models.workflows import Loss
from edgewise.refusals import Invalid
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Part, Path

_Record = TypeVar("_Record", bound=BaseModel)


def given(**fields: Json) -> JsonObject:
    """Without the fields that hold nothing."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def path_of(root: str, *parts: Part) -> JsonObject:
    return {"path": str(Path(root, parts))}


def nowhere(reference: str) -> Path:
    """For a reference that names nothing. Validation rejects it, so the workflow waits to be mended."""
    return Path.of("nodes", f"{reference[:200]} (not found)", "value")


def validated(model: type[_Record], fields: Json, at: Iterable[Part]) -> _Record:
    """Reads the part of a file that is at this place, or refuses the file."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        errors = error.errors()
        for each in errors:
            each["loc"] = (*at, *each["loc"])
        raise Invalid.document("invalid_file", errors) from None


def refuse_repeated(node_ids: Iterable[str]) -> None:
    for node_id, times in Counter(node_ids).most_common(1):
        if times > 1:
            raise Invalid("invalid_file", f"{times} nodes have the id {node_id!r}. Give each its own.")


@dataclass(slots=True)
class Losses:
    """In the order in which they were found, and each once."""

    _found: dict[tuple[str | None, str, str], None] = field(default_factory=dict)

    def add(self, node_id: str | None, code: str, message: str) -> None:
        self._found[node_id, code, message] = None

    def listed(self) -> list[Loss]:
        return [Loss(node_id=node_id, code=code, message=message) for node_id, code, message in self._found]


@dataclass(slots=True)
class FreeNames:
    """Hands out names for what a translation adds, such as a node or a field of the state."""

    taken: set[str]
    _tries: Counter[str] = field(default_factory=Counter)

    def take(self, wanted: str) -> str:
        name = wanted
        while name in self.taken:
            self._tries[wanted] += 1
            name = f"{wanted}{self._tries[wanted] + 1}"
        self.taken.add(name)
        return name

    def beside(self, node_id: str, purpose: str) -> str:
        """The id of a node that does a part of another's work."""
        return self.take(f"{node_id[:220]}.{purpose}")
