"""The agent node. Each turn and each call of a tool is stored as it ends, so that a restart repeats none."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import asdict, replace
from functools import partial

from edgewise.models.usage import Usage
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.models.agent import Agency
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, preview
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.models.access import Models
from edgewise_executor.effects.models.pictures import Pictures
from edgewise_executor.effects.models.prompts import (
    conversation,
    forwarding,
    images_of,
    options_of,
    paragraphs,
)
from edgewise_executor.effects.models.writing import checked_text
from edgewise_executor.effects.tools.offers import Offer, open_offers
from edgewise_executor.effects.tools.toolbox import Toolbox
from edgewise_executor.secrets.masking import NOT_ALLOWED
from edgewise_platform.llm import Message, ModelClient, tool_result
from edgewise_platform.llm.answers import parse_answer


async def agent(models: Models, pictures: Pictures, toolbox: Toolbox, call: EffectCall) -> Finished:
    async with models.asking(call) as client, AsyncExitStack() as stack:
        told = replace(call, inputs=call.secrets.redactor.outputs(call.inputs))
        messages = conversation(told.inputs, await images_of(pictures, told))
        return await _Dialogue(call, client, await open_offers(toolbox, call, stack), messages).hold()


class _Dialogue:
    def __init__(
        self, call: EffectCall, client: ModelClient, offers: dict[str, Offer], messages: list[Message]
    ) -> None:
        self._call = call
        self._config = call.config(Agency)
        self._client = client
        self._offers = offers
        self._messages = messages

    async def hold(self) -> Finished:
        turns: list[JsonObject] = []
        uses: list[JsonObject] = []
        while True:
            turns.append(await self._call.once(f"turn {len(turns) + 1}", self._ask))
            self._messages.append(message := turns[-1]["message"])
            if not (requests := message.get("tool_calls")):
                return _finished(turns, uses)
            self._check_bounds(len(turns), len(uses) + len(requests))
            for request in requests:
                number = len(uses) + 1
                uses.append(
                    await self._call.once(f"call {number}", partial(self._use, number, request["function"]))
                )
                self._messages.append(tool_result(request["id"], _told(uses[-1])))

    def _check_bounds(self, turns: int, calls: int) -> None:
        if turns == self._config.max_turns:
            raise NodeFailure("agent_unfinished", f"The model had no answer after {turns} turns (max_turns).")
        if calls > (most := self._config.max_tool_calls):
            raise NodeFailure(
                "agent_unfinished", f"The model wanted over {most} calls of tools (max_tool_calls)."
            )

    async def _ask(self) -> JsonObject:
        options = replace(options_of(self._config), tools=[offer.shown for offer in self._offers.values()])
        on_text = forwarding(self._call) if self._config.stream else None
        reply = await self._client.chat(self._messages, options, on_text=on_text)
        if not reply.tool_calls:
            checked_text(self._call, reply)
        turn = {"message": reply.message, "reasoning": reply.reasoning, "usage": reply.usage.model_dump()}
        return turn if reply.text == reply.message["content"] else turn | {"text": reply.text}

    async def _use(self, number: int, request: JsonObject) -> JsonObject:
        """A failure is told to the model, which may mend its arguments or try another way."""
        record = {"tool": request["name"], "arguments": request["arguments"]}
        try:
            if request["name"] not in self._offers:
                known = ", ".join(self._offers) or "none"
                raise NodeFailure("unknown_tool", f"There is no such tool. The tools are: {known}.")  # noqa: TRY301
            record["arguments"] = _arguments(request["arguments"])
            used = await self._offers[request["name"]].use(self._part(number), record["arguments"])
        except NodeFailure as failure:
            if failure.code == NOT_ALLOWED:  # only an admin can mend this, and must hear of it
                raise
            return record | {
                "error": {
                    "code": failure.code,
                    "message": self._call.secrets.redactor.message(failure.message),
                }
            }
        shown = self._call.secrets.redactor.outputs(asdict(used))
        if (size := len(shown["text"])) > (most := self._config.max_result_characters):
            message = f"{request['name']} gave {size:,} characters, and max_result_characters is {most:,}."
            raise NodeFailure("tool_result_too_large", message)
        return record | shown

    def _part(self, number: int) -> EffectCall:
        async def once(name: str, work: Callable[[], Awaitable[Json]]) -> Json:
            return await self._call.once(f"call {number}: {name}", work)

        return replace(self._call, idempotency_key=f"{self._call.idempotency_key}-{number}", once=once)


def _arguments(text: str) -> JsonObject:
    try:
        if isinstance(arguments := parse_answer(text), dict):
            return arguments
    except ValueError:
        pass
    raise NodeFailure("invalid_arguments", f"The arguments should be a JSON object, but are {preview(text)}.")


def _told(use: JsonObject) -> str:
    if "error" in use:
        return as_text({"error": use["error"]})
    return paragraphs(use["text"], f"Stored as files: {as_text(use['files'])}" if use["files"] else None)


def _finished(turns: list[JsonObject], uses: list[JsonObject]) -> Finished:
    return Finished(
        {
            "response": turns[-1].get("text", turns[-1]["message"]["content"]),
            "reasoning": paragraphs(*(turn["reasoning"] for turn in turns)),
            "tool_calls": [
                {name: use[name] for name in use if name not in ("text", "files")} for use in uses
            ],
            "files": [file for use in uses for file in use.get("files", ())],
            "usage": sum((Usage(**turn["usage"]) for turn in turns), Usage()).model_dump(),
        }
    )
