"""Runs one job from standard input. It is given to Python as text, and imports nothing of ours."""

import decimal
import io
import json
import math
import os
import resource
import sys
from functools import partial
from types import CoroutineType, ModuleType
from typing import Any

_SCRIPT = "main.py"


class _Printed(io.StringIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def write(self, text: str) -> int:
        super().write(text[: max(self._most - self.tell(), 0)])
        return len(text)


def _with_decimals(value: object, mark: str) -> object:
    if isinstance(value, dict):
        return {name: _with_decimals(item, mark) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_decimals(item, mark) for item in value]
    return decimal.Decimal(value[len(mark) :]) if isinstance(value, str) and value.startswith(mark) else value


def _marked(mark: str, value: object) -> str:
    if not (isinstance(value, decimal.Decimal) and value.is_finite()):
        raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
    return f"{mark}{value}"


def _call(job: dict[str, Any]) -> object:
    if job["digits"]:
        decimal.getcontext().prec = job["digits"]
        job["inputs"] = _with_decimals(job["inputs"], job["mark"])
    module = sys.modules["main"] = ModuleType("main")  # dataclasses look their module up
    exec(compile(job["source"], _SCRIPT, "exec"), vars(module))  # noqa: S102 - the point of it all
    if "main" not in vars(module):
        raise NameError("name 'main' is not defined")
    returned = module.main(**job["inputs"]) if job["by_keyword"] else module.main(job["inputs"])
    if isinstance(returned, CoroutineType):
        import asyncio  # noqa: PLC0415 - slow to load

        return asyncio.run(returned)
    return returned


def _describe(error: BaseException) -> str:
    line, trace = "", error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == _SCRIPT:
            line = f" (line {trace.tb_lineno})"
        trace = trace.tb_next
    return f"{type(error).__name__}: {error}"[:1000] + line


def _run(job: dict[str, Any]) -> dict[str, str]:
    problem = "exception"
    try:
        returned = _call(job)
        problem = "not_json"
        text = json.dumps(
            returned,
            ensure_ascii=False,
            allow_nan=False,
            separators=(",", ":"),
            default=partial(_marked, job["mark"]),
        )
        return {"returned": text[: job["output_bytes"] + 1]}
    except BaseException as error:  # noqa: BLE001 - sys.exit too
        if isinstance(error, MemoryError) and not error.args:  # the interpreter's own has no message
            return {"problem": "memory"}
        return {"problem": problem, "detail": _describe(error)}


def _work() -> None:
    job = json.load(sys.stdin.buffer)
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    reports.write(b" ")  # shows that the sandbox started, whatever the code does next
    reports.flush()
    for kind, most in (
        (resource.RLIMIT_AS, job["memory_bytes"]),
        (resource.RLIMIT_CPU, math.ceil(job["seconds"]) + 1),
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(kind, (most, most))
    printed = sys.stdout = sys.stderr = _Printed(job["kept_printed"])
    report = _run(job) | {"printed": printed.getvalue()}
    reports.write(json.dumps(report, ensure_ascii=False).encode(errors="replace"))
    reports.flush()
    os._exit(0)  # without waiting for the code's threads


if __name__ == "__main__":
    _work()
