"""Regular expressions. RE2 takes linear time whatever the pattern, so an author cannot stall the host."""

from collections.abc import Callable
from typing import Any

import re2

from edgewise_core.language.operators.modelling import Logic, Term
from edgewise_core.values import NodeFailure, preview


def compiled_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        message = f"{preview(pattern)} is not an RE2 pattern: {error.args[0].decode(errors='replace')}."
        raise NodeFailure("invalid_pattern", message) from None


def model_search(
    logic: Logic, text: Term, pattern: str, flags: str, search: Callable[[str], bool]
) -> Term | None:
    try:
        search("")
    except (NodeFailure, ValueError):
        return None
    logic.suggest_matches(pattern)
    logic.fails_if(logic.no(logic.is_a(text, "string")))
    return logic.measure(logic.look_up(f"matches {flags} {pattern}", search, text, ["boolean"]), "boolean")
