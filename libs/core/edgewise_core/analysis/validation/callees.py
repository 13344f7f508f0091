"""Validation that goes on into the sub-workflows. Saves leave this out; running and publishing need it."""

from typing import NamedTuple

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas.diagnostics import Diagnostic, Place, errors_in
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.sub_workflow import callee_of, callees
from edgewise_core.values.limits import Limits


class _Verdict(NamedTuple):
    depth: int
    """How many calls deep it goes, its own included."""
    fault: str | None


def validate_with_callees(flow: Flow, limits: Limits) -> list[Diagnostic]:
    """Also whatever is wrong further down, as an error on each call that leads to it."""
    own = validate(flow)
    if any(found.code == "recursive_sub_workflow" for found in own):
        return own
    too_deep = f"calls are nested more than {limits.max_call_depth} deep (the limit max_call_depth)."
    verdicts: dict[tuple[int, str], _Verdict] = {}

    def examine(catalog: Catalog, name: str, level: int) -> _Verdict:
        if level > limits.max_call_depth:
            return _Verdict(1, too_deep)
        if (key := (id(catalog), name)) not in verdicts:
            callee = Flow(catalog.workflows[name], catalog.within(name))
            if errors := errors_in(validate(callee)):
                verdicts[key] = _Verdict(1, f"{name} is not valid: {errors[0].message}")
            else:
                below = [
                    examine(callee.catalog, inner, level + 1) for inner in sorted(callees(callee.canvas))
                ]
                depth = 1 + max((verdict.depth for verdict in below), default=0)
                fault = next((verdict.fault for verdict in below if verdict.fault), None)
                verdicts[key] = _Verdict(depth, too_deep if depth > limits.max_call_depth else fault)
        return verdicts[key]

    further_down = [
        Place(node.id, "config.workflow_id").error(
            "invalid_sub_workflow", f"{node.title} cannot run, as {fault}", "Mend that workflow first."
        )
        for node in flow.canvas.nodes
        if (name := callee_of(node) or "") in flow.catalog.workflows
        and (fault := examine(flow.catalog, name, 1).fault)
    ]
    return further_down + own
