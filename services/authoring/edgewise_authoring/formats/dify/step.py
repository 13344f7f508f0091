"""One node as it is translated, and the variables that it reads.

In Dify a variable with no value is null, and null prints as nothing. A first translation shows where that can
happen, so that the second has plain paths everywhere else.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from pydantic import Field

from edgewise.formats.building import FreeNames, Losses, given, nowhere, path_of
from edgewise_authoring.formats.credentials import set_aside
from edgewise_authoring.formats.dify.records import Binding, Record, Text
from edgewise_authoring.formats.dify.values import Value, schema_of, typed
from edgewise_authoring.formats.dify.variables import Variables
from edgewise_core.analysis.sources import Reader, Source, Sources, Unreadable
from edgewise_core.canvas import ERROR
from edgewise_core.language.templates import Placeholder, write_template
from edgewise_core.nodes.declaration import Moment
from edgewise_core.values import Json, JsonObject, as_text, schemas
from edgewise_core.values.paths import MISSING, Part, Path, follow

REFERENCE = re.compile(r"\{\{#([\w.-]{1,600})#\}\}")
OF_THE_EDITOR = (
    *("type", "version", "selected", "width", "height", "variables"),
    *("isInIteration", "isIterationStart", "iteration_id", "isInLoop", "loop_id"),
)
_LONGEST_SELECTOR = 32
_NULL = Value.literal(None)
_PRINTING = (
    "{%% if value is boolean %%}{{ value }}"
    "{%% elif value is sequence and value is not string and value is not mapping %%}%s"
    "{%% else %%}{{ json }}{%% endif %%}"
)
_LIST_IN_TEXT = "{% if value | reject('string') | list %}{{ value }}{% elif value %}{{ json }}{% endif %}"
_OF_A_FAILURE = {"error_message": "message", "error_type": "code"}
_OF_A_FILE = {"mime_type": "media_type", "filename": "name", "related_id": "file_id"}
_ATTRIBUTES = {
    "extension": "{% if file and '.' in file.name %}.{{ file.name.split('.')[-1] }}{% endif %}",
    "type": "{% if file %}{% set kind = file.media_type.split('/')[0] %}"
    "{{ kind if kind in ['image', 'audio', 'video'] else 'document' }}{% endif %}",
}
"""Those of Dify's files that ours lack, as Jinja works them out."""


class Output(NamedTuple):
    """Where one of a node's variables is."""

    path: Path
    dify_type: str = ""
    """If the canvas does not know it."""
    is_printed: bool = False
    """Dify has the text of what is a value here."""


class Fallback(Record):
    key: Text = ""
    type: Text = ""
    value: Json = None


class Retrying(Record):
    retry_enabled: bool = False
    max_retries: int = 0
    retry_interval: float = 1000
    """In milliseconds."""


class Settings(Record):
    """Those of one of Dify's node types, and what they become."""

    title: Text = ""
    desc: Text = ""
    error_strategy: Text = ""
    default_value: list[Fallback] = Field(default_factory=list)
    retry_config: Retrying = Retrying()

    renamed: ClassVar[dict[str, str]] = {}
    """Our outputs, by Dify's names for them."""
    unimportant: ClassVar[tuple[str, ...]] = ()
    """Keys that only the editor reads."""

    def declare(self, _node_id: str, _variables: Variables) -> None:
        """Adds what the node needs to the contract."""

    def unread(self) -> list[str]:
        """The keys that hold something, and that the translation has no use for."""
        unread = {key for key, value in (self.model_extra or {}).items() if value and not key.startswith("_")}
        return sorted(unread - {*self.unimportant, *OF_THE_EDITOR})

    def handles(self) -> list[str] | None:
        """For a node that branches, those that can be taken. They become its outcomes."""
        return None

    def locate(self, node_id: str, parts: Sequence[str], _reader: "Step") -> Output | Value | None:
        name = self.renamed.get(parts[0])
        return Output(Path.of("nodes", node_id, name, *parts[1:])) if name else None

    def translate(self, _step: "Step") -> JsonObject:
        """The node's type, config, inputs and the like."""
        return {"type": "process"}


@dataclass(slots=True)
class Work:
    """What the translations of all the nodes share."""

    settings: dict[str, Settings]
    parents: dict[str, str]
    variables: Variables
    ids: FreeNames
    sources: Sources | None
    """Of the first translation."""
    losses: Losses
    secrets: dict[str, str] = field(default_factory=dict)
    external_outputs: dict[str, JsonObject] = field(default_factory=dict)
    """By node of a type that is not known, the ports that other nodes read."""


@dataclass(slots=True)
class Step:
    id: str
    work: Work
    before: list[JsonObject] = field(default_factory=list)
    """The nodes to put before it, in order."""
    moment: Moment = "start"

    def lose(self, code: str, message: str) -> None:
        self.work.losses.add(self.id, code, message)

    def at(self, moment: Moment) -> "Step":
        return replace(self, moment=moment)

    def put_before(self, purpose: str, node_type: str, config: JsonObject, inputs: JsonObject) -> str:
        node_id = self.work.ids.beside(self.id, purpose)
        self.before.append({"id": node_id, "type": node_type} | given(config=config, inputs=inputs))
        return node_id

    def aggregated(self, purpose: str, values: JsonObject, **config: Json) -> JsonObject:
        node_id = self.put_before(purpose, "variable_aggregator", config, {"values": values})
        return path_of("nodes", node_id, "result")

    def secret(self, name: str, value: str) -> JsonObject:
        if not value:
            self.lose("secret_missing", f"The file has no value for {name}. Set a secret of that name.")
            return {"secret": name}
        self.lose("secret_stored", f"The value of {name} is now in the secret store, and the node names it.")
        return set_aside(self.work.secrets, name, value)

    def bound(self, bindings: Iterable[Binding]) -> JsonObject:
        return {
            each.variable: self.read(each.value_selector).expression for each in bindings if each.variable
        }

    def read(self, selector: Sequence[str]) -> Value:
        if not selector:
            return _NULL
        found = self.locate(selector)
        value = self._value_at(found, selector) if isinstance(found, Output) else found
        if value is None:
            self.lose("unknown_reference", f"{'.'.join(selector)} names nothing here. Choose another value.")
            path = nowhere(".".join(selector))
            return Value({"path": str(path)}, may_be_null=False, path=path, is_lost=True)
        return value

    def locate(self, selector: Sequence[str]) -> Output | Value | None:
        # A start node offers `sys.query` too, as one part or as two.
        owner, *parts = ".".join(selector).split(".") if selector[1:2] and "." in selector[1] else selector
        if parts[1:] and parts[0] == "sys":
            owner, *parts = parts
        variables, settings = self.work.variables, self.work.settings.get(owner)
        if not 0 < len(parts) <= _LONGEST_SELECTOR:
            return None
        if path := variables.system(parts[0]) if owner == "sys" else variables.fields.get((owner, parts[0])):
            if path.head == "started_at" and path.root == "context":
                self.lose("value_changed", "sys.timestamp is in RFC 3339, and not in seconds.")
            return Output(Path(path.root, (*path.parts, *parts[1:])))
        if owner == "env" and parts[0] in variables.secrets:
            handle = self.secret(parts[0], variables.secrets[parts[0]])
            return Value(handle, {"type": "string"}, may_be_null=False)
        if settings and settings.error_strategy and parts[0] in _OF_A_FAILURE:
            return Output(Path.of("nodes", owner, ERROR, _OF_A_FAILURE[parts[0]]))
        return settings.locate(owner, parts, self) if settings else None

    def look_up(self, path: Path) -> Source | Unreadable:
        sources = self.work.sources
        return sources.find(path, Reader(self.id, self.moment)) if sources else Source({})

    def _value_at(self, output: Output, selector: Sequence[str]) -> Value | None:
        path, found = output.path, self.look_up(output.path)
        if selector[2:] and (attribute := self._of_a_file(selector)):
            return attribute
        fallback = self._fallback(selector)
        if isinstance(found, Unreadable):
            return None if fallback is None else Value.literal(fallback)
        schema, kinds = schema_of(output.dify_type) or found.schema, schemas.json_types(found.schema)
        is_sure = not found.doubt and bool(kinds or not selector[2:])
        may_be_null = not kinds or "null" in kinds or (not is_sure and fallback is None)
        expression = {"path": str(path)} | ({} if is_sure else {"default": fallback})
        value = Value(expression, schema, may_be_null, path if is_sure or fallback is None else None)
        if not output.is_printed:
            return value
        printed = {"template": str(Placeholder(path))}
        expression = printed if is_sure else {"first": [printed, {"value": fallback}]}
        return Value(expression, {"type": "string"}, not is_sure and fallback is None, value.path)

    def _fallback(self, selector: Sequence[str]) -> Json:
        """What a variable holds if its node failed and has default values."""
        settings = self.work.settings.get(selector[0])
        if not settings or settings.error_strategy != "default-value":
            return None
        values = {each.key: typed(each.value, each.type) for each in settings.default_value}
        return None if (value := follow(values, selector[1:])) is MISSING else value

    def _of_a_file(self, selector: Sequence[str]) -> Value | None:
        name = selector[-1]
        if name not in (*_OF_A_FILE, "type", "extension", "url") or not (file := self.file_at(selector[:-1])):
            return None
        if name in _OF_A_FILE:
            return self.read([*selector[:-1], _OF_A_FILE[name]])
        if name == "url":
            return Value(self.links(file), {"type": "string"})
        node_id = self.put_before(name, "template", {"source": _ATTRIBUTES[name]}, {"file": file.expression})
        path = Path.of("nodes", node_id, "output")
        return Value({"path": str(path)}, {"type": "string"}, may_be_null=False, path=path)

    def file_at(self, selector: Sequence[str]) -> Value | None:
        found = self.locate(selector)
        value = self._value_at(found, selector) if isinstance(found, Output) else None
        return value if value and value.holds_files and value.kind == "object" else None

    def links(self, files: Value) -> JsonObject:
        node_id = self.put_before("links", "file_to_url", {}, {"files": files.or_else([])})
        return path_of("nodes", node_id, "files")

    def value(self, written: Json) -> Value:
        """Text that is one reference keeps the value's type."""
        if not isinstance(written, str) or not REFERENCE.search(written):
            return Value.literal(written)
        if alone := REFERENCE.fullmatch(written):
            return self.read(alone[1].split("."))
        return Value(self.text(written), {"type": "string"}, may_be_null=False)

    def text(self, written: str, read: Callable[[list[str]], Value] | None = None) -> JsonObject:
        """An expression that gives text. `read` gives what a reference prints."""
        read = read or self.read_printed
        pieces = enumerate(REFERENCE.split(written))
        return self.joined([read(p.split(".")) if i % 2 else Value.literal(p) for i, p in pieces if p])

    def read_printed(self, selector: Sequence[str]) -> Value:
        value = self.read(selector)
        return _NULL if value.holds_files else self.printed(value)

    def printed(self, value: Value, of_a_list: str = _LIST_IN_TEXT) -> Value:
        """As Python prints it, where that is not as JSON. `of_a_list` is the Jinja that prints a list."""
        if value.expression in ({"value": None}, {"value": []}):
            return _NULL
        if value.kind in ("string", "number", "object") or self.moment != "start" or value.is_lost:
            return value
        source = _PRINTING % of_a_list
        inputs = {"value": value.expression, "json": self.joined([value])}
        path = Path.of("nodes", self.put_before("printed", "template", {"source": source}, inputs), "output")
        return Value({"path": str(path)}, {"type": "string"}, may_be_null=False, path=path)

    def joined(self, values: Iterable[Value]) -> JsonObject:
        values = [value for value in values if value.expression not in ({"value": None}, {"value": ""})]
        if all(value.is_literal for value in values):
            return {"value": "".join(as_text(value.expression["value"]) for value in values)}
        if len(values) == 1 and values[0].kind == "string" and not values[0].may_be_null:
            return values[0].expression
        if not all(value.path or value.is_literal for value in values):
            return self.aggregated("text", {"array": [value.expression for value in values]}, mode="concat")
        pieces = (
            Placeholder(each.path, is_optional=each.may_be_null)
            if each.path
            else as_text(each.expression["value"])
            for each in values
        )
        return {"template": write_template(pieces)}


def output_at(node_id: str, *parts: Part, dify_type: str = "", is_printed: bool = False) -> Output:
    return Output(Path.of("nodes", node_id, *parts), dify_type, is_printed)
