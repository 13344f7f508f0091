"""What a condition compared."""

from pydantic import Field

from edgewise.models.common import Reply
from edgewise_core.values import Json
from edgewise_core.values.model import is_empty


class ComparedValue(Reply):
    name: str | None
    """In words. Null for a constant."""
    reads: list[str]
    """The paths that it comes from."""
    value: Json = None
    """One of more than 1,000 characters shows as the beginning of its text."""
    withheld: str = Field(default="", exclude_if=is_empty)
    """Why there is no value: `missing`, `masked`, or `unknown` if it failed or comes from a secret."""


class Compared(Reply):
    outcome: str
    """The branch that it belongs to."""
    operator: str
    """Such as `>=` or `contains`. For a test that is no comparison, `with`: the values are what it read."""
    formula: str = Field(default="", exclude_if=is_empty)
    """The test, if it is no comparison."""
    values: list[ComparedValue]
    holds: bool | None
    """Before any `not` around it. Null if it failed, or has a masked value."""
    text: str = ""
    """As in `credit score 700 >= 720: no`."""
