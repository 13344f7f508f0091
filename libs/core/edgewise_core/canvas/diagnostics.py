"""Findings about a canvas. They are values, so that an author sees all of them at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from edgewise_core.canvas import Edge
from edgewise_core.values.model import is_none


class InFormula(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    formula: str
    """Its first 1,000 characters."""
    character: int
    """Counted from 1."""


class Diagnostic(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    code: str
    severity: Literal["error", "warning"]
    """An error stops the version from being run or published."""
    message: str
    remedy: str
    node_id: str | None = None
    edge_id: str | None = None
    field: str | None = None
    """Where in the node, edge or canvas, as in `inputs.operands` or `contract.entry`."""
    position: InFormula | None = Field(default=None, exclude_if=is_none)
    """For a mistake in a formula."""


@dataclass(frozen=True, slots=True)
class Place:
    node_id: str | None = None
    field: str | None = None
    edge_id: str | None = None

    @classmethod
    def of_edge(cls, edge: Edge) -> "Place":
        return cls(edge_id=edge.id)

    def error(self, code: str, message: str, remedy: str) -> Diagnostic:
        return self._found("error", code, message, remedy)

    def warning(self, code: str, message: str, remedy: str) -> Diagnostic:
        return self._found("warning", code, message, remedy)

    def _found(
        self, severity: Literal["error", "warning"], code: str, message: str, remedy: str
    ) -> Diagnostic:
        return Diagnostic(
            code=code,
            severity=severity,
            message=message,
            remedy=remedy,
            node_id=self.node_id,
            edge_id=self.edge_id,
            field=self.field,
        )


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
