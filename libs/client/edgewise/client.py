import os
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx

from edgewise.calls.accounts import AccountCalls
from edgewise.calls.advice import AdviceCalls
from edgewise.calls.assistant import AssistantCalls
from edgewise.calls.audit import AuditCalls
from edgewise.calls.branches import BranchCalls
from edgewise.calls.catalog import CatalogCalls
from edgewise.calls.files import FileCalls
from edgewise.calls.foresight import ForesightCalls
from edgewise.calls.history import HistoryCalls
from edgewise.calls.knowledge import KnowledgeCalls
from edgewise.calls.named_models import ModelCalls
from edgewise.calls.reviews import ReviewCalls
from edgewise.calls.runs import RunCalls
from edgewise.calls.search import SearchCalls
from edgewise.calls.secrets import SecretCalls
from edgewise.calls.suggestions import SuggestionCalls
from edgewise.calls.triggers import TriggerCalls
from edgewise.calls.workflows import WorkflowCalls
from edgewise.errors import EdgewiseError
from edgewise.models.folders import Synced
from edgewise.numbers import as_float

DEFAULT_PORT = 8470
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"


class Client(
    WorkflowCalls,
    HistoryCalls,
    BranchCalls,
    ReviewCalls,
    SuggestionCalls,
    AdviceCalls,
    RunCalls,
    TriggerCalls,
    SecretCalls,
    ForesightCalls,
    FileCalls,
    ModelCalls,
    SearchCalls,
    KnowledgeCalls,
    AccountCalls,
    AuditCalls,
    CatalogCalls,
    AssistantCalls,
):
    """The Edgewise API. `url` and `api_key` default to EDGEWISE_URL and EDGEWISE_API_KEY.

    `parse_float` makes each fraction in a reply from its text, as in `json.loads`: pass `decimal.Decimal`.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        transport: httpx.AsyncBaseTransport | None = None,
        parse_float: Callable[[str], object] = as_float,
    ) -> None:
        api_key = (api_key or os.environ.get("EDGEWISE_API_KEY", "")).strip()
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise EdgewiseError("The API key is missing, or is not plain ASCII. Check EDGEWISE_API_KEY.")
        url = url or os.environ.get("EDGEWISE_URL") or DEFAULT_URL
        headers = {"Authorization": f"Bearer {api_key}"}
        try:
            super().__init__(
                httpx.AsyncClient(base_url=url, headers=headers, timeout=timeout, transport=transport),
                parse_float,
            )
        except httpx.InvalidURL as error:
            raise EdgewiseError(f"{url!r} is not a URL: {error}") from error

    async def pull(
        self, folder: str | os.PathLike[str], *, only: Sequence[str] = (), force: bool = False
    ) -> list[Synced]:
        """Writes each workflow, or `only` some and what they need, as YAML. Local edits are kept."""
        from edgewise.folders.syncing import syncing  # noqa: PLC0415 - most programs never need it

        async with syncing(self, Path(folder), force=force) as sync:
            return await sync.pull([only] if isinstance(only, str) else only)

    async def push(
        self,
        folder: str | os.PathLike[str],
        *,
        only: Sequence[str] = (),
        message: str | None = None,
        publish: bool = False,
        force: bool = False,
    ) -> list[Synced]:
        """Saves the files that have changed. If one would undo a change on the server, it saves none."""
        from edgewise.folders.syncing import syncing  # noqa: PLC0415

        async with syncing(self, Path(folder), force=force) as sync:
            return await sync.push([only] if isinstance(only, str) else only, message, publish=publish)
