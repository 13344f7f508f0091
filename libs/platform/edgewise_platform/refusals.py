"""Why a request is refused. `web.problems` turns these into HTTP replies."""

from edgewise.refusals import Invalid, Refusal, over_limit, pointing_at, too_deep

__all__ = [
    "Conflict",
    "Forbidden",
    "Invalid",
    "NotFound",
    "PreconditionRequired",
    "Refusal",
    "TooFast",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
    "Unreadable",
    "over_limit",
    "pointing_at",
    "too_deep",
]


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


class TooLarge(Refusal):
    pass


class TooFast(Refusal):
    pass


class Unavailable(Refusal):
    """Something that the request needs is down. It is worth trying again."""
