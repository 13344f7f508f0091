"""Shapes that every part of the API uses."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Generic, Self, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    StringConstraints,
    WithJsonSchema,
    model_validator,
)

from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.values import Json
from edgewise_core.values.lines import SEPARATOR, split_line
from edgewise_core.values.model import is_empty, is_none, trimmed
from edgewise_core.values.wire import FOR_JSON, dump_text

_Item = TypeVar("_Item")


class Body(BaseModel):
    """A request. An unknown field is refused, as it is most likely a typo."""

    model_config = ConfigDict(strict=True, extra="forbid", use_attribute_docstrings=True)


class Reply(BaseModel):
    """Later releases may add fields, so unknown ones are passed over."""

    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class OfLine(Reply):
    """A reply about a workflow's main line or about one of its branches."""

    workflow_id: str
    branch: str | None = Field(default=None, exclude_if=is_none)
    """Set if this is about a branch, whose own version numbers it then has."""

    @model_validator(mode="after")
    def _name_the_branch(self) -> Self:
        if SEPARATOR in self.workflow_id:
            self.workflow_id, self.branch = split_line(self.workflow_id)
        return self


def example(value: Json) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [value]})


def rfc3339(moment: datetime) -> str:
    """In UTC, and always with microseconds."""
    written = dump_text(moment.astimezone(UTC))[1:-2]  # several times as fast as `isoformat`
    return f"{written}Z" if moment.microsecond else f"{written}.000000Z"


def _written(moment: datetime, info: SerializationInfo) -> Json:
    return rfc3339(moment) if info.mode_is_json() or info.context == FOR_JSON else moment


AS_RFC3339 = PlainSerializer(_written)


def _parse_moment(value: Json) -> datetime:
    try:
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return datetime.combine(date.fromisoformat(value), time.max, UTC)
        if isinstance(value, str):
            # In a URL, an offset's + that was not escaped arrives as a space.
            text = re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", value.upper())
            value = datetime.fromisoformat(
                re.sub(r"(?<=:\d\d):60(\.\d+)?", ":59.999999", text)
            )  # a leap second
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(
        "Should be a date such as 2026-03-01, or a time with its offset such as 2026-03-01T09:30:00Z"
    )


def _refuse_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("Should not contain the NUL character")
    return text


Timestamp: TypeAlias = Annotated[
    datetime,
    AS_RFC3339,
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
Moment: TypeAlias = Annotated[datetime, BeforeValidator(_parse_moment), WithJsonSchema({"type": "string"})]
"""An RFC 3339 time, or a date, which means the end of that day in UTC."""
VersionNumber: TypeAlias = Annotated[int, Field(ge=1, lt=2**31)]
Label: TypeAlias = Annotated[
    str, StringConstraints(min_length=1, max_length=255), AfterValidator(_refuse_nul)
]
Title: TypeAlias = Annotated[Label, AfterValidator(trimmed)]
"""A name that a person gives something."""
Prose: TypeAlias = Annotated[str, StringConstraints(max_length=4000), AfterValidator(_refuse_nul)]


class Paged(Reply):
    next_cursor: str | None = None
    """Pass it as `cursor` to get the next page. Null on the last."""


class Page(Paged, Generic[_Item]):
    # Looking for docstrings takes a tenth of a second for each kind of page.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[_Item]


class Pins(Reply):
    """The version of each sub-workflow and of each of the tenant's activities, all the way down."""

    workflows: dict[str, int] = Field(default_factory=dict)
    activities: dict[str, int] = Field(default_factory=dict)
    within: dict[str, "Pins"] = Field(default_factory=dict, exclude_if=is_empty)
    """By sub-workflow, its own pins: only where some were published with versions that differ."""


class Notice(Reply):
    code: str
    message: str


class FieldError(Reply):
    pointer: str | None = Field(default=None, exclude_if=is_none)
    """A JSON pointer into the body."""
    parameter: str | None = Field(default=None, exclude_if=is_none)
    """The name of a parameter or header."""
    detail: str


class Problem(Reply):
    """An RFC 9457 problem document. Some codes add fields of their own, and new codes may appear."""

    model_config = ConfigDict(extra="allow") | example(
        {
            "type": "about:blank",
            "title": "Unprocessable Content",
            "status": 422,
            "code": "invalid_inputs",
            "detail": "The inputs break the workflow's contract: debt: is required.",
            "errors": [{"pointer": "/inputs/debt", "detail": "is required"}],
        }
    )

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    errors: list[FieldError] | None = Field(default=None, exclude_if=is_none)
    diagnostics: list[Diagnostic] | None = Field(default=None, exclude_if=is_none)
    limit: str | None = Field(default=None, exclude_if=is_none)
    """The name of the limit that was passed."""


class Health(Reply):
    status: str = "ok"
