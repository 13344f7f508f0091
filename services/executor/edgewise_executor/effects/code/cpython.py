"""Full Python in bubblewrap: a process for each job, which sees only the interpreter and its libraries."""

import os
import platform
import shutil
import sys
import sysconfig
from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from edgewise_core.values import NodeFailure
from edgewise_core.values.wire import dump_json
from edgewise_executor.effects.code.jobs import Job, Report
from edgewise_executor.effects.code.seccomp import MACHINES, one_process_only
from edgewise_platform.fairness.slots import Slots
from edgewise_platform.processes import TooMuchOutput, run_bounded

_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/usr/share/zoneinfo")


def _unavailable(why: str) -> NodeFailure:
    message = (
        f"The runtime cpython needs Linux and bubblewrap, but {why}. Use the runtime sandbox, or mend that."
    )
    return NodeFailure("runtime_unavailable", message)


@cache
def _arguments() -> list[str]:
    python = os.path.realpath(sys.executable)
    visible = (
        *_LIBRARIES,
        str(Path(sys.base_prefix, "lib").resolve()),
        os.path.realpath(sysconfig.get_path("stdlib")),
        python,
    )
    return [
        *("--unshare-all", "--unshare-user", "--uid", "65534", "--gid", "65534", "--hostname", "sandbox"),
        *("--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"),
        *("--setenv", "MALLOC_ARENA_MAX", "1"),  # each thread's arena would count as memory in use
        *(word for path in dict.fromkeys(visible) for word in ("--ro-bind-try", path, path)),
        *(word for path in ("/dev/null", "/dev/urandom") for word in ("--dev-bind", path, path)),
        *("--remount-ro", "/", "--chdir", "/"),
        *(
            python,
            "-I",
            "-S",
            "-X",
            "utf8",
            "-c",
            (files(__package__) / "cpython_worker.py").read_text("utf-8"),
        ),
    ]


class CPythonSandbox:
    def __init__(self, workers: int, program: str) -> None:
        self._slots = Slots(workers)
        self._program = program

    async def hindrance(self) -> str | None:
        """Why no code can run in it on this machine, which only trying shows."""
        job = Job(
            "def main(_): pass", {}, by_keyword=False, seconds=10, memory_bytes=1 << 28, output_bytes=100
        )
        try:
            await self.run(job)
        except NodeFailure as failure:
            return failure.message
        return None

    async def run(self, job: Job) -> Report:
        if sys.platform != "linux" or platform.machine() not in MACHINES:
            raise _unavailable(f"this executor runs on {sys.platform} {platform.machine()}")
        if not (program := shutil.which(self._program)):
            raise _unavailable(
                f"this executor has no program {self._program} (the setting EDGEWISE_BUBBLEWRAP)"
            )
        async with self._slots.taken():
            rules, writing_end = os.pipe()
            try:
                with os.fdopen(writing_end, "wb") as pipe:
                    pipe.write(one_process_only(platform.machine()))
                exited = await run_bounded(
                    [program, "--seccomp", str(rules), *_arguments()],
                    dump_json(job),
                    seconds=job.seconds,
                    max_output_bytes=job.longest_report,
                    pass_fds=[rules],
                )
            except TimeoutError:
                return Report(problem="timeout")
            except TooMuchOutput:
                return Report(problem="output_size")
            finally:
                os.close(rules)
        if not exited.output:
            raise _unavailable(f"it does not work here ({exited.errors[-300:] or f'status {exited.status}'})")
        try:
            return Report.model_validate_json(exited.output)
        except ValidationError:
            return Report(problem="crash", detail=f"status {exited.status}")
