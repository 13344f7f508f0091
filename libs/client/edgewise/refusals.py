"""Why a file or a value is refused, by the server or in the caller's process."""

from collections.abc import Collection, Sequence

from pydantic_core import ErrorDetails

from edgewise.models.common import FieldError
from edgewise_core.values import Json
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import faults
from edgewise_core.values.paths import pointer
from edgewise_core.values.schemas import Violation

_MOST_ERRORS = 20


def pointing_at(violations: Sequence[Violation], *within: str) -> list[FieldError]:
    """`within` is where the checked value is in the body."""
    return [FieldError(pointer=pointer([*within, *at]), detail=why) for at, why in violations[:_MOST_ERRORS]]


class Refusal(Exception):
    def __init__(self, code: str, detail: str, **members: Json) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.members = members


class Invalid(Refusal):
    @classmethod
    def fields(cls, code: str, errors: Sequence[FieldError]) -> "Invalid":
        first = errors[0]
        more = f" ({len(errors) - 1} more in errors.)" if len(errors) > 1 else ""
        detail = f"{first.parameter or first.pointer or 'The body'}: {first.detail}.{more}"
        return cls(code, detail, errors=errors[:_MOST_ERRORS])

    @classmethod
    def document(cls, code: str, errors: Collection[ErrorDetails]) -> "Invalid":
        return cls.fields(code, [FieldError(pointer=pointer(at), detail=why) for at, why in faults(errors)])


def over_limit(limit: str, what: str, kind: type[Refusal] = Invalid) -> Refusal:
    return kind(
        "limit_exceeded", f"{what} (the limit {limit}, set by EDGEWISE_{limit.upper()}).", limit=limit
    )


def too_deep(limits: Limits) -> Refusal:
    return over_limit("max_nesting", f"Values are nested more than {limits.max_nesting} deep")
