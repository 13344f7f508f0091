"""Follows a page word for word, in a shell with a clean home.

- An `sh` block is run, and must succeed.
- A `text` block after it is its whole output, in which `…` stands for anything. Ids, keys, times and spacing
  may differ. If the block's title says "exit status 1", the commands must end with that.
- Any other block is a file, which its title names. With a path for a title, it shows a file of the checkout.
- RUN and REVISION in a command stand for those that were last printed.
"""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from edgewise_platform.settings import Settings
from tests.conftest import ROOT
from tests.installation import EDGEWISE, eventually

_BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
_STARTS_A_SERVER = re.compile(r"^(\w+=\S+ )*(make run|edgewise up)\b.*", re.MULTILINE)
_ADDRESS = "127.0.0.1:8470"
_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PLACEHOLDERS = {"RUN": rf"\brun ({_ID})", "REVISION": r"reviews approve \S+ \d+ (\S+)"}
_VARYING = {_ID: "ID", r"\d{4}-\d\d-\d\d \d\d:\d\d": "TIME", r"ew_\w+": "KEY", r"\s*─+": "", r"[^\S\n]+": " "}
_PRELUDE = """
set -aeo pipefail
trap 'env -0 >"$SHELL_STATE"' EXIT
make() { command make --silent -C "$CHECKOUT" -o install -o console -o pages "$@"; }
"""


class Block(NamedTuple):
    language: str
    title: str
    text: str


def blocks_of(page):
    return [Block(*found) for found in _BLOCK.findall(page.read_text(encoding="utf-8"))]


def is_as_shown(printed, shown):
    def plain(text):
        for pattern, name in _VARYING.items():
            text = re.sub(pattern, name, text)
        return "\n".join(filter(None, map(str.strip, text.splitlines())))

    return bool(re.fullmatch(".*".join(map(re.escape, plain(shown).split("…"))), plain(printed), re.DOTALL))


class Reader(ExitStack):
    def __init__(self, folder, addresses):
        """`addresses` maps those that the page names to the test's own servers."""
        super().__init__()
        self._folder, self._addresses, self._printed = folder, dict(addresses), ""
        self._server, self._surprises = None, []
        for name, target in ((".venv", Path(EDGEWISE).parents[1]), ("examples", ROOT / "examples")):
            (folder / name).symlink_to(target)
        shutil.copytree(ROOT / "docs/guides/samples", folder, dirs_exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("EDGEWISE_", "XDG_", "MAKE"))}
        self._env = inherited | {
            "HOME": str(folder),
            "PWD": str(folder),
            "PATH": f"{Path(EDGEWISE).parent}:{os.environ['PATH']}",
            "EDGEWISE_CACHE": str(Settings().cache),
            "SHELL_STATE": str(folder / "state"),
            "CHECKOUT": str(ROOT),
            # `make test` must not follow this page again.
            "ARGS": "tests/core/test_codec.py --numprocesses=0",
        }
        self.callback(self._stop)

    def follow(self, page):
        blocks = blocks_of(page)
        if not any(_STARTS_A_SERVER.search(block.text) for block in blocks if block.language == "sh"):
            self._run("edgewise up")
        for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
            if block.language == "sh":
                self._obey(block, after if after and after.language == "text" else None)
            elif block.language == "text":
                assert before.language == "sh", f"No command prints this:\n{block.text}"
            elif "/" in block.title:
                assert (ROOT / block.title).read_text(encoding="utf-8") == block.text
            else:
                assert block.title, f"No test can use a snippet that has no file name:\n{block.text}"
                Path(self._env["PWD"], block.title).write_text(self._filled_in(block.text), encoding="utf-8")
        assert not self._surprises, "".join(self._surprises)

    def _obey(self, commands, shown):
        status, printed = self._run(self._filled_in(commands.text))
        self._printed += printed
        report = f"\n{commands.text}printed:\n{printed}"
        assert status == int(bool(shown) and "exit status 1" in shown.title), "".join(
            [*self._surprises, report]
        )
        if shown and not is_as_shown(printed, self._filled_in(shown.text)):
            self._surprises.append(report)

    def _filled_in(self, text):
        for name, pattern in _PLACEHOLDERS.items():
            text = re.sub(rf"\b{name}\b", "".join(re.findall(pattern, self._printed)[-1:]), text)
        for written, real in self._addresses.items():
            text = text.replace(written, real)
        return text

    def _run(self, commands):
        if start := _STARTS_A_SERVER.search(commands):
            assert not commands[start.end() :].strip(), "A server keeps its terminal."
            status, printed = self._run(commands[: start.start()])
            return status, printed + self._start(start[0])
        shell = self._shell(commands, subprocess.PIPE)
        printed = shell.communicate(timeout=300)[0]
        state = Path(self._env["SHELL_STATE"]).read_text(encoding="utf-8")
        self._env = dict(each.split("=", 1) for each in state.split("\0") if each)
        return shell.returncode, printed

    def _shell(self, commands, output):
        return subprocess.Popen(
            ["bash", "-c", _PRELUDE + commands],
            env=self._env,
            cwd=self._env["PWD"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def _start(self, command):
        """On a free port, in place of the server that the page started before."""
        self._stop()
        log = self._folder / "up.log"
        with log.open("w") as output:
            port = "ARGS=--port=0" if "make" in command else "--port=0"
            self._server = self._shell(f"trap : INT; {command} {port}", output)
        eventually(lambda: self._server.poll() is not None or "Ctrl-C stops" in log.read_text(), 600)
        assert self._server.poll() is None, log.read_text()
        self._addresses[_ADDRESS] = re.search(r"ready at http://(\S+)", log.read_text())[1]
        return log.read_text()

    def _stop(self):
        if self._server and self._server.poll() is None:
            os.killpg(self._server.pid, signal.SIGINT)  # as Ctrl-C does
            self._server.wait(120)
