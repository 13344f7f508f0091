"""Changes a request that a server has refused, in ways that leave the answer's meaning as it was.

No server or model is known by name. A refusal only says what to try first, and a reply proves what was right.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from edgewise_core.values import JsonObject
from edgewise_platform.llm.endpoint import Endpoint
from edgewise_platform.llm.errors import ModelError
from edgewise_platform.llm.lessons import learn, recall
from edgewise_platform.llm.messages import own_fields, plain, plain_calls, with_reasoning
from edgewise_platform.llm.requests import ChatOptions

_TUNING = (
    *("seed", "verbosity", "reasoning_effort", "presence_penalty", "frequency_penalty"),
    *("repetition_penalty", "min_p", "top_k", "top_p", "temperature"),
)
_FEW_ALTERNATIVES = 5
_NOT_ABOUT_THE_REQUEST = frozenset({"model_rate_limited", "model_quota_exceeded", "model_refused"})
_MAY_HIDE_THE_CAUSE = frozenset({400, 403, 404, 405, 406, 412, 415, 422, 424, 501})
"""Not most 5xx: were an outage to end just then, whatever had been left out would get the blame."""
_TOO_LONG = re.compile(r"context.(length|window|size)|prompt is too long", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Concession:
    words: str
    """A pattern for the refusals that name it."""
    change: Callable[[JsonObject], JsonObject]
    depends_on: tuple[str, ...] = ()
    """It is remembered for these fields' values alone: a server may refuse 1.5, and take 0."""
    note: str = ""
    may_be_guessed: bool = True

    def is_named_in(self, complaint: str) -> bool:
        return bool(re.search(self.words.replace("_", "[_ -]?"), complaint, re.IGNORECASE))


def _without(*names: str) -> Callable[[JsonObject], JsonObject]:
    return lambda body: {name: value for name, value in body.items() if name not in names}


def _fewer_alternatives(body: JsonObject) -> JsonObject:
    asked = body.get("top_logprobs")
    return body | {"top_logprobs": min(asked, _FEW_ALTERNATIVES)} if isinstance(asked, int) else body


def _newer_limit(body: JsonObject) -> JsonObject:
    return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in body.items()}


def _whole_reply(body: JsonObject) -> JsonObject:
    return _without("stream_options")(body) | {"stream": False}


def _no_reasoning(body: JsonObject) -> JsonObject:
    return body | {"reasoning_effort": "none"} if "tools" in body else body


def _each_message(change: Callable[[JsonObject], JsonObject], body: JsonObject) -> JsonObject:
    return body | {"messages": [change(m) if m["role"] == "assistant" else m for m in body["messages"]]}


def _empty_reasoning(body: JsonObject) -> JsonObject:
    return _each_message(with_reasoning, body) if "tools" in body else body


def _left_out(name: str) -> Concession:
    note = f"The model's server refuses this {name}, so it was left out."
    rivals = {"top_p": ("temperature",), "reasoning_effort": ("tools",)}.get(name, ())
    return Concession(rf"\b{name}\b", _without(name), (name, "reasoning_effort", *rivals), note)


# Those that lose least come first.
_ALWAYS = (
    Concession("max_completion_tokens", _newer_limit, may_be_guessed=False),
    Concession("stream_options|include_usage", _without("stream_options")),
    Concession(r"\bstream(ing)?\b", _whole_reply, ("tools",), may_be_guessed=False),
    Concession("top_logprobs", _fewer_alternatives),
    Concession("log_prob", _without("logprobs", "top_logprobs"), ("reasoning_effort",)),
    *map(_left_out, _TUNING),
    Concession("reasoning_content", _empty_reasoning),
    Concession(r"reasoning_content|\bmessages\b", partial(_each_message, plain), ("messages",)),
    Concession("tool_calls", partial(_each_message, plain_calls)),
    Concession(
        "reasoning_effort",
        _no_reasoning,
        ("reasoning_effort",),
        "The model's server takes tools only without reasoning, so reasoning_effort was set to none.",
    ),
)
_FORMAT = Concession(
    "response_format|schema|json|structured",
    _without("response_format"),
    ("response_format",),
    "The model's server refuses this response_format. The prompt gave it, and the answer was checked.",
)
_STOP = Concession(r"\bstop(_sequences?)?\b", _without("stop"), ("stop",))


class Negotiation:
    """The requests to try for one reply, each after the last was refused."""

    def __init__(self, endpoint: Endpoint, body: JsonObject, options: ChatOptions) -> None:
        self._endpoint = endpoint
        self._body = body
        # Edgewise makes up for these two itself, but not where an author wrote them into `extra`.
        ours = {_FORMAT: options.response_format, _STOP: options.stop}
        self._possible = [*filter(ours.get, ours), *_ALWAYS]
        self._known = {each for each in self._possible if recall(endpoint, self._topic(each))}
        self._agreed = set(self._known)
        self._trial: list[Concession] = []
        self._tried: set[frozenset[Concession]] = set()
        self._refusal: ModelError | None = None
        """Of the request with what is agreed, and no more."""

    @property
    def request(self) -> JsonObject:
        return self._changed({*self._agreed, *self._trial})[0]

    def give_way(self, error: ModelError) -> None:
        """Moves on to another request. Raises if none is left."""
        if error.status is None or error.code in _NOT_ABOUT_THE_REQUEST:
            raise error
        self._refusal = self._refusal or error
        before, now = self._refusal.complaint, error.complaint
        if mended := {each for each in self._trial if each.is_named_in(before) and not each.is_named_in(now)}:
            self._agreed |= mended
            self._refusal = error
        for trial in self._trials(error):
            if (whole := frozenset({*self._agreed, *trial})) not in self._tried:
                self._tried.add(whole)
                self._trial = trial
                return
        raise error if error.is_transient else self._refusal

    def settle(self) -> list[str]:
        """After a reply. Returns what an author should know of the request that got it."""
        for each in {*self._agreed, *self._trial[-1:]} - self._known:  # the trial's others are unproven
            learn(self._endpoint, self._topic(each), value=True)
        return [each.note for each in self._changed({*self._agreed, *self._trial})[1] if each.note]

    def _trials(self, error: ModelError) -> Iterator[list[Concession]]:
        body = self._changed(self._agreed)[0]
        left = [each for each in self._possible if each not in self._agreed and each.change(body) != body]
        named = [each for each in left if each.is_named_in(error.complaint)]
        yield from _alone_then_together(named)
        guessed = [each for each in left if each in named or each.may_be_guessed]
        if guessed and error.status in _MAY_HIDE_THE_CAUSE and not _TOO_LONG.search(error.complaint):
            yield []  # if the refusal was by chance, nothing should get the blame
            yield from _alone_then_together(guessed)

    def _changed(self, concessions: set[Concession]) -> tuple[JsonObject, list[Concession]]:
        body, made = self._body, []
        for each in self._possible:
            if each in concessions and (changed := each.change(body)) != body:
                body = changed
                made.append(each)
        return body, made

    def _topic(self, concession: Concession) -> list[object]:
        def value_of(field: str) -> object:
            if field == "messages":
                return sorted({name for message in self._body[field] for name in own_fields(message)})
            return field in self._body if field == "tools" else self._body.get(field)

        return [concession.words, *map(value_of, concession.depends_on)]


def _alone_then_together(pool: list[Concession]) -> Iterator[list[Concession]]:
    yield from ([each] for each in pool)
    yield from (pool[:count] for count in range(2, len(pool) + 1))
