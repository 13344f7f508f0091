"""Why a request is refused. `web.problems` turns these into HTTP replies."""

from collections.abc import Collection, Sequence

from pydantic_core import ErrorDetails

from edgewise.models.common import FieldError
from edgewise_core.values import Json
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


class Unreadable(Refusal):
    """The body cannot be parsed."""


class Unauthenticated(Refusal):
    pass


class Forbidden(Refusal):
    pass


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass


class PreconditionRequired(Refusal):
    pass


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


class TooLarge(Refusal):
    pass


class TooFast(Refusal):
    pass


class Unavailable(Refusal):
    """Something that the request needs is down. It is worth trying again."""
