"""What each kind of step becomes."""

from typing import NamedTuple

from edgewise.formats.building import FreeNames, given, path_of
from edgewise.formats.format import with_version
from edgewise_authoring.formats.lda.bindings import Bindings
from edgewise_authoring.formats.lda.reading import Definition
from edgewise_authoring.formats.lda.records import Choose, End, Foreach, Interrupt, Step, Subgraph, Use, When
from edgewise_core.nodes.pause import APPROVED, REJECTED
from edgewise_core.values import JsonObject, schemas

DONE, WITH_ERRORS = "done", "completed_with_errors"


class Made(NamedTuple):
    node: JsonObject
    keeps_outcomes: bool = True
    """Otherwise the node has one way to succeed, and its edges name none."""
    branch: JsonObject | None = None
    """The settings of a condition that follows the node, and has the step's outcomes."""
    checks: JsonObject | None = None
    """The writes of a node that goes before it, and fails if what the step is given breaks its schema."""


def node_for(step: Step, bindings: Bindings, outcomes: dict[str, str]) -> Made:  # noqa: PLR0911 - one for each kind
    """`outcomes` has the target of each that is routed."""
    match step:
        case Use():
            return Made(_activity(step, bindings))
        case Subgraph():
            return _call(step, bindings)
        case When():
            branches = [{"outcome": "true", "when": bindings.condition(step.check)}]
            return Made({"type": "condition", "config": {"branches": branches, "otherwise": "false"}})
        case Choose(clauses=[_, *_]):
            clauses = step.branches().items()
            branches = [
                {"outcome": name, "when": bindings.condition(each.check)}
                for name, each in clauses
                if each.check
            ]
            return Made({"type": "condition", "config": {"branches": branches, "otherwise": "default"}})
        case Foreach():
            return _iteration(step, bindings, outcomes)
        case Interrupt():
            return _pause(step, bindings)
        case End():
            return Made({"type": "end", "config": {"outcome": step.outcome}})
    return Made({"type": "process"}, keeps_outcomes=False)


def _activity(step: Use, bindings: Bindings) -> JsonObject:
    definitions = (each for each in bindings.work.plan.document.node_defs if each.name == step.capability)
    definition = next(definitions, Definition(name=step.capability))
    retries = definition.retry if step.retry is None else step.retry
    return {"type": step.capability} | given(
        inputs=bindings.payload(step.input, definition.input_schema, takes_secrets=True),
        writes=bindings.writes(step.output),
        retry={"max_attempts": retries + 1} if retries else None,
        timeout_seconds=step.timeout_seconds or definition.timeout_seconds,
    )


def _call(step: Subgraph, bindings: Bindings) -> Made:
    payload, outputs = (
        bindings.payload(step.input, step.input_schema),
        path_of("nodes", bindings.step_id or ""),
    )
    writes = bindings.writes(step.output) | bindings.checked("output", outputs, step.output_schema)
    config = {"workflow_id": with_version(step.workflow.name, step.workflow.version)}
    node = {"type": "sub_workflow", "config": config} | given(inputs=payload, writes=writes)
    return Made(node, checks=bindings.checked("input", {"object": payload}, step.input_schema))


def _iteration(step: Foreach, bindings: Bindings, outcomes: dict[str, str]) -> Made:
    errors, policy = path_of("nodes", bindings.step_id or "", "errors"), step.item_error
    config: JsonObject = (
        {"mode": "sequential"} if step.mode == "serial" else {"concurrency": step.concurrent.max_active}
    )
    node = {"type": "iteration", "config": config, "inputs": {"items": bindings.read(step.over)}}
    if policy.action == "fail":
        return Made(node, keeps_outcomes=False)
    config["on_error"] = "collect"  # even to skip them, as the route depends on whether there were any
    if policy.collect_to:
        node["writes"] = {bindings.target(policy.collect_to): errors}
        bindings.lose(
            "value_changed", "The record of a failed item has code for error_type, and no frame_id."
        )
    if outcomes.get(WITH_ERRORS) in (None, outcomes.get(DONE)):
        return Made(node, keeps_outcomes=False)
    branches = [{"outcome": DONE, "when": {"left": errors, "op": "is_empty"}}]
    return Made(node, branch={"branches": branches, "otherwise": WITH_ERRORS})


def _pause(step: Interrupt, bindings: Bindings) -> Made:
    """A person approves or rejects. Any other choice of outcomes is a field of the form."""
    own = bindings.step_id or ""
    fields: JsonObject = {each.source[0]: {} for each in step.output if each.source} | schemas.properties(
        step.resume_schema
    )
    whole = {"object": {name: path_of("nodes", own, name) | {"default": None} for name in fields}}
    form: JsonObject = step.resume_schema | {"type": "object", "properties": fields}
    config, branch = {"mode": "approval", "form": form}, None
    is_approval = set(step.outcomes) == {APPROVED, REJECTED}
    if not is_approval:
        config["mode"] = "variables"
        name, (*others, last) = FreeNames(set(fields)).take("outcome"), step.outcomes
        if others:
            fields[name] = {"enum": step.outcomes}
            form["required"] = sorted({*schemas.required(form), name})
            chosen = {"left": path_of("nodes", own, name), "op": "eq"}
            branches = [{"outcome": each, "when": chosen | {"right": {"value": each}}} for each in others]
            branch = {"branches": branches, "otherwise": last}
        elif not fields:  # a form cannot be empty
            fields[name] = {"enum": [last], "default": last}
    prompt, details = step.desc or step.kind, bindings.payload(step.input, step.request_schema)
    inputs = given(prompt=prompt and {"value": prompt}, details=details and {"object": details})
    node = {"type": "pause", "config": config} | given(
        inputs=inputs, writes=bindings.writes(step.output, whole)
    )
    return Made(
        node, is_approval, branch, bindings.checked("request", {"object": details}, step.request_schema)
    )
