"""Builds a reply from the chunks of a stream. A reply that is not streamed is one chunk."""

from edgewise.models.usage import Usage
from edgewise_core.values import preview
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.replies import ChatReply, Token, ToolCall
from edgewise_platform.llm.thinking import ThinkingFilter
from edgewise_platform.llm.wire import CallPart, Chunk

_GIVEN_UP = frozenset({"error", "abort", "aborted", "cancelled", "canceled", "insufficient_system_resource"})


class Assembly:
    def __init__(self) -> None:
        self.usage = Usage()
        self.finish_reason = ""
        self._filter = ThinkingFilter()
        self._content: list[str] = []
        self._answer: list[str] = []
        self._reasoning: list[str] = []
        self._refusal: list[str] = []
        self._call_parts: list[CallPart] = []
        self._tokens: list[Token] = []

    @property
    def raw(self) -> str:
        return "".join(self._content)

    def add(self, chunk: Chunk) -> str:
        """Returns the new text of the answer."""
        if chunk.usage:
            self.usage = chunk.usage.as_usage()
        if not chunk.choices:
            return ""
        choice, delta = chunk.choices[0], chunk.choices[0].delta
        self.finish_reason = choice.finish_reason or self.finish_reason
        self._content.append(delta.content)
        self._reasoning.append(delta.reasoning)
        self._refusal.append(delta.refusal)
        self._call_parts += delta.tool_calls
        self._tokens += (
            Token(token.token, [(each.token, each.logprob) for each in token.top_logprobs])
            for token in choice.logprobs.content
        )
        self._answer.append(self._filter.feed(delta.content))
        return self._answer[-1]

    def finish(self) -> str:
        """Returns the last text of the answer."""
        self._answer.append(self._filter.finish())
        return self._answer[-1]

    def reply(self) -> ChatReply:
        if refusal := "".join(self._refusal):
            raise ModelError("model_refused", f"The model refused: {preview(refusal, 300)}", raw=refusal)
        if self.finish_reason == "content_filter":
            raise ModelError("model_refused", "The server's content filter stopped the reply.", raw=self.raw)
        if self.finish_reason.lower() in _GIVEN_UP:
            message = f"The model's reply broke off: its server ended it with {self.finish_reason!r}."
            raise ModelError("model_interrupted", message, raw=self.raw)
        return ChatReply(
            text="".join(self._answer),
            reasoning="".join(self._reasoning).strip() or self._filter.reasoning,
            raw=self.raw,
            finish_reason=self.finish_reason or "stop",
            usage=self.usage,
            tool_calls=_calls(self._call_parts),
            tokens=self._tokens,
        )


def _calls(parts: list[CallPart]) -> list[ToolCall]:
    """A part with no index starts a call if it has a name, and otherwise goes on with the last."""
    calls: list[list[CallPart]] = []
    by_index: dict[int | None, list[CallPart]] = {}
    for part in parts:
        if part.index not in by_index or (part.index is None and part.function.name):
            calls.append([])
            by_index[part.index] = calls[-1]
        by_index[part.index].append(part)
    return [
        ToolCall(
            id=call[0].id or f"call_{number}",
            name=next((part.function.name for part in call if part.function.name), ""),
            arguments="".join(part.function.arguments for part in call) or "{}",
        )
        for number, call in enumerate(calls)
    ]
