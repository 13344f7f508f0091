"""Validation that goes on into the sub-workflows. Saves leave this out; running and publishing need it."""

from collections.abc import Iterator
from typing import NamedTuple

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas.diagnostics import Diagnostic, Place, errors_in
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.nodes.sub_workflow import callee_of, callees
from edgewise_core.values.limits import Limits
from edgewise_core.values.schemas import inline_refs, look_up

_SPARED_IF_PUBLISHED = ("unbound_variable", "racing_writes")
"""Errors with which a version can still run, and which were once no bar to publishing it."""


class _Verdict(NamedTuple):
    depth: int
    """How many calls deep it goes, its own included."""
    fault: str | None


def _stray_inputs(flow: Flow) -> Iterator[Diagnostic]:
    """A renamed or misspelt input would be ignored, and the one that was meant would take its default."""
    for step in flow.steps:
        called = flow.catalog.workflows.get(callee_of(step.node) or "")
        if called and (unbound := [name for name in step.ports.inputs if name not in step.node.inputs]):
            declared = inline_refs(called.contract.input or {})
            for name in (name for name in step.node.inputs if look_up(declared, [name]) is None):
                yield Place(step.id, f"inputs.{name}").error(
                    "unknown_input",
                    f"{step.title} passes {name!r}, which its workflow does not take.",
                    f"Remove it, or pass it as one of: {', '.join(unbound)}.",
                )


def validate_with_callees(flow: Flow, limits: Limits, *, was_published: bool = False) -> list[Diagnostic]:
    """Also whatever is wrong further down, as an error on each call that leads to it.

    What was published has its callees pinned, so their inputs cannot have been renamed under it.
    """

    def faults_in(each: Flow) -> list[Diagnostic]:
        if was_published:
            return [found for found in validate(each) if found.code not in _SPARED_IF_PUBLISHED]
        return [*_stray_inputs(each), *validate(each)]

    own = faults_in(flow)
    if any(found.code == "recursive_sub_workflow" for found in own):
        return own
    too_deep = f"calls are nested more than {limits.max_call_depth} deep (the limit max_call_depth)."
    verdicts: dict[tuple[int, str], _Verdict] = {}

    def examine(catalog: Catalog, name: str, level: int) -> _Verdict:
        if level > limits.max_call_depth:
            return _Verdict(1, too_deep)
        if (key := (id(catalog), name)) not in verdicts:
            callee = Flow(catalog.workflows[name], catalog.within(name))
            if errors := errors_in(faults_in(callee)):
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
            "invalid_sub_workflow", f"{node.title} cannot run, as {fault}", "Fix that workflow first."
        )
        for node in flow.canvas.nodes
        if (name := callee_of(node) or "") in flow.catalog.workflows
        and (fault := examine(flow.catalog, name, 1).fault)
    ]
    return further_down + own
