from datetime import datetime
from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field

from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import line_id
from edgewise_executor.store.schema import Row
from edgewise_platform.database import json_column, text_column, time_column


class BacktestRow(Row, table=True):
    __tablename__ = "backtests"
    __table_args__ = (
        Index("backtests_under_way", "leased_until", postgresql_where=text("status = 'running'")),
    )

    id: UUID = Field(primary_key=True)
    tenant_id: UUID
    workflow_id: str = text_column()
    branch: str | None = text_column(default=None)
    version: int
    pins: JsonObject = json_column()
    of_version: int | None
    status: str = text_column()
    total: int
    unchanged: int = 0
    changed: int = 0
    undetermined: int = 0
    shifts: list[JsonObject] = json_column(default_factory=list)
    rules: list[JsonObject] = json_column(default_factory=list)
    before_run: UUID
    """The runs with lower ids are still to be replayed."""
    leased_until: datetime = time_column()
    plan: JsonObject | None = json_column(default=None)
    """None unless it is of a data set. So is the tally."""
    tally: JsonObject | None = json_column(default=None)

    @property
    def tried(self) -> VersionRef:
        return VersionRef(line_id(self.workflow_id, self.branch), self.version)

    @property
    def compare_to(self) -> int | None:
        return self.plan["compare_to"] if self.plan else None

    @property
    def replayed(self) -> int:
        return self.unchanged + self.changed + self.undetermined


class DifferenceRow(Row, table=True):
    __tablename__ = "backtest_differences"

    backtest_id: UUID = Field(primary_key=True, foreign_key="backtests.id", ondelete="CASCADE")
    run_id: UUID = Field(primary_key=True, foreign_key="runs.id", ondelete="CASCADE", index=True)
    shown: JsonObject = json_column()


class DataRow(Row, table=True):
    __tablename__ = "backtest_rows"
    __table_args__ = (
        Index("backtest_rows_notable", "backtest_id", "number", postgresql_where=text("is_notable")),
    )

    backtest_id: UUID = Field(primary_key=True, foreign_key="backtests.id", ondelete="CASCADE")
    number: int = Field(primary_key=True)
    reference: str | None = text_column()
    cells: JsonObject = json_column()
    result: JsonObject | None = json_column()
    is_notable: bool | None
    """Whether the report lists it."""
