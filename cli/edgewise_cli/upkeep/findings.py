from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "error"]
    """With a warning, some feature is missing or at risk. With an error, Edgewise does not work."""
    detail: str
