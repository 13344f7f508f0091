"""Takes the place of the core's module, as the standard library has no RE2."""

import re

from edgewise_core.values import NodeFailure, preview

PATTERNS: dict[str, str] = {}


def compiled_pattern(pattern: str) -> re.Pattern[str]:
    """Each pattern that RE2 accepts was translated as the workflow was exported."""
    if pattern not in PATTERNS:
        raise NodeFailure("invalid_pattern", f"{preview(pattern)} is not an RE2 pattern.")
    return re.compile(PATTERNS[pattern])
