"""Paths, expressions, conditions and steps, as lda-wf writes them."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from edgewise_core.values import Json, JsonObject, preview
from edgewise_core.values.model import Name
from edgewise_core.values.paths import QUOTED, unquote

END = "__end__"
_SEGMENT = rf"""[\w-]++|{QUOTED}|'[^']*+'"""


def _segments(written: Json) -> Json:
    """A path is TOML's dotted key, or an object with its root and parts."""
    match written:
        case ".":
            return []
        case {"root": root, "parts": list(parts)}:
            return parts if root == "local" else [root, *parts]
        case str() if re.fullmatch(rf"(?:{_SEGMENT})(?:\s*\.\s*(?:{_SEGMENT}))*+", written):
            found = re.findall(_SEGMENT, written)
            return [unquote(each) if each.startswith('"') else each.strip("'") for each in found]
        case list():
            return written
    raise ValueError(f"{preview(written)} is not a path such as state.total")


Segments: TypeAlias = Annotated[list[str], BeforeValidator(_segments)]


def either(*keys: str, default: Json) -> Json:
    """For a field that drafts, plans or older files name differently."""
    return Field(default=default, validation_alias=AliasChoices(*keys))


class Record(BaseModel):
    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, fields: Json) -> Json:
        if not isinstance(fields, dict):
            return fields
        return {
            key: value for key, value in fields.items() if value is not None or key in ("value", "equals")
        }


class Source(Record):
    """A path, a literal, or an expression made of those."""

    path: Segments | None = None
    value: Json = None
    expression: "Source | None" = None
    items: "list[Source] | None" = None
    fields: "dict[str, Source] | None" = None


class Input(Source):
    target: Segments


class Output(Record):
    source: Segments
    target: Segments


class Check(Record):
    op: Literal["eq", "ne", "gt", "ge", "lt", "le", "exists", "not", "and", "or"]
    left: Source | None = None
    right: Source | None = None
    path: Segments | None = None
    args: "list[Check]" = Field(default_factory=list)
    arg: "Check | None" = None

    @model_validator(mode="after")
    def _check_operands(self) -> Self:
        needs = {"exists": ["path"], "not": ["arg"], "and": ["args"], "or": ["args"]}.get(
            self.op, ["left", "right"]
        )
        if not all(getattr(self, name) for name in needs):
            raise ValueError(f"{self.op} needs {' and '.join(needs)}")
        return self


class Step(Record):
    desc: str = ""

    def inline_routes(self) -> dict[str, str]:
        """By outcome, the targets that a draft writes in the step itself."""
        return {}


class Bound(Step):
    """A step that takes values and gives some."""

    input: list[Input] = either("input", "request", default=[])
    output: list[Output] = either("output", "resume", default=[])
    paths_in: dict[str, Segments] = either("in", "in_map", "request_map", default={})
    values_in: JsonObject = either("with", "input_values", default={})
    paths_out: dict[str, Segments] = either("out", "out_map", default={})

    @model_validator(mode="after")
    def _as_lists(self) -> Self:
        self.input = [
            *self.input,
            *(Input(target=target, path=_segments(path)) for path, target in sorted(self.paths_in.items())),
            *(
                Input(target=_segments(target), value=value)
                for target, value in sorted(self.values_in.items())
            ),
        ]
        older = (
            Output(source=_segments(source), target=path) for source, path in sorted(self.paths_out.items())
        )
        self.output = [*self.output, *older]
        return self


class Use(Bound):
    capability: Name = either("use", "node", default=...)
    retry: int | None = Field(default=None, ge=0, lt=100)
    timeout_seconds: float | None = Field(default=None, gt=0)


class Interrupt(Bound):
    kind: str = ""
    resume_schema: JsonObject = Field(default_factory=dict)
    request_schema: JsonObject = Field(default_factory=dict)
    outcomes: list[Name] = Field(default=["submitted"], min_length=1)


class Callee(Record):
    name: str = either("name", "artifact_id", default=...)
    version: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, written: Json) -> Json:
        if not isinstance(written, str):
            return written
        saved = re.fullmatch(r"workflow\.(.+)\.v([0-9]{1,9})", written)
        return {"name": saved[1], "version": saved[2]} if saved else {"name": written}


class Subgraph(Bound):
    workflow: Callee
    input_schema: JsonObject = Field(default_factory=dict)
    output_schema: JsonObject = Field(default_factory=dict)
    outcomes: list[Name] = Field(default_factory=list)


class When(Step):
    check: Check = either("if", "check", default=...)
    then: Name | None = None
    otherwise: Name = END

    def inline_routes(self) -> dict[str, str]:
        return {"true": self.then, "false": self.otherwise} if self.then else {}


class Clause(Record):
    check: Check | None = Field(default=None, alias="if")
    equals: Json = None
    then: Name


class Choose(Step):
    """Or a `match`, which compares one value with that of each case."""

    value: Segments | None = None
    clauses: list[Clause] = either("clauses", "cases", default=[])
    default: Name = END

    @model_validator(mode="after")
    def _as_checks(self) -> Self:
        for clause in (clause for clause in self.clauses if clause.check is None):
            if self.value is None:
                raise ValueError("Each clause needs an if")
            clause.check = Check(op="eq", left=Source(path=self.value), right=Source(value=clause.equals))
        return self

    def branches(self) -> dict[str, Clause]:
        return {f"case {number}": clause for number, clause in enumerate(self.clauses, start=1)}

    def inline_routes(self) -> dict[str, str]:
        return {outcome: clause.then for outcome, clause in self.branches().items()} | {
            "default": self.default
        }


class Concurrency(Record):
    max_active: int = 4


class ItemError(Record):
    action: Literal["fail", "skip", "collect"] = "fail"
    collect_to: Segments | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, written: Json) -> Json:
        return {"action": written} if isinstance(written, str) else written


class Foreach(Step):
    over: Segments
    alias: str = either("as", "as_", default="item")
    mode: Literal["serial", "concurrent", "parallel"] = "serial"
    concurrent: Concurrency = Concurrency()
    item_error: ItemError = either("item_error", "on_item_error", default=ItemError())


class End(Step):
    outcome: Name = "ok"
