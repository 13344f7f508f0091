"""Builds a reply from the chunks of a stream. A reply that is not streamed is one chunk."""

import re
from collections.abc import Sequence

from edgewise.models.usage import Usage
from edgewise_core.values import JsonObject, preview
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.messages import message_of
from edgewise_platform.llm.replies import ChatReply, Token
from edgewise_platform.llm.thinking import ThinkingFilter, thought_and_answer
from edgewise_platform.llm.wire import Chunk, Completion

# Servers have words of their own for a reply that is not whole.
_GIVEN_UP = re.compile(r"(?i)error|abort|cancel|insufficient_|malformed|timeout")
_FILTERED = re.compile(
    r"(?i)content_filter|safety|sensitive|recitation|prohibited|blocklist|guardrail|refusal"
)
_AT_A_LIMIT = re.compile(r"(?i)length|max_\w*tokens|context_window")


class Assembly:
    def __init__(self, *, may_begin_in_thought: bool, stop: Sequence[str]) -> None:
        """`stop` has the sequences at which the answer ends, if its server was not told of them."""
        self.usage = Usage()
        self.finish_reason = ""
        self.began_in_thought = False
        self._may_begin_in_thought = may_begin_in_thought
        self._stop = stop
        self._filter = ThinkingFilter(begins_in_thought=may_begin_in_thought)
        self._is_streamed = True
        self._deltas: list[JsonObject] = []
        self._content: list[str] = []
        self._passed_on: list[str] = []
        self._reasoning: list[str] = []
        self._refusal: list[str] = []
        self._tokens: list[Token] = []

    @property
    def raw(self) -> str:
        return "".join(self._content)

    def add(self, chunk: Chunk) -> str:
        """Returns the text that a listener can be given now."""
        if chunk.usage:
            self.usage = chunk.usage.as_usage()
        if not chunk.choices:
            return ""
        choice, delta = chunk.choices[0], chunk.choices[0].delta
        self._is_streamed = not isinstance(chunk, Completion)
        if ending := choice.finish_reason:
            self.finish_reason = "length" if _AT_A_LIMIT.search(ending) else ending
        self._deltas.append(choice.as_sent)
        self._refusal.append(delta.refusal)
        self._tokens += (
            Token(token.token, [(each.token, each.logprob) for each in token.top_logprobs])
            for token in choice.logprobs.content
        )
        if thought := delta.thought:
            if not self._reasoning and not self.raw:  # this server keeps the two apart itself
                self._filter = ThinkingFilter()
            self._reasoning.append(thought)
        self._content.append(text := delta.text)
        if self._stop or not self._is_streamed:
            return ""
        self._passed_on.append(self._filter.feed(text))
        return self._passed_on[-1]

    def rest_of(self, reply: ChatReply) -> str:
        """What a listener has not been given yet."""
        given = "".join(self._passed_on)
        return reply.text[len(given) :] if reply.text.startswith(given) else ""

    def reply(self) -> ChatReply:
        if refusal := "".join(self._refusal):
            raise ModelError("model_refused", f"The model refused: {preview(refusal, 300)}", raw=refusal)
        if _FILTERED.search(self.finish_reason):
            raise ModelError("model_refused", "The server's content filter stopped the reply.", raw=self.raw)
        if _GIVEN_UP.search(self.finish_reason):
            message = f"The model's reply broke off: its server ended it with {self.finish_reason!r}."
            raise ModelError("model_interrupted", message, raw=self.raw)
        thought, text = self._thought_and_answer()
        ends = [end for sequence in self._stop if sequence and (end := text.find(sequence)) >= 0]
        return ChatReply(
            text=text[: min(ends, default=None)],
            reasoning="".join(self._reasoning).strip() or thought,
            raw=self.raw,
            finish_reason="stop" if ends else self.finish_reason or "stop",
            usage=self.usage,
            message=message_of(self._deltas, is_streamed=self._is_streamed),
            tokens=self._tokens,
        )

    def _thought_and_answer(self) -> tuple[str, str]:
        raw = self.raw
        if not self._reasoning:
            if found := thought_and_answer(raw):
                self.began_in_thought = True
                return found
            if self._may_begin_in_thought and self.finish_reason == "length" and "</think>" not in raw:
                self.began_in_thought = True
                return raw.strip(), ""
        whole = ThinkingFilter()
        text = whole.feed(raw) + whole.finish()
        return whole.reasoning, text
