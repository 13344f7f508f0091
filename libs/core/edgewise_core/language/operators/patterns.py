"""Regular expressions. RE2 takes linear time whatever the pattern, so an author cannot stall the host."""

from typing import Any

import re2

from edgewise_core.values import NodeFailure, preview


def compiled_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        message = f"{preview(pattern)} is not an RE2 pattern: {error.args[0].decode(errors='replace')}."
        raise NodeFailure("invalid_pattern", message) from None
