"""Keeps a leading <think> block apart from the answer, however a stream cuts it up."""

import re
from contextlib import suppress
from typing import Literal

from edgewise_core.values.wire import load_foreign

_OPEN, _CLOSE = "<think>", "</think>"
_MENTION = re.compile(r"""["'`]</think>|</think>["'`]| </think>(?!\s*\n)""")


def thought_and_answer(text: str) -> tuple[str, str] | None:
    """Of a reply with only the closing tag, whose opening one the server put at the end of the prompt.

    None if there is no such tag, or the answer only speaks of it: in a sentence, in code or in JSON.
    """
    thought, closed, answer = text.partition(_CLOSE)
    if not closed or _OPEN in thought:
        return None
    if not (thought.endswith("\n") and answer.startswith("\n\n")):
        if thought.count("```") % 2 or _MENTION.search(thought[-1:] + closed + answer[:2]):
            return None
        with suppress(ValueError):
            load_foreign(text)
            return None
    return thought.strip(), answer.lstrip()


class ThinkingFilter:
    def __init__(self, *, begins_in_thought: bool = False) -> None:
        self._at: Literal["start", "thought", "gap", "answer"] = "thought" if begins_in_thought else "start"
        self._held = ""
        self._thought: list[str] = []

    @property
    def reasoning(self) -> str:
        return "".join(self._thought).strip()

    def feed(self, piece: str) -> str:
        """Returns the text that is now known to be part of the answer."""
        text, self._held = self._held + piece, ""
        if self._at == "start":
            if text.lstrip().startswith(_OPEN):
                self._at, text = "thought", text.lstrip().removeprefix(_OPEN)
            elif _OPEN.startswith(text.lstrip()):
                self._held = text
                return ""
            else:
                self._at = "answer"
        if self._at == "thought":
            thought, closed, text = text.partition(_CLOSE)
            if not closed:  # its end may be the first part of the closing tag
                thought, self._held = thought[: -len(_CLOSE)], thought[-len(_CLOSE) :]
            self._thought.append(thought)
            self._at = "gap" if closed else "thought"
        if self._at == "gap" and (text := text.lstrip()):
            self._at = "answer"
        return text

    def finish(self) -> str:
        """Returns the rest of the answer. A block that never closed is all reasoning."""
        held, self._held = self._held, ""
        if self._at != "thought":
            return held
        self._thought.append(held)
        return ""
