"""Many runs of one workflow in one request."""

from uuid import UUID

from pydantic import Field, SkipValidation

from edgewise.models.common import Body, FieldError, Label, Reply, VersionNumber, example
from edgewise.models.runs import RunError
from edgewise_core.values import JsonObject
from edgewise_core.values.urls import WebUrl

MOST_RUNS = 10_000
REFUSED = "refused"


class BatchRun(Body):
    inputs: JsonObject = Field(default_factory=dict)
    reference: Label | None = None
    """Your own name for this run, to find it by."""


class BatchRequest(Body):
    model_config = example({"runs": [{"inputs": {"age": 30}, "reference": "application-1042"}]})

    runs: list[SkipValidation[BatchRun]] = Field(max_length=MOST_RUNS)
    """One that is not valid is refused by itself."""
    outputs: list[str] | None = Field(default=None, min_length=1)
    """Gives only these fields of each output, and leaves out the calculations that they do not need."""
    version: VersionNumber | None = None
    """Defaults to the published version, else the latest."""
    wait: bool = True
    """Whether to reply only once every run has ended or waits for a person, or after 30 seconds."""
    callback_url: WebUrl | None = None
    """Gets a signed POST at each wait of each run, and at its end."""
    dry_run: bool = False
    """Calls nothing and asks nobody: each effect gives a stand-in."""


class BatchItem(Reply):
    """The gist of a run. `GET /runs/{id}` has the rest."""

    id: UUID | None = None
    """Null if it was refused, and no run was made."""
    version: int | None = None
    reference: str | None = None
    status: str
    """That of the run, or `refused`."""
    outcome: str | None = None
    output: JsonObject | None = None
    error: RunError | None = None
    """Why it failed, or was refused."""
    errors: list[FieldError] = Field(default_factory=list)
    """If it was refused: the faults, each with its place within the item."""


class Batch(Reply):
    items: list[BatchItem]
    """One for each that was asked for, in that order."""
