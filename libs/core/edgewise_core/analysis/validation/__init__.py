"""Finds everything that is wrong with a well-formed canvas."""

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import (
    calls,
    containers,
    contract,
    data,
    joins,
    nodes,
    operations,
    structure,
    tables,
    tools,
    writes,
)
from edgewise_core.canvas.diagnostics import Diagnostic

RULES = tuple(
    rule
    for topic in (
        nodes,
        calls,
        tools,
        operations,
        containers,
        structure,
        joins,
        contract,
        data,
        tables,
        writes,
    )
    for rule in topic.RULES
)


def validate(flow: Flow) -> list[Diagnostic]:
    """Errors first."""
    found = dict.fromkeys(diagnostic for rule in RULES for diagnostic in rule(flow))
    return sorted(found, key=lambda diagnostic: diagnostic.severity)
