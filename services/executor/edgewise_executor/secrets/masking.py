"""How the walk disguises the secrets that have come back in a run."""

from dataclasses import dataclass
from typing import Self

from edgewise_core.values import Json, NodeFailure
from edgewise_executor.secrets.redaction import Opened, redactor_for

NOT_ALLOWED = "secret_not_allowed"


def holds(value: Json, secret: Opened) -> bool:
    return redactor_for(frozenset([secret])).finds(value)


@dataclass(frozen=True, slots=True)
class SecretMask:
    secrets: frozenset[Opened]

    @classmethod
    def of(cls, hidden: frozenset[Opened], written: Json) -> Self | None:
        unknown = frozenset(each for each in hidden if not holds(written, each))
        return cls(unknown) if unknown else None

    def finds(self, value: Json) -> bool:
        return redactor_for(self.secrets).finds(value)

    def disguised(self, value: Json) -> Json:
        return redactor_for(self.secrets).disguised(value)

    def refusal(self, values: list[Json]) -> NodeFailure:
        name = min((each for each in self.secrets if holds(values, each)), default=min(self.secrets)).name
        return NodeFailure(
            NOT_ALLOWED,
            f"A reply repeats the secret {name}, and what this computes would give it away. Read only the "
            f"fields that you need. An admin can allow it with `edgewise secrets allow {name} --code`.",
        )
