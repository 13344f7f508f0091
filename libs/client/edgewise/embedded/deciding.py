"""A workflow as a function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import (
    ROUND_HALF_EVEN,
    Context,
    DivisionByZero,
    InvalidOperation,
    Overflow,
    getcontext,
    localcontext,
    setcontext,
)
from os import PathLike
from pathlib import Path
from typing import cast

from edgewise.embedded.bundles import program_of
from edgewise.embedded.context import CallContext
from edgewise.embedded.reading import read_bundle
from edgewise.embedded.tracing import Tracer
from edgewise.errors import Refused
from edgewise.formats.sheets.importing import SheetOptions
from edgewise.intake import check_inputs, check_outputs
from edgewise.models.bundles import Bundle
from edgewise.models.common import Problem
from edgewise.models.runs import RunError
from edgewise.models.steps import UntimedStep
from edgewise.models.workflows import Loss
from edgewise.numbers import as_float, sendable
from edgewise.refusals import Invalid, Refusal, too_deep
from edgewise_core.canvas.context import RunContext
from edgewise_core.canvas.diagnostics import Place
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.running.program import Program
from edgewise_core.running.results import Failed
from edgewise_core.running.setup import Setup
from edgewise_core.running.walk import Walk
from edgewise_core.values import Json, JsonObject, TooDeep
from edgewise_core.values.limits import Limits
from edgewise_core.values.wire import as_plain, dump_json, load_foreign, load_json

_LARGEST_PLAIN = 1e15
_AS_ON_A_SERVER = Context(
    28, ROUND_HALF_EVEN, -999_999, 999_999, 1, 0, [], [InvalidOperation, DivisionByZero, Overflow]
)
"""Python's own default, which the caller's program may have changed."""


@dataclass(slots=True)
class Decision:
    """Its fields are those of a run."""

    status: str
    """`succeeded` or `failed`."""
    outcome: str | None
    output: JsonObject | None
    error: RunError | None
    path: list[str]
    steps: list[UntimedStep] | None
    """None unless a trace was asked for."""


class Decider:
    """Keeps nothing from one call to the next, so any number of threads may share it."""

    def __init__(
        self, bundle: Bundle, losses: Sequence[Loss] = (), parse_float: Callable[[str], Json] = as_float
    ) -> None:
        self.bundle = bundle
        self.losses = list(losses)
        """What in the file did not carry over as it was."""
        self._parse_float = parse_float
        self._longest = bundle.limits.max_value_bytes
        self._context = CallContext()
        self._setup = Setup.model_construct(
            context=cast("RunContext", self._context), limits=bundle.limits, revision=bundle.revision
        )
        self._program = program_of(bundle)
        _refuse_effects(self._program)
        for program in self._program.with_callees():
            program.compile_all()

    def __call__(
        self, inputs: Mapping[str, Json] | None = None, *, outputs: Sequence[str] = (), trace: bool = False
    ) -> Decision:
        """Raises Refused where the server would refuse the run. One that fails is returned, with its `error`.

        With `outputs`, it gives only those, and leaves out the calculations that they do not need.
        """
        callers_own = getcontext()
        setcontext(_AS_ON_A_SERVER)
        try:
            return self._decide(inputs, _listed(outputs) if outputs else None, trace=trace)
        except Refusal as refusal:
            raise _refused(refusal) from None
        finally:
            setcontext(callers_own)

    def _decide(
        self, inputs: Mapping[str, Json] | None, wanted: list[str] | None, *, trace: bool
    ) -> Decision:
        program, setup = self._program, self._setup
        if not (
            type(inputs) is dict and _is_plain(inputs, self._longest) and not program.input_violations(inputs)
        ):
            inputs = self._taken(inputs)
            check_inputs(program, inputs, setup.limits)
        if wanted:
            check_outputs(program, wanted)
            setup = setup.model_copy(update={"outputs": wanted})
        self._context.fields = None
        tracer = Tracer(setup) if trace else None
        walk = Walk(program, inputs, setup, tracer)
        walk.advance()
        assert walk.ending  # noqa: S101 - it has no effect to wait for
        assert walk.ending.result  # noqa: S101 - and nobody can cancel it
        result, path = walk.ending.result, walk.ending.path
        steps = [UntimedStep(**self._given(step)) for step in tracer.steps.values()] if tracer else None
        if isinstance(result, Failed):
            return Decision("failed", None, None, RunError.model_validate(result), path, steps)
        is_ready = self._parse_float is as_float and _is_plain(result.output, self._longest)
        output = result.output if is_ready else self._given(result.output)
        return Decision("succeeded", result.outcome, output, None, path, steps)

    def _taken(self, inputs: Mapping[str, Json] | None) -> JsonObject:
        """As the server would read them from the client."""
        if not isinstance(inputs, Mapping | None):
            raise Invalid("invalid_request", f"The inputs must be a dict, not a {type(inputs).__name__}.")
        try:
            written = dump_json(sendable(dict(inputs or {})))
            taken: JsonObject = load_foreign(written, self.bundle.limits.max_nesting - 1)  # as in a body
        except (TooDeep, RecursionError):
            raise too_deep(self.bundle.limits) from None
        except (TypeError, ValueError) as error:
            raise Invalid("invalid_json", f"The inputs are not JSON: {error}.") from None
        return taken

    def _given(self, value: Json) -> JsonObject:
        """As the client would read it. It is a copy, as the walk's own may be a constant of the program."""
        given: JsonObject = load_json(dump_json(value), self._parse_float)
        return given


def load(
    file: str | PathLike[str],
    *others: str | PathLike[str],
    outputs: Sequence[str] = (),
    hit_policy: str | None = None,
    sheet: str | None = None,
    limits: Limits | None = None,
    parse_float: Callable[[str], Json] = as_float,
) -> Decider:
    """Reads a bundle, a canvas, a DMN model or a spreadsheet. Raises Refused if that cannot run here.

    `others` are the files of a canvas's sub-workflows, or of the models that a DMN model imports.
    `outputs`, `hit_policy` and `sheet` are for a spreadsheet, and `parse_float` is as in `Client`.
    """
    options = SheetOptions(",".join(_listed(outputs)), hit_policy, sheet)
    try:
        with localcontext(_AS_ON_A_SERVER):
            bundle, losses = read_bundle(Path(file), list(map(Path, others)), options, limits)
            _refuse_lacking_files(bundle)
            return Decider(bundle, losses, parse_float)
    except Refusal as refusal:
        if refusal.code == "unknown_format":
            refusal.detail += " For another tool's file, import it on a server and export a bundle."
        raise _refused(refusal) from None


def _refuse_lacking_files(bundle: Bundle) -> None:
    present = {bundle.workflow_id, *(each.workflow_id for each in bundle.workflows)}
    if lacking := sorted(callees(bundle.canvas) - present):
        detail = (
            f"{bundle.workflow_id} calls {', '.join(lacking)}. Name the file of each too, or load a bundle."
        )
        raise Invalid("invalid_workflow", detail)


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _is_plain(fields: JsonObject, longest: int) -> bool:
    """Whether it holds only short values that JSON would give back as they are, which is the usual case."""
    for name, value in fields.items():
        kind = type(value)
        if kind is int or kind is float:
            fits = -_LARGEST_PLAIN < value < _LARGEST_PLAIN
        else:
            fits = len(value) <= longest and value.isascii() if kind is str else kind is bool or value is None
        if not (fits and type(name) is str and name.isascii()):
            return False
    return True


def _refuse_effects(top: Program) -> None:
    found = [
        Place(step.id).error(
            "needs_server",
            f"{step.title} ({step.type.name}){'' if program is top else f', in {program.ref.workflow_id},'} "
            "needs a server.",
            "Run the workflow on one, or pass in what this node gives as an input.",
        )
        for program in top.with_callees()
        for step in program.flow.steps
        if step.is_effect and step.id in program.flow.reachable
    ]
    if found:
        more = f" ({len(found) - 1} more in diagnostics.)" if found[1:] else ""
        raise Invalid("needs_server", f"{found[0].message} {found[0].remedy}{more}", diagnostics=found)


def _refused(refusal: Refusal) -> Refused:
    """As the client raises it, so that one `except` serves both."""
    members = as_plain(refusal.members)
    return Refused(
        Problem(
            title="Unprocessable Content", status=422, code=refusal.code, detail=refusal.detail, **members
        )
    )
