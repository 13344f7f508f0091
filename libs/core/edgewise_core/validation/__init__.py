"""Finds everything that is wrong with a well-formed canvas."""

from edgewise_core.diagnostics import Diagnostic
from edgewise_core.flow import Flow
from edgewise_core.validation import calls, containers, contract, data, nodes, structure

RULES = (*structure.RULES, *containers.RULES, *nodes.RULES, *calls.RULES, *contract.RULES, *data.RULES)


def validate(flow: Flow) -> list[Diagnostic]:
    """Errors first."""
    found = dict.fromkeys(diagnostic for rule in RULES for diagnostic in rule(flow))
    return sorted(found, key=lambda diagnostic: diagnostic.severity)
