"""Puts the built console into the wheel, and into the sdist, so that installing either needs no Node."""

import runpy
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ConsoleHook(BuildHookInterface):
    @cached_property
    def _console(self) -> SimpleNamespace:
        return SimpleNamespace(**runpy.run_path(str(Path(self.root, "console/build.py"))))

    def dependencies(self) -> list[str]:
        if self._console.is_up_to_date() or self._console.node_search_path():
            return []
        return [each for each in self.metadata.core.dependencies if each.startswith("py-rattler")]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":  # a checkout is served in place, after `make console`
            self._console.build()
            build_data["artifacts"].append(
                f"/{self._console.BUILT.relative_to(self._console.CONSOLE.parent).as_posix()}/"
            )
