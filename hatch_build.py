"""Puts the built console and manual into the wheel, and the console into the sdist, so neither needs Node."""

import runpy
import subprocess
import sys
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PagesHook(BuildHookInterface):
    @cached_property
    def _console(self) -> SimpleNamespace:
        return SimpleNamespace(**runpy.run_path(str(Path(self.root, "console/build.py"))))

    def dependencies(self) -> list[str]:
        if self._console.is_up_to_date() or self._console.node_search_path():
            return []
        return [each for each in self.metadata.core.dependencies if each.startswith("py-rattler")]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":  # a checkout is served in place, after `make pages`
            self._console.build()
            build_data["artifacts"].append("/gateway/edgewise_gateway/console/built/")
            if self.target_name == "wheel":
                subprocess.run(
                    [sys.executable, "-m", "mkdocs", "build", "--quiet"], cwd=self.root, check=True
                )
                build_data["artifacts"].append("/gateway/edgewise_gateway/manual/built/")
