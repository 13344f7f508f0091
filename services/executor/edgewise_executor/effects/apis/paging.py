"""Finds the next page of a list, and joins the pages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from edgewise_core.nodes.api_operation import Paging
from edgewise_core.values import Json, JsonObject, NodeFailure, preview

_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATIONS = re.compile(r'(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))')
_MORE = ("has_more", "hasMore", "has_next", "hasNext", "hasNextPage", "has_next_page")
_IDS = ("id", "_id", "Id", "ID", "uuid", "guid")
_COMPLAINT = re.compile(r"(?i)err.*|fault|message|msg|detail")
_PAST_THE_END = (404, 416)


@dataclass(slots=True)
class Pages:
    paging: Paging
    inputs: JsonObject
    items: list[Json] = field(default_factory=list)
    _last: list[Json] = field(default_factory=list)
    _last_body: Json = None
    _seen: list[Json] = field(default_factory=list)
    _has_links: bool = False

    def add(self, body: Json, headers: dict[str, str]) -> str | JsonObject | None:
        """Returns the address of the next page, or the inputs that ask for it, if there may be one."""
        paging, items = self.paging, _at(body, self.paging.items)
        if items is None and (isinstance(body, dict) or body is None):
            self._refuse_complaint(body or {})
            items = []  # many servers leave out a list that is empty
        if not isinstance(items, list):
            raise NodeFailure("invalid_output", f"The reply has {preview(items)} where its list should be.")
        # A server may give its last page for any later number, and its first for both 0 and 1.
        is_repeat = paging.kind in ("page", "offset") and self._repeats_the_last(items)
        self._last, self._last_body = items, body
        self.items += [] if is_repeat else items
        if any(_at(body, [*at, name]) is False for name in _MORE for at in ([], paging.next[:-1])):
            return None
        following = self._following(body, items, headers.get("link", ""), is_repeat=is_repeat)
        if following is not None and following in self._seen:
            raise NodeFailure("invalid_output", "The server names a next page that it has given already.")
        self._seen.append(following)
        return following

    def are_ended_by(self, status: int) -> bool:
        """Where pages are only counted, the one that was asked for may not exist."""
        return self.paging.kind in ("page", "offset") and not self._has_links and status in _PAST_THE_END

    def _refuse_complaint(self, body: JsonObject) -> None:
        """Some servers report a failure with the status 200."""
        news = {name: each for name, each in body.items() if each != _at(self._last_body, [name])}
        has_failed = any(body.get(name) is False for name in ("ok", "success"))
        if has_failed or any(each and _COMPLAINT.fullmatch(name) for name, each in news.items()):
            message = f"Page {len(self._seen) + 1} has no list, and says {preview(body, 300)}."
            raise NodeFailure("invalid_output", message)

    def _repeats_the_last(self, items: list[Json]) -> bool:
        """Between two requests, an item's fields may change, and the list may gain an item."""
        for name in _IDS:
            now, before = ({str(_at(each, [name])) for each in page} for page in (items, self._last))
            if len(now - {"None"}) == len(items) and len(before - {"None"}) == len(self._last):
                is_probe = self.paging.first is None and self.inputs.get(self.paging.parameter or "") == 1
                return len(now & before) > (len(now) / 2 if is_probe else max(len(now) - 1, 0))
        return bool(items) and items == self._last

    def _following(  # noqa: PLR0911 - one for each kind
        self, body: Json, items: list[Json], links: str, *, is_repeat: bool
    ) -> str | JsonObject | None:
        paging, name = self.paging, self.paging.parameter or ""
        if paging.kind in ("url", "cursor"):
            found = _at(body, paging.next)
            if not found:
                return None
            return str(found) if paging.kind == "url" else self._asking(name, found)
        relations = _relations(links)
        self._has_links |= bool(relations.keys() & {"next", "prev", "first", "last"})
        if paging.kind == "link" or self._has_links:
            return relations.get("next")
        if not items:
            return None
        if paging.kind == "last_id":
            return self._asking(name, _at(items[-1], ["id"]))
        current = self.inputs.get(name, paging.first)
        if is_repeat and not (paging.kind == "page" and paging.first is None and current == 1):
            return None
        step = 1 if paging.kind == "page" else len(items)
        return self._asking(name, int(current or 0) + step)

    def _asking(self, name: str, value: Json) -> JsonObject:
        self.inputs = self.inputs | {name: value}
        return self.inputs

    def joined(self, last: Json) -> Json:
        """The last page, with the items of all."""
        return _with(last, self.paging.items, self.items)


def _relations(links: str) -> dict[str, str]:
    return {
        relation.lower(): address
        for address, attributes in _LINK.findall(links)
        for quoted, bare in _RELATIONS.findall(attributes)
        for relation in (quoted or bare).split()
    }


def _at(value: Json, keys: Sequence[str]) -> Json:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with(value: Json, keys: Sequence[str], inner: Json) -> Json:
    fields = value if isinstance(value, dict) else {}
    return fields | {keys[0]: _with(fields.get(keys[0]), keys[1:], inner)} if keys else inner
