"""Tools, conversations with the assistant, and drafts that it reads from pictures."""

from typing import Annotated, Literal, TypeAlias
from uuid import UUID

from pydantic import Field, RootModel, StringConstraints

from edgewise.models.common import Body, Notice, Prose, Reply, Timestamp, Title, VersionNumber, example
from edgewise.models.usage import Usage
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.values import JsonObject
from edgewise_core.values.model import WorkflowId, is_none

FileId: TypeAlias = Annotated[UUID, Field(strict=False)]

_FILE_ID = "019ca8a1-5c52-7a10-9c3e-0b6f1d2e4a77"


class ToolDescription(Reply):
    name: str
    description: str
    input_schema: JsonObject
    aliases: list[str]
    """Other names that it can be called by."""
    read_only: bool


class ToolArguments(RootModel[JsonObject]):
    """They must fit the tool's `input_schema`."""

    model_config = example({"name": "Age check", "output_type": "string"})


class ToolReply(RootModel[JsonObject]):
    """The reply of the route that the tool calls."""


class AssistantStatus(Reply):
    model: str | None
    """The language model that it talks through. Null if none is configured."""


class ChatRequest(Body):
    model_config = example({"title": "Loan rules"})

    title: Title | None = None
    """By default, how the first message begins."""
    workflow_id: WorkflowId | None = None
    """The workflow to talk about."""


class Chat(Reply):
    id: UUID
    title: str | None
    workflow_id: str | None
    """The open workflow: the one that was last named or edited here."""
    created_at: Timestamp
    usage: Usage
    """Of all its finished turns."""


class MessageRequest(Body):
    model_config = example({"text": "Build a workflow that admits anyone aged 18 or over."})

    text: Annotated[str, StringConstraints(min_length=1, max_length=32_000)]
    file_id: FileId | None = None
    """A picture or PDF of a flowchart, from `POST /files`."""
    workflow_id: WorkflowId | None = None
    """Becomes the conversation's open workflow. By default, that stays as it is."""
    allow_runs: bool = False
    """Lets the assistant make real runs in this turn. Otherwise it can make only dry runs."""


class ToolUse(Reply):
    tool: str
    succeeded: bool
    summary: str


class TurnEdit(Reply):
    """Versions in a row that a turn made. Restoring `from_version` undoes them."""

    workflow_id: str
    from_version: int | None
    """Null if the turn created the workflow."""
    to_version: int
    valid: bool


class Turn(Reply):
    """A message, and all that the assistant said and did for it."""

    number: int
    message: str
    file_id: UUID | None = None
    status: Literal["running", "succeeded", "failed", "cancelled"] = "running"
    reply: str = ""
    tools: list[ToolUse] = Field(default_factory=list)
    edits: list[TurnEdit] = Field(default_factory=list)
    error: Notice | None = None
    usage: Usage = Field(default_factory=Usage)
    started_at: Timestamp
    finished_at: Timestamp | None = None


class TurnEvent(Reply):
    type: str
    """`turn_started`, `text`, `progress`, `tool`, `canvas`, and last `turn_finished`."""
    text: str | None = Field(default=None, exclude_if=is_none)
    """For `text`, the next piece of the reply. For `progress`, what the assistant is doing."""
    tool: ToolUse | None = Field(default=None, exclude_if=is_none)
    workflow_id: str | None = Field(default=None, exclude_if=is_none)
    version: int | None = Field(default=None, exclude_if=is_none)
    canvas: Canvas | None = Field(default=None, exclude_if=is_none)
    turn: Turn | None = Field(default=None, exclude_if=is_none)


class DraftRequest(Body):
    model_config = example({"file_id": _FILE_ID, "notes": "Ages are in years."})

    file_id: FileId
    """A PNG, JPEG, GIF, WebP or PDF, from `POST /files`."""
    notes: Prose = ""


class DraftFeedback(Body):
    model_config = example({"feedback": "The smudged limit is 18."})

    feedback: Prose = Field(min_length=1)


class DraftAcceptance(Body):
    model_config = example({"name": "Admission"})

    name: Title | None = None
    workflow_id: WorkflowId | None = None
    """Make it the next version of this workflow, instead of a new one."""
    base_version: VersionNumber | None = None


class Draft(Reply):
    """What a model read in a picture. It is no workflow until it is accepted."""

    id: UUID
    file_id: UUID
    revision: int
    canvas: Canvas
    doubts: list[str]
    """What the model could not read, or had to assume."""
    valid: bool
    diagnostics: list[Diagnostic]
    workflow_id: str | None
    """The workflow that this revision became."""
    usage: Usage
    """Of all its revisions."""
    created_at: Timestamp
