import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from uuid import UUID

from edgewise.models.backtests import Backtest, BacktestSummary
from edgewise.models.common import Page
from edgewise.models.proofs import Case, CheckChange, CheckReport, KeptChecks, Proof, Rule
from edgewise.transport import Transport, given, route
from edgewise_core.values import Json

_POLL_SECONDS = 0.5
_QUICK_BYTES = 100_000
"""A larger file goes to the background at once, so that its progress shows."""


class ForesightCalls(Transport):
    async def backtest(
        self,
        workflow_id: str,
        version: int | None = None,
        *,
        last: int | None = None,
        of_version: int | None = None,
        branch: str | None = None,
        on_progress: Callable[[Backtest], None] | None = None,
    ) -> Backtest:
        """Returns once it has ended, with the first page of the runs that differ."""
        body = given(version=version, last=last, of_version=of_version)
        test = await self.call(
            Backtest, "POST", route("workflows", workflow_id, "backtests"), body, params=given(branch=branch)
        )
        return await self._ended(test, on_progress)

    async def backtest_data_set(  # noqa: PLR0913 - one for each field of the request
        self,
        workflow_id: str,
        rows: bytes | Sequence[Mapping[str, Json]],
        version: int | None = None,
        *,
        compare_to: int | None = None,
        by: Sequence[str] = (),
        columns: Mapping[str, str] | None = None,
        sheet: str | None = None,
        branch: str | None = None,
        on_progress: Callable[[Backtest], None] | None = None,
    ) -> Backtest:
        """`rows` is a list, or the content of a CSV, XLSX or JSON Lines file. Returns once it has ended."""
        path = route("workflows", workflow_id, "backtests")
        options = given(version=version, compare_to=compare_to, by=[by] if isinstance(by, str) else list(by))
        if isinstance(rows, bytes):
            renamed = [f"{name}={field}" for name, field in (columns or {}).items()]
            options |= given(column=renamed, sheet=sheet, branch=branch, wait=len(rows) < _QUICK_BYTES)
            test = await self.call(Backtest, "POST", path, rows, params=options)
        else:
            body = options | {"inputs": list(map(dict, rows)), "columns": dict(columns or {})}
            test = await self.call(Backtest, "POST", path, body, params=given(branch=branch))
        return await self._ended(test, on_progress)

    async def _ended(self, test: Backtest, on_progress: Callable[[Backtest], None] | None) -> Backtest:
        if test.status != "running":
            return test
        reported = None
        while test.status == "running":
            if on_progress and test.replayed != reported:
                on_progress(test)
                reported = test.replayed
            await asyncio.sleep(_POLL_SECONDS)
            test = await self.call(Backtest, "GET", route("backtests", test.id), params={"limit": 1})
        return await self.get_backtest(test.id)

    async def get_backtest(self, backtest_id: UUID | str, *, cursor: str | None = None) -> Backtest:
        return await self.call(Backtest, "GET", route("backtests", backtest_id), params=given(cursor=cursor))

    def list_backtests(self, workflow_id: str) -> AsyncIterator[BacktestSummary]:
        """Newest first."""
        return self.items(Page[BacktestSummary], route("workflows", workflow_id, "backtests"))

    async def download_backtest_rows(self, backtest_id: UUID | str) -> bytes:
        """Every row of its data set with its results, as CSV."""
        return (await self.send("GET", route("backtests", backtest_id, "rows"))).content

    async def delete_backtest(self, backtest_id: UUID | str) -> None:
        await self.send("DELETE", route("backtests", backtest_id))

    async def prove(  # noqa: PLR0913 - one for each field of the request
        self,
        workflow_id: str,
        version: int | None = None,
        *,
        rules: Sequence[Rule | Mapping[str, Json]] = (),
        compare_to: int | None = None,
        renew_pins: bool = False,
        taking_up: Mapping[str, int] | None = None,
        explore: bool = True,
        seconds: float | None = None,
        branch: str | None = None,
    ) -> Proof:
        body = given(
            version=version,
            rules=list(rules),
            compare_to=compare_to,
            renew_pins=renew_pins,
            taking_up=None if taking_up is None else dict(taking_up),
            explore=explore,
            seconds=seconds,
        )
        return await self.call(
            Proof, "POST", route("workflows", workflow_id, "proofs"), body, params=given(branch=branch)
        )

    async def set_checks(
        self,
        workflow_id: str,
        rules: Sequence[Rule | Mapping[str, Json]] = (),
        cases: Sequence[Case | Mapping[str, Json]] = (),
        *,
        base_version: int | None = None,
    ) -> KeptChecks:
        """Replaces those that publishing requires. A stale `base_version` of theirs is refused."""
        body = {"rules": rules, "cases": cases}
        return await self.call(
            KeptChecks,
            "PUT",
            route("workflows", workflow_id, "checks"),
            body,
            params=given(base_version=base_version),
        )

    async def get_checks(self, workflow_id: str) -> KeptChecks:
        return await self.call(KeptChecks, "GET", route("workflows", workflow_id, "checks"))

    def list_check_changes(self, workflow_id: str) -> AsyncIterator[CheckChange]:
        """Oldest first."""
        return self.items(Page[CheckChange], route("workflows", workflow_id, "checks", "history"))

    async def check(
        self, workflow_id: str, version: int | None = None, *, branch: str | None = None
    ) -> CheckReport:
        return await self.call(
            CheckReport,
            "POST",
            route("workflows", workflow_id, "check"),
            given(version=version),
            params=given(branch=branch),
        )
