"""One turn: the model and its tools take turns until it has nothing more to do."""

import asyncio
from collections.abc import Awaitable, Callable

from edgewise import Refused
from edgewise.models.assistant import ToolUse, TurnEdit, TurnEvent
from edgewise.models.workflows import Saved
from edgewise_assistant.chat import prompt
from edgewise_assistant.chat.bench import TurnBench
from edgewise_assistant.chat.store import KeptTurn
from edgewise_assistant.tools.briefs import brief, summary
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.toolbox import TOOLS, find_tool
from edgewise_core.values import JsonObject, NodeFailure, check_shape
from edgewise_core.values.wire import load_foreign
from edgewise_platform import llm
from edgewise_platform.llm import ChatOptions, ChatReply, Message, ModelClient, ToolCall
from edgewise_platform.llm.messages import own_fields
from edgewise_platform.settings import Settings

# No restore could undo a publication.
_OFFERED = {name: tool for name, tool in TOOLS.items() if name != "publish_workflow"}
_MOST_CALLS_AT_ONCE = 30
_MOST_REPAIRS = 2


class Cancelled(Exception):
    pass


class Loop:
    def __init__(
        self,
        turn: KeptTurn,
        bench: TurnBench,
        model: ModelClient,
        settings: Settings,
        emit: Callable[[TurnEvent], None],
        hold: Callable[[], Awaitable[bool]],
    ) -> None:
        """`hold` stores the turn so far, and says whether it may go on."""
        self._turn = turn
        self._bench = bench
        self._model = model
        self._settings = settings
        self._emit = emit
        self._hold = hold
        self._asking: asyncio.Task[ChatReply] | None = None

    async def run(self, earlier: list[KeptTurn], workflow_id: str | None) -> None:
        """Raises Cancelled, NodeFailure, or what the client does."""
        messages = prompt.opening(earlier, self._turn, await self._open(workflow_id))
        repairs, checked = 0, list[TurnEdit]()
        for _ in range(self._settings.max_assistant_rounds):
            reply = await self._ask(messages)
            messages.append(reply.message)
            for index, call in enumerate(reply.tool_calls):
                messages.append(llm.tool_result(call.id, prompt.bounded(await self._use(call, index))))
            if reply.tool_calls:
                continue
            if reply.finish_reason == "length":
                raise NodeFailure(
                    "model_interrupted", "The model's reply was cut off by its limit on tokens."
                )
            if self._turn.edits == checked:
                return
            request = await self._check_work()
            if request is None or repairs == _MOST_REPAIRS:
                return
            repairs, checked = repairs + 1, list(self._turn.edits)
            messages.append(request)
        raise NodeFailure(
            "too_many_rounds",
            f"The assistant was stopped after {self._settings.max_assistant_rounds} rounds (set by "
            "EDGEWISE_MAX_ASSISTANT_ROUNDS). Its edits are kept, and you can ask it to go on.",
        )

    def interrupt(self) -> None:
        """Only the model is cut short. A tool is seen through, so that no edit goes unrecorded."""
        if self._asking:
            self._asking.cancel()

    async def _open(self, workflow_id: str | None) -> JsonObject | None:
        if workflow_id is None:
            return None
        workflow = await self._bench.client.get_workflow(workflow_id, unseen=True)
        self._bench.note(workflow)
        return brief(workflow)

    async def _go_on(self, doing: str) -> None:
        if not await self._hold():
            raise Cancelled
        self._emit(TurnEvent(type="progress", text=doing))

    async def _ask(self, messages: list[Message]) -> ChatReply:
        before = self._turn.reply
        gap = "\n\n" if before else ""

        async def hear(piece: str) -> None:
            nonlocal gap
            piece, gap = gap + piece, ""
            self._turn.reply += piece
            self._emit(TurnEvent(type="text", text=piece))

        await self._go_on("Thinking")
        self._bench.show_reads()
        tools = [
            llm.Tool(name, tool.described.description, tool.described.input_schema)
            for name, tool in _OFFERED.items()
        ]
        self._asking = asking = asyncio.create_task(
            self._model.chat(messages, ChatOptions(tools=tools), on_text=hear)
        )
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        if asking.cancelled():
            raise Cancelled
        reply = asking.result()
        self._turn.usage += reply.usage
        self._turn.reply = "\n\n".join(filter(None, (before, reply.text)))  # what was heard may be reasoning
        self._turn.server_fields = own_fields(reply.message)
        return reply

    async def _use(self, call: ToolCall, index: int) -> JsonObject:
        name = call.name[:80]
        await self._go_on(f"Using {name}")
        try:
            if index >= _MOST_CALLS_AT_ONCE:
                raise mistake("too_many_calls", f"Make at most {_MOST_CALLS_AT_ONCE} calls at once.")
            reply = await find_tool(call.name, _OFFERED).use(self._bench, self._arguments(call))
        except Refused as refusal:
            if refusal.code == "invalid_key":
                raise
            self._report(ToolUse(tool=name, succeeded=False, summary=refusal.problem.detail))
            return {"error": refusal.problem.model_dump(exclude={"type", "title", "status"})}
        self._bench.note(reply)
        self._report(ToolUse(tool=name, succeeded=True, summary=summary(reply)))
        if isinstance(reply, Saved) and reply.changed:
            self._emit(
                TurnEvent(
                    type="canvas", workflow_id=reply.workflow_id, version=reply.version, canvas=reply.canvas
                )
            )
        return brief(reply)

    def _report(self, use: ToolUse) -> None:
        self._turn.tools.append(use)
        self._emit(TurnEvent(type="tool", tool=use))

    def _arguments(self, call: ToolCall) -> JsonObject:
        try:
            arguments = load_foreign(call.arguments.strip() or "{}")
            check_shape(arguments, self._settings.max_nesting)
        except ValueError as error:
            raise mistake(
                "invalid_json", f"The arguments are not valid JSON: {error}. Call it again."
            ) from None
        if not isinstance(arguments, dict):
            raise mistake("invalid_arguments", "The arguments must be one JSON object.")
        return arguments

    async def _check_work(self) -> Message | None:
        """What to tell the model, if it left a workflow invalid."""
        await self._go_on("Validating")
        failed = []
        for edit in {edit.workflow_id: edit for edit in self._turn.edits}.values():
            validation = await self._bench.client.validate(edit.workflow_id, version=edit.to_version)
            edit.valid = validation.valid
            failed += [] if validation.valid else [validation]
        return prompt.repair_request(failed) if failed else None
