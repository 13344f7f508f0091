"""Lists are paged by the sort key of the last item, so a page costs the same however far in it is."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from uuid import UUID

from fastapi import Depends, Query
from pydantic import TypeAdapter

from edgewise.models.common import FieldError, Page, VersionNumber
from edgewise_core.values.wire import dump_json
from edgewise_platform.refusals import Invalid

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")

BY_ID = TypeAdapter(UUID)
BY_NUMBER: TypeAdapter[int] = TypeAdapter(VersionNumber)


@dataclass(frozen=True, slots=True)
class PageRequest:
    limit: int
    cursor: str | None

    @property
    def rows_to_fetch(self) -> int:
        """One more than is shown tells whether there is a next page."""
        return self.limit + 1

    def after(self, key_type: TypeAdapter[_Key]) -> _Key | None:
        try:
            return key_type.validate_json(urlsafe_b64decode(f"{self.cursor}==")) if self.cursor else None
        except ValueError:
            error = FieldError(
                parameter="cursor", detail="Should be the next_cursor of an earlier page of this list"
            )
            raise Invalid.fields("invalid_request", [error]) from None

    def page(self, items: Sequence[_Item], key: Callable[[_Item], Any]) -> Page[_Item]:
        shown = list(items[: self.limit])
        cursor = (
            urlsafe_b64encode(dump_json(key(shown[-1]))).decode().rstrip("=") if items[self.limit :] else None
        )
        return Page(items=shown, next_cursor=cursor)


def _page_request(default_limit: int) -> Callable[..., Awaitable[PageRequest]]:
    async def page_request(
        limit: Annotated[int, Query(ge=1, le=1000)] = default_limit,
        cursor: Annotated[str | None, Query(max_length=2000)] = None,
    ) -> PageRequest:
        return PageRequest(limit, cursor)

    return page_request


Paging = Annotated[PageRequest, Depends(_page_request(100))]
HistoryPaging = Annotated[PageRequest, Depends(_page_request(1000))]
"""A history is read oldest first, so a short page would hide just what a reader wants most."""
