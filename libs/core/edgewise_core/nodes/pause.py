"""Nodes that wait for a person."""

from collections.abc import Collection, Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from edgewise_core.canvas import ERROR, Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports, ports_of
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.model import Name
from edgewise_core.values.schemas import Checker, SchemaError
from edgewise_core.values.urls import WebUrl

APPROVED, REJECTED, SUBMITTED, TIMED_OUT = "approved", "rejected", "submitted", "timed_out"
ANSWERED_BY = "answered_by"

_COMMENT_FORM = {
    "type": "object",
    "properties": {"comment": {"type": "string", "default": "", "description": "Why"}},
}


class Pause(Config):
    mode: Literal["approval", "variables"] = "approval"
    """Whether the person approves or rejects, or only fills in the form."""
    form: JsonObject | None = None
    """JSON Schema of the values to submit, which become outputs. An approval has a `comment` by default."""
    approvers: list[Name] = Field(default_factory=list)
    """Who may answer, by the names that `GET /me` gives. By default, any runner but the run's starter."""
    notify_url: WebUrl | None = None
    """Gets a signed callback when the wait begins."""

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if self.mode == "variables" and not schemas.property_names(schemas.inline_refs(self.form or {})):
            raise ValueError("The mode variables needs a form with properties")
        try:
            Checker(self.form or {})
        except SchemaError as error:
            raise ValueError(f"The form is not a valid JSON Schema: {error}") from None
        if taken := {ERROR, ANSWERED_BY} & set(schemas.property_names(self.shown_form)):
            raise ValueError(f"A form cannot have a field named {min(taken)!r}")
        return self

    @property
    def shown_form(self) -> JsonObject:
        return _COMMENT_FORM if self.form is None else self.form

    @property
    def answers(self) -> tuple[str, ...]:
        """The outcomes that a person can choose."""
        return (APPROVED, REJECTED) if self.mode == "approval" else (SUBMITTED,)

    def outcomes(self) -> tuple[str, ...]:
        return (*self.answers, TIMED_OUT)

    def ports(self, declared: Ports) -> Ports:
        return Ports(inputs=declared.inputs, outputs=ports_of(self.shown_form) | declared.outputs)

    def optional_outputs(self) -> Collection[str]:
        form = schemas.inline_refs(self.shown_form)
        return set(schemas.property_names(form)) - schemas.required(form) - schemas.defaults(form).keys()

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        if node.retry:
            yield Place(node.id, "retry").warning(
                "setting_ignored", f"{node.title} asks once, so its retry does nothing.", "Remove it."
            )

    def summary(self) -> str:
        who = " or ".join(self.approvers) or "a person"
        return f"Waits for {who} to {'approve' if self.mode == 'approval' else 'fill in a form'}."


class Approval(Pause):
    mode: Literal["approval"] = "approval"


PAUSE = NodeType(
    "pause",
    "Pause",
    "Waits for a person's approval, or for a form. Its timeout_seconds sets a deadline.",
    "step",
    Pause,
    Ports(
        inputs={
            "prompt": Port(type="string", description="What the person is asked"),
            "details": Port(description="Data to show them"),
        },
        outputs={
            ANSWERED_BY: Port(type={"type": ["string", "null"]}, description="Null if the time ran out")
        },
    ),
    fixed_outcomes=None,
    refusals=(REJECTED, TIMED_OUT),
    reveals_inputs=True,
)
