import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

from edgewise.models.backtests import Backtest
from edgewise.models.common import Page
from edgewise.models.proofs import Case, CheckChange, CheckReport, KeptChecks, Proof, Rule
from edgewise.transport import Transport, given, route
from edgewise_core.values import Json

_POLL_SECONDS = 0.5


class ForesightCalls(Transport):
    async def backtest(
        self,
        workflow_id: str,
        version: int | None = None,
        *,
        last: int | None = None,
        of_version: int | None = None,
        on_progress: Callable[[Backtest], None] | None = None,
    ) -> Backtest:
        """Returns once it has ended, with the first page of the runs that differ."""
        body = given(version=version, last=last, of_version=of_version)
        test = await self.call(Backtest, "POST", route("workflows", workflow_id, "backtests"), body)
        while test.status == "running":
            if on_progress:
                on_progress(test)
            await asyncio.sleep(_POLL_SECONDS)
            test = await self.call(Backtest, "GET", route("backtests", test.id))
        return test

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
        return await self.call(Proof, "POST", route("workflows", workflow_id, "proofs"), body)

    async def set_checks(
        self,
        workflow_id: str,
        rules: Sequence[Rule | Mapping[str, Json]] = (),
        cases: Sequence[Case | Mapping[str, Json]] = (),
    ) -> KeptChecks:
        """Replaces those that publishing requires."""
        body = {"rules": rules, "cases": cases}
        return await self.call(KeptChecks, "PUT", route("workflows", workflow_id, "checks"), body)

    async def get_checks(self, workflow_id: str) -> KeptChecks:
        return await self.call(KeptChecks, "GET", route("workflows", workflow_id, "checks"))

    def list_check_changes(self, workflow_id: str) -> AsyncIterator[CheckChange]:
        """Oldest first."""
        return self.items(Page[CheckChange], route("workflows", workflow_id, "checks", "history"))

    async def check(self, workflow_id: str, version: int | None = None) -> CheckReport:
        return await self.call(
            CheckReport, "POST", route("workflows", workflow_id, "check"), given(version=version)
        )
