"""Backtests."""

from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from edgewise.models.common import Body, Label, OfLine, Paged, Pins, Reply, VersionNumber, example
from edgewise.models.runs import Place
from edgewise.models.tables import RuleShift
from edgewise_core.canvas import Number
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.lines import BranchName
from edgewise_core.values.model import matching

_By = Annotated[list[Label], Field(max_length=5)]
_Renaming = Annotated[str, matching(r"^[^\x00]+=[^=\x00]+$", "Write it as COLUMN=FIELD", 255)]


class BacktestRequest(Body):
    model_config = example({"version": 1, "last": 1000})

    version: VersionNumber | None = None
    """The version to try; by default, the latest. It is pinned as publishing would pin it now."""
    last: int = Field(default=1000, ge=1, le=10_000_000)
    """How many of the latest runs to replay. Cancelled and dry runs do not count."""
    of_version: VersionNumber | None = None
    """Replay only the runs of this version."""
    wait: bool = True
    """Whether to reply only once it has finished, or after 30 seconds."""
    inputs: list[JsonObject] | None = None
    """The rows of a data set, to try instead of recorded runs."""
    compare_to: VersionNumber | None = None
    """For a data set: the version to compare with. By default the published one, or else the same one."""
    by: _By = Field(default_factory=list)
    """For a data set: the columns to break the results down by."""
    columns: dict[Label, Label] = Field(default_factory=dict, max_length=1000)
    """For a data set: the field that a column gives, where its name does not say."""
    sheet: Label | None = None
    """Of a workbook."""


class FileOptions(BaseModel):
    """The query of a request whose body is a file. The fields mean what they do in a JSON body."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    version: VersionNumber | None = None
    compare_to: VersionNumber | None = None
    by: _By = Field(default_factory=list)
    column: list[_Renaming] = Field(default_factory=list, max_length=1000)
    """Each is `name=field`."""
    sheet: Label | None = None
    wait: bool = True
    branch: BranchName | None = None
    """Also with a JSON body. `version` is then of this branch, and all else of the main line."""

    def as_request(self) -> BacktestRequest:
        columns = {name: field for name, _, field in (each.rpartition("=") for each in self.column)}
        return BacktestRequest(**self.model_dump(exclude={"column", "branch"}), columns=columns)


class Move(Reply):
    old_status: str
    old_outcome: str | None
    new_status: str | None
    """`refused` if the inputs break the new contract. Null if it is undetermined."""
    new_outcome: str | None


class Shift(Move):
    count: int


class Difference(Move):
    run_id: UUID
    version: int
    reference: str | None
    verdict: str
    """`changed` or `undetermined`."""
    node_id: str | None
    """The first top-level node that behaved differently. Null if only the contract did."""
    step: Place | None
    """The very step, which may be inside that node."""
    old_output: JsonObject | None
    new_output: JsonObject | None


class RowResult(Move):
    row: int
    """As a spreadsheet program numbers it. JSON objects count from 1."""
    reference: str | None = None
    verdict: str
    """`unchanged`, `changed` or `undetermined`."""
    node_id: str | None
    """The first top-level node that behaved differently, or whose result the row lacks."""
    reason: str | None
    """Why it is undetermined, refused or failed."""
    assumed: list[str] = Field(default_factory=list)
    """What its results rest on that it does not say, such as that a call succeeds."""
    old_status: str | None  # type: ignore[assignment]
    old_output: JsonObject | None
    new_output: JsonObject | None
    old_as_expected: bool | None
    new_as_expected: bool | None
    """Null if the row expects nothing, or is undetermined."""


class OutcomeCount(Reply):
    status: str
    outcome: str | None
    old: int = 0
    new: int = 0


class Total(Reply):
    old: Number = 0
    new: Number = 0


class Agreement(Reply):
    rows: int = 0
    """Those that expect something."""
    old: int = 0
    new: int = 0
    """In how many of them each version gave it."""


class _Figures(Reply):
    outcomes: list[OutcomeCount] = Field(default_factory=list)
    """How the rows ended in each version. Undetermined rows count neither here, nor in totals or expected."""
    totals: dict[str, Total] = Field(default_factory=dict)
    """The sum of each numeric output, for the first 100."""
    expected: Agreement = Field(default_factory=Agreement)


class Sums(_Figures):
    rows: int = 0
    changed: int = 0
    undetermined: int = 0


class Group(Sums):
    value: Json
    """Null for the rows where the cell is empty."""


class Breakdown(Reply):
    column: str
    groups: list[Group] = Field(default_factory=list)
    """The largest first."""
    others: Sums | None = None
    """The rows whose value is very long, or not among the column's first 200."""


class DataSetReport(_Figures):
    columns: dict[str, str | None]
    """The field that each column gives. Null if it is only carried along."""
    unfilled: list[str]
    """The inputs that no column gives."""
    assumed: dict[str, int]
    """For each assumption, how many rows rest on it."""
    breakdowns: list[Breakdown]
    rows: list[RowResult]
    """A page of those that are not unchanged, did not succeed, or are not as expected."""


class BacktestSummary(OfLine):
    id: UUID
    version: int
    compare_to: int | None = None
    """Null unless it is of a data set."""
    status: str
    """`running`, `finished` or `failed`."""
    total: int
    replayed: int
    unchanged: int
    changed: int
    undetermined: int
    """Runs that would make a call, or ask a question, that is not on record. For rows, see `reason`."""


class Backtest(BacktestSummary, Paged):
    pins: Pins
    shifts: list[Shift]
    """How the changed runs moved, the commonest first."""
    rules: list[RuleShift]
    """How often each rule of a decision table fired, then and now. Undetermined runs do not count."""
    runs: list[Difference]
    """Those that are not unchanged, newest first."""
    data_set: DataSetReport | None = None
    """Null unless it is of a data set, and the caller is an editor or above."""
