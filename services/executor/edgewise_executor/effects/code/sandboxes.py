import re

from edgewise_core.nodes.data.code import Code
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.code.cpython import CPythonSandbox
from edgewise_executor.effects.code.javascript import JavaScriptSandbox
from edgewise_executor.effects.code.jobs import KEPT_PRINTED, Job, Problem, Report
from edgewise_executor.effects.code.monty import MontySandbox
from edgewise_executor.effects.code.numbers import Crossing
from edgewise_executor.effects.outputs import declared_outputs
from edgewise_platform.settings import Settings

_FAILURES: dict[Problem, tuple[str, str]] = {
    "exception": ("code_failed", "The code failed: {detail}."),
    "timeout": (
        "code_timeout",
        "The code ran for over {job.seconds:g} seconds (the limit max_code_seconds).",
    ),
    "memory": (
        "code_out_of_memory",
        "The code needed over {job.memory_bytes:,} bytes of memory (the limit max_code_memory_bytes).",
    ),
    "output_size": (
        "code_output_too_large",
        "The code returned over {job.output_bytes:,} bytes (the limit max_value_bytes).",
    ),
    "not_json": ("invalid_output", "The code returned what JSON cannot hold: {detail}."),
    "crash": ("code_crashed", "The code's process ended without a result ({detail})."),
}
_SPLICED = re.compile(r"__secret_\w+?__")
_STAYS_TEXT = re.compile(r"(?:[^\"'`{}\\]|\\n)*+")


class Sandboxes:
    """No worker starts before it is needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._monty = MontySandbox(settings.code_workers)
        self._javascript = JavaScriptSandbox(settings.code_workers)
        self._cpython = CPythonSandbox(settings.code_workers, settings.bubblewrap)

    async def aclose(self) -> None:
        await self._monty.aclose()
        await self._javascript.aclose()

    async def handle(self, call: EffectCall) -> Finished:
        return Finished(await self.run(call.config(Code), call.inputs, call.notes))

    async def run(self, code: Code, inputs: JsonObject, notes: list[str]) -> JsonObject:
        """Raises NodeFailure. What the code prints is added to the notes."""
        limits = self._settings
        source, inputs = _with_secrets(code.source, inputs)
        crossing = Crossing(inputs, to_javascript=code.language != "python")
        job = Job(
            source,
            crossing.inputs,
            by_keyword=code.arguments == "keywords",
            seconds=limits.max_code_seconds,
            memory_bytes=limits.max_code_memory_bytes,
            output_bytes=limits.max_value_bytes,
            digits=crossing.digits,
        )
        python = self._cpython if code.runtime == "cpython" else self._monty
        report = await (python if code.language == "python" else self._javascript).run(job)
        if report.printed:
            notes.append(report.printed[:KEPT_PRINTED] + ("…" if len(report.printed) >= KEPT_PRINTED else ""))
        outputs = _outputs(job, report, crossing)
        return declared_outputs(code.output_ports, outputs, "The code") if code.outputs else outputs


def _with_secrets(source: str, inputs: JsonObject) -> tuple[str, JsonObject]:
    """An import leaves the name of an input where a credential stood, in whichever string that was."""
    spliced = {name: value for name, value in inputs.items() if _SPLICED.fullmatch(name)}
    for name, value in spliced.items():
        if not (isinstance(value, str) and _STAYS_TEXT.fullmatch(value)):
            message = (
                f"The input {name} cannot be put into the source, as it has a quote, a brace or a backslash, "
                "or is not text. Give the input another name, and read it as any other."
            )
            raise NodeFailure("wrong_type", message)
    rest = {name: value for name, value in inputs.items() if name not in spliced}
    return _SPLICED.sub(lambda found: spliced.get(found[0], found[0]), source), rest


def _outputs(job: Job, report: Report, crossing: Crossing) -> JsonObject:
    problem, detail = report.problem, report.detail[:1100]
    if not problem and len(report.returned.encode()) > job.output_bytes:
        problem = "output_size"
    if not problem:
        try:
            returned = crossing.read(report.returned)
        except ValueError as error:
            problem, detail = "not_json", str(error)
        else:
            return returned if isinstance(returned, dict) else {"result": returned}
    code, message = _FAILURES[problem]
    raise NodeFailure(code, message.format(job=job, detail=detail.rstrip(".")))
