"""Tells how an operation's list is paged. OpenAPI has no word for it, so this goes by the usual names."""

import re
from collections.abc import Iterator, Mapping

from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.api_operation import Paging, Parameter
from edgewise_core.values import JsonObject, schemas

_CURSORS = (
    *("cursor", "pagetoken", "nexttoken", "nextpagetoken", "continuationtoken", "paginationtoken"),
    *("startcursor", "pagecursor", "nextcursor", "continue", "marker", "after", "startingafter", "pageafter"),
    "afterid",
)
_NEXT_CURSORS = (
    *("nextcursor", "nextpagetoken", "nexttoken", "nextpagecursor", "nextmarker", "endcursor"),
    *("continuationtoken", "continue"),
)
_NEXT_ADDRESSES = ("nexturl", "nextlink", "odatanextlink", "nextpageurl", "nextpageuri", "nextpagelink")
_PAGES = ("page", "pagenumber", "pageno", "pagenum", "pageindex")
_OFFSETS = ("offset", "skip", "startat", "pageoffset")
_LISTS = ("data", "items", "results", "value", "values", "records")
_ASIDES = ("errors", "warnings", "messages", "links", "included")
_HOLDERS = ("meta", "metadata", "responsemetadata", "links", "paging", "pagination", "pageinfo")


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


def _named(names: tuple[str, ...], found: Mapping[str, list[str]]) -> list[str]:
    return next((found[name] for name in names if name in found), [])


def picks_a_page(parameters: Mapping[str, Parameter]) -> bool:
    return any(_plain(each.name) in (*_CURSORS, *_PAGES, *_OFFSETS) for each in parameters.values())


def paging_of(  # noqa: PLR0911 - one for each kind
    parameters: Mapping[str, Parameter], inputs: Mapping[str, Port], reply: JsonObject, *, has_link: bool
) -> Paging | None:
    if (items := _list_in(reply)) is None:
        return None
    query = {_plain(each.name): [name] for name, each in parameters.items() if each.location == "query"}
    numbers = {
        key: [name]
        for key, [name] in query.items()
        if schemas.json_types(inputs[name].json_schema) & {"integer", "number"}
    }
    cursor, page, offset = _named(_CURSORS, query), _named(_PAGES, numbers), _named(_OFFSETS, numbers)
    picker = next(iter([*page, *offset, *cursor, *_named(_PAGES, query)]), None)
    beside = dict(_fields_of(reply))
    texts = {_plain(at[-1]): list(at) for at, each in beside.items() if "string" in schemas.json_types(each)}
    if has_link:
        return Paging(kind="link", items=items, parameter=picker)
    if cursor and (following := _named(_NEXT_CURSORS, texts)):
        return Paging(kind="cursor", items=items, next=following, parameter=cursor[0])
    if cursor and "lastid" in texts and ("has_more",) in beside:
        return Paging(kind="cursor", items=items, next=texts["lastid"], parameter=cursor[0])
    following = texts.get("nextpage", [])
    if following and "page" in query.keys() - numbers.keys() and not _is_address(beside[tuple(following)]):
        return Paging(kind="cursor", items=items, next=following, parameter=query["page"][0])
    # A plain `next` may be either, and so must say that it is an address or stand among links.
    bare = texts.get("next", [])
    is_address = bare and (
        _plain(bare[0]) == "links" or "previous" in texts or _is_address(beside[tuple(bare)])
    )
    if following := _named(_NEXT_ADDRESSES, texts) or (bare if is_address else []):
        return Paging(kind="url", items=items, next=following, parameter=picker)
    if "startingafter" in query and ("has_more",) in beside:
        return Paging(kind="last_id", items=items, parameter=query["startingafter"][0])
    if page or offset:
        stated = inputs[[*page, *offset][0]].json_schema
        first = stated.get("default", 1 if page and stated.get("minimum") == 1 else None)
        kind = {"kind": "page" if page else "offset", "first": first if type(first) is int else None}
        return Paging.model_validate(kind | {"items": items, "parameter": picker})
    return None


def _is_address(field: JsonObject) -> bool:
    return re.search(r"(?i)\b(ur[li]|link)\b", field.get("description", "")) is not None


def _list_in(reply: JsonObject) -> list[str] | None:
    if schemas.json_types(reply) - {"null"} == {"array"}:
        return []
    lists = [
        name
        for name, each in schemas.properties(reply).items()
        if schemas.json_types(each) - {"null"} == {"array"} and _plain(name) not in _ASIDES
    ]
    chosen = lists if len(lists) == 1 else [name for name in lists if name in _LISTS]
    return chosen if len(chosen) == 1 else None


def _fields_of(reply: JsonObject) -> Iterator[tuple[tuple[str, ...], JsonObject]]:
    for name, field in schemas.properties(reply).items():
        yield (name,), field
        if _plain(name) in _HOLDERS:
            yield from (((name, inner), each) for inner, each in schemas.properties(field).items())
