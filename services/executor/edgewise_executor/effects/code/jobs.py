"""What every sandbox is given, and what it gives back."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from pydantic import BaseModel

from edgewise_core.values import JsonObject
from edgewise_platform.marked_numbers import MARK

KEPT_PRINTED = 8000
"""How many characters of what the code prints are shown with its step."""

Problem: TypeAlias = Literal["exception", "timeout", "memory", "output_size", "not_json", "crash"]


@dataclass(frozen=True, slots=True)
class Job:
    source: str
    inputs: JsonObject
    by_keyword: bool
    seconds: float
    memory_bytes: int
    output_bytes: int
    digits: int = 0
    """The precision for the numbers that the inputs hold as marked strings; 0 if there are none."""
    mark: str = MARK
    kept_printed: int = KEPT_PRINTED

    @property
    def longest_report(self) -> int:
        """In bytes. JSON may take six to escape one character."""
        return 6 * (self.output_bytes + 2 * KEPT_PRINTED)


class Report(BaseModel):
    returned: str = "null"
    """As JSON."""
    problem: Problem | None = None
    detail: str = ""
    printed: str = ""
