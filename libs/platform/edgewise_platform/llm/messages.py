"""A server's own message. It goes back whole in a tool loop, as it may hold reasoning or signatures."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from edgewise_core.values import Json, JsonObject, as_text
from edgewise_core.values.wire import load_foreign
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.requests import Message
from edgewise_platform.llm.wire import storable

_STANDARD = ("role", "content", "tool_calls")
_GROWING = frozenset(
    {"content", "reasoning", "reasoning_content", "refusal", "text", "thinking", "summary", "arguments"}
)
"""Fields that a stream sends a piece at a time. Any other may be repeated whole in each chunk."""


def message_of(deltas: Sequence[JsonObject], *, is_streamed: bool) -> Message:
    """From the deltas of a stream, or from the one message of a whole reply."""
    parts = list(chain.from_iterable(delta.get("tool_calls") or () for delta in deltas))
    try:
        message = _joined("", [{}, *(delta | {"tool_calls": None} for delta in deltas)])
        calls = [_joined("", call) for call in _calls_in(parts)] if is_streamed else parts
        message = {"role": "assistant", "content": None if calls else ""} | message
        if calls:
            message["tool_calls"] = [_completed(call, number) for number, call in enumerate(calls)]
        whole: Message = load_foreign(storable(json.dumps(message, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        raise ModelError("model_bad_response", f"The model's message cannot be read ({error}).") from None
    return whole


def own_fields(message: Message) -> JsonObject:
    """Those that its server added to the protocol's."""
    return {name: value for name, value in message.items() if name not in _STANDARD}


def plain(message: Message) -> Message:
    """For a server that refuses fields which it wrote itself, or which another did."""
    return {name: message[name] for name in _STANDARD if name in message}


def plain_calls(message: Message) -> Message:
    calls = message.get("tool_calls") or ()
    kept = [{name: call[name] for name in ("id", "type", "function")} for call in calls]
    return message | {"tool_calls": kept} if kept else message


def with_reasoning(message: Message) -> Message:
    """For a server that wants the field in every message, even one that an author wrote."""
    return {"reasoning_content": ""} | message


def replayable(message: Message) -> Message:
    """Servers parse the calls in a conversation, and refuse even their own malformed arguments."""
    if not (calls := message.get("tool_calls")):
        return message
    mended = [
        call
        if _is_object(call["function"]["arguments"])
        else call | {"function": call["function"] | {"arguments": "{}"}}
        for call in calls
    ]
    return message | {"tool_calls": mended}


def _is_object(arguments: str) -> bool:
    with suppress(ValueError):
        return isinstance(load_foreign(arguments), dict)
    return False


def _completed(call: JsonObject, number: int) -> JsonObject:
    function = call.get("function") or {}
    return call | {
        "id": call.get("id") or f"call_{number}",
        "type": call.get("type") or "function",
        "function": function | {"name": _name(call), "arguments": _arguments(call) or "{}"},
    }


def _name(part: JsonObject) -> str:
    return (part.get("function") or {}).get("name") or ""


def _arguments(part: JsonObject) -> str:
    arguments = (part.get("function") or {}).get("arguments")
    return "" if arguments is None else as_text(arguments)


def _calls_in(parts: list[JsonObject]) -> list[list[JsonObject]]:
    """Servers may give every call the same index, or none, and may repeat or leave out ids and names."""
    calls: list[list[JsonObject]] = []
    by_index: dict[int | None, list[JsonObject]] = {}
    by_id: dict[tuple[int | None, str | None], list[JsonObject]] = {}
    for part in parts:
        index, call_id = part.get("index"), part.get("id")
        call = by_id.get((index, call_id)) or by_index.get(index)
        if call is None or _begins_another(part, call):
            calls.append(call := [])
        call.append(part | {"index": None, "id": None if call and call[0]["id"] else call_id})
        by_index[index] = call
        if call_id:
            by_id[index, call_id] = call
    return calls


def _begins_another(part: JsonObject, call: list[JsonObject]) -> bool:
    if not (name := _name(part)) or not (earlier := next(filter(None, map(_name, call)), "")):
        return False
    if name != earlier or (part.get("id") and part["id"] != call[0]["id"]):
        return True
    may_begin = _arguments(part).lstrip().startswith("{") or not (part.get("id") or _arguments(part))
    return may_begin and _is_object("".join(map(_arguments, call)))


def _joined(name: str, pieces: Sequence[Json]) -> Json:
    """One field, from what each chunk had of it."""
    pieces = [piece for piece in pieces if piece not in ("", [])] or pieces[-1:]
    if all(isinstance(piece, dict) for piece in pieces):
        fields: dict[str, list[Json]] = {}
        for key, value in chain.from_iterable(piece.items() for piece in pieces):
            if value is not None:
                fields.setdefault(key, []).append(value)
        return {
            key: values[0] if len(values) == 1 else _joined(key, values) for key, values in fields.items()
        }
    if all(isinstance(piece, str) for piece in pieces):
        return "".join(pieces) if name in _GROWING or len(set(pieces)) > 1 else pieces[0]
    if all(isinstance(piece, list | str) for piece in pieces):
        lists = ([{"type": "text", "text": piece}] if isinstance(piece, str) else piece for piece in pieces)
        blocks: list[list[Json]] = []
        for item in chain.from_iterable(lists):
            if not (blocks and _goes_on(blocks[-1][0], item)):
                blocks.append([])
            blocks[-1].append(item)
        return [block[0] if len(block) == 1 else _joined("", block) for block in blocks]
    return pieces[-1]


def _goes_on(first: Json, item: Json) -> bool:
    """A block of text comes in many items, and its signature in the last."""
    return (
        isinstance(first, dict)
        and isinstance(item, dict)
        and not _GROWING.isdisjoint(first)
        and all(item.get(key) in (None, first.get(key)) for key in ("type", "index", "id"))
    )
