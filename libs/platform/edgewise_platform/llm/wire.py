"""Reads servers' replies. The SDK checks none of them, and compatible servers differ in small ways."""

from typing import Annotated, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    Field,
    ValidationError,
    model_validator,
)

from edgewise.models.usage import Usage
from edgewise_core.values import Json, JsonObject
from edgewise_platform.llm.errors import ModelError


def storable(text: str) -> str:
    """JSON can spell half a surrogate pair, which nothing downstream could store."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Text: TypeAlias = Annotated[str, AfterValidator(storable)]
_Count: TypeAlias = Annotated[int, Field(ge=0, lt=2**31)]


class Wire(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _take_null_as_absent(cls, fields: Json) -> Json:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


_Shape = TypeVar("_Shape", bound=Wire)


def read(shape: type[_Shape], document: Json) -> _Shape:
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        why = f"{where}: {fault['msg']}" if where else "it is not a JSON object"
        message = f"The model's server did not answer as its protocol says ({why}). Check its base URL."
        raise ModelError("model_bad_response", message) from None


class Counts(Wire):
    prompt: _Count = Field(default=0, validation_alias=AliasChoices("prompt_tokens", "input_tokens"))
    completion: _Count = Field(default=0, validation_alias=AliasChoices("completion_tokens", "output_tokens"))
    total_tokens: _Count = 0
    cached: _Count | None = Field(
        default=None,
        validation_alias=AliasChoices(
            AliasPath("prompt_tokens_details", "cached_tokens"), "prompt_cache_hit_tokens"
        ),
    )
    reasoning: _Count | None = Field(
        default=None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )

    def as_usage(self) -> Usage:
        return Usage(
            prompt_tokens=self.prompt,
            completion_tokens=self.completion,
            total_tokens=self.total_tokens or self.prompt + self.completion,
            cached_tokens=self.cached or 0,
            reasoning_tokens=self.reasoning or 0,
        )


class _Function(Wire):
    name: str = ""


class _Call(Wire):
    index: int | None = None
    id: str = ""
    function: _Function = _Function()


class _Part(Wire):
    type: str = "text"
    text: Text = ""
    thinking: "Text | list[_Part]" = ""


def _text_of(content: str | list[_Part]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.text for part in content if part.type in ("text", "output_text"))


class Delta(Wire):
    content: Text | list[_Part] = ""
    reasoning_content: Text = ""
    reasoning: Json = ""
    refusal: Text = ""
    tool_calls: list[_Call] = []

    @property
    def text(self) -> str:
        return _text_of(self.content)

    @property
    def thought(self) -> str:
        parts = () if isinstance(self.content, str) else self.content
        return (
            self.reasoning_content
            or (storable(self.reasoning) if isinstance(self.reasoning, str) else "")
            or "".join(_text_of(p.thinking) or p.text for p in parts if p.type in ("thinking", "reasoning"))
        )


class _Alternative(Wire):
    token: Text
    logprob: float = float("-inf")


class _Token(_Alternative):
    top_logprobs: list[_Alternative] = []


class _Logprobs(Wire):
    content: list[_Token] = []


class Choice(Wire):
    delta: Delta = Field(default=Delta(), validation_alias=AliasChoices("message", "delta"))
    as_sent: JsonObject = Field(default={}, validation_alias=AliasChoices("message", "delta"))
    logprobs: _Logprobs = _Logprobs()
    finish_reason: Text = ""


class Chunk(Wire):
    choices: list[Choice] = []
    usage: Counts | None = None


class Completion(Chunk):
    choices: list[Choice] = Field(min_length=1)


class _Vector(Wire):
    index: int = 0
    embedding: list[Annotated[float, Field(allow_inf_nan=False)]] = Field(min_length=1)


class Vectors(Wire):
    data: list[_Vector]
    usage: Counts = Counts()
