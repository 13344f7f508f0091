from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, Literal, Self, cast

import re2
from pydantic import Field, model_validator

from edgewise_core.canvas import ERROR
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.scope import Scope
from edgewise_core.nodes.declaration import Finished, NodeType, PureConfig
from edgewise_core.nodes.models.common import IMAGES, Checked, Schema, refuse_repeats
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, cast_value, preview, schemas, scripts
from edgewise_core.values.model import Model, Name
from edgewise_core.values.numbers import parse_fraction
from edgewise_core.values.wire import dump_json, load_json

_MOST_MATCHES = 10_000
_MOST_PATTERN_BYTES = 1 << 24
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Parameter(Model):
    name: Name
    """The name of its output."""
    type: Literal["string", "number", "integer", "boolean", "array", "object", "any"] = "string"
    json_schema: Schema = Field(default_factory=dict)
    """What else the value must satisfy, such as an `enum` or the type of its `items`."""
    description: str = ""
    """Tells the model what to look for."""
    required: bool = False
    """If it is not found and has no default, the node fails. Otherwise it is null."""
    default: Json = None
    pattern: str | None = None
    """For `regex`: an RE2 pattern. Its first group is taken, if it has one. An array takes every match."""
    json_path: str | None = Field(default=None, max_length=1000)
    """For `json_path`: an RFC 9535 query. An array takes every match."""

    @cached_property
    def value_schema(self) -> JsonObject:
        return schemas.inline_refs(self.json_schema) | ({} if self.type == "any" else {"type": self.type})

    @cached_property
    def checker(self) -> schemas.Checker:
        return schemas.Checker(self.value_schema)

    @property
    def port(self) -> Port:
        is_certain = self.required or self.default is not None or self.type == "any"
        nullable = {} if is_certain else {"type": [self.type, "null"]}
        return Port(type=self.value_schema | nullable, description=self.description)

    def settled(self, found: Json, revision: int | None = None) -> Json:
        """The output, given what was found: None if nothing."""
        if found is None:
            if self.required and self.default is None:
                raise NodeFailure("parameter_missing", f"The source has no {self.name}, which is required.")
            return self.default
        value = _converted(found, self.value_schema)
        value = _in_floats(value) if revision == 0 else value
        checker = self.checker if revision is None else self.checker.as_of(revision)
        if violations := checker.violations(value):
            why = schemas.summarise(violations)
            raise NodeFailure("wrong_type", f"The {self.name} that was found does not fit: {why}.")
        return value


class Extraction(Checked, PureConfig):
    method: Literal["model", "regex", "json_path"] = "model"
    """Only the first needs a model."""
    parameters: list[Parameter] = Field(min_length=1)
    """Each becomes an output."""

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        refuse_repeats("parameters", (parameter.name for parameter in self.parameters))
        for parameter in self.parameters:
            if parameter.name == ERROR:
                raise ValueError(f"The name {ERROR!r} is reserved for failures")
            checker = parameter.checker.as_of(0)  # a config that a run of any revision used must still parse
            if parameter.default is not None and (faults := checker.violations(parameter.default)):
                raise ValueError(f"The default of {parameter.name} does not fit: {schemas.summarise(faults)}")
        self.finders  # noqa: B018 - compiling them finds their mistakes
        return self

    @cached_property
    def finders(self) -> list[Callable[[Json], Json]]:
        make = _by_pattern if self.method == "regex" else _by_path
        return [make(parameter) for parameter in self.parameters] if self.is_pure else []

    @cached_property
    def first_finders(self) -> list[Callable[[Json], Json]]:
        """For runs of revision 0, whose patterns know only ASCII and whose queries read floats."""
        if self.method == "regex":
            return [_by_pattern(parameter, is_ascii=True) for parameter in self.parameters]
        return [_by_path(parameter, is_binary=True) for parameter in self.parameters]

    @property
    def is_pure(self) -> bool:
        return self.method != "model"

    def ports(self, declared: Ports) -> Ports:
        inputs = {"source": declared.inputs["source"]} if self.is_pure else declared.inputs
        return Ports(inputs=inputs, outputs={parameter.name: parameter.port for parameter in self.parameters})

    def summary(self) -> str:
        return f"Extracts {', '.join(parameter.name for parameter in self.parameters)}."

    def converted(self, answer: Json) -> Json:
        """A model's answer, with each parameter as its type if it spells one."""
        if not isinstance(answer, dict):
            return answer
        return answer | {
            each.name: _converted(answer[each.name], each.value_schema)
            for each in self.parameters
            if answer.get(each.name) is not None
        }

    def check_names(self, answer: JsonObject) -> None:
        """A parameter that a model wrapped or misspelt must not pass for one that it did not find."""
        names = {parameter.name for parameter in self.parameters}
        if (missing := names - answer.keys()) and (others := answer.keys() - names):
            raise ValueError(
                f"it has the unknown field {preview(min(others))}, and lacks {', '.join(sorted(missing))}"
            )

    def run(self, inputs: JsonObject, scope: Scope) -> Finished:
        source = as_text(inputs["source"]) if self.method == "regex" else cast_value(inputs["source"], "json")
        revision = scope.revision
        finders, source = (
            (self.first_finders, _in_floats(source)) if revision == 0 else (self.finders, source)
        )
        found = zip(self.parameters, finders, strict=True)
        return Finished(
            {parameter.name: parameter.settled(find(source), revision) for parameter, find in found}
        )


def _by_pattern(parameter: Parameter, *, is_ascii: bool = False) -> Callable[[str], Json]:
    if not parameter.pattern:
        raise ValueError(f"The parameter {parameter.name} needs a pattern")
    options = re2.Options()
    options.log_errors = False
    try:
        pattern = re2.compile(parameter.pattern, options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace")
        raise ValueError(f"{preview(parameter.pattern)} is not an RE2 pattern: {why}") from None
    source, minds_words = parameter.pattern, not is_ascii and scripts.has_word_boundary(parameter.pattern)

    def taken(match: Any, text: str) -> str | None:  # noqa: ANN401 - RE2 has no types
        group = min(pattern.groups, 1)
        if minds_words and any(scripts.is_false_boundary(text, at) for at in match.span(group) if at >= 0):
            raise NodeFailure(
                "invalid_pattern",
                rf"The {parameter.name} would be {preview(match[group])}, which is only a part of a word: "
                r"\b knows ASCII alone. Leave it out, or write (?:^|\W) before and (?:\W|$) after.",
            )
        return cast("str | None", match[group])

    def find(text: str) -> Json:
        # The wide classes are slow to compile, and few texts need them.
        chosen = pattern if is_ascii or text.isascii() else _for_all_scripts(source)
        matches = (taken(match, text) for match in chosen.finditer(text))
        if parameter.type != "array":
            return next(matches, None)
        found = list(islice(matches, _MOST_MATCHES + 1))
        if len(found) > _MOST_MATCHES:
            raise NodeFailure("limit_exceeded", f"The {parameter.name} has over {_MOST_MATCHES:,} matches.")
        return [each for each in found if each is not None] or None

    return find


@lru_cache(maxsize=64)
def _for_all_scripts(source: str) -> Any:  # noqa: ANN401 - RE2 has no types
    options = re2.Options()
    options.log_errors, options.max_mem = False, _MOST_PATTERN_BYTES
    try:
        return re2.compile(scripts.for_all_scripts(source), options)
    except re2.error:
        message = f"{preview(source)} repeats a class too often for a text that is not ASCII. Use + or *."
        raise NodeFailure("invalid_pattern", message) from None


def _by_path(parameter: Parameter, *, is_binary: bool = False) -> Callable[[Json], Json]:
    from edgewise_core.nodes.models.json_path import JsonPath  # noqa: PLC0415 - few canvases need its library

    if not parameter.json_path:
        raise ValueError(f"The parameter {parameter.name} needs a json_path")
    query = JsonPath(parameter.json_path, is_binary=is_binary)

    def find(document: Json) -> Json:
        found = query.find(document)
        if not found:
            return None
        return found if parameter.type == "array" and not query.is_singular else found[0]

    return find


def _converted(value: Json, schema: JsonObject) -> Json:
    """As the type that is wanted, if it spells one. Anything else stays as it is, for the check to find."""
    wanted = schemas.json_types(schema)
    if isinstance(value, list) and wanted == {"array"}:
        return [_converted(item, schemas.items(schema)) for item in value]
    if not isinstance(value, str):
        return as_text(value) if wanted == {"string"} and not isinstance(value, dict | list) else value
    if not wanted or "string" in wanted:
        return value
    if wanted == {"boolean"}:
        return _TRUTHS.get(value.strip().lower(), value)
    try:
        return _number(value) if wanted <= {"number", "integer"} else cast_value(value, "json")
    except NodeFailure:
        return value


def _in_floats(value: Json) -> Json:
    return load_json(dump_json(value), float)


def _number(text: str) -> Json:
    for parse in (int, parse_fraction):
        with suppress(ValueError):
            return parse(text)
    return text


PARAMETER_EXTRACTOR = NodeType(
    "parameter_extractor",
    "Parameter extractor",
    "Takes typed values out of a text or a document, by a language model, regular expressions or JSONPath. "
    "Each parameter is an output.",
    "step",
    Extraction,
    Ports(
        inputs={
            "source": Port(required=True, description="The text or the value to extract from"),
            "instructions": Port(type="string", description="Guidance for the model"),
            "images": IMAGES,
        }
    ),
    reveals_inputs=True,
    file_inputs=("images",),
)
